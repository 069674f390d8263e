"""The compressed sparse row (CSR) arrays of a graph, and the kernels that read and search them.

An "entry" is an index into `Csr.indices`. No kernel checks bounds, so every row and entry must be valid.
"""

from typing import Any, NamedTuple

import numpy as np

from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel, slicing_inline_kernel
from fastgraph.kernels.simd import prefetch

PREFETCH_DISTANCE = 8
"""The number of loop iterations between consecutive stages of a prefetching pipeline."""
_INDICES_PER_CACHE_LINE = 16


class Csr(NamedTuple):
    """An adjacency matrix in read-only arrays. Rows are sorted, and have no duplicates or self-loops.

    Row `u` lists the out-neighbors of `u`, and row `v + incoming` the in-neighbors of `v`. `incoming` is 0 if the
    graph is undirected and the node count if it is directed, so one kernel serves both kinds. Either way, each edge
    has two entries. `weights` is empty if the graph is unweighted.
    """

    indptr: Array
    indices: Array
    weights: Array
    incoming: int


@inline_kernel
def as_unsigned(index: Any) -> Any:
    """Cast a non-negative index to uint64, which removes Numba's check for negative indices."""
    return np.uint64(index)


@inline_kernel
def get_row_node(csr: Csr, row: int) -> int:
    """Return the node whose out-neighbors or in-neighbors `row` lists."""
    return row - csr.incoming * (row >= csr.incoming)


@inline_kernel
def get_row_bounds(csr: Csr, row: int) -> tuple[int, int]:
    """Return the first entry of `row` and the entry after its last."""
    return csr.indptr[as_unsigned(row)], csr.indptr[as_unsigned(row + 1)]


@inline_kernel
def get_degree(csr: Csr, row: int) -> int:
    return csr.indptr[as_unsigned(row + 1)] - csr.indptr[as_unsigned(row)]


@slicing_inline_kernel
def get_neighbors(csr: Csr, row: int) -> Array:
    return csr.indices[csr.indptr[as_unsigned(row)] : csr.indptr[as_unsigned(row + 1)]]


@inline_kernel
def get_weight(csr: Csr, entry: int) -> float:
    """Return the weight of `entry`, or 1 if the graph is unweighted."""
    return csr.weights[as_unsigned(entry)] if len(csr.weights) else 1.0


@inline_kernel
def prefetch_bounds(csr: Csr, row: int) -> None:
    """Prefetch both offsets of `row`. For one row in eight, they are on different cache lines."""
    prefetch(csr.indptr, row)
    prefetch(csr.indptr, row + 1)


@inline_kernel
def prefetch_row(csr: Csr, row: int) -> None:
    """Prefetch the first 16 neighbors of `row`, which may span two cache lines."""
    start = csr.indptr[as_unsigned(row)]
    prefetch(csr.indices, start)
    prefetch(csr.indices, start + (_INDICES_PER_CACHE_LINE - 1))


@inline_kernel
def find_lower_bound(values: Array, start: int, stop: int, value: Any) -> int:
    """Return the first index in the sorted `values[start:stop]` that holds at least `value`, or `stop`.

    This is a branch-free binary search: O(log(stop - start)).
    """
    while start < stop:
        middle = (start + stop) >> 1
        is_below = values[as_unsigned(middle)] < value
        start = middle + 1 if is_below else start
        stop = stop if is_below else middle
    return start


@inline_kernel
def find_entry(csr: Csr, row: int, column: int) -> int:
    """Return the entry of `column` in `row`, or -1 if there is none. O(log degree)."""
    start, stop = get_row_bounds(csr, row)
    entry = find_lower_bound(csr.indices, start, stop, column)
    return entry if entry < stop and csr.indices[as_unsigned(entry)] == column else -1


@kernel
def find_entries(csr: Csr, rows: Array, columns: Array, entries: Out, start: int, stop: int) -> None:
    """Store `find_entry` of each (row, column) pair in `entries`. O(log degree) per pair."""
    for pair in range(start, stop):
        prefetch_bounds(csr, rows[min(pair + 2 * PREFETCH_DISTANCE, stop - 1)])
        prefetch_row(csr, rows[min(pair + PREFETCH_DISTANCE, stop - 1)])
        entries[pair] = find_entry(csr, rows[pair], columns[pair])


@kernel
def is_in_range(indices: Array, limit: int, start: int, stop: int) -> bool:
    """Return whether all of the int32 `indices[start:stop]` are in `range(limit)`. O(stop - start)."""
    largest = np.uint32(0)
    for entry in range(start, stop):
        # As uint32, a negative index exceeds every limit.
        largest = max(largest, np.uint32(indices[as_unsigned(entry)]))
    return bool(largest < limit)


@kernel
def sum_rows(indptr: Array, values: Array, sums: Out, start: int, stop: int) -> None:
    """Store each row's sum of `values`, which has one number per entry. O(entries)."""
    for row in range(start, stop):
        total = 0.0
        for value in values[indptr[row] : indptr[row + 1]]:
            total += value
        sums[row] = total


@kernel
def count_two_hop_paths(csr: Csr, rows: Array, row_offset: int, path_counts: Out, start: int, stop: int) -> None:
    """Count the two-step walks from each of `rows`, in O(degree). The second step reads row `neighbor + row_offset`."""
    for index in range(start, stop):
        total = 0
        for neighbor in get_neighbors(csr, rows[index]):
            total += get_degree(csr, neighbor + row_offset)
        path_counts[index] = total
