"""Write batches of columns as CSV, TSV, Parquet, Arrow, JSON, JSON Lines or xlsx, without holding them all."""

import contextlib
import csv
import functools
import io
import itertools
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.csv

from fastgraph.coercion.columns import get_text_buffers
from fastgraph.errors import InputError
from fastgraph.execution.threads import stream_in_threads
from fastgraph.io.format_detection import get_format_suffix
from fastgraph.io.tables.arrow_columns import has_string_type
from fastgraph.io.tables.formulas import escape_formulas
from fastgraph.protocols import PathLike
from fastgraph.storage.atomic import replace_atomically
from fastgraph.tables import to_arrow_column

_FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".txt": "tsv",
    ".parquet": "parquet",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".feather": "arrow",
    ".arrow": "arrow",
    ".xlsx": "xlsx",
}
_CODEC_OF_SUFFIX = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_CHUNK_ROW_COUNT = 1 << 17


def get_table_format(path: PathLike, default: str = "csv") -> str:
    """Return the output format that the suffix of `path` selects, or `default` if it has no suffix."""
    suffix = get_format_suffix(str(path))
    if (suffix and suffix not in _FORMAT_OF_SUFFIX) or str(path).lower().endswith(".xz"):
        raise InputError(f"cannot write a table as {Path(path).name}; end the name with {', '.join(_FORMAT_OF_SUFFIX)}")
    return _FORMAT_OF_SUFFIX.get(suffix, default)


def save_table(
    batches: Iterable[Mapping[str, Any]],
    path: PathLike,
    spreadsheet: bool = False,
    default_format: str = "csv",
    remove_orphans: bool = True,
    metadata: Mapping[bytes, str] | None = None,
) -> int:
    """Write `batches` atomically, in the format and compression that `path` selects. Return the row count.

    `remove_orphans` also deletes the temporary files that killed processes left in the directory.
    """
    table_format = get_table_format(path, default_format)
    codec = _CODEC_OF_SUFFIX.get(Path(path).suffix.lower())
    with (
        replace_atomically(path, remove_orphans=remove_orphans) as temporary_path,
        temporary_path.open("wb") as file,
        pa.CompressedOutputStream(file, codec) if codec else contextlib.nullcontext(file) as stream,
    ):
        return write_table(batches, stream, table_format, spreadsheet, metadata)


def write_table(
    batches: Iterable[Mapping[str, Any]],
    stream: IO[bytes],
    table_format: str,
    spreadsheet: bool = False,
    metadata: Mapping[bytes, str] | None = None,
) -> int:
    """Write `batches`, of which there must be at least one, to `stream`. Return the row count.

    In CSV and TSV, formulas are escaped; `spreadsheet` escapes more values, and adds the byte-order mark that Excel
    needs. Only Parquet and Arrow keep `metadata`.
    """
    tables = (pa.table({name: to_arrow_column(values) for name, values in batch.items()}) for batch in batches)
    first_table = next(tables)
    if spreadsheet and table_format not in ("csv", "tsv", "xlsx"):
        raise InputError(f"output for a spreadsheet is CSV, TSV or xlsx, not {table_format}")
    row_count = 0

    def iterate_chunks() -> Iterator[pa.Table]:
        nonlocal row_count
        for table in itertools.chain([first_table], tables):
            row_count += len(table)
            for start in range(0, len(table), _CHUNK_ROW_COUNT):
                yield table.slice(start, _CHUNK_ROW_COUNT)

    chunks = iterate_chunks()
    if table_format in ("parquet", "arrow"):
        with _open_typed_writer(stream, table_format, first_table.schema.with_metadata(metadata or {})) as writer:
            for chunk in chunks:
                writer.write_table(chunk.cast(first_table.schema))
    elif table_format == "xlsx":
        from fastgraph.io.tables.xlsx import write_workbook

        write_workbook(first_table.column_names, chunks, stream)
    elif table_format == "jsonl":
        _write_json_lines(chunks, stream)
    elif table_format == "json":
        _write_json_array(chunks, stream)
    else:
        separator = "\t" if table_format == "tsv" else ","
        stream.write(_encode_header(first_table.column_names, separator, spreadsheet))
        encode_chunk = functools.partial(_encode_rows, separator=separator, spreadsheet=spreadsheet)
        for encoded_rows in stream_in_threads(encode_chunk, chunks):
            stream.write(encoded_rows)
    return row_count


def _open_typed_writer(stream: IO[bytes], table_format: str, schema: pa.Schema) -> Any:
    if table_format == "arrow":
        return pa.ipc.new_file(stream, schema)
    from pyarrow import parquet

    return parquet.ParquetWriter(stream, schema, use_dictionary=False)


def _write_json_lines(chunks: Iterable[pa.Table], stream: IO[bytes]) -> None:
    for chunk in chunks:
        stream.write("".join(json.dumps(row) + "\n" for row in chunk.to_pylist()).encode())


def _write_json_array(chunks: Iterable[pa.Table], stream: IO[bytes]) -> None:
    stream.write(b"[")
    for index, chunk in enumerate(chunks):
        if index:
            stream.write(b",\n")
        stream.write(",\n".join(map(json.dumps, chunk.to_pylist())).encode())
    stream.write(b"]\n")


def _encode_header(column_names: list[str], separator: str, spreadsheet: bool) -> bytes:
    if any(not name[:1].isalnum() for name in column_names):
        column_names = escape_formulas(pa.chunked_array([column_names]), spreadsheet).to_pylist()
    header = io.StringIO()
    csv.writer(header, delimiter=separator, lineterminator="\n").writerow(column_names)
    return header.getvalue().encode("utf-8-sig" if spreadsheet else "utf-8")


def _encode_rows(table: pa.Table, separator: str, spreadsheet: bool) -> pa.Buffer:
    needs_quotes = False
    for position, column in enumerate(table.columns):
        if has_string_type(column):
            escaped_column = escape_formulas(column, spreadsheet)
            table = table.set_column(position, table.column_names[position], escaped_column)
            needs_quotes = needs_quotes or any(_needs_quotes(chunk) for chunk in escaped_column.chunks if len(chunk))
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="needed" if needs_quotes else "none"
    )
    buffer = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, buffer, options)
    return buffer.getvalue()


def _needs_quotes(strings: pa.Array) -> bool:
    """Return whether a reader might misread one of `strings` if it were not quoted."""
    offsets, data = get_text_buffers(strings)
    text_bytes = data[offsets[0] : offsets[-1]]
    # Quotes, whitespace, comment markers and all separators but ";" and "|" are at most "," in ASCII.
    if not len(text_bytes) or text_bytes.min() <= ord(","):
        return True
    # Quotes also distinguish an id such as "source" from the header.
    text = text_bytes.tobytes()
    return any(substring in text for substring in (b";", b"|", b"source", b"target"))
