"""Validate the arguments that several evaluations share."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fastgraph.errors import InputError, check_count
from fastgraph.execution.memory import require_memory

_TRIAL_BYTES = 2000
"""The approximate size of the settings and metrics of one repeat or grid point."""


def as_list(value: object) -> list[Any]:
    """Return the items of a list, tuple, range or array, or else a list of the one `value`."""
    return list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]


def check_repeats(repeats: int, bytes_per_repeat: int = 0) -> int:
    """Return `repeats` if it is a positive integer and the results of that many repeats fit in memory."""
    repeat_count = check_count("repeats", repeats)
    required_bytes = repeat_count * (_TRIAL_BYTES + bytes_per_repeat)
    require_memory(required_bytes, f"keeping the results of {repeat_count:,} repeats", "lower repeats")
    return repeat_count


def check_cutoffs(k: int | Sequence[int]) -> list[int]:
    """Return `k` as a non-empty list of positive integers."""
    cutoffs = [check_count("k", value) for value in as_list(k)]
    if not cutoffs:
        raise InputError("the list of k is empty")
    return cutoffs


def expand_grid(parameter_name: str, grid: Mapping[str, Sequence[object]]) -> list[dict[str, Any]]:
    """Return `{setting: value}` for every combination of the values in `grid`, which is `{setting: values}`."""
    value_lists = [as_list(values) for values in grid.values()] if isinstance(grid, Mapping) else []
    if not value_lists or not all(value_lists):
        example = '{"alpha": [0.1, 0.5]}'
        raise InputError(f"{parameter_name} must give at least one value for each setting, as in {example}: {grid!r}")
    point_count = math.prod(map(len, value_lists))
    advice = f"give {parameter_name} fewer values"
    require_memory(point_count * _TRIAL_BYTES, f"a grid of {point_count:,} points", advice)
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*value_lists)]
