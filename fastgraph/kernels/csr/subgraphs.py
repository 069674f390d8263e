"""Copy a subset of a graph's entries, with branch-free filters.

Each copy kernel receives the final `indptr` of the subgraph, and fills its `indices` and, unless empty, its `weights`.
Each kernel is linear in the entries of its rows.
"""

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, get_row_bounds, get_row_node, get_weight
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel
from fastgraph.kernels.simd import BLOCK_LANES, VECTOR_WIDTH, count_bits, load_until, match_lanes, store_masked

# The lanes past the end of a row are padded with values that equal neither a node nor each other.
_ROW_PADDING = -1
_REMOVED_PADDING = -2
_UNMATCHED_GROUP = -2


@kernel
def copy_rows_without(csr: Csr, removed: Csr, indptr: Array, indices: Out, weights: Out, start: int, stop: int) -> None:
    """Copy the entries of `csr` that are not in `removed`, which must be a subgraph of `csr`."""
    for row in range(start, stop):
        row_start, row_stop = get_row_bounds(csr, row)
        removed_entry, removed_stop = get_row_bounds(removed, row)
        output_start = indptr[row]
        for block_start in range(row_start, row_stop, VECTOR_WIDTH):
            # Both rows are sorted, so this block's removed entries are among the next `VECTOR_WIDTH` of `removed`.
            block = load_until(csr.indices, block_start, row_stop, _ROW_PADDING, BLOCK_LANES)
            removed_block = load_until(removed.indices, removed_entry, removed_stop, _REMOVED_PADDING, BLOCK_LANES)
            removed_mask = match_lanes(block, removed_block)
            output_entry = output_start
            can_store_block = output_start + VECTOR_WIDTH <= indptr[stop]  # Later entries belong to another thread.
            if can_store_block:
                store_masked(indices, output_start, block, ~removed_mask)
            scalar_lane_count = min(VECTOR_WIDTH, row_stop - block_start) if len(weights) or not can_store_block else 0
            for lane in range(scalar_lane_count):
                if not (removed_mask >> lane) & 1:
                    indices[as_unsigned(output_entry)] = csr.indices[as_unsigned(block_start + lane)]
                    if len(weights):
                        weights[as_unsigned(output_entry)] = csr.weights[as_unsigned(block_start + lane)]
                    output_entry += 1
            removed_entry += count_bits(removed_mask)
            output_start = output_start + VECTOR_WIDTH - count_bits(removed_mask)


@inline_kernel
def _get_row_group(csr: Csr, groups: Array, row: int) -> int:
    """Return the group of the row's node. If it has none, return a value that equals no element of `groups`."""
    group = groups[as_unsigned(get_row_node(csr, row))]
    return group if group >= 0 else _UNMATCHED_GROUP


@kernel
def sum_within_group_weights(csr: Csr, groups: Array, sums: Out, start: int, stop: int) -> None:
    """Store each row's total weight to the nodes of its own group. `groups` is -1 for a node without a group."""
    for row in range(start, stop):
        group = _get_row_group(csr, groups, row)
        total = 0.0
        row_start, row_stop = get_row_bounds(csr, row)
        for entry in range(row_start, row_stop):
            weight = get_weight(csr, entry)
            neighbor = csr.indices[as_unsigned(entry)]
            total += weight * (groups[as_unsigned(neighbor)] == group)
        sums[row] = total


@kernel
def copy_rows_within_groups(
    csr: Csr, groups: Array, indptr: Array, indices: Out, weights: Out, start: int, stop: int
) -> None:
    """Copy the entries whose two endpoints are in the same group."""
    for row in range(start, stop):
        group = _get_row_group(csr, groups, row)
        entry = csr.indptr[row]
        output_entry = indptr[row]
        output_stop = indptr[row + 1]
        while output_entry < output_stop:
            # Every entry is written. One that leaves the group is overwritten by the next.
            neighbor = csr.indices[as_unsigned(entry)]
            indices[as_unsigned(output_entry)] = neighbor
            if len(weights):
                weights[as_unsigned(output_entry)] = csr.weights[as_unsigned(entry)]
            output_entry += groups[as_unsigned(neighbor)] == group
            entry += 1
