"""Find the distinct ids in columns and number them in sorted order, so that the order of the rows has no effect."""

import functools
import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastgraph.coercion import columns
from fastgraph.coercion.columns import Column
from fastgraph.errors import InputError, check_count
from fastgraph.execution.memory import require_memory
from fastgraph.execution.threads import get_threads, map_in_threads
from fastgraph.graph.ids.key_table import KeyTable
from fastgraph.graph.ids.mapping import (
    CHUNK_SIZE,
    Chunk,
    IntegerIds,
    NodeIds,
    TextIds,
    compute_text_keys,
    is_compact,
    make_node_ids,
    map_chunks,
    split_into_chunks,
)
from fastgraph.kernels.ids import keys as key_kernels
from fastgraph.kernels.ids import strings as string_kernels
from fastgraph.protocols import NodesLike
from fastgraph.sorting import compute_sort_order
from fastgraph.tables import to_arrow_column

type NodesOrCount = NodesLike | int
"""Node ids in order, or their count n if the ids are 0 to n - 1."""

MAX_NODES = 2**30
"""Indices are int32, and a directed graph has two rows for each node."""
_BYTES_PER_NODE = 24
_MAX_BIT_SET_COUNT = 8
_MAX_CHUNKS_PER_BATCH = 16


def check_node_count(count: int) -> int:
    """Return `count`, or raise an `InputError` if it exceeds `MAX_NODES`."""
    if count > MAX_NODES:
        raise InputError(f"{count:,} nodes are more than the limit of {MAX_NODES:,}")
    return count


def factorize_ids(*id_columns: Column) -> tuple[NodeIds, list[np.ndarray]]:
    """Return the sorted distinct ids of all columns, and each column as int32 indices into them."""
    code_columns = [np.empty(len(column), np.int32) for column in id_columns]
    chunks = []
    for column, codes in zip(id_columns, code_columns, strict=True):
        chunks += split_into_chunks(column, codes)
    if all(columns.is_integer(values) for values, _ in chunks):
        return _factorize_integers(chunks), code_columns
    if all(columns.is_text(values) for values, _ in chunks):
        return _factorize_strings(chunks), code_columns
    distinct_ids = {node for column in id_columns for node in columns.as_objects(column)}
    ids = make_node_ids(columns.as_column(_sort_objects(distinct_ids)))
    return ids, [ids.find(column) for column in id_columns]


def make_ordered_ids(nodes: NodesOrCount) -> NodeIds:
    """Return the mapping that keeps the order of `nodes`. A set has no order, so its ids are sorted."""
    if isinstance(nodes, int | np.integer):
        nodes = range(check_node_count(check_count("the number of nodes", nodes, 0)))
    if isinstance(nodes, range):
        node_count = check_node_count(len(nodes))
        require_memory(_BYTES_PER_NODE * node_count, f"a graph of {node_count:,} nodes", "give fewer nodes")
        return IntegerIds(np.arange(nodes.start, nodes.stop, nodes.step))
    column = columns.as_column(nodes)
    sorted_ids, (codes,) = factorize_ids(column)
    if len(sorted_ids) < len(column):
        repeated_node = columns.get_value(sorted_ids.column, int(np.bincount(codes).argmax()))
        raise InputError(f"node {repeated_node!r} is listed more than once")
    if isinstance(nodes, set | frozenset):
        return sorted_ids
    return make_node_ids(column if columns.is_text(column) else column.copy())  # The caller may modify its array.


def _sort_objects(values: Iterable[Any]) -> list[Any]:
    """Return `sorted(values)`. If they are not comparable, sort them by type name and `repr` instead."""
    sorted_by_repr = sorted(values, key=lambda value: (type(value).__name__, repr(value)))
    try:
        return sorted(sorted_by_repr)
    except TypeError:
        return sorted_by_repr


def _factorize_integers(chunks: list[Chunk]) -> NodeIds:
    """Write the codes of `chunks`, and return their sorted distinct ids."""
    extrema = map_chunks(lambda values, _: key_kernels.find_min_max(values), chunks)
    low = min((minimum for minimum, _ in extrema), default=0)
    high = max((maximum for _, maximum in extrema), default=-1)
    span = high - low + 1
    if is_compact(span, _count_values(chunks) // 2):
        return _factorize_compact_integers(chunks, low, span)

    table = KeyTable()
    for values, codes in chunks:
        table.add(values, codes)
        check_node_count(table.count)
    distinct_ids = table.list_keys()
    order = np.argsort(distinct_ids)
    _reorder_codes(chunks, order)
    return IntegerIds(distinct_ids[order])


def _factorize_compact_integers(chunks: list[Chunk], low: int, span: int) -> NodeIds:
    is_present = _mark_present_integers(chunks, low, span)
    distinct_ids = np.flatnonzero(is_present) + low
    check_node_count(len(distinct_ids))
    has_gaps = len(distinct_ids) < span
    # With an empty table, the kernel uses `value - low` as the code.
    table = np.cumsum(is_present, dtype=np.int32) - 1 if has_gaps else np.empty(0, np.int32)
    map_chunks(lambda values, codes: key_kernels.lookup_direct(values, low, span, table, codes), chunks)
    return IntegerIds(distinct_ids)


def _mark_present_integers(chunks: list[Chunk], low: int, span: int) -> np.ndarray:
    """Return whether each integer of `range(low, low + span)` occurs in `chunks`.

    Each thread marks a separate bit set, which is small enough for its CPU cache.
    """

    def build_bit_set(thread_chunks: list[Chunk]) -> np.ndarray:
        bits = np.zeros(span // 8 + 1, np.uint8)
        for values, _ in thread_chunks:
            key_kernels.mark_present(values, low, bits)
        return bits

    thread_count = min(get_threads(), _MAX_BIT_SET_COUNT, _count_values(chunks) // CHUNK_SIZE + 1)
    chunks_by_thread = [chunks[thread::thread_count] for thread in range(thread_count)]
    bits = functools.reduce(np.bitwise_or, map_in_threads(build_bit_set, chunks_by_thread))
    return np.unpackbits(bits, count=span, bitorder="little").view(bool)


def _count_values(chunks: list[Chunk]) -> int:
    return sum(len(values) for values, _ in chunks)


def _factorize_strings(chunks: list[Chunk]) -> NodeIds:
    """Write the codes of `chunks`, and return their sorted distinct ids."""
    import pyarrow as pa

    for salt in itertools.count():
        distinct_ids = _encode_by_hash(chunks, salt)
        if not _has_collisions(chunks, distinct_ids):
            break
    order = _compute_string_order(distinct_ids)
    _reorder_codes(chunks, order)
    return TextIds(pa.chunked_array([distinct_ids.take(to_arrow_column(order))]))


def _encode_by_hash(chunks: list[Chunk], salt: int) -> Any:
    """Write codes in the order of first occurrence, and return an Arrow array with the first string of each code.

    Most strings have occurred before, so threads look up a batch of chunks concurrently. Only the strings that they
    do not find are inserted serially. The batches start small, because at first every string is new.
    """
    import pyarrow as pa

    table = KeyTable()

    def find_missing(strings: Any, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        keys = compute_text_keys(strings, salt)
        table.find(keys, codes)
        missing_rows = np.flatnonzero(codes < 0)
        return missing_rows, keys[missing_rows]

    id_arrays = []
    start = 0
    while start < len(chunks):
        batch_size = min(start + 1, _MAX_CHUNKS_PER_BATCH)
        batch = chunks[start : start + batch_size]
        for (strings, codes), (missing_rows, missing_keys) in zip(batch, map_chunks(find_missing, batch), strict=True):
            missing_codes = np.empty(len(missing_rows), np.int32)
            new_rows = missing_rows[table.add(missing_keys, missing_codes)]
            id_arrays.append(strings.take(to_arrow_column(new_rows)).cast(pa.large_string()))
            codes[missing_rows] = missing_codes
        check_node_count(table.count)
        start += len(batch)
    return pa.concat_arrays(id_arrays)


def _has_collisions(chunks: list[Chunk], distinct_ids: Any) -> bool:
    """Return whether any string differs from the id that its code refers to."""
    id_buffers = columns.get_text_buffers(distinct_ids)

    def count_collisions(strings: Any, codes: np.ndarray) -> int:
        return string_kernels.drop_collisions(*columns.get_text_buffers(strings), *id_buffers, codes)

    return any(map_chunks(count_collisions, chunks))


def _compute_string_order(strings: Any) -> np.ndarray:
    """Return the permutation that sorts an Arrow array of distinct strings.

    The eight bytes after the common prefix are sorted as integers. Only ties need Arrow's slower string sort.
    """
    import pyarrow.compute as pc

    def sort_ties(tied_rows: np.ndarray) -> np.ndarray:
        return np.from_dlpack(pc.sort_indices(strings.take(to_arrow_column(tied_rows)))).astype(int)

    smallest, largest = (string.as_py().encode() for string in pc.min_max(strings).values())
    prefix_length = next((index for index, byte in enumerate(smallest) if byte != largest[index]), len(smallest))
    words = np.empty(len(strings), np.uint64)
    string_kernels.load_words_after_prefix(*columns.get_text_buffers(strings), prefix_length, words)
    words.byteswap(inplace=True)  # Big-endian integers compare as their bytes do.
    return compute_sort_order(words, sort_ties)


def _reorder_codes(chunks: list[Chunk], order: np.ndarray) -> None:
    """Replace each code in `chunks` by its position in the permutation `order`."""
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    map_chunks(lambda _, codes: key_kernels.lookup_direct(codes, 0, len(ranks), ranks, codes), chunks)
