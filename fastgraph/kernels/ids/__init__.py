"""Kernels that number integer and string ids."""
