"""Atomic writes, memory maps, the container format of stored graphs and models, and resumable job directories."""
