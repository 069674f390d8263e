"""Read delimited text in blocks, on all threads, accounting for every line."""

import codecs
import dataclasses
import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastgraph.errors import InputError, RowError
from fastgraph.execution.threads import stream_in_threads
from fastgraph.io.format_detection import HEAD_BYTES, is_binary
from fastgraph.io.sources import Source, describe_decoding_error, make_preview
from fastgraph.io.tables.batch import Batch
from fastgraph.io.tables.block_parser import LineError, ParsedBlock, parse_block
from fastgraph.io.tables.fields import UNIT_SEPARATOR, split_fields
from fastgraph.io.tables.inference.text_layout import SAMPLE_ROW_COUNT, TextLayout, infer_text_layout
from fastgraph.io.tables.inference.totals import find_total_label, remove_totals
from fastgraph.io.tables.networkx_text import escape_tuples, find_tuple_separator
from fastgraph.io.tables.options import TableOptions
from fastgraph.io.tables.schema import Row, TableRequest
from fastgraph.io.tables.text_blocks import MAX_ROW_BYTES, read_blocks

_SPACED_SAMPLE_SIZE = 400
_NUL_CHECK_BYTES = 64
_LAYOUT_LINE_COUNTS = (1 << 7, 1 << 10, 1 << 13, MAX_ROW_BYTES)
"""Inference decodes more lines only while comments and titles leave too few rows."""
_NEXT_LINE = re.compile(rb"\n([^\r\n]+)")

type _Block = bytes | memoryview


class _BlockResult(NamedTuple):
    """A block, and its rows or its error. An error is raised only once the block is known to start at a row."""

    block: _Block
    outcome: ParsedBlock | LineError


class TextTable:
    """A text stream whose `layout` is inferred from its first block. `layout` is `None` if it has no rows.

    `known_header` is `None` for a first partition, and otherwise that partition's header, which may be empty.
    """

    def __init__(self, source: Source, request: TableRequest, options: TableOptions, known_header: Row | None) -> None:
        self._options = options
        self._request = request
        self._blocks: Iterator[Any] = read_blocks(source)
        first_block = bytes(next(self._blocks, b"")).removeprefix(codecs.BOM_UTF8)
        _validate_text(first_block, source.encoding)
        tuple_separator = find_tuple_separator(first_block[:HEAD_BYTES])
        if tuple_separator and options.sep in (None, tuple_separator):
            options = dataclasses.replace(options, sep=tuple_separator)
            first_block = escape_tuples(first_block)
            self._blocks = map(escape_tuples, map(bytes, self._blocks))

        for max_line_count in _LAYOUT_LINE_COUNTS:
            prefix = _take_lines(first_block, max_line_count)
            lines = [line.decode(errors="replace") for line in prefix.splitlines()]
            source.first_rows = make_preview(line for line in lines if line.strip() and line[:2] not in ("# ", "% "))
            self.layout = infer_text_layout(lines, request, options, known_header)
            has_full_sample = self.layout and len(lines) - self.layout.first_line > SAMPLE_ROW_COUNT
            if has_full_sample or len(prefix) == len(first_block):
                break
        if self.layout is None and next(self._blocks, None) is not None:
            raise InputError(f"the first {len(lines):,} lines hold no rows")

        first_line = self.layout.first_line if self.layout else len(lines)
        line_lengths = list(map(len, prefix.splitlines(keepends=True)))
        data_offset = sum(line_lengths[:first_line])
        self._first_data_block = memoryview(first_block)[data_offset:]
        self._first_rows_bytes = sum(line_lengths[first_line : first_line + SAMPLE_ROW_COUNT])

    def read_sample(self) -> list[Row]:
        """Return the first rows, then evenly spaced rows from the rest of the first block."""
        layout = self.layout
        assert layout is not None
        rows: list[Row] = [*layout.first_rows]
        if len(rows) >= SAMPLE_ROW_COUNT - 1 and layout.field_count > 2:  # Two columns leave nothing to choose.
            rows += self._iterate_spaced_rows(layout)
        while len(rows) > 1 and find_total_label(rows[-1]):
            rows.pop()
        if layout.separator == " " and len(set(map(len, rows))) > 1 and not layout.column_names:
            return []  # The parser reports the first row of another length.
        return [row for row in rows if row != layout.column_names and len(row) >= layout.min_field_count]

    def _iterate_spaced_rows(self, layout: TextLayout) -> Iterator[Row]:
        offset = self._first_rows_bytes - 1
        stride = max((len(self._first_data_block) - offset) // _SPACED_SAMPLE_SIZE, 1)
        while line := _NEXT_LINE.search(self._first_data_block, offset):
            row = split_fields(line[1].decode(errors="replace"), layout.separator)
            if len(row) == layout.field_count and not row[0].startswith(("#", "%")):
                yield row
            offset = max(offset + stride, line.end())

    def _iterate_data_blocks(self, layout: TextLayout, skipped: Counter[str]) -> Iterator[_Block]:
        """Yield the blocks between the header and the totals, whose lines are added to `skipped`."""
        last_block: _Block = self._first_data_block
        for block in self._blocks:
            yield last_block
            last_block = block
        last_block, removed_counts = remove_totals(
            bytes(last_block), layout.separator, layout.first_rows, self._request, self._options.footer
        )
        skipped.update(removed_counts)
        yield last_block

    def iterate_batches(
        self,
        positions: Mapping[str, int],
        convert: Callable[[Batch], Batch],
        skipped: Counter[str],
        integer_roles: Collection[str],
    ) -> Iterator[Batch]:
        """Parse the columns at `positions` and `convert` each batch on a thread. Errors name their line.

        The lines that are left out are added to `skipped`. The columns of `integer_roles` may come as integers.
        """
        layout = self.layout
        assert layout is not None
        blocks: Iterator[_Block] = filter(len, self._iterate_data_blocks(layout, skipped))
        if layout.separator == "::":
            blocks = (bytes(block).replace(b"::", UNIT_SEPARATOR.encode()) for block in blocks)
            layout = dataclasses.replace(layout, separator=UNIT_SEPARATOR)

        def parse_and_convert(block: _Block) -> _BlockResult:
            try:
                parsed = parse_block(np.frombuffer(block, np.uint8), layout, positions, self._options, integer_roles)
            except LineError as error:
                return _BlockResult(block, error)
            try:
                return _BlockResult(block, parsed._replace(batch=convert(parsed.batch)))
            except RowError as error:
                return _BlockResult(block, LineError(parsed.batch.lines[error.row], str(error)))

        # A single block is passed as a list, whose known length lets it be parsed without a thread pool.
        first_blocks = list(itertools.islice(blocks, 2))
        all_blocks = first_blocks if len(first_blocks) < 2 else itertools.chain(first_blocks, blocks)
        line_number = layout.first_line + 1
        incomplete_row = b""
        for block, outcome in stream_in_threads(parse_and_convert, all_blocks, "reading"):
            if incomplete_row:  # A quoted field continues from the last block, so this one did not start at a row.
                outcome = parse_and_convert(incomplete_row + bytes(block)).outcome
            if isinstance(outcome, LineError):
                raise InputError(f"line {line_number + outcome.line:,}: {outcome}")
            outcome.batch.first_line = line_number
            line_number += outcome.line_count
            incomplete_row = outcome.remainder
            if len(incomplete_row) > MAX_ROW_BYTES:
                break
            skipped.update(outcome.batch.skipped)
            yield outcome.batch
        if incomplete_row:
            raise InputError(
                f"line {line_number:,}: a quote opens here and is never closed; pass quote='' if it is plain text"
            )


def _validate_text(first_block: bytes, encoding: str) -> None:
    if is_binary(first_block):
        raise InputError("this is a binary file in a format that fastgraph does not read; export it as CSV or Parquet")
    if b"\0" in first_block[:_NUL_CHECK_BYTES]:  # As in UTF-16.
        raise InputError(describe_decoding_error(encoding))


def _take_lines(text: bytes, max_line_count: int) -> bytes:
    """Return up to `max_line_count` complete lines from the start of `text`."""
    match = re.match(rb"(?:[^\r\n]*+(?:\r\n?|\n)){0,%d}" % max_line_count, text)
    assert match is not None
    return match[0]
