"""Sorting and duplicate detection with NumPy's vectorized sort, which is many times faster than its stable sort."""

from collections.abc import Callable

import numpy as np


def _find_ties(sorted_keys: np.ndarray) -> np.ndarray:
    """Return the indices of the elements of `sorted_keys` that equal an adjacent element."""
    is_equal_across = np.concatenate([[False], sorted_keys[1:] == sorted_keys[:-1], [False]])
    equals_next = is_equal_across[1:]
    equals_previous = is_equal_across[:-1]
    return np.flatnonzero(equals_next | equals_previous)


def _has_duplicates(keys: np.ndarray) -> bool:
    return len(_find_ties(np.sort(keys))) > 0


def compute_sort_order(keys: np.ndarray, sort_ties: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Return the permutation that sorts `keys`, with ties broken by `sort_ties`.

    `sort_ties` receives the indices of all keys that are not unique. It must return the permutation that sorts them by
    key first, and then by the tie-breaking criteria. It may be slow, because ties are usually rare.
    """
    order = np.argsort(keys)
    tied_positions = _find_ties(keys[order])
    if len(tied_positions):
        tied_indices = order[tied_positions]
        order[tied_positions] = tied_indices[sort_ties(tied_indices)]
    return order


def mark_repeats(keys: np.ndarray) -> np.ndarray:
    """Return whether each key also occurs at a smaller index."""
    is_repeat = np.zeros(len(keys), bool)
    if _has_duplicates(keys):
        order = compute_sort_order(keys, lambda indices: np.lexsort((indices, keys[indices])))
        is_repeat[order[1:]] = keys[order[1:]] == keys[order[:-1]]
    return is_repeat


def is_in(keys: np.ndarray, other_keys: np.ndarray) -> np.ndarray:
    """Return `np.isin(keys, other_keys)`. This is faster if all keys are distinct, as in a split without leakage."""
    if _has_duplicates(np.concatenate([keys, other_keys])):
        return np.isin(keys, other_keys)
    return np.zeros(len(keys), bool)
