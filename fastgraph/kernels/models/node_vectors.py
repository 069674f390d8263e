"""Neighbor averages and dot products of float32 node vectors.

A dense matrix is passed flattened in row-major order. Its `width` must be a multiple of `len(lanes)`, and its sums are
accumulated in float64.
"""

from fastgraph.kernels.csr.arrays import PREFETCH_DISTANCE, Csr, as_unsigned, get_row_bounds
from fastgraph.kernels.jit import Array, Lanes, Out, kernel
from fastgraph.kernels.simd import as_float64_vector, load_vector, make_zero_vector, prefetch, store_vector, sum_lanes

LANES = (0,) * 16
"""The `lanes` argument of these kernels. Only its length, the SIMD width, is used."""


@kernel
def combine_with_neighbors(
    csr: Csr,
    self_weights: Array,
    neighbor_weights: Array,
    vectors: Array,
    out: Out,
    width: int,
    lanes: Lanes,
    start: int,
    stop: int,
) -> None:
    """Set `out[u] = self_weights[u] * vectors[u] + neighbor_weights[u] * sum(vectors[z] for each neighbor z of u)`.

    Edge weights are ignored. `out` must not overlap `vectors`. The cost is O(degree * width) per node.
    """
    last_entry = len(csr.indices) - 1
    for node in range(start, stop):
        row_start, row_stop = get_row_bounds(csr, node)
        for column in range(0, width, len(lanes)):
            neighbor_sum = make_zero_vector(lanes)
            for entry in range(row_start, row_stop):
                prefetched_node = csr.indices[as_unsigned(min(entry + 2 * PREFETCH_DISTANCE, last_entry))]
                prefetch(vectors, prefetched_node * width + column)
                neighbor = csr.indices[as_unsigned(entry)]
                neighbor_sum = neighbor_sum + as_float64_vector(load_vector(vectors, neighbor * width + column, lanes))
            offset = node * width + column
            node_values = as_float64_vector(load_vector(vectors, offset, lanes))
            store_vector(out, offset, neighbor_sum * neighbor_weights[node] + node_values * self_weights[node])


@kernel
def compute_dense_dot_products(
    source_vectors: Array,
    target_vectors: Array,
    width: int,
    lanes: Lanes,
    source: Array,
    target: Array,
    out: Out,
    start: int,
    stop: int,
) -> None:
    """Set `out[i]` to the dot product of `source_vectors[source[i]]` and `target_vectors[target[i]]`, in O(width)."""
    for pair in range(start, stop):
        total = make_zero_vector(lanes)
        for column in range(0, width, len(lanes)):
            source_values = as_float64_vector(load_vector(source_vectors, source[pair] * width + column, lanes))
            target_values = as_float64_vector(load_vector(target_vectors, target[pair] * width + column, lanes))
            total = total + source_values * target_values
        out[pair] = sum_lanes(total)


@kernel
def compute_sparse_dot_products(
    indptr: Array, indices: Array, values: Array, source: Array, target: Array, out: Out, start: int, stop: int
) -> None:
    """Set `out[i]` to the dot product of the rows `source[i]` and `target[i]` of a CSR matrix.

    Each row's column indices must be sorted and distinct. A pair costs the sum of the lengths of its rows.
    """
    for pair in range(start, stop):
        source_entry = indptr[source[pair]]
        source_stop = indptr[source[pair] + 1]
        target_entry = indptr[target[pair]]
        target_stop = indptr[target[pair] + 1]
        total = 0.0
        while source_entry < source_stop and target_entry < target_stop:  # A merge with no branch in its body.
            source_column = indices[as_unsigned(source_entry)]
            target_column = indices[as_unsigned(target_entry)]
            is_match = source_column == target_column
            total += is_match * values[as_unsigned(source_entry)] * values[as_unsigned(target_entry)]
            source_entry += source_column <= target_column
            target_entry += target_column <= source_column
        out[pair] = total
