"""Kernels that score and rank links.

Many loops avoid branches that depend on the data: they always write an element, and then add a boolean to the element
count. `index + 0` widens an int32 index to int64 (see `fastgraph.kernels.jit`).
"""
