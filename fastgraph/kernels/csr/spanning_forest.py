"""A spanning forest, by Kruskal's algorithm."""

from fastgraph.kernels.csr.components import merge_sets
from fastgraph.kernels.jit import Array, Out, kernel


@kernel
def mark_spanning_forest(source: Array, target: Array, parent: Out, is_forest_edge: Out, start: int, stop: int) -> None:
    """Mark each edge that connects two components of the edges before it. One union-find merge per edge.

    `parent` starts as `arange(node_count)`, and the ranges must run one at a time, in order.
    """
    for edge in range(start, stop):
        is_forest_edge[edge] = merge_sets(parent, source[edge] + 0, target[edge] + 0)  # `+ 0` widens to int64.
