"""Build a stored graph that is larger than memory, by an external merge sort.

Each edge becomes two CSR entries, with the keys `row << 32 | column`. There are three passes:

1. Sort each batch of entries in memory, and append it to disk as a run.
2. Merge the runs, one range of keys at a time, into the columns and the weights of the graph.
3. Copy these into the stored file.

An entry has two weights: the sum over the input rows (row, column), and the sum over the input rows (column, row).
They stay separate until the last pass, because only then is it known whether the input is mirrored, in which case each
weight counts once (see `attach_weights`). An array of weights has the shape (entries, 2), or (0, 2) if unweighted.
"""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple

import numpy as np

from fastgraph.execution.threads import stream_in_threads
from fastgraph.graph.construction import summarize_cleaning
from fastgraph.graph.graph import Graph
from fastgraph.graph.packing import CONTAINER_KIND, FORMAT_VERSION, pack_graph
from fastgraph.graph.pairs import Pairs
from fastgraph.protocols import PathLike
from fastgraph.storage.container import write_container

type _EdgeBatch = tuple[Pairs, np.ndarray | None]

_KEY_SAMPLING_INTERVAL = 1 << 10
"""The interval between the keys of a run that are kept in memory, as an index into the run."""
_COPY_CHUNK_LENGTH = 1 << 21
_WEIGHTS_PER_ENTRY = 2
_MAX_KEY = 2**63 - 1


class _Entries(NamedTuple):
    keys: np.ndarray
    weights: np.ndarray


class _Run(NamedTuple):
    """`size` sorted distinct entries, from entry `start` of the run files."""

    start: int
    size: int
    sampled_keys: np.ndarray


class _RunFiles:
    """The sorted runs, in one scratch file of keys and one of weights."""

    def __init__(self, key_file: IO[bytes], weight_file: IO[bytes], weighted: bool) -> None:
        self._key_file = key_file
        self._weight_file = weight_file
        self._weighted = weighted
        self._runs: list[_Run] = []
        self._entry_count = 0

    def append(self, entries: _Entries) -> None:
        self._runs.append(_Run(self._entry_count, len(entries.keys), entries.keys[::_KEY_SAMPLING_INTERVAL].copy()))
        self._entry_count += len(entries.keys)
        self._key_file.write(entries.keys.data)
        self._weight_file.write(entries.weights.ravel().data)

    def iter_key_ranges(self, chunk_size: int) -> Iterator[_Entries]:
        """Yield the entries of all runs for ascending, disjoint ranges of keys, about `chunk_size` at a time."""
        if not self._runs:
            return
        sampled_keys = np.sort(np.concatenate([run.sampled_keys for run in self._runs]))
        boundaries = np.unique(sampled_keys[:: max(chunk_size // _KEY_SAMPLING_INTERVAL, 1)])
        for low, high in itertools.pairwise([*boundaries, _MAX_KEY]):
            slices = [self._read_key_range(run, low, high) for run in self._runs]
            yield _Entries(
                np.concatenate([entries.keys for entries in slices]),
                np.concatenate([entries.weights for entries in slices]),
            )

    def _read_key_range(self, run: _Run, low: int, high: int) -> _Entries:
        """Read the entries of `run` with `low <= key < high`."""
        # The sampled keys bound the range to within one interval at each end.
        block_start, block_stop = np.searchsorted(run.sampled_keys, [low, high]) * _KEY_SAMPLING_INTERVAL
        block_start = max(block_start - _KEY_SAMPLING_INTERVAL, 0)
        block_stop = min(block_stop, run.size)
        keys = _read_array(self._key_file, np.int64, run.start + block_start, block_stop - block_start)
        start, stop = np.searchsorted(keys, [low, high])
        first_weight = _WEIGHTS_PER_ENTRY * (run.start + block_start + start)
        weight_count = _WEIGHTS_PER_ENTRY * (stop - start) if self._weighted else 0
        weights = _read_array(self._weight_file, np.float64, first_weight, weight_count)
        return _Entries(keys[start:stop], weights.reshape(-1, _WEIGHTS_PER_ENTRY))

    def clear(self) -> None:
        """Release the disk space of the runs."""
        self._key_file.truncate(0)
        self._weight_file.truncate(0)


def build_on_disk(
    batches: Iterable[_EdgeBatch], template: Graph, path: PathLike, scratch_files: Sequence[IO[bytes]], chunk_size: int
) -> dict[str, int]:
    """Store the graph of these edges and weights at `path`, and return its `cleaning` counts.

    `template` supplies the ids and the kind of graph, and `scratch_files` are four empty files. Each thread holds about
    `chunk_size` entries in memory.
    """
    run_key_file, run_weight_file, index_file, weight_file = scratch_files
    runs = _RunFiles(run_key_file, run_weight_file, template.weighted)
    input_count, loop_count = _write_runs(batches, template.csr.incoming, runs)
    indptr, is_mirrored = _merge_runs(runs.iter_key_ranges(chunk_size), template, index_file, weight_file)
    runs.clear()

    entry_count = int(indptr[-1])
    repeat_count = input_count - loop_count - entry_count // 2
    cleaning = {**template.cleaning, **summarize_cleaning(loop_count, repeat_count, template.weighted, is_mirrored)}
    metadata, template_arrays = pack_graph(dataclasses.replace(template, cleaning=cleaning))
    edge_arrays = {
        "indptr": indptr,
        "indices": _iter_array_chunks(index_file, np.int32, entry_count),
        "weights": _iter_summed_weights(weight_file, entry_count if template.weighted else 0, is_mirrored),
    }
    write_container(path, CONTAINER_KIND, FORMAT_VERSION, metadata, {**template_arrays, **edge_arrays})
    return cleaning


def _write_runs(batches: Iterable[_EdgeBatch], incoming: int, runs: _RunFiles) -> tuple[int, int]:
    """Append each batch to `runs`. Return the number of input rows, and the number of self-loops among them."""

    def sort_batch(batch: _EdgeBatch) -> tuple[_Entries, int, int]:
        pairs, weights = batch
        is_edge = pairs.source != pairs.target
        edges = pairs if is_edge.all() else pairs.select(is_edge)
        keys = np.concatenate([edges.to_keys(), Pairs(edges.target + incoming, edges.source).to_keys()])
        entry_weights: np.ndarray
        if weights is None:
            entry_weights = np.empty((0, _WEIGHTS_PER_ENTRY))
        else:
            # The rows are (weight, 0) for the forward entries, and then (0, weight) for the reverse entries.
            entry_weights = np.kron(np.eye(_WEIGHTS_PER_ENTRY), weights[is_edge, None])
        return _sort_and_deduplicate(keys, entry_weights), pairs.size, pairs.size - edges.size

    input_count = 0
    loop_count = 0
    for entries, batch_size, batch_loop_count in stream_in_threads(sort_batch, batches, "sorting"):
        runs.append(entries)
        input_count += batch_size
        loop_count += batch_loop_count
    return input_count, loop_count


def _merge_runs(
    key_ranges: Iterable[_Entries], template: Graph, index_file: IO[bytes], weight_file: IO[bytes]
) -> tuple[np.ndarray, bool]:
    """Write the columns and the weights of the distinct entries. Return `indptr`, and whether the input is mirrored."""

    def merge_key_range(entries: _Entries) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
        keys, weights = _sort_and_deduplicate(entries.keys, entries.weights)
        first_row = int(keys[0] >> 32)
        degrees = np.bincount((keys >> 32) - first_row)
        columns = keys.astype(np.int32)  # The cast keeps the low 32 bits.
        return first_row, degrees, columns, weights

    indptr = np.zeros(template.n_nodes + template.csr.incoming + 1, np.int64)
    row_degrees = indptr[1:]
    is_symmetric = not template.csr.incoming
    has_positive_weight = False
    for first_row, degrees, columns, weights in stream_in_threads(merge_key_range, key_ranges, "merging"):
        row_degrees[first_row : first_row + len(degrees)] += degrees  # A row can span several ranges of keys.
        index_file.write(columns.data)
        weight_file.write(weights.ravel().data)
        is_symmetric = is_symmetric and np.array_equal(weights[:, 0], weights[:, 1])
        has_positive_weight = has_positive_weight or bool(weights.any())
    np.cumsum(indptr, out=indptr)
    return indptr, is_symmetric and has_positive_weight


def _sort_and_deduplicate(keys: np.ndarray, weights: np.ndarray) -> _Entries:
    """Sort the entries, possibly in place, and sum the weights of equal keys."""
    if len(weights):
        order = np.argsort(keys)
        keys = keys[order]
        weights = weights[order]
    else:
        keys.sort()
    is_first_occurrence = np.ones(len(keys), bool)
    is_first_occurrence[1:] = keys[1:] != keys[:-1]
    if len(weights):
        weights = np.add.reduceat(weights, np.flatnonzero(is_first_occurrence))
    return _Entries(keys[is_first_occurrence], weights)


def _iter_summed_weights(weight_file: IO[bytes], entry_count: int, is_mirrored: bool) -> Iterator[np.ndarray]:
    """Yield one weight per entry, in chunks. The reverse weight is left out if the input is mirrored."""
    reverse_factor = 0 if is_mirrored else 1
    for chunk in _iter_array_chunks(weight_file, np.float64, _WEIGHTS_PER_ENTRY * entry_count):
        yield chunk[0::2] + chunk[1::2] * reverse_factor


def _iter_array_chunks(file: IO[bytes], dtype: type, count: int) -> Iterator[np.ndarray]:
    """Yield the first `count` values of `file`, in at least one chunk so that the consumer learns the dtype."""
    for start in range(0, max(count, 1), _COPY_CHUNK_LENGTH):
        yield _read_array(file, dtype, start, min(_COPY_CHUNK_LENGTH, count - start))


def _read_array(file: IO[bytes], dtype: type, start: int, count: int) -> np.ndarray:
    """Read `count` values, starting at value number `start`."""
    values: np.ndarray = np.empty(count, dtype)
    file.seek(start * values.itemsize)
    file.readinto(values)  # type: ignore[attr-defined]
    return values
