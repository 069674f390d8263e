"""Kernels that propagate labels."""
