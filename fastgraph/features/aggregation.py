"""Averaging of node values over neighbors, for a fixed number of hops.

`A` is the adjacency matrix, `D` the diagonal matrix of node strengths, and `S = D^-1/2 A D^-1/2`.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fastgraph.execution.threads import Range, run_ranges, split_by_work
from fastgraph.graph.cache import cache_per_graph
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import get_inverse_strengths, get_row_strengths
from fastgraph.kernels.propagation.conjugate_gradient import multiply_adjacency
from fastgraph.kernels.simd import allocate_padded_block

MAX_WIDTH = 16
"""The number of columns that one pass over the graph can process."""
MIN_SQRT_STRENGTH = 1e-15
"""A value that is divided by a smaller square root may overflow float32."""

# Work is measured in CSR entries.
_WORK_PER_NODE = 8
_MIN_RANGE_WORK = 1 << 17
_MAX_RANGE_WORK = 1 << 21
_TARGET_RANGE_COUNT = 7.99  # Gives 8 ranges: `split_by_work` rounds the quotient down and adds 1.


@cache_per_graph
def get_node_ranges(graph: Graph) -> list[Range]:
    """Return ranges of nodes with about equal work in a product with `A`. They do not depend on the thread count."""
    cumulative_work = graph.csr.indptr[: graph.n_nodes + 1] + _WORK_PER_NODE * np.arange(graph.n_nodes + 1)
    range_work = min(max(cumulative_work[-1] / _TARGET_RANGE_COUNT, _MIN_RANGE_WORK), _MAX_RANGE_WORK)
    return split_by_work(cumulative_work, range_work)


def sum_last_axis(values: np.ndarray) -> np.ndarray:
    """Return `values.sum(axis=-1, keepdims=True)`, but faster than NumPy on short rows."""
    return np.einsum("...c->...", values)[..., None]


def compute_sqrt_strengths(graph: Graph, minimum: float = MIN_SQRT_STRENGTH) -> np.ndarray:
    """Return the diagonal of `D^1/2`, scaled to be near 1, and 1 for an isolated node.

    Dividing rows by it turns a product with `S` into an average over neighbors.
    """
    strengths = get_row_strengths(graph)
    mean_strength = strengths.mean() or 1.0
    sqrt_strengths = np.sqrt(np.where(strengths > 0, strengths / mean_strength, 1.0))
    return np.maximum(sqrt_strengths, minimum) if graph.weighted else sqrt_strengths


def split_column_blocks(column_count: int) -> list[slice]:
    """Return consecutive slices of at most `MAX_WIDTH` columns."""
    return [slice(start, min(start + MAX_WIDTH, column_count)) for start in range(0, column_count, MAX_WIDTH)]


def iterate_neighbor_averages(graph: Graph, values: np.ndarray) -> Iterator[np.ndarray]:
    """Yield `(D^-1 A)^k values` for k = 0, 1, 2, ..., in float32. `values` has at most `MAX_WIDTH` columns.

    Each yielded array is overwritten two iterations later.
    """
    row_scale = get_inverse_strengths(graph)
    row_count, column_count = values.shape
    current = allocate_padded_block(row_count, column_count, np.float32)
    product = allocate_padded_block(row_count, column_count, np.float32)
    lanes = (0,) * current.shape[1]
    current[:, :column_count] = values
    while True:
        yield current[:, :column_count]
        run_ranges(multiply_adjacency, get_node_ranges(graph), graph.csr, row_scale, current, product, lanes)
        current, product = product, current


def sum_neighbor_averages(graph: Graph, values: np.ndarray, hop_weights: Sequence[float]) -> np.ndarray:
    """Return the sum over k of `hop_weights[k] * (D^-1 A)^k values`, in float32."""
    result = np.empty(values.shape, np.float32)
    for columns in split_column_blocks(values.shape[1]):
        total = np.zeros((len(values), columns.stop - columns.start), np.float32)
        for weight, averages in zip(hop_weights, iterate_neighbor_averages(graph, values[:, columns]), strict=False):
            if weight:
                total += np.float32(weight) * averages
        result[:, columns] = total
    return result


def average_neighbors(graph: Graph, values: np.ndarray) -> np.ndarray:
    """Return `D^-1 A values`, in float32."""
    return sum_neighbor_averages(graph, values, [0, 1])


def sum_normalized_powers(graph: Graph, values: np.ndarray, hop_weights: Sequence[float]) -> np.ndarray:
    """Return the sum over k of `hop_weights[k] * S^k values`, in float32."""
    sqrt_strengths = compute_sqrt_strengths(graph)[:, None].astype(np.float32)
    return sum_neighbor_averages(graph, values / sqrt_strengths, hop_weights) * sqrt_strengths


def compute_geometric_weights(alpha: float, hop_count: int, two_step: bool = False) -> list[float]:
    """Return the weights of hops 0 to `hop_count` that approximate `(1 - alpha) / (1 - alpha S)`.

    `hop_count` must be even. With `two_step`, `S^2` replaces `S`. The last odd and even hops also take the weight of
    all later hops of the same parity, whose values resemble theirs.
    """
    if two_step:
        step_count = hop_count // 2
        weights = []
        for step in range(step_count):
            weights += [(1 - alpha) * alpha**step, 0.0]
        return [*weights, alpha**step_count]
    weights = [(1 - alpha) * alpha**hop for hop in range(hop_count - 1)]
    return [*weights, alpha ** (hop_count - 1) / (1 + alpha), alpha**hop_count / (1 + alpha)]
