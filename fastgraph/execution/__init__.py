"""Threads, Dask, progress reporting, and limits on memory and CPUs."""
