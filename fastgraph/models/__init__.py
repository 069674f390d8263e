"""Trained link models."""
