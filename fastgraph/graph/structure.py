"""Build, search and filter CSR arrays. Each function allocates the output, and runs kernels on all threads."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastgraph.execution.threads import (
    Range,
    get_threads,
    map_in_threads,
    run_ranges,
    split_by_work,
    split_range,
    use_shared_pool,
)
from fastgraph.graph.ids.mapping import make_read_only
from fastgraph.kernels.csr import arrays as kernels
from fastgraph.kernels.csr import build, subgraphs
from fastgraph.kernels.csr import components as union_find
from fastgraph.kernels.csr.arrays import Csr

NO_WEIGHTS = make_read_only(np.empty(0))
"""The weights of an unweighted graph."""

_ENTRIES_PER_TASK = 1 << 19
_SEARCHES_PER_TASK = 1 << 16
_PATH_COUNTS_PER_TASK = 1 << 15
_ROOT_SAMPLE_SIZE = 999

_ENTRIES_PER_BUCKET = 1 << 16
_BUCKETS_PER_TASK = 4
_MAX_BUCKET_BITS = 11
_MAX_32_BIT_BUCKET_COUNT = 4096
_MIN_EDGES_PER_32_BIT_BUCKET = 512
_MIN_EDGES_PER_TASK = 1 << 16
_MAX_EDGES_PER_TASK = 1 << 22
_COUNTERS_PER_CACHE_LINE = 8


def make_csr(indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray, incoming: int) -> Csr:
    """Mark the arrays as read-only, and return them as a `Csr`."""
    return Csr(make_read_only(indptr), make_read_only(indices), make_read_only(weights), incoming)


def split_rows(csr: Csr, count: int | None = None) -> list[Range]:
    """Split the first `count` rows, or all rows, into ranges with about equal numbers of entries."""
    indptr = csr.indptr if count is None else csr.indptr[: count + 1]
    return split_by_work(indptr, _ENTRIES_PER_TASK)


class _BucketLayout(NamedTuple):
    """The shape of the radix pass. A bucket has `2**row_bits` rows, and a key has `row_bits + column_bits` bits."""

    row_count: int
    row_bits: int
    column_bits: int
    has_32_bit_keys: bool

    @property
    def bucket_count(self) -> int:
        return (self.row_count >> self.row_bits) + 1


@use_shared_pool()
def build_csr(source: np.ndarray, target: np.ndarray, n_nodes: int, directed: bool) -> tuple[Csr, int]:
    """Return the unweighted `Csr` of these int32 edges with repeats merged, and the number of self-loops dropped.

    `kernels.csr.build` describes the algorithm.
    """
    incoming = n_nodes if directed else 0
    layout = _choose_bucket_layout(n_nodes, n_nodes + incoming, len(source))
    keys, bucket_starts, loop_count = _scatter_into_buckets(source, target, incoming, layout)
    indptr, indices = _convert_buckets_to_rows(keys, bucket_starts, layout)
    return make_csr(indptr, indices, NO_WEIGHTS, incoming), loop_count


def _choose_bucket_layout(node_count: int, row_count: int, edge_count: int) -> _BucketLayout:
    column_bits = max(node_count - 1, 1).bit_length()
    rows_per_bucket = row_count * _ENTRIES_PER_BUCKET // (2 * edge_count + 1)
    row_bits = max(rows_per_bucket.bit_length(), row_count.bit_length() - _MAX_BUCKET_BITS)
    row_bits = min(row_bits, row_count.bit_length())

    # 32-bit keys sort twice as fast, which is worth a limited number of additional buckets.
    max_row_bits = 32 - column_bits
    max_bucket_count = min(_MAX_32_BIT_BUCKET_COUNT, 1 + edge_count // _MIN_EDGES_PER_32_BIT_BUCKET)
    has_32_bit_keys = (row_count >> max_row_bits) <= max_bucket_count
    if has_32_bit_keys:
        row_bits = min(row_bits, max_row_bits)
    return _BucketLayout(row_count, row_bits, column_bits, has_32_bit_keys)


def _scatter_into_buckets(
    source: np.ndarray, target: np.ndarray, incoming: int, layout: _BucketLayout
) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the keys of all entries grouped by bucket, the `bucket_count + 1` offsets, and the self-loop count."""
    edges_per_task = len(source) // (2 * get_threads()) + 1
    edges_per_task = max(_MIN_EDGES_PER_TASK, min(_MAX_EDGES_PER_TASK, edges_per_task))
    chunks = [(source[start:stop], target[start:stop]) for start, stop in split_range(len(source), edges_per_task)]
    # The padding keeps the counters of different threads on different cache lines.
    counts = np.zeros((len(chunks), layout.bucket_count + _COUNTERS_PER_CACHE_LINE), np.int64)

    def count_chunk(chunk: int) -> int:
        return build.count_buckets(*chunks[chunk], incoming, layout.row_bits, counts[chunk])

    loop_count = sum(map_in_threads(count_chunk, range(len(chunks))))
    bucket_starts = np.concatenate([[0], counts.sum(axis=0).cumsum()])
    cursors = bucket_starts[:-1] + counts.cumsum(axis=0) - counts  # Where each chunk starts to write in each bucket.
    keys = np.empty(bucket_starts[-1], np.uint32 if layout.has_32_bit_keys else np.int64)

    def scatter_chunk(chunk: int) -> None:
        build.scatter_keys(*chunks[chunk], incoming, layout.row_bits, layout.column_bits, cursors[chunk], keys)

    map_in_threads(scatter_chunk, range(len(chunks)))
    return keys, bucket_starts[: layout.bucket_count + 1], loop_count


def _convert_buckets_to_rows(
    keys: np.ndarray, bucket_starts: np.ndarray, layout: _BucketLayout
) -> tuple[np.ndarray, np.ndarray]:
    """Sort and deduplicate each bucket, overwriting `keys`, and return `indptr` and `indices`."""
    indptr = np.zeros(layout.row_count + 1, np.int64)
    row_stops = indptr[1:]
    rows_per_bucket = 1 << layout.row_bits
    entry_counts = np.zeros(layout.bucket_count, np.int64)
    bucket_ranges = split_by_work(bucket_starts, _BUCKETS_PER_TASK * _ENTRIES_PER_BUCKET)

    def get_row_stops(bucket: int) -> np.ndarray:
        return row_stops[bucket * rows_per_bucket : (bucket + 1) * rows_per_bucket]

    def sort_buckets(start: int, stop: int) -> None:
        for bucket in range(start, stop):
            bucket_keys = keys[bucket_starts[bucket] : bucket_starts[bucket + 1]]
            bucket_keys.sort()
            entry_counts[bucket] = build.unpack_bucket(bucket_keys, layout.column_bits, get_row_stops(bucket))

    run_ranges(sort_buckets, bucket_ranges)
    entry_stops = entry_counts.cumsum()
    # Without repeats there are no gaps between the buckets, so unpacked 32-bit keys are already the indices.
    can_reuse_keys = layout.has_32_bit_keys and entry_stops[-1] == len(keys)
    indices = keys.view(np.int32) if can_reuse_keys else np.empty(entry_stops[-1], np.int32)

    def concatenate_buckets(start: int, stop: int) -> None:
        for bucket in range(start, stop):
            first_entry = entry_stops[bucket] - entry_counts[bucket]
            build.finalize_offsets(get_row_stops(bucket), first_entry)
            if not can_reuse_keys:
                first_key = bucket_starts[bucket]
                indices[first_entry : entry_stops[bucket]] = keys[first_key : first_key + entry_counts[bucket]]

    run_ranges(concatenate_buckets, bucket_ranges)
    return indptr, indices


def find_entries(csr: Csr, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return the index in `csr.indices` of each (row, column) pair, or -1 where there is no entry."""
    entries = np.empty(len(rows), np.int64)
    run_ranges(kernels.find_entries, split_range(len(rows), _SEARCHES_PER_TASK), csr, rows, columns, entries)
    return entries


def remove_entries(csr: Csr, removed: Csr) -> Csr:
    """Return `csr` without the entries of `removed`, which must be a subgraph of it."""
    if not len(removed.indices):
        return csr
    return _copy_subgraph(subgraphs.copy_rows_without, csr, removed, csr.indptr - removed.indptr)


def sum_within_group_weights(csr: Csr, groups: np.ndarray) -> np.ndarray:
    """Return each row's total weight to the nodes of its own group. `groups` is int32, with -1 for no group."""
    sums = np.empty(len(csr.indptr) - 1)
    run_ranges(subgraphs.sum_within_group_weights, split_rows(csr), csr, groups, sums)
    return sums


@use_shared_pool()
def filter_within_groups(csr: Csr, groups: np.ndarray) -> Csr:
    """Return the edges whose endpoints are in the same group. `groups` is int32, with -1 for no group."""
    indptr = np.zeros(len(csr.indptr), np.int64)
    indptr[1:] = sum_within_group_weights(csr._replace(weights=NO_WEIGHTS), groups)
    indptr.cumsum(out=indptr)
    return _copy_subgraph(subgraphs.copy_rows_within_groups, csr, groups, indptr)


def _copy_subgraph(copy_kernel: Callable[..., None], csr: Csr, selector: Csr | np.ndarray, indptr: np.ndarray) -> Csr:
    """Return the subgraph with the offsets `indptr`, whose entries `copy_kernel` chooses by means of `selector`."""
    indices = np.empty(indptr[-1], np.int32)
    weights = np.empty(len(indices) if len(csr.weights) else 0)
    run_ranges(copy_kernel, split_rows(csr), csr, selector, indptr, indices, weights)
    return make_csr(indptr, indices, weights, csr.incoming)


def transpose_csr(csr: Csr) -> Csr:
    """Reverse the edges of a directed graph, by swapping its outgoing rows and its incoming rows."""
    edge_count = len(csr.indices) // 2
    outgoing_offsets = csr.indptr[: csr.incoming + 1]
    incoming_offsets = csr.indptr[csr.incoming : -1]
    indptr = np.concatenate([incoming_offsets - edge_count, outgoing_offsets + edge_count])
    return make_csr(indptr, np.roll(csr.indices, edge_count), np.roll(csr.weights, edge_count), csr.incoming)


def get_entry_rows(csr: Csr) -> np.ndarray:
    """Return, for each entry, the node whose row contains it."""
    rows = np.arange(len(csr.indptr) - 1, dtype=np.int32)
    row_nodes = rows % csr.incoming if csr.incoming else rows
    return np.repeat(row_nodes, np.diff(csr.indptr))


def sum_by_row(csr: Csr, values: np.ndarray) -> np.ndarray:
    """Return each row's sum of `values`, which has one number per entry."""
    sums = np.empty(len(csr.indptr) - 1)
    run_ranges(kernels.sum_rows, split_rows(csr), csr.indptr, values, sums)
    return sums


def count_two_hop_paths(csr: Csr, nodes: np.ndarray, backward: bool = False) -> np.ndarray:
    """Return the number of two-step walks that start at each of `nodes`, or with `backward`, that end at it."""
    row_offset = csr.incoming if backward else 0
    path_counts = np.empty(len(nodes), np.int64)
    ranges = split_range(len(nodes), _PATH_COUNTS_PER_TASK)
    run_ranges(kernels.count_two_hop_paths, ranges, csr, nodes + row_offset, row_offset, path_counts)
    return path_counts


def find_components(csr: Csr, node_count: int) -> np.ndarray:
    """Return each node's component, ignoring direction. Components are numbered in the order of their first nodes."""
    parent = np.arange(node_count, dtype=np.int32)
    union_find.merge_first_neighbors(csr, parent)
    union_find.compress_paths(parent)

    # Most nodes now share one root. Each edge is in the rows of both endpoints, so the rows of that set can be skipped.
    sampled_roots = parent[:: node_count // _ROOT_SAMPLE_SIZE + 1]
    roots, counts = np.unique(sampled_roots, return_counts=True)
    is_in_largest_set = parent == roots[counts.argmax()]
    for start, stop in split_rows(csr):
        union_find.merge_all_neighbors(csr, parent, is_in_largest_set, start, stop)
    union_find.compress_paths(parent)

    is_root = parent == np.arange(node_count)
    root_components = np.cumsum(is_root) - 1
    return root_components.take(parent)
