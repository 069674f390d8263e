"""Tables whose columns have types: Parquet, Arrow IPC, JSON and JSON Lines."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from fastgraph.execution.memory import require_memory
from fastgraph.io.sources import Source
from fastgraph.io.tables.arrow_columns import decode_column
from fastgraph.io.tables.batch import Batch
from fastgraph.io.tables.json_tables import convert_json, parse_json, read_json_lines
from fastgraph.io.tables.schema import Row
from fastgraph.tables import to_arrow_column

_SPACED_ROW_COUNT = 400
_MAX_SAMPLED_CELL_COUNT = 1 << 20
_PEAK_MEMORY_FACTOR = 1.5
_FIRST_ROW_COUNT = 100
_MAX_SAMPLED_ROW_COUNT = 1 << 16
_MAX_UNCHECKED_ROW_COUNT = 1 << 16
_BATCH_ROW_COUNT = 1 << 18


@dataclasses.dataclass
class TypedTable:
    """`read_batches(size, names)` yields record batches of the columns `names`, or of all columns for `None`."""

    schema: pa.Schema
    row_count: int
    read_batches: Callable[[int, list[str] | None], Iterable[pa.RecordBatch]]

    def iterate_batches(self, positions: Mapping[str, int], source: Source) -> Iterator[Batch]:
        """Yield the decoded columns at `positions`."""
        name_of_role = {role: self.schema.names[position] for role, position in positions.items()}
        names = list(name_of_role.values())
        if source.check_memory and self.row_count > _MAX_UNCHECKED_ROW_COUNT:
            required_bytes = _PEAK_MEMORY_FACTOR * self._estimate_decoded_bytes(names)
            require_memory(required_bytes, f"reading {source.name}", "divide it into smaller files")
        first_line = 1
        for records in filter(len, self.read_batches(_BATCH_ROW_COUNT, names)):
            records.validate(full=True)
            columns = {role: decode_column(pa.chunked_array([records[name]])) for role, name in name_of_role.items()}
            yield Batch(columns, range(len(records)), first_line=first_line)
            first_line += len(records)

    def _estimate_decoded_bytes(self, names: list[str]) -> float:
        """Extrapolate from the first rows, because dictionary encoding hides the size of long, repeated strings."""
        sample = next(iter(self.read_batches(_FIRST_ROW_COUNT, names)))
        sample_bytes = sum(decode_column(pa.chunked_array([column])).nbytes for column in sample.columns)
        return sample_bytes / max(len(sample), 1) * self.row_count

    def read_sample(self) -> list[Row]:
        """Return some rows of the first batch, as text."""
        row_count = min(_MAX_SAMPLED_ROW_COUNT, _MAX_SAMPLED_CELL_COUNT // len(self.schema) + 1)
        records = next(iter(self.read_batches(row_count, None)), None)
        if records is None:
            return []
        records.validate(full=True)
        return sample_rows(records.columns)


def sample_rows(table_columns: Iterable[Any]) -> list[Row]:
    """Return the first rows of Arrow, pandas or polars columns, then evenly spaced ones, as text."""
    sampled_columns = map(_sample_column, table_columns)
    return [list(row) for row in zip(*sampled_columns, strict=True)]


def _sample_column(column: Any) -> list[str]:
    stride = max(len(column) // _SPACED_ROW_COUNT, 1)
    rows = [*range(min(len(column), _FIRST_ROW_COUNT)), *range(_FIRST_ROW_COUNT, len(column), stride)]
    if not isinstance(column, pa.Array | pa.ChunkedArray):
        return list(map(str, getattr(column, "iloc", column)[rows]))
    chunked_column = column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
    try:
        sampled_values = chunked_column.take(to_arrow_column(np.array(rows, np.int64)))
        texts = decode_column(sampled_values).cast(pa.string()).to_pylist()
    except pa.ArrowException:  # Lists, or bytes that are not text.
        return ["{...}"] * len(rows)
    return [text or "" for text in texts]


def wrap_arrow_table(table: pa.Table) -> TypedTable:
    return TypedTable(
        table.schema, len(table), lambda size, names: (table.select(names) if names else table).to_batches(size)
    )


def _open_parquet(source: Source) -> TypedTable:
    from pyarrow import parquet

    # In nanoseconds, the INT96 times of Spark and Impala overflow outside the years 1677 to 2262.
    file = parquet.ParquetFile(
        source.get_seekable_stream(), coerce_int96_timestamp_unit="us", arrow_extensions_enabled=True
    )
    return TypedTable(
        file.schema_arrow, file.metadata.num_rows, lambda size, names: file.iter_batches(size, columns=names)
    )


def _open_arrow(source: Source) -> TypedTable:
    data = source.stream.read()
    if data.startswith(b"ARROW1"):
        reader = pa.ipc.open_file(data)
        batches = map(reader.get_batch, range(reader.num_record_batches))
    else:
        reader = pa.ipc.open_stream(data)
        batches = reader
    decoded_batches = []
    decoded_size = 0
    for batch in batches:  # Compressed batches do not declare their total size.
        decoded_batches.append(batch)
        decoded_size += batch.get_total_buffer_size()
        require_memory(2 * decoded_size, f"decompressing more of {source.name}", "divide it into smaller files")
    return wrap_arrow_table(pa.Table.from_batches(decoded_batches, reader.schema))


def open_typed_table(source: Source) -> TypedTable:
    if source.format == "parquet":
        return _open_parquet(source)
    if source.format == "arrow":
        return _open_arrow(source)
    if source.format == "jsonl":
        return wrap_arrow_table(read_json_lines(source.read_text()))
    return wrap_arrow_table(convert_json(parse_json(source.read_text())))
