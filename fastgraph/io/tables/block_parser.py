"""Parse one block of delimited text into columns.

Kernels split a block of plain rows, directly into integers where they can. A block with blank lines, comments,
padding or quotes is normalized by a kernel and then parsed by Arrow, with every column as text.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from fastgraph.coercion.columns import is_text
from fastgraph.errors import InputError
from fastgraph.io.sources import describe_decoding_error
from fastgraph.io.tables.batch import Batch
from fastgraph.io.tables.fields import UNIT_SEPARATOR
from fastgraph.io.tables.inference.text_layout import TextLayout
from fastgraph.io.tables.options import TableOptions
from fastgraph.kernels.parsing import fields as field_kernels
from fastgraph.kernels.parsing import lines as line_kernels
from fastgraph.kernels.parsing.integers import parse_integer_rows

_MAX_QUOTED_BYTES = 80
_MAX_ASCII_BYTE = 127


class LineError(InputError):
    """An error at `line` of a block, counted from 0."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = int(line)


class ParsedBlock(NamedTuple):
    """The rows of a block, the number of lines that they span, and an incomplete row at the block's end."""

    batch: Batch
    line_count: int
    remainder: bytes = b""


class _NormalizedBlock(NamedTuple):
    """A block with one trimmed record for each row. `row_lines` has the line on which each row starts."""

    data: np.ndarray
    row_lines: np.ndarray
    skipped: Counter[str]
    line_count: int
    remainder: bytes


def parse_block(
    data: np.ndarray,
    layout: TextLayout,
    positions: Mapping[str, int],
    options: TableOptions,
    integer_roles: Collection[str],
) -> ParsedBlock:
    """Parse the columns at `positions` in uint8 `data`. Those of `integer_roles` may be parsed as integers."""
    has_only_integer_roles = all(role in integer_roles for role in positions)
    line_count, special_count = line_kernels.count_lines(data.view(np.int8), ord(layout.separator))
    # `special_count` covers only the default comment markers.
    if not special_count and set(options.comment_markers) <= set("#%"):
        if has_only_integer_roles and (columns := _parse_integer_columns(data, line_count, layout, positions)):
            return ParsedBlock(Batch(columns, range(line_count)), line_count)
        if columns := _split_plain_columns(data, line_count, layout, positions, integer_roles):
            _validate_utf8(columns, data)
            return ParsedBlock(Batch(columns, range(line_count)), line_count)

    block = _normalize_block(data, line_count, layout, options)
    row_count = len(block.row_lines)
    columns = {}
    if has_only_integer_roles and row_count:
        columns = _parse_integer_columns(block.data, row_count, layout, positions)
    if not columns:
        columns = _parse_text_columns(block.data, row_count, layout, positions, use_quotes=options.quote != "")
        _validate_utf8(columns, data)
    return ParsedBlock(Batch(columns, block.row_lines, block.skipped), block.line_count, block.remainder)


def _normalize_block(data: np.ndarray, line_count: int, layout: TextLayout, options: TableOptions) -> _NormalizedBlock:
    max_added_bytes_per_line = layout.field_count - layout.min_field_count + 1
    output = np.empty(len(data) + line_count * max_added_bytes_per_line, np.uint8)
    row_lines = np.empty(line_count, np.int32)
    report_array = np.zeros(line_kernels.REPORT_SIZE, np.int64)
    are_markers_explicit = options.comment is not None
    use_quotes = options.quote != ""
    output_size, row_count = line_kernels.normalize_records(
        data,
        ord(layout.separator),
        layout.min_field_count,
        layout.field_count,
        np.frombuffer(options.comment_markers.encode(), np.uint8),
        are_markers_explicit,
        use_quotes,
        output,
        row_lines,
        report_array,
    )
    report = report_array.tolist()
    stop_line = report[line_kernels.STOP_LINE]
    unparsed_data = data[report[line_kernels.STOP_OFFSET] :]
    error_code = report[line_kernels.ERROR_CODE]
    # An unclosed quote is not an error yet, because the next block may close it.
    if error_code in (line_kernels.FIELD_COUNT_MISMATCH, line_kernels.AMBIGUOUS_COMMENT):
        text = unparsed_data[:_MAX_QUOTED_BYTES].tobytes().splitlines()[0].decode(errors="replace")
        raise LineError(stop_line, _describe_invalid_row(text, error_code, report[line_kernels.FIELD_COUNT], layout))
    skipped: Counter[str] = Counter()
    skipped["blank lines"] = report[line_kernels.BLANK_LINE_COUNT]
    skipped["comment lines"] = report[line_kernels.COMMENT_LINE_COUNT]
    row_lines = row_lines[:row_count]
    has_multiline_rows = stop_line > row_count + skipped.total()
    if options.quote is None and has_multiline_rows:
        _validate_multiline_rows(data, np.append(row_lines, stop_line), layout)
    return _NormalizedBlock(output[:output_size], row_lines, skipped, stop_line, unparsed_data.tobytes())


def _describe_invalid_row(text: str, error_code: int, field_count: int, layout: TextLayout) -> str:
    if error_code == line_kernels.AMBIGUOUS_COMMENT:
        return f"{text!r} may be a comment or data; pass comment={text.lstrip()[:1]!r} or comment=''"
    separator = {" ": "spaces", UNIT_SEPARATOR: "'::'"}.get(layout.separator, repr(layout.separator))
    text = text.replace(UNIT_SEPARATOR, "::")
    message = f"expected {layout.field_count} fields separated by {separator}, but {text!r} has {field_count}"
    if layout.separator in " \t" and not layout.column_names:
        message += "; if each line lists a node and its neighbors, pass format='adjlist'"
    return message


def _validate_multiline_rows(data: np.ndarray, row_starts: np.ndarray, layout: TextLayout) -> None:
    """Raise an error if two stray quotes enclose lines that are each a complete row."""
    lines = data.tobytes().splitlines()
    for row in np.flatnonzero(np.diff(row_starts) > 1):
        row_lines = [line for line in lines[row_starts[row] : row_starts[row + 1]] if line.strip()]
        if len(row_lines) > 1 and row_lines[0].count(b'"') % 2 and _are_complete_rows(row_lines, layout):
            raise LineError(
                row_starts[row],
                f"a quote here joins {len(row_lines)} lines that each look like a row; "
                "pass quote='' if quotes are plain text, or quote='\"' if this is one row",
            )


def _are_complete_rows(lines: list[bytes], layout: TextLayout) -> bool:
    """Return whether all `lines` have every field, and either all or none of them start with an integer."""
    rows = [line.split(layout.separator.encode()) for line in lines]
    are_complete = all(len(row) == layout.field_count and row[0] for row in rows)
    return are_complete and len({row[0].isdigit() for row in rows}) == 1


def _parse_integer_columns(
    data: np.ndarray, row_count: int, layout: TextLayout, positions: Mapping[str, int]
) -> dict[str, Any]:
    """Return the columns of `row_count` normalized lines as int32, or an empty dict if one holds anything else."""
    output_rows = np.full(layout.field_count, -1)
    output_rows[list(positions.values())] = range(len(positions))
    values = np.empty((len(positions), row_count), np.int32)
    if not parse_integer_rows(data, ord(layout.separator), output_rows, values):
        return {}
    return {role: values[output_rows[position]] for role, position in positions.items()}


def _split_plain_columns(
    data: np.ndarray, row_count: int, layout: TextLayout, positions: Mapping[str, int], integer_roles: Collection[str]
) -> dict[str, Any]:
    """Return the columns of `row_count` plain lines, or an empty dict if a field is missing or empty."""
    if row_count * layout.field_count > len(data):
        return {}
    signed_data = data.view(np.int8)
    field_ends = np.empty(row_count * layout.field_count, np.int32)
    column_sizes = np.zeros(layout.field_count, np.int64)
    if not field_kernels.locate_fields(signed_data, ord(layout.separator), field_ends, column_sizes):
        return {}
    columns: dict[str, Any] = {}
    for role, position in positions.items():
        if role in integer_roles:
            columns[role] = np.empty(row_count, np.int32)
            if field_kernels.parse_integer_fields(data, field_ends, position, layout.field_count, columns[role]):
                continue
        offsets = np.empty(row_count + 1, np.int32)
        text = np.empty(column_sizes[position] + field_kernels.TEXT_PADDING, np.int8)
        if not field_kernels.copy_fields(signed_data, field_ends, position, layout.field_count, offsets, text):
            return {}
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text[: offsets[-1]])]
        columns[role] = pa.chunked_array([pa.Array.from_buffers(pa.string(), row_count, buffers)])
    return columns


def _parse_text_columns(
    data: np.ndarray, row_count: int, layout: TextLayout, positions: Mapping[str, int], use_quotes: bool
) -> dict[str, Any]:
    """Return the columns of `row_count` normalized records as text, with null for an empty field."""
    if not row_count:
        return {role: pa.chunked_array([], pa.string()) for role in positions}
    names = [str(position) for position in range(layout.field_count)]
    used_names = [names[position] for position in positions.values()]
    table = csv.read_csv(
        pa.BufferReader(pa.py_buffer(data)),
        csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
        csv.ParseOptions(delimiter=layout.separator, newlines_in_values=True, quote_char=use_quotes and '"'),
        csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(used_names, pa.string()),
            include_columns=used_names,
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    if len(table) != row_count:
        raise LineError(0, "the quotes in the rows from here on do not pair up")
    return dict(zip(positions, table.columns, strict=True))


def _validate_utf8(columns: Mapping[str, Any], data: np.ndarray) -> None:
    """Raise an error unless `columns` are valid text. Comments and other columns in `data` may hold any bytes."""
    if data.max() <= _MAX_ASCII_BYTE:
        return
    try:
        for column in filter(is_text, columns.values()):
            column.validate(full=True)
    except pa.ArrowInvalid:
        lines = data.tobytes().splitlines()
        line = next(index for index, text in enumerate(lines) if text.decode(errors="ignore").encode() != text)
        raise LineError(line, describe_decoding_error("utf-8")) from None
