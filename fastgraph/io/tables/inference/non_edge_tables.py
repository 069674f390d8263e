"""Rule 5, for a table without endpoint names: reject it if its rows are not edges, or its ids were split."""

import re
from collections.abc import Sequence
from typing import Any

from fastgraph.errors import AmbiguousInputError, InputError
from fastgraph.io.tables.inference.evidence import (
    BINARY_VALUES,
    MAX_CATEGORY_COUNT,
    ColumnEvidence,
    TableEvidence,
    is_number,
)
from fastgraph.io.tables.schema import Row

_UNCLOSED_BRACKET = re.compile(r".*[(\[][^)\]]*$")
_MAX_COMPARED_LABEL_COUNT = 20
_MIN_EDGE_INDEX_LENGTH = 5
_EDGE_INDEX_READINGS: dict[str, dict[str, Any]] = {
    "if each column is an edge": {"format": "edge_index"},
    "if each row is an edge": {"source": 0, "target": 1},
}


def validate_edge_rows(table: TableEvidence, source: ColumnEvidence, target: ColumnEvidence) -> None:
    """Raise an `InputError` if the sampled rows do not look like edges between `source` and `target`."""
    rows = table.rows
    if not rows:
        return
    for column in (source, target):
        if column.values and all(map(_UNCLOSED_BRACKET.match, column.values)):
            raise InputError(f"the id {column.values[0]!r} never closes its bracket; remove the brackets, or pass sep=")
    if not table.names and _has_spaces_in_ids(rows[0]):
        raise InputError(f"the ids in {' '.join(rows[0])!r} hold spaces; write the file with another delimiter")
    if _is_matrix(table.names, rows):
        raise InputError(
            "this looks like an adjacency matrix, not a row for each edge; "
            "save it as .mtx or .npz, or pass source= and target= if it does list edges"
        )
    if _is_edge_index(table.names, rows):
        raise AmbiguousInputError("cannot tell whether these two rows are an edge_index", _EDGE_INDEX_READINGS)


def _has_spaces_in_ids(row: Row) -> bool:
    """Return whether more than two fields precede NetworkX's dict of attributes."""
    return len(row) > 3 and row[-1].startswith(("{}", "{'"))


def _is_matrix(names: Sequence[str] | None, rows: Sequence[Row]) -> bool:
    """Return whether the table is wide and binary, or is numeric and either square or labeled like its header."""
    column_count = len(rows[0])
    if len(rows) <= 2 or column_count <= 2:
        return False
    first_value_position = 1 if names else 0
    is_wide = column_count >= min(len(rows), MAX_CATEGORY_COUNT)
    if is_wide and all(BINARY_VALUES.issuperset(row[first_value_position:]) for row in rows):
        return True
    if not all(map(is_number, rows[0][1:])):
        return False
    if not names:
        return column_count == len(rows) > MAX_CATEGORY_COUNT
    row_labels = [row[0] for row in rows[:_MAX_COMPARED_LABEL_COUNT]]
    return row_labels == list(names[1 : len(row_labels) + 1])


def _is_edge_index(names: Sequence[str] | None, rows: Sequence[Row]) -> bool:
    """Return whether the table is two long rows of integers, without column names other than numbers."""
    if len(rows) != 2 or len(rows[0]) < _MIN_EDGE_INDEX_LENGTH:
        return False
    return all(map(str.isdecimal, [*(names or ()), *rows[0], *rows[1]]))
