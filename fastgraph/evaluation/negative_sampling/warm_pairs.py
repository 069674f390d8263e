"""Enumerate the warm pairs of a split: those whose endpoints are in one component of the training graph.

Every node of an edge list has an edge, so a node or component that a random split disconnects reveals its test edge.
A comparison among warm pairs only is free of that leak.
"""

from functools import cached_property

import numpy as np

from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import contains_pairs, list_edge_pairs
from fastgraph.graph.pairs import Pairs


class WarmPairs:
    """The warm pairs of `train`, each with a rank from 0 to `pair_count - 1`.

    Non-edges are those of the `full` graph, which has the same nodes.
    """

    def __init__(self, train: Graph, full: Graph) -> None:
        self._train = train
        self._full = full
        self.components = train.components()
        # A component's nodes are adjacent in this order, with the left side of a bipartite graph first.
        self._nodes = np.argsort(self.components, kind="stable").astype(np.int32)
        sorted_components = self.components[self._nodes]
        component_sizes = np.bincount(self.components)
        component_stops = component_sizes.cumsum()[sorted_components]
        if train.bipartite:
            right_sizes = np.bincount(self.components[train.n_left :], minlength=len(component_sizes))
            target_counts = right_sizes[sorted_components] * (self._nodes < train.n_left)
        elif train.directed:
            target_counts = component_sizes[sorted_components] - 1
        else:
            target_counts = component_stops - np.arange(train.n_nodes) - 1
        # The targets of a source are the last nodes of its component. In a directed graph that range includes it.
        self._first_targets = component_stops - target_counts - train.directed
        self._first_ranks = np.concatenate([[0], target_counts.cumsum()])
        self.pair_count = int(self._first_ranks[-1])

    def is_warm(self, pairs: Pairs) -> np.ndarray:
        return np.asarray(self.components[pairs.source] == self.components[pairs.target])

    def filter_pairs(self, pairs: Pairs) -> Pairs:
        return pairs.select(self.is_warm(pairs))

    @cached_property
    def non_edge_count(self) -> int:
        return self.pair_count - int(np.count_nonzero(self.is_warm(list_edge_pairs(self._full))))

    def list_non_edges(self, ranks: np.ndarray) -> Pairs:
        """Return the non-edges among the warm pairs with the given `ranks`, which are below `pair_count`."""
        source_positions = self._first_ranks.searchsorted(ranks, "right") - 1
        target_positions = self._first_targets[source_positions] + ranks - self._first_ranks[source_positions]
        if self._train.directed:
            target_positions += target_positions >= source_positions  # Skip the self-loop.
        pairs = Pairs(self._nodes[source_positions], self._nodes[target_positions])
        return pairs.select(~contains_pairs(self._full, pairs))
