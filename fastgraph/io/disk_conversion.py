"""Convert a table of edges that does not fit in memory, in two passes.

The first pass spills the parsed columns to a temporary file and collects the distinct ids. The second translates the
spilled ids to indices and passes them to the external sort.
"""

import contextlib
import pickle
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from fastgraph.coercion import columns
from fastgraph.coercion.columns import Column
from fastgraph.errors import InputError
from fastgraph.execution.memory import format_size
from fastgraph.execution.threads import get_threads
from fastgraph.graph import structure
from fastgraph.graph.graph import Graph, check_kind
from fastgraph.graph.ids.mapping import BipartiteIds, NodeIds, is_compact
from fastgraph.graph.ids.numbering import factorize_ids
from fastgraph.graph.pairs import Pairs
from fastgraph.io.external_sort import build_on_disk
from fastgraph.io.partitions import Partition
from fastgraph.io.sources import open_source
from fastgraph.io.tables import values
from fastgraph.io.tables.edges import EdgeReader
from fastgraph.io.tables.id_validation import validate_text_ids
from fastgraph.protocols import PathLike
from fastgraph.storage.atomic import attribute_write_errors

RESERVED_BYTES = 500_000_000
"""The memory for the interpreter, the libraries and the blocks of text that are being parsed."""
_SORT_FILE_COUNT = 4
_SORT_BYTES_PER_ENTRY = 30
_SORT_BYTES_PER_WEIGHTED_ENTRY = 120
_MAX_CHUNK_SIZE = 1 << 23
_MIN_PENDING_ID_COUNT = 1 << 22
_BYTES_PER_HASHED_ID = 160
_TEXT_COPY_COUNT = 3
_ID_MEMORY_MARGIN = 1.1


def convert_on_disk(
    partitions: list[Partition], reader: EdgeReader, output: PathLike, working_bytes: int
) -> Mapping[str, int]:
    """Store the graph as `output` and return its `cleaning`. Ids and sorting each get half of `working_bytes`."""
    with attribute_write_errors(output), contextlib.ExitStack() as stack:
        # Arrow's default allocator reserves a gigabyte at once, which a limit on the process would count.
        stack.callback(pa.set_memory_pool, pa.default_memory_pool())
        pa.set_memory_pool(pa.system_memory_pool())
        output_directory = Path(output).resolve().parent
        spill_file, *sort_files = (
            stack.enter_context(tempfile.TemporaryFile(dir=output_directory)) for _ in range(1 + _SORT_FILE_COUNT)
        )
        ids, weighted = _spill_columns(partitions, reader, spill_file, working_bytes // 2)
        template = _make_edgeless_graph(ids, reader, weighted)
        chunk_size = _compute_chunk_size(working_bytes // 2, weighted)
        batches = _read_spilled_indices(spill_file, ids, chunk_size // 2)  # An edge makes two entries.
        return build_on_disk(batches, template, output, sort_files, chunk_size)


def _compute_chunk_size(budget_bytes: int, weighted: bool) -> int:
    """Return the number of entries that one task sorts."""
    concurrent_chunk_count = 3 * get_threads() + 2
    bytes_per_entry = _SORT_BYTES_PER_WEIGHTED_ENTRY if weighted else _SORT_BYTES_PER_ENTRY
    return min(budget_bytes // concurrent_chunk_count // bytes_per_entry, _MAX_CHUNK_SIZE)


def _make_edgeless_graph(ids: NodeIds, reader: EdgeReader, weighted: bool) -> Graph:
    """Return the template from which the external sort takes the ids and the graph kind."""
    assert reader.schema is not None
    directed = bool(reader.schema.directed)
    check_kind(directed, bool(reader.schema.bipartite))
    incoming_row_offset = len(ids) if directed else 0
    csr = structure.make_csr(np.zeros(1, np.int64), np.empty(0, np.int32), structure.NO_WEIGHTS, incoming_row_offset)
    return Graph(csr, ids, directed, weighted, reader.cleaning)


class _IdCollector:
    """Collects distinct ids. Columns stay pending until they outnumber the known ids, so merging takes linear time."""

    def __init__(self, budget_bytes: int, is_text: bool) -> None:
        self._ids, _ = factorize_ids(np.empty(0, np.int64))
        self._budget_bytes = budget_bytes
        self._is_text = is_text
        self._pending_columns: list[Column] = []
        self._pending_count = 0
        self._min_id = 2**63
        self._max_id = -(2**63)
        self._bytes_per_text_id = 0.0

    def add(self, column: Column) -> None:
        self._pending_count += len(column)
        if columns.is_integer(column):
            self._min_id = min(self._min_id, int(column.min()))
            self._max_id = max(self._max_id, int(column.max()))
        else:
            column = values.as_text(column)
            self._is_text = True
            self._bytes_per_text_id = max(self._bytes_per_text_id, column.nbytes / len(column))
        self._pending_columns.append(column)
        max_pending_count = max(2 * len(self._ids), _MIN_PENDING_ID_COUNT)
        if self._pending_count > max_pending_count or self._estimate_peak_bytes() > self._budget_bytes:
            self.merge()

    def merge(self) -> NodeIds:
        """Merge the pending columns, and return the distinct ids so far."""
        id_columns = [self._ids.column, *self._pending_columns]
        if self._is_text:
            id_columns = list(map(values.as_text, id_columns))
        self._ids = factorize_ids(*id_columns)[0]
        self._pending_columns = []
        self._pending_count = 0
        required_bytes = _ID_MEMORY_MARGIN * self._estimate_peak_bytes()
        if required_bytes > self._budget_bytes:
            raise MemoryError(
                f"the ids of the first {len(self._ids):,} nodes alone need a budget above "
                f"{format_size(RESERVED_BYTES + 2 * required_bytes)}; "
                "raise memory=, or use integer ids without large gaps"
            )
        return self._ids

    def _estimate_peak_bytes(self) -> float:
        """Return the peak memory of a merge, and of looking ids up afterwards."""
        id_count = len(self._ids) + self._pending_count
        id_range = self._max_id - self._min_id
        if not self._is_text and is_compact(id_range, id_count // 2):
            # A direct lookup table replaces hashing. The terms are per value, per table slot and per distinct id.
            return 12 * id_count + 5 * id_range + 16 * min(id_count, id_range)
        return id_count * (_BYTES_PER_HASHED_ID + _TEXT_COPY_COUNT * self._bytes_per_text_id)


def _spill_columns(
    partitions: list[Partition], reader: EdgeReader, spill_file: IO[bytes], id_budget_bytes: int
) -> tuple[NodeIds, bool]:
    """Write the parsed columns to `spill_file`. Return the graph's ids, and whether there are weights."""
    collectors: list[_IdCollector] = []
    weighted = False
    for partition in partitions:
        with open_source(partition.path, reader.options, check_memory=False) as source:
            for chunk in reader.iterate_chunks(source, partition.key_values, is_streamed=True):
                if "time" in chunk:
                    raise InputError(
                        "the table records times, which need a graph in memory; raise memory= or pass time=False"
                    )
                if not collectors:
                    side_count = 2 if reader.may_be_bipartite else 1
                    side_budget_bytes = id_budget_bytes // side_count
                    collectors = [_IdCollector(side_budget_bytes, reader.options.text_ids) for _ in range(side_count)]
                weighted = "weight" in chunk
                chunk_columns = [_downcast_integers(values.concatenate(role_chunks)) for role_chunks in chunk.values()]
                collectors[0].add(chunk_columns[0])
                collectors[-1].add(chunk_columns[1])
                pickle.dump(chunk_columns, spill_file, pickle.HIGHEST_PROTOCOL)
    if not collectors:
        raise InputError(f"{source.name} holds no edges")
    return _finalize_ids([collector.merge() for collector in collectors], reader), weighted


def _downcast_integers(column: Column) -> Column:
    """Return an integer `column` as int32 if it fits, which halves its size on disk."""
    if columns.is_integer(column) and np.abs(column.astype(np.float64)).max() < 2**31:
        return column.astype(np.int32)
    return column


def _finalize_ids(side_ids: list[NodeIds], reader: EdgeReader) -> NodeIds:
    """Decide the type of the ids and the graph kind, and return the graph's ids.

    `side_ids` has the distinct ids of each endpoint column if the graph may be bipartite, and otherwise of both.
    """
    if reader.infers_id_type:
        side_ids = list(map(_parse_float_ids, side_ids))
    if not reader.resolve_kind(side_ids).bipartite and len(side_ids) == 2:
        side_ids = [factorize_ids(values.join_ids([ids.column for ids in side_ids]))[0]]
    if not reader.options.text_ids:
        for ids in side_ids:
            validate_text_ids(ids)
    return BipartiteIds(*side_ids) if len(side_ids) == 2 else side_ids[0]


def _parse_float_ids(ids: NodeIds) -> NodeIds:
    parsed_column = values.parse_whole_floats(ids.column)
    return ids if parsed_column is ids.column else factorize_ids(parsed_column)[0]


def _read_spilled_indices(
    spill_file: IO[bytes], ids: NodeIds, batch_row_count: int
) -> Iterator[tuple[Pairs, np.ndarray | None]]:
    """Yield the spilled rows as node indices and weights, about `batch_row_count` at a time."""
    source_ids, target_ids = (ids.left, ids.right) if isinstance(ids, BipartiteIds) else (ids, ids)
    target_offset = len(ids) - len(target_ids)
    file_size = spill_file.tell()
    spill_file.seek(0)
    while spill_file.tell() < file_size:
        chunks = []
        row_count = 0
        while row_count < batch_row_count and spill_file.tell() < file_size:
            chunk = pickle.load(spill_file)  # This is safe: only this process can write to the unnamed file.
            chunk[0] = _find_indices(source_ids, chunk[0])
            chunk[1] = _find_indices(target_ids, chunk[1])
            chunks.append(chunk)
            row_count += len(chunk[0])
        sources, targets, *weights = map(np.concatenate, zip(*chunks, strict=True))
        yield Pairs(sources, targets + target_offset), weights[0] if weights else None
    spill_file.truncate(0)


def _find_indices(ids: NodeIds, column: Column) -> np.ndarray:
    """Look `column` up in `ids`, whose type may have been decided after it was spilled."""
    return ids.find(values.as_text(column) if columns.is_text(ids.column) else values.parse_whole_floats(column))
