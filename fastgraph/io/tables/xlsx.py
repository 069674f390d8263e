"""Read and write Excel workbooks with openpyxl. A sheet is converted to CSV, so the rules for text tables apply."""

import csv
import datetime
import io
import math
import warnings
from collections.abc import Iterable
from typing import IO, Any

import pyarrow as pa

from fastgraph.errors import AmbiguousInputError, InputError
from fastgraph.io.parse_errors import translate_parse_errors
from fastgraph.io.sources import Source, require_memory_to_unzip

MAX_ROW_COUNT = 1_048_575
MAX_TEXT_LENGTH = 32_767
_MAX_QUOTED_LENGTH = 40
_CREATOR = "fastgraph"
_MAX_EXACT_NUMBER = 10**15
"""Excel keeps 15 significant digits."""


def convert_sheet_to_text(source: Source, sheet_name: str | None) -> Source:
    """Return the sheet `sheet_name`, or the only visible one with two columns, as CSV with a line for each row."""
    import openpyxl

    stream = source.get_seekable_stream()
    with translate_parse_errors("xlsx"), warnings.catch_warnings(action="ignore", category=UserWarning):
        require_memory_to_unzip(stream, source.name, "save the sheet as CSV")
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        rows = _read_rows(_select_sheet(workbook, sheet_name))
        # Padding that a person typed is trimmed. In a workbook that fastgraph wrote it is part of the id.
        quoting: Any = csv.QUOTE_ALL if workbook.properties.creator == _CREATOR else csv.QUOTE_MINIMAL
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows[:1])
        csv.writer(text, lineterminator="\n", quoting=quoting).writerows(rows[1:])
    return Source(source.name, io.BufferedReader(io.BytesIO(text.getvalue().encode())), "text")


def _read_rows(sheet: Any) -> list[list[str]]:
    """Return the cells as text. Every row has the width of the table, except that a blank row is empty."""
    rows = [list(map(_format_cell, row)) for row in sheet.iter_rows(values_only=True)]
    for row in rows:
        while row and not row[-1]:
            row.pop()
    column_count = max(map(len, rows), default=0)
    for row in filter(None, rows):
        row.extend([""] * (column_count - len(row)))
    return rows


def _has_two_columns(sheet: Any) -> bool:
    return any(len(row) - row.count(None) >= 2 for row in sheet.values)


def _select_sheet(workbook: Any, sheet_name: str | None) -> Any:
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # Some writers record an incorrect size.
    if sheet_name is not None:
        for sheet in workbook.worksheets:
            if sheet.title.casefold() == str(sheet_name).casefold():
                return sheet
        raise InputError(
            f"there is no sheet {sheet_name!r}; the sheets are {', '.join(map(repr, workbook.sheetnames))}"
        )
    sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible" and _has_two_columns(sheet)]
    if len(sheets) > 1:
        readings = {f"for sheet {number}": {"sheet": sheet.title} for number, sheet in enumerate(sheets, 1)}
        raise AmbiguousInputError(f"the workbook has {len(sheets)} sheets with a table", readings)
    return (sheets or workbook.worksheets)[0]


def _format_cell(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) < _MAX_EXACT_NUMBER else f"{value:.14E}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    return "" if value is None else str(value)


def write_workbook(column_names: list[str], tables: Iterable[pa.Table], stream: IO[bytes]) -> None:
    """Write Arrow `tables` as one sheet. Text stays text, and so do integers that Excel would round."""
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    workbook = openpyxl.Workbook(write_only=True)
    workbook.properties.creator = _CREATOR
    sheet = workbook.create_sheet()

    def make_cell(value: Any) -> Any:
        is_float = isinstance(value, float)
        if is_float and math.isnan(value):
            return None
        is_long_integer = isinstance(value, int) and abs(value) >= _MAX_EXACT_NUMBER
        if not (is_float or is_long_integer or isinstance(value, str)):
            return value
        text = str(value)
        if len(text) > MAX_TEXT_LENGTH or ILLEGAL_CHARACTERS_RE.search(text):
            raise InputError(
                f"an xlsx cell cannot hold {text[:_MAX_QUOTED_LENGTH]!r}: it is too long or has a control character"
            )
        cell = WriteOnlyCell(sheet, text)
        # An explicit type, numeric or string, keeps openpyxl from rounding the value or storing it as a formula.
        cell.data_type = "n" if is_float and math.isfinite(value) else "s"
        return cell

    accepted_tables = []
    row_count = 0
    for table in tables:
        row_count += len(table)
        if row_count > MAX_ROW_COUNT:
            raise InputError(f"an xlsx sheet holds at most {MAX_ROW_COUNT:,} rows; write CSV or Parquet")
        accepted_tables.append(table)
    try:
        sheet.append(list(map(make_cell, column_names)))
        for table in accepted_tables:
            for row in zip(*(column.to_pylist() for column in table.columns), strict=True):
                sheet.append(list(map(make_cell, row)))
    finally:
        workbook.save(stream)  # This also removes openpyxl's temporary file.
