"""Evaluation of link methods, recommendations and node classifiers on held-out data."""
