"""Rule 3: whether the first row is a header."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import pyarrow as pa

from fastgraph.coercion.column_names import find_named_pairs, find_role_columns, normalize_name
from fastgraph.errors import AmbiguousInputError, InputError
from fastgraph.io.tables import values
from fastgraph.io.tables.batch import Batch
from fastgraph.io.tables.inference.default_header import detect_default_header, is_default_names
from fastgraph.io.tables.inference.endpoint_statistics import EndpointStatistics
from fastgraph.io.tables.inference.evidence import (
    AFFIXED_RANK,
    MIN_LONG_ROW_COUNT,
    WEAK_RANK,
    WORD_SHAPE,
    ColumnEvidence,
    find_numeric_columns,
    get_shape,
    is_missing,
    is_number,
)
from fastgraph.io.tables.schema import Row, TableRequest

_UNDERLINE = re.compile(r"(?=.*--)[-+|:,\s]+")
_NODE_LOOKUP_ROW_COUNT = 20
_PREFIX_LENGTH = 3


def _make_header_error(alternative: str = "a header") -> AmbiguousInputError:
    readings = {f"if it is {alternative}": {"header": True}, "if it is data": {"header": False}}
    return AmbiguousInputError(f"cannot tell whether the first row is {alternative} or data", readings)


def infer_header(first_row: Row, rows: Sequence[Row], request: TableRequest, separator: str) -> bool | None:
    """As `detect_header`, with the clauses that apply only to the first partition of a table."""
    if rows and all(map(str.isdecimal, first_row)):
        _reject_other_length(first_row, rows)
        if len(first_row) > 1 and is_default_names(first_row):
            has_header = detect_default_header(first_row, rows, request, separator)
            if has_header is None:
                raise _make_header_error("pandas' default header")
            return has_header
    has_header = detect_header(first_row, rows, request)
    if has_header:
        _reject_second_header(first_row, rows)
    return has_header


def detect_header(first_row: Row, rows: Sequence[Row], request: TableRequest) -> bool | None:
    """Return whether `first_row` names the columns of `rows`, or `None` if it is data only if its ids occur later."""
    rows = [row for row in rows if row != first_row]
    is_conventional = has_conventional_names(first_row, request)
    if _is_above_index(first_row, rows):
        return True
    if not rows:
        return is_conventional
    first_ids = first_row[:2]
    other_ids = {field for row in rows for field in row[:2]}
    is_recurring = not other_ids.isdisjoint(first_ids)
    if not is_recurring and _is_above_graph_nodes(first_ids, rows, request):
        return True

    columns = [ColumnEvidence(rows, position) for position, cell in enumerate(first_row) if not is_missing(cell)]
    cells_above_numbers = [first_row[column.position] for column in columns if column.is_numeric]
    if any(map(is_number, cells_above_numbers)):
        return is_conventional and not is_recurring and not any(map(is_number, first_ids))
    if cells_above_numbers and (is_conventional or not is_recurring):
        return True

    if _has_shape_of_other_ids(first_ids, other_ids):
        return None if is_conventional and not is_recurring and len(rows) >= MIN_LONG_ROW_COUNT else False
    if is_recurring:
        if is_conventional and min(map(len, first_ids)) > 1:  # Single letters, such as "u" and "v", are ids.
            raise _make_header_error()
        return False
    if is_conventional or (len(rows) > 2 and _is_unlike_columns(first_ids, other_ids, columns[:2])):
        return True
    return True if _has_paired_names(first_row, other_ids, request) else None


def has_conventional_names(row: Row, request: TableRequest, max_rank: int = AFFIXED_RANK) -> bool:
    """Return whether `row` holds the column names that the caller gave, or conventional ones up to `max_rank`."""
    requested_names = {
        normalize_name(name) for name in request.roles.values() if isinstance(name, str) and not name.isdecimal()
    }
    if requested_names and requested_names <= set(map(normalize_name, row)):
        return True
    if all(map(is_number, row)):
        return False
    if "source" in request.roles:
        return any(pair.rank <= max_rank for pair in find_named_pairs(row))
    return all(find_role_columns(row, role) for role in request.roles)


def is_underline(line: str) -> bool:
    return _UNDERLINE.fullmatch(line) is not None


def is_only_unquoted_line(lines: Sequence[str]) -> bool:
    """Return whether only the first line has no quotes. That is how fastgraph writes an id such as "source"."""
    return '"' not in lines[0] and all(line.startswith('"') or line.endswith('"') for line in lines[1:])


def pad_short_header(lines: Sequence[str], rows: Sequence[list[str]], request: TableRequest) -> list[str]:
    """Return the first row, with an empty name for each column of the other `rows` that it leaves out."""
    names, *data_rows = rows
    missing_count = len(rows[-1]) - len(names)
    if missing_count < 1 or len(set(map(len, data_rows))) > 1:
        return names
    first_column = ColumnEvidence(data_rows, 0)
    if missing_count == 1 and len(first_column.distinct) == len(data_rows):
        has_r_row_names = lines[0].endswith('"') and all(line.startswith('"') for line in lines)
        has_pandas_index = lines[0].startswith(" ") and first_column.is_row_number
        return ["", *names] if has_r_row_names or has_pandas_index else names
    is_header = has_conventional_names(names, request) or (len(names) > 2 and all(names))
    return names + [""] * missing_count if is_header else names


def _is_above_index(first_row: Row, rows: Sequence[Row]) -> bool:
    """Return whether only the first cell is empty, as above the index that pandas and R write."""
    index_name, *names = first_row
    if index_name or not names or not all(names):
        return False
    index = [row[0] for row in rows]
    if is_default_names(names) or names == index:
        return True
    return bool(rows) and all(index) and not any(map(is_number, names))


def _is_above_graph_nodes(first_ids: Row, rows: Sequence[Row], request: TableRequest) -> bool:
    """Return whether a table of node data starts with a word that is not a node, above fields that are nodes."""
    if "node" not in request.roles or get_shape(first_ids[0]) != WORD_SHAPE or any(map(request.is_node, first_ids)):
        return False
    return any(request.is_node(field) for row in rows[:_NODE_LOOKUP_ROW_COUNT] for field in row[:2])


def _has_shape_of_other_ids(first_ids: Row, other_ids: Collection[str]) -> bool:
    """Return whether the first row has an id such as "u1" above others such as "u17"."""
    shapes = set(map(get_shape, first_ids)) - {WORD_SHAPE}
    return bool(shapes) and not shapes.isdisjoint(map(get_shape, other_ids))


def _is_unlike_columns(first_ids: Row, other_ids: Collection[str], columns: Sequence[ColumnEvidence]) -> bool:
    """Return whether words are in lower case above capitals, or are above ids of one shape such as "u17"."""
    differs_in_case = "".join(first_ids).islower() and not any(field[:1].islower() for field in other_ids)
    return differs_in_case or any(column.has_id_shape for column in columns)


def _has_paired_names(first_row: Row, other_ids: Collection[str], request: TableRequest) -> bool:
    """Return whether the first row is like "Person A,Person B", and no other id starts as "Person" does."""
    prefix = first_row[0][:_PREFIX_LENGTH]
    return (
        all(name.startswith(prefix) for name in first_row[:2])
        and not any(field.startswith(prefix) for field in other_ids)
        and has_conventional_names(first_row, request, WEAK_RANK)
    )


def _reject_second_header(header: Row, rows: Sequence[Row]) -> None:
    """Raise an error if another row of text is between `header` and two numeric columns."""
    has_text_row = len(rows) > 2 and rows[0] != header and not any(map(is_number, rows[0]))
    if has_text_row and len(find_numeric_columns(rows[1:], 2)) == 2:
        raise InputError(f"the row {list(rows[0])} looks like a second header; remove it or pass header=True")


def _reject_other_length(first_row: Row, rows: Sequence[Row]) -> None:
    """Raise an error if only the first row, which holds integers, has another field count."""
    if len(set(map(len, rows))) == 1 and len(rows[0]) != len(first_row):
        raise AmbiguousInputError("the first row has another length", {"if it is a line of counts": {"header": True}})


def reject_count_line(statistics: EndpointStatistics) -> None:
    """Raise an error if the first row also fits as the node count and the edge count of all other rows."""
    if statistics.can_start_with_counts():
        raise _make_header_error("a line of counts")


def verify_first_row_is_data(batches: Iterable[Batch], request: TableRequest) -> Iterator[Batch]:
    """Yield `batches`. Then raise an error, unless an id of the first row occurred again or is a node of the graph."""
    import pyarrow.compute as pc

    first_ids: list[str] = []
    is_data = False
    for batch in batches:
        if not is_data:
            id_columns = [values.as_text(column) for column in list(batch.columns.values())[:2]]
            if not first_ids:
                first_ids = [column[0].as_py() or "" for column in id_columns]
                id_columns = [column[1:] for column in id_columns]
            matches = (pc.is_in(column, pa.array(first_ids, column.type)) for column in id_columns)
            is_data = any(pc.any(is_match).as_py() for is_match in matches) or request.is_node(first_ids[0])
        yield batch
    if first_ids and not is_data:
        raise _make_header_error()
