"""Sums over the common neighbors of given pairs.

Column `c` of the result for the pair (u, v) is the sum of `w(u, z) w(z, v) node_weights[z, c]` over the common
neighbors `z`, in ascending order of `z`. Two short rows are merged in blocks of `VECTOR_WIDTH` entries. Pairs with a
long row are deferred and grouped by that row, so it is written to a bitset once and only the shorter rows are scanned.
"""

from typing import NamedTuple

import numpy as np

from fastgraph.kernels.csr.arrays import (
    PREFETCH_DISTANCE,
    Csr,
    as_unsigned,
    find_entry,
    find_lower_bound,
    get_degree,
    get_row_bounds,
    get_row_node,
    get_weight,
    prefetch_bounds,
    prefetch_row,
)
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel
from fastgraph.kernels.links.normalization import UNNORMALIZED, normalize_overlap
from fastgraph.kernels.simd import (
    BLOCK_LANES,
    VECTOR_WIDTH,
    check_lane_bits,
    find_lowest_bit,
    load_until,
    match_lanes,
    prefetch,
)

_BATCH_SIZE = 256
_PREFETCHED_BLOCK_COUNT = 5

# The key of a deferred pair is `longer_row << _ROW_SHIFT | pair`, so sorting the keys groups the pairs by that row.
_ROW_SHIFT = 32
_PAIR_MASK = (1 << _ROW_SHIFT) - 1

# A bitset stores the bit of `node` at index `node & _BIT_MASK` of the int32 word `node >> _WORD_SHIFT`.
_WORD_SHIFT = 5
_BIT_MASK = (1 << _WORD_SHIFT) - 1

# The lanes past the ends of two rows get different values, so that they match neither a node nor each other.
_PADDING = -1
_OTHER_PADDING = -2


@inline_kernel
def _order_rows_by_degree(csr: Csr, source: int, target: int) -> tuple[int, int]:
    """Return the outgoing row of `source` and the incoming row of `target`, the shorter first."""
    target_row = target + csr.incoming
    return (target_row, source) if get_degree(csr, source) > get_degree(csr, target_row) else (source, target_row)


@inline_kernel
def _compute_term(csr: Csr, node_weights: Array, entry: int, other_row: int) -> float:
    """Return the term of the node at `entry` in a pair's sum, which is 0 unless `other_row` also contains the node."""
    node = csr.indices[entry]
    other_entry = find_entry(csr, other_row, node)
    return get_weight(csr, entry) * get_weight(csr, other_entry) * node_weights[node] if other_entry >= 0 else 0.0


@kernel
def list_terms(csr: Csr, node_weights: Array, neighbors: Out, terms: Out, source: int, target: int) -> int:
    """Write one pair's common neighbors and their nonzero terms, and return their number.

    The outputs need an element for each entry of the shorter row. Each entry costs a binary search in the longer row.
    """
    count = 0
    shorter_row, longer_row = _order_rows_by_degree(csr, source, target)
    for entry in range(csr.indptr[shorter_row], csr.indptr[shorter_row + 1]):
        neighbors[count] = csr.indices[entry]
        terms[count] = _compute_term(csr, node_weights, entry, longer_row)
        count += terms[count] != 0
    return count


@kernel
def score_one_pair(
    indptr: Array,
    indices: Array,
    weights: Array,
    incoming: int,
    node_weights: Array,
    normalizer: int,
    sizes: Array,
    source: int,
    target: int,
) -> float:
    """Return the score of one pair, without scratch arrays, by a binary search for each entry of the shorter row."""
    csr = Csr(indptr, indices, weights, incoming)
    total = 0.0
    shorter_row, longer_row = _order_rows_by_degree(csr, source, target)
    for entry in range(indptr[shorter_row], indptr[shorter_row + 1]):
        total += _compute_term(csr, node_weights, entry, longer_row)
    if total > 0 and normalizer != UNNORMALIZED:
        return normalize_overlap(normalizer, total, sizes[source], sizes[target + incoming])
    return total


class MergeBuffers(NamedTuple):
    """The scratch space of one thread, for up to `_BATCH_SIZE` pairs.

    A row of `merges` is an unfinished merge: (pair, entry, stop, other entry, other stop). A row of `matches` is a
    block that contains common neighbors: (pair, first entry of the block, mask of the matching lanes, other stop).
    """

    merges: Out
    matches: Out


def allocate_merge_buffers() -> MergeBuffers:
    row_count = _BATCH_SIZE + 1  # A branchless append writes one row past the end.
    return MergeBuffers(merges=np.empty((row_count, 5), np.int64), matches=np.empty((row_count, 4), np.int64))


def allocate_bitset(node_count: int) -> np.ndarray:
    """Return a cleared bitset for `sum_long_rows`."""
    return np.zeros((node_count >> _WORD_SHIFT) + 1, np.int32)


@inline_kernel
def _add_match_terms(csr: Csr, buffers: MergeBuffers, match_count: int, node_weights: Array, sums: Out) -> None:
    """Add the terms of the common neighbors in `buffers.matches[:match_count]` to `sums`."""
    for index in range(match_count):
        pair = as_unsigned(buffers.matches[index, 0])
        block_start = buffers.matches[index, 1]
        mask = buffers.matches[index, 2]
        while mask:
            entry = as_unsigned(block_start + find_lowest_bit(mask))
            mask &= mask - 1
            neighbor = csr.indices[entry]
            path_weight = 1.0
            if len(csr.weights):
                other_stop = buffers.matches[index, 3]
                other_row = find_lower_bound(csr.indptr, 0, len(csr.indptr), other_stop) - 1
                path_weight = csr.weights[entry] * csr.weights[find_entry(csr, other_row, neighbor)]
            sums[pair, 0] += path_weight * node_weights[as_unsigned(neighbor), 0]
            for column in range(1, sums.shape[1]):
                sums[pair, column] += path_weight * node_weights[as_unsigned(neighbor), column]


@inline_kernel
def _append_match(buffers: MergeBuffers, count: int, pair: int, block_start: int, mask: int, other_stop: int) -> int:
    """Append a row to `buffers.matches` unless `mask` is 0, and return the new `count`."""
    index = as_unsigned(count)
    buffers.matches[index, 0] = pair
    buffers.matches[index, 1] = block_start
    buffers.matches[index, 2] = mask
    buffers.matches[index, 3] = other_stop
    return count + (mask != 0)


@inline_kernel
def _append_merge(
    csr: Csr, buffers: MergeBuffers, count: int, pair: int, entry: int, stop: int, other_entry: int, other_stop: int
) -> int:
    """Append a row to `buffers.merges` unless one of the two ranges is empty, and return the new `count`."""
    index = as_unsigned(count)
    merges = buffers.merges
    merges[index, 0] = pair
    merges[index, 1] = entry
    merges[index, 2] = stop
    merges[index, 3] = other_entry
    merges[index, 4] = other_stop
    prefetch(csr.indices, entry)
    prefetch(csr.indices, other_entry)
    # On some processors a masked load waits for its whole block, so the block's end is fetched even for a short row.
    prefetch(csr.indices, entry + VECTOR_WIDTH - 1)
    prefetch(csr.indices, other_entry + VECTOR_WIDTH - 1)
    return count + ((entry < stop) & (other_entry < other_stop))


@inline_kernel
def _run_merges(csr: Csr, buffers: MergeBuffers, merge_count: int, node_weights: Array, sums: Out) -> None:
    """Finish the queued merges, in rounds that advance each by one block.

    No branch depends on the data, and a prefetched block has a whole round to arrive from memory.
    """
    merges = buffers.merges
    while merge_count:
        unfinished_count = 0
        match_count = 0
        for index in range(merge_count):
            pair = merges[index, 0]
            entry = merges[index, 1]
            stop = merges[index, 2]
            other_entry = merges[index, 3]
            other_stop = merges[index, 4]
            block = load_until(csr.indices, entry, stop, _PADDING, BLOCK_LANES)
            other_block = load_until(csr.indices, other_entry, other_stop, _OTHER_PADDING, BLOCK_LANES)
            match_count = _append_match(buffers, match_count, pair, entry, match_lanes(block, other_block), other_stop)
            # Advance the block that ends with the smaller node, or both blocks if they end with the same one.
            last_node = csr.indices[as_unsigned(min(entry + VECTOR_WIDTH, stop) - 1)]
            other_last_node = csr.indices[as_unsigned(min(other_entry + VECTOR_WIDTH, other_stop) - 1)]
            entry += VECTOR_WIDTH * (last_node <= other_last_node)
            other_entry += VECTOR_WIDTH * (other_last_node <= last_node)
            unfinished_count = _append_merge(csr, buffers, unfinished_count, pair, entry, stop, other_entry, other_stop)
        _add_match_terms(csr, buffers, match_count, node_weights, sums)
        merge_count = unfinished_count


@kernel
def sum_short_rows(
    csr: Csr,
    node_weights: Array,
    sources: Array,
    targets: Array,
    max_row_length: int,
    sums: Out,
    deferred_keys: Out,
    shorter_rows: Out,
    buffers: MergeBuffers,
    start: int,
    stop: int,
) -> int:
    """Compute the sums of the pairs whose rows have at most `max_row_length` entries, and return how many are left.

    `sums` must be zero. The keys of the remaining pairs are written from `deferred_keys[start]` on, and the shorter
    row of each to `shorter_rows[pair]`. A merged pair costs time linear in the length of its two rows.
    """
    deferred_count = 0
    for batch_start in range(start, stop, _BATCH_SIZE):
        merge_count = 0
        for pair in range(batch_start, min(batch_start + _BATCH_SIZE, stop)):
            upcoming_pair = as_unsigned(min(pair + 4 * PREFETCH_DISTANCE, stop - 1))
            prefetch_bounds(csr, sources[upcoming_pair])
            prefetch_bounds(csr, targets[upcoming_pair] + csr.incoming)
            source_row = sources[as_unsigned(pair)] + 0
            target_row = targets[as_unsigned(pair)] + csr.incoming
            source_start, source_stop = get_row_bounds(csr, source_row)
            target_start, target_stop = get_row_bounds(csr, target_row)
            source_length = source_stop - source_start
            target_length = target_stop - target_start
            # XOR with this mask exchanges the two rows if the target's is longer, without a branch.
            swap_mask = (source_row ^ target_row) * (source_length < target_length)
            deferred_keys[as_unsigned(start + deferred_count)] = (source_row ^ swap_mask) << _ROW_SHIFT | pair
            shorter_rows[as_unsigned(pair)] = target_row ^ swap_mask
            is_deferred = max(source_length, target_length) > max_row_length
            deferred_count += is_deferred
            merge_stop = source_stop * (1 - is_deferred)  # An empty range keeps a deferred pair out of the queue.
            merge_count = _append_merge(
                csr, buffers, merge_count, pair, source_start, merge_stop, target_start, target_stop
            )
        _run_merges(csr, buffers, merge_count, node_weights, sums)
    return deferred_count


@inline_kernel
def _write_row_bits(csr: Csr, row: int, bitset: Out, value: int) -> None:
    """Set the bit of each node of `row` if `value` is 1, or clear the words that hold these bits if it is 0."""
    start, stop = get_row_bounds(csr, row)
    for entry in range(start, stop):
        node = csr.indices[as_unsigned(entry)]
        word_index = as_unsigned(node >> _WORD_SHIFT)
        bitset[word_index] = (bitset[word_index] | 1 << (node & _BIT_MASK)) if value else 0


@kernel
def sum_long_rows(
    csr: Csr,
    node_weights: Array,
    deferred_keys: Array,
    shorter_rows: Array,
    sums: Out,
    bitset: Out,
    buffers: MergeBuffers,
    start: int,
    stop: int,
) -> None:
    """Compute the sums of the pairs that `sum_short_rows` deferred.

    `deferred_keys` must be sorted and `bitset` cleared. The cost is the length of each distinct longer row plus the
    length of each pair's shorter row.
    """
    bitset_row = -1
    match_count = 0
    for index in range(start, stop):
        # Each stage of this prefetching pipeline reads what the previous stage fetched some iterations ago.
        far_key = deferred_keys[as_unsigned(min(index + 6 * PREFETCH_DISTANCE, stop - 1))]
        prefetch(shorter_rows, far_key & _PAIR_MASK)
        middle_key = deferred_keys[as_unsigned(min(index + 4 * PREFETCH_DISTANCE, stop - 1))]
        prefetch_bounds(csr, shorter_rows[as_unsigned(middle_key & _PAIR_MASK)])
        near_key = deferred_keys[as_unsigned(min(index + PREFETCH_DISTANCE, stop - 1))]
        near_start, near_stop = get_row_bounds(csr, shorter_rows[as_unsigned(near_key & _PAIR_MASK)] + 0)
        for block_index in range(_PREFETCHED_BLOCK_COUNT):
            prefetch(csr.indices, min(near_start + block_index * VECTOR_WIDTH, near_stop - 1))
        prefetch_row(csr, near_key >> _ROW_SHIFT)
        prefetch(sums, (near_key & _PAIR_MASK) * sums.shape[1])

        key = deferred_keys[as_unsigned(index)]
        longer_row = key >> _ROW_SHIFT
        pair = key & _PAIR_MASK
        if longer_row != bitset_row:
            if bitset_row >= 0:
                _write_row_bits(csr, bitset_row, bitset, 0)
            _write_row_bits(csr, longer_row, bitset, 1)
            bitset_row = longer_row
        shorter_start, shorter_stop = get_row_bounds(csr, shorter_rows[as_unsigned(pair)] + 0)
        for block_start in range(shorter_start, shorter_stop, VECTOR_WIDTH):
            # The graph has no loops, so the longer row's own node is padding that never matches.
            block = load_until(csr.indices, block_start, shorter_stop, get_row_node(csr, longer_row), BLOCK_LANES)
            mask = check_lane_bits(bitset, block)
            longer_stop = csr.indptr[as_unsigned(longer_row + 1)]
            match_count = _append_match(buffers, match_count, pair, block_start, mask, longer_stop)
            if match_count == _BATCH_SIZE:
                _add_match_terms(csr, buffers, match_count, node_weights, sums)
                match_count = 0
    _add_match_terms(csr, buffers, match_count, node_weights, sums)
