"""Validation and sorting of the scores that every metric takes."""

from collections.abc import Iterable, Iterator, ValuesView

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fastgraph.errors import InputError
from fastgraph.execution.threads import map_in_threads

type ScoresLike = ArrayLike | Iterable[float]

_MAX_SINGLE_THREAD_SORT_SIZE = 1 << 15
_MAX_EXACT_FLOAT64_INTEGER = 2**53


def as_score_array(values: ScoresLike, kind: str, max_dimensions: int = 1) -> np.ndarray:
    """Return `values` as a non-empty numeric array. `kind` is "positive" or "negative", for error messages."""
    try:
        scores = np.asarray(list(values) if isinstance(values, Iterator | ValuesView) else values)
        if scores.dtype == object:
            scores = np.array(scores.tolist())
    except ValueError:
        raise InputError(f"the rows of {kind} scores differ in length") from None
    if scores.dtype.kind not in "biuf" or not 1 <= scores.ndim <= max_dimensions or not scores.size:
        raise InputError(f"{kind} scores must be a non-empty vector of numbers, not {scores.dtype} {scores.shape}")
    return scores


def check_not_nan(max_score: np.generic, kind: str) -> None:
    """Raise `InputError` if `max_score` is NaN. If any score is NaN, so are the maximum and the last sorted score."""
    if np.isnan(max_score):
        raise InputError(f"a {kind} score is NaN")


def choose_common_dtype(positive: np.ndarray, negative: np.ndarray) -> DTypeLike:
    """Return float64, unless rounding to it could turn large integers into ties."""
    dtype = np.result_type(positive, negative)
    if dtype.kind in "iu":
        for scores in positive, negative:
            if scores.max() > _MAX_EXACT_FLOAT64_INTEGER or scores.min() < -_MAX_EXACT_FLOAT64_INTEGER:
                return dtype
    return np.float64


def sort_scores(positive: np.ndarray, negative: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return ascending copies of both vectors in a common dtype. Raise `InputError` if either has a NaN."""
    dtype = choose_common_dtype(positive, negative)

    def sort_copy(scores: np.ndarray) -> np.ndarray:
        scores = scores.astype(dtype)
        scores.sort()
        return scores

    if min(len(positive), len(negative)) > _MAX_SINGLE_THREAD_SORT_SIZE:
        positive, negative = map_in_threads(sort_copy, (positive, negative))
    else:
        positive = sort_copy(positive)
        negative = sort_copy(negative)
    check_not_nan(positive[-1], "positive")
    check_not_nan(negative[-1], "negative")
    return positive, negative
