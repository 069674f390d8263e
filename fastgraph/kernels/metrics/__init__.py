"""Kernels that compute ranking metrics."""
