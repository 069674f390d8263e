"""Samplers of the non-edges that test edges are ranked against. The entry point is `sampling.sample_negatives`."""
