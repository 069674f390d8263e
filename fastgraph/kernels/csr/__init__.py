"""Kernels that build, search and copy CSR arrays."""
