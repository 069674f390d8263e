"""Validate the per-edge numbers, which are weights and times."""

from typing import Any

import numpy as np

from fastgraph.errors import InputError


def as_finite_floats(values: Any, edge_count: int, name: str) -> np.ndarray:
    """Return a copy of `values` as one finite float64 per edge. `name` is a singular noun for error messages."""
    try:
        numbers = np.array(values if hasattr(values, "__len__") else list(values), np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name}s must be numbers: {error}") from None
    if numbers.shape != (edge_count,):
        raise InputError(f"expected one {name} for each of {edge_count} edges, not the shape {numbers.shape}")
    is_finite = np.isfinite(numbers)
    if not is_finite.all():
        position = is_finite.argmin()
        raise InputError(f"the {name} at position {position} is {numbers[position]}; it must be finite")
    return numbers
