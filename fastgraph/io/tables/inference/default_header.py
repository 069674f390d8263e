"""Rule 3, for a first row `0,1,...`, which is either pandas' default header or data."""

import statistics
from collections.abc import Sequence

from fastgraph.io.tables.inference.evidence import MIN_LONG_ROW_COUNT, ColumnEvidence, find_numeric_columns
from fastgraph.io.tables.schema import Row, TableRequest

_LEADING_ROW_COUNT = 3
_MAX_ID_DIGITS = 18
_MIN_MEASURE_ROW_COUNT = 4

type _IdRows = Sequence[tuple[str, ...]]
"""The node, or the two endpoints, of each row below the first."""


def is_default_names(row: Row) -> bool:
    return list(row) == [str(position) for position in range(len(row))]


def detect_default_header(first_row: Row, rows: Sequence[Row], request: TableRequest, separator: str) -> bool | None:
    """Return whether `first_row` is a header above `rows`, or `None` if that is ambiguous."""
    if separator == " " and find_numeric_columns(rows, 1):
        return False  # Edge lists use spaces, and pandas rarely does.
    is_node_table = "node" in request.roles
    id_count = 1 if is_node_table else 2
    id_rows = [tuple(row[:id_count]) for row in rows]
    if _is_repeated_as_data(first_row, rows, id_rows, is_node_table):
        return True
    if not is_node_table and not _is_long(id_rows) and request.is_node("0") and request.is_node("1"):
        return False  # A short list of pairs starts with two nodes of the graph.
    if not (_is_sorted_as_text(id_rows) or _has_smallest_ids_first(id_rows) or _is_traversal_order(id_rows)):
        return None  # The rows do not continue from the first.
    is_valid = _is_valid_node_row(rows, id_rows) if is_node_table else _is_valid_edge(first_row, rows, id_rows)
    return False if is_valid else None


def _is_long(id_rows: _IdRows) -> bool:
    return len(id_rows) >= MIN_LONG_ROW_COUNT


def _is_repeated_as_data(first_row: Row, rows: Sequence[Row], id_rows: _IdRows, is_node_table: bool) -> bool:
    """Return whether the second row is `0,1` too in a long table without other repeats, or node 0 has another row."""
    if _is_long(id_rows) and rows[0][:2] == first_row[:2] and len(set(id_rows)) == len(id_rows):
        return True
    return is_node_table and any(row[0] == "0" and row != first_row for row in rows)


def _is_sorted_as_text(id_rows: _IdRows) -> bool:
    first_column = ["0", *(row[0] for row in id_rows)]
    return first_column[1] in ("0", "1") and first_column == sorted(first_column)


def _has_smallest_ids_first(id_rows: _IdRows) -> bool:
    """Return whether a long table starts with single digits, and with ids below half of the median."""
    if not _is_long(id_rows):
        return False
    largest_ids = [max(map(_parse_id, row)) for row in id_rows]
    return largest_ids[0] < 10 and 2 * max(largest_ids[:_LEADING_ROW_COUNT]) < statistics.median(largest_ids)


def _parse_id(field: str) -> int:
    return int(field) if field.isdecimal() and len(field) <= _MAX_ID_DIGITS else 0


def _is_traversal_order(id_rows: _IdRows) -> bool:
    """Return whether each leading row has a node that was seen before, or only ids of one character."""
    seen_ids = {"0", "1"}
    for row in id_rows[: _LEADING_ROW_COUNT if _is_long(id_rows) else 1]:
        if max(map(len, row)) != 1 and seen_ids.isdisjoint(row):
            return False
        seen_ids.update(row)
    return True


def _is_valid_node_row(rows: Sequence[Row], id_rows: _IdRows) -> bool:
    """Return whether node 0 has no other row, and the values 0 and 1 could occur in their columns."""
    columns = [ColumnEvidence(rows, 0), ColumnEvidence(rows, 1)]
    fits_columns = all(str(column.position) in column.distinct or column.is_numeric for column in columns)
    return ("0",) not in id_rows and fits_columns


def _is_valid_edge(first_row: Row, rows: Sequence[Row], id_rows: _IdRows) -> bool:
    """Return whether the values `0,1,...` could occur in their columns."""
    ids = {field for row in id_rows for field in row}
    continues_from_one = _is_long(id_rows) and {row[0] for row in id_rows[:2]} <= {"1", "2"}
    has_cycles = len(set(id_rows)) > len(ids)
    if continues_from_one and has_cycles and "0" not in ids:
        return False  # The ids count from 1.
    if not any(field[:1].isdecimal() for field in ids):
        return False  # The ids are words.
    if len(rows) < _MIN_MEASURE_ROW_COUNT:
        return True
    return not any(ColumnEvidence(rows, position).is_measure for position in range(len(first_row)))
