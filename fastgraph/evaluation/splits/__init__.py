"""Splits of edges and of labels into training and test sets."""
