"""Number the edges and the non-edges of a graph, so that sampling pairs reduces to sampling integers.

Each pair is owned by one row: row `u` owns the pairs (u, v) with `v >= get_first_column(csr, u, n_left)`. The rank of
an edge is its index among all edges, ordered by row and then by column, and likewise for a non-edge. There is no
rejection sampling and no list of non-edges, however dense the graph is.

`edge_stops[u]` is the number of edges that rows 0 to `u` own. A row's owned edges are its last entries.
"""

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, find_lower_bound, get_row_bounds
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel


@inline_kernel
def get_first_column(csr: Csr, row: int, n_left: int) -> int:
    """Return the smallest column that `row` owns. `n_left` is 0 unless the graph is bipartite."""
    return 0 if csr.incoming else max(row + 1, n_left)


@kernel
def count_owned_edges(csr: Csr, counts: Out, start: int, stop: int) -> None:
    """Store the number of edges that each row owns. O(entries)."""
    for row in range(start, stop):
        row_start, row_stop = get_row_bounds(csr, row)
        first_column = get_first_column(csr, row, 0)
        count = 0
        for entry in range(row_start, row_stop):
            count += csr.indices[as_unsigned(entry)] >= first_column
        counts[row] = count


@kernel
def list_edges(csr: Csr, edge_stops: Array, source: Out, target: Out, weights: Out, start: int, stop: int) -> None:
    """Store each edge that these rows own at its rank, with its weight unless `weights` is empty. O(edges)."""
    for row in range(start, stop):
        entry_offset = csr.indptr[row + 1] - edge_stops[row]
        first_rank = edge_stops[row - 1] if row else 0
        for rank in range(first_rank, edge_stops[row]):
            entry = as_unsigned(rank + entry_offset)
            column = csr.indices[entry]
            source[as_unsigned(rank)] = row
            target[as_unsigned(rank)] = column
            if len(weights):
                weights[as_unsigned(rank)] = csr.weights[entry]


@kernel
def select_edges(csr: Csr, edge_stops: Array, ranks: Array, source: Out, target: Out, start: int, stop: int) -> None:
    """Store the edge of each rank. `ranks[start:stop]` must be sorted and non-empty. O(ranks + rows spanned)."""
    row = find_lower_bound(edge_stops, 0, len(edge_stops), ranks[start] + 1)
    for index in range(start, stop):
        while edge_stops[as_unsigned(row)] <= ranks[index]:
            row += 1
        source[index] = row
        entry_offset = csr.indptr[as_unsigned(row + 1)] - edge_stops[as_unsigned(row)]
        target[index] = csr.indices[as_unsigned(entry_offset + ranks[index])]


@kernel
def select_non_edges(
    csr: Csr, n_left: int, first_ranks: Array, ranks: Array, source: Out, target: Out, start: int, stop: int
) -> None:
    """Store the non-edge of each rank. `ranks[start:stop]` must be sorted and non-empty.

    `first_ranks[u]` is the number of non-edges that the rows before `u` own. The cost is
    O(ranks + rows spanned + entries of the rows that own one of the ranks).
    """
    row = find_lower_bound(first_ranks, 0, len(first_ranks), ranks[start] + 1) - 1
    index = start
    while index < stop:
        while first_ranks[as_unsigned(row + 1)] <= ranks[index]:
            row += 1
        row_start, row_stop = get_row_bounds(csr, row)
        first_column = get_first_column(csr, row, n_left)
        entry = find_lower_bound(csr.indices, row_start, row_stop, first_column)
        column_offset = first_column - first_ranks[as_unsigned(row)]
        must_skip_diagonal = csr.incoming > 0
        while index < stop and ranks[index] < first_ranks[as_unsigned(row + 1)]:
            # The candidate column is `rank + column_offset`. Each edge or diagonal cell up to it increases it by one.
            if entry < row_stop and csr.indices[as_unsigned(entry)] <= ranks[index] + column_offset:
                entry += 1
                column_offset += 1
            elif must_skip_diagonal and row <= ranks[index] + column_offset:
                must_skip_diagonal = False
                column_offset += 1
            else:
                column = ranks[index] + column_offset
                source[index] = row
                target[index] = column
                index += 1
