"""Arithmetic on NumPy arrays that several layers share."""

import numpy as np


def divide_or_zero(numerator: np.ndarray | float, denominator: np.ndarray) -> np.ndarray:
    """Return `numerator / denominator` as float64, with 0 where `denominator` is not positive."""
    quotient = np.zeros(np.broadcast(numerator, denominator).shape)
    return np.divide(numerator, denominator, out=quotient, where=denominator > 0)
