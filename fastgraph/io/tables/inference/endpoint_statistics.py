"""The evidence of rule 7 on two integer columns: self-loops, ranges and the frequency of each id."""

import numpy as np

from fastgraph.coercion import columns
from fastgraph.coercion.columns import Column

_MAX_SAMPLE_SIZE = 1 << 16
_MIN_COUNTED_EDGE_COUNT = 3
_MIN_EXPECTED_LOOP_COUNT = 5
_LOOP_TOLERANCE = 4
"""A count of self-loops within this factor of its expectation is consistent with independent numberings."""
_MIN_OUTLYING_ID_COUNT = 8
_MIN_OUTLYING_FRACTION = 0.1
_MIN_OUTLYING_FRACTION_WITHOUT_LOOPS = 0.3
_MIN_DISPERSION = 1.5
"""The variance of the ids' frequencies over their mean. It is 1 if ids are drawn uniformly."""
_MIN_DISPERSION_ID_COUNT = 100
_MIN_CORRELATION = 0.1
_MIN_CORRELATION_OF_UNEQUAL_RANGES = 0.3


class EndpointStatistics:
    """Counts over all rows of two integer columns, and an evenly spaced sample of the rows."""

    def __init__(self) -> None:
        self.is_integer = True
        self._row_count = 0
        self._loop_ids: list[np.ndarray] = []
        self._stride = 1
        self._samples: list[np.ndarray] = []

    def add_rows(self, source: Column, target: Column) -> None:
        """Count the rows. The sample is halved whenever it would exceed `_MAX_SAMPLE_SIZE`."""
        self.is_integer &= columns.is_integer(source) and columns.is_integer(target)
        if not self.is_integer:
            return
        self._row_count += len(source)
        is_loop = source == target
        if is_loop.any():
            self._loop_ids.append(np.unique(source[is_loop])[:_MAX_SAMPLE_SIZE])
        while self._row_count > self._stride * _MAX_SAMPLE_SIZE:
            self._stride *= 2
            self._samples = [self._get_sample()[:, ::2].copy()] if self._samples else []
        self._samples.append(np.stack([source[:: self._stride], target[:: self._stride]]))

    def _get_sample(self) -> np.ndarray:
        """Return a (2, m) array of sources and targets."""
        return np.concatenate(self._samples, axis=1)

    def can_start_with_counts(self) -> bool:
        """Return whether the first row also fits as the node count and the edge count of the other rows."""
        other_row_count = self._row_count - 1
        if not self.is_integer or other_row_count < _MIN_COUNTED_EDGE_COUNT:
            return False
        node_count, edge_count = self._samples[0][:, 0]
        return bool(edge_count == other_row_count and node_count / 2 < self._get_sample()[:, 1:].max() <= node_count)

    def _is_ordered(self) -> bool:
        """Return whether every pair is in the same order, as when an undirected edge is listed once."""
        source, target = self._get_sample()
        return bool((source < target).all() or (source > target).all())

    def _count_loops(self) -> int:
        return len(np.unique(np.concatenate(self._loop_ids))) if self._loop_ids else 0

    def _estimate_random_loop_count(self) -> float:
        """Return the expected number of distinct self-loops, if the columns are numbered independently."""
        sample = self._get_sample()
        sorted_rows = sample[:, np.lexsort(sample)]
        is_distinct = np.append(True, (sorted_rows[:, 1:] != sorted_rows[:, :-1]).any(axis=0))
        source, target = np.sort(sorted_rows[:, is_distinct])
        match_counts = target.searchsorted(source, "right") - target.searchsorted(source)
        # Each id has at most one distinct self-loop, however often it occurs.
        id_starts = np.flatnonzero(np.append(True, source[1:] != source[:-1]))
        rate_per_match = self._row_count / sample.shape[1] / len(source)
        loop_rates = np.add.reduceat(match_counts, id_starts) * rate_per_match
        loop_probabilities = -np.expm1(-loop_rates)
        return float(loop_probabilities.sum())

    def has_one_id_space(self) -> bool:
        """Return whether there are far fewer self-loops than by chance, although both orders of a pair occur."""
        min_expected_count = _LOOP_TOLERANCE * self._count_loops() + _MIN_EXPECTED_LOOP_COUNT
        return not self._is_ordered() and min_expected_count < self._estimate_random_loop_count()

    def has_two_id_spaces(self, requires_loops: bool) -> bool:
        """Return whether the columns differ in range or in their frequent ids, and self-loops occur as by chance."""
        has_loops = bool(self._loop_ids)
        if not self.is_integer or not self._row_count or (requires_loops and not has_loops):
            return False
        narrow_column, wide_column = sorted(self._get_sample(), key=np.max)
        is_outlying = wide_column > narrow_column.max()
        has_unequal_ranges = _has_unequal_ranges(wide_column, is_outlying, has_loops)
        if not (has_unequal_ranges or has_loops) or is_outlying.all() or self._is_ordered():
            return False
        has_unrelated_ids = _has_unrelated_frequencies(narrow_column, wide_column[~is_outlying], has_unequal_ranges)
        return has_unrelated_ids and self._has_random_loop_count()

    def _has_random_loop_count(self) -> bool:
        """Return whether there are neither far more nor far fewer self-loops than by chance."""
        expected_count = self._estimate_random_loop_count()
        max_loop_count = _LOOP_TOLERANCE * (expected_count + _MIN_EXPECTED_LOOP_COUNT)
        return expected_count > 0 and self._count_loops() < max_loop_count and not self.has_one_id_space()


def _has_unequal_ranges(wide_column: np.ndarray, is_outlying: np.ndarray, has_loops: bool) -> bool:
    """Return whether many distinct ids of `wide_column` are outlying, that is, above all ids of the other column."""
    outlying_count = len(np.unique(wide_column[is_outlying]))
    min_fraction = _MIN_OUTLYING_FRACTION if has_loops else _MIN_OUTLYING_FRACTION_WITHOUT_LOOPS
    return outlying_count >= _MIN_OUTLYING_ID_COUNT and outlying_count >= min_fraction * len(np.unique(wide_column))


def _has_unrelated_frequencies(first: np.ndarray, second: np.ndarray, has_unequal_ranges: bool) -> bool:
    """Return whether the columns differ in their frequent ids. Unequal ranges need only no evidence against that."""
    correlation = _compute_frequency_correlation(first, second)
    if has_unequal_ranges:
        return correlation is None or correlation < _MIN_CORRELATION_OF_UNEQUAL_RANGES
    return correlation is not None and correlation < _MIN_CORRELATION


def _compute_frequency_correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    """Return the correlation of the ids' frequencies in two columns, corrected for sampling noise.

    The result is `None` if there are few ids, or if they are about equally frequent in one of the columns.
    """
    ids, indices = np.unique(np.concatenate([first, second]), return_inverse=True)
    if len(ids) < _MIN_DISPERSION_ID_COUNT:
        return None
    counts = np.stack([np.bincount(column, minlength=len(ids)) for column in np.split(indices, [len(first)])])
    means = counts.mean(axis=1)
    variances = counts.var(axis=1)
    if (variances < _MIN_DISPERSION * means).any():
        return None
    covariance = (counts[0] * counts[1]).mean() - means.prod()
    return float(covariance / np.sqrt((variances - means).prod()))
