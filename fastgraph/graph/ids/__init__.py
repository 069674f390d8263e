"""The mapping between users' node ids and the indices that kernels use."""
