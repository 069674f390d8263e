"""The timestamped input rows of a graph."""

from typing import NamedTuple

import numpy as np

from fastgraph.graph.ids.mapping import make_read_only
from fastgraph.graph.pairs import Pairs
from fastgraph.sorting import compute_sort_order


class Events(NamedTuple):
    """Every timestamped input row, including repeats. A graph's events are normalized, so they are sorted by time.

    `source` and `target` are node indices. `weight` is empty if the graph is unweighted.
    """

    source: np.ndarray
    target: np.ndarray
    time: np.ndarray
    weight: np.ndarray

    def select(self, rows: np.ndarray) -> Events:
        """Return read-only copies of `rows`, which is a mask or an array of row numbers."""
        return Events(*(make_read_only(values[rows] if len(values) else values) for values in self))

    def normalize(self) -> Events:
        """Drop self-loops and sort by time, source, target and weight, so that the input order has no effect."""

        def sort_ties(tied_rows: np.ndarray) -> np.ndarray:
            ties = self.select(tied_rows)
            sort_keys = (ties.weight, Pairs(ties.source, ties.target).to_keys(), ties.time)  # The last is primary.
            return np.lexsort([key for key in sort_keys if len(key)])

        order = compute_sort_order(self.time, sort_ties)
        is_edge = self.source != self.target
        return self.select(order[is_edge[order]])

    def reverse(self) -> Events:
        """Return normalized events with the sources and the targets swapped."""
        return self._replace(source=self.target, target=self.source).normalize()

    def is_mirrored(self) -> bool:
        """Return whether every row of these normalized events also occurs reversed, with the same time and weight."""
        if 2 * np.count_nonzero(self.source < self.target) != len(self.time):
            return False
        return all(map(np.array_equal, self, self.reverse(), strict=True))
