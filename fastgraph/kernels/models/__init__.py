"""Kernels of the trained link models."""
