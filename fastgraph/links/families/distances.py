"""Shortest-path distances between given pairs."""

import numpy as np

from fastgraph.execution.threads import run_ranges, split_range
from fastgraph.graph.graph import Graph
from fastgraph.graph.pairs import Pairs
from fastgraph.kernels.links.distances import search_distances
from fastgraph.links.families.base import borrow_accumulators

_UNLIMITED_BUDGET = 2**62
_UNLIMITED_RANGE_SIZE = 256
_BUDGETED_RANGE_SIZE = 4096


def compute_distances(graph: Graph, pairs: Pairs, budget: int | None = None) -> np.ndarray:
    """Return the hop count of each pair, or 0 if there is no path or none is found after reading `budget` edges."""
    distances = np.empty(pairs.size, np.int32)
    edge_limit = _UNLIMITED_BUDGET if budget is None else budget
    range_size = _UNLIMITED_RANGE_SIZE if budget is None else _BUDGETED_RANGE_SIZE

    def search_range(start: int, stop: int) -> None:
        with borrow_accumulators(graph, 2) as (forward, backward):
            search_distances(graph.csr, edge_limit, *pairs, distances, forward, backward, start, stop)

    run_ranges(search_range, split_range(pairs.size, range_size), label="measuring distances")
    return distances
