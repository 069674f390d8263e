"""Classification by degree, which the other methods remove by normalization.

Without this method, a core and its periphery, or any class of hubs, would look like a graph without signal.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.features.aggregation import sum_last_axis
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.labels.methods.base import Candidate, ClassificationTask, ClassScorer

_BIN_COUNT = 32
_SIDE_COUNT = 2
# The bandwidth of the Gaussian kernel, as a fraction of all ranks, is `_BANDWIDTH_FACTOR * n ** _BANDWIDTH_EXPONENT`
# for n known nodes.
_BANDWIDTH_FACTOR = 0.25
_BANDWIDTH_EXPONENT = -0.2


def _compute_degree_bins(graph: Graph) -> np.ndarray:
    """Return each node's quantile bin of strength. The left side of a bipartite graph has a second set of bins."""
    bins = np.empty(graph.n_nodes, np.int64)
    for side, nodes in enumerate((slice(graph.n_left, None), slice(graph.n_left))):
        strengths = get_row_strengths(graph)[nodes]
        if not len(strengths):
            continue
        boundaries = np.quantile(strengths, np.arange(1, _BIN_COUNT) / _BIN_COUNT)
        # Equal strengths that span several bins get the middle one.
        first_bins = np.searchsorted(boundaries, strengths, "left")
        last_bins = np.searchsorted(boundaries, strengths, "right")
        bins[nodes] = side * _BIN_COUNT + (first_bins + last_bins) // 2
    return bins


class Degree(ClassScorer):
    """A kernel density estimate of each class over the ranks of degree, on each side of a bipartite graph."""

    def __init__(self, task: ClassificationTask) -> None:
        super().__init__(task, [{"method": "degree"}])
        self._bins = _compute_degree_bins(task.graph)

    def iterate_scores(self, codes: np.ndarray, settings: Sequence[Candidate]) -> Iterator[np.ndarray]:
        yield self._score_nodes(codes, slice(None))

    def score_held_out(self, run_codes: Sequence[np.ndarray], nodes: np.ndarray) -> np.ndarray:
        return np.array([[self._score_nodes(codes, nodes)] for codes in run_codes])

    def _score_nodes(self, codes: np.ndarray, nodes: np.ndarray | slice) -> np.ndarray:
        return self._score_bins(codes)[self._bins[nodes]] * self.task.mark_reachable_nodes(codes)[nodes, None]

    def _score_bins(self, codes: np.ndarray) -> np.ndarray:
        """Return the normalized class densities in each bin."""
        class_count = self.task.class_count
        known_nodes = np.flatnonzero(codes >= 0)
        cells = self._bins[known_nodes] * class_count + codes[known_nodes]
        cell_counts = np.bincount(cells, minlength=_SIDE_COUNT * _BIN_COUNT * class_count)
        counts = cell_counts.reshape(_SIDE_COUNT, _BIN_COUNT, class_count)
        class_sizes = counts.sum(axis=(0, 1))

        bandwidth = _BANDWIDTH_FACTOR * _BIN_COUNT * len(known_nodes) ** _BANDWIDTH_EXPONENT
        distances = np.subtract.outer(np.arange(_BIN_COUNT), np.arange(_BIN_COUNT)) / bandwidth
        smoothed_counts = np.exp(-(distances**2) / 2) @ counts
        is_class_on_side = counts.any(axis=1, keepdims=True)
        pseudocounts = is_class_on_side * class_sizes / len(known_nodes)
        densities = divide_or_zero(smoothed_counts + pseudocounts, class_sizes)
        return divide_or_zero(densities, sum_last_axis(densities)).reshape(-1, class_count).astype(np.float32)
