"""Rule 2, above the table: titles and comments."""

from collections import Counter
from collections.abc import Mapping, Sequence

from fastgraph.io.tables.fields import count_used_fields, split_fields
from fastgraph.io.tables.inference.evidence import WEAK_RANK, find_numeric_columns, is_number
from fastgraph.io.tables.inference.header import has_conventional_names
from fastgraph.io.tables.options import TableOptions
from fastgraph.io.tables.schema import Row, TableRequest

_MAX_TITLE_ROW_COUNT = 20


def is_blank(line: str) -> bool:
    """Return whether `line` has only padding, separators and quotes, as an empty row of a spreadsheet does."""
    return not line.strip(' \t,;"')


def find_row_lines(lines: Mapping[int, str], options: TableOptions) -> list[int]:
    """Return the indices of the non-blank `lines` that are not comments. If all are, they may start with hashtags."""
    markers = tuple(options.comment_markers)
    indices = [index for index, line in lines.items() if not line.lstrip(" \t").startswith(markers)]
    if indices or options.comment is not None:
        return indices
    return [index for index, line in lines.items() if line.lstrip()[1:2].strip()]


def find_comment_header(comment: str, first_row: Row, separator: str, request: TableRequest) -> list[str] | None:
    """Return the names in the last `comment` above the data, where SNAP and Netzschleuder write their headers."""
    text = comment.lstrip(" \t")[1:].lstrip(" ")
    names = split_fields(text, separator)
    if not max(count_used_fields(first_row), 2) <= len(names) <= len(first_row):
        return None
    is_header = has_conventional_names(names, request, WEAK_RANK) and not has_conventional_names(first_row, request)
    return names if is_header else None


def is_ambiguous_comment(comment: str, rows: Sequence[Row], separator: str) -> bool:
    """Return whether a `comment` such as "#tag,word" would also be a valid row."""
    row = split_fields(comment, separator)
    if len(row) != len(rows[0]) or not row[0][1:2].isalnum():
        return False
    return any(map(is_number, row[1:])) or len(find_numeric_columns(rows, 2)) < 2


def count_title_rows(rows: Sequence[Row], follows_blank: Sequence[bool], request: TableRequest, separator: str) -> int:
    """Return the number of rows above the table. `follows_blank[i]` is whether a blank line precedes row `i`."""
    field_count, _ = Counter(map(len, reversed(rows))).most_common(1)[0]  # A tie goes to the last rows.
    if _is_embedding_header(rows[0], field_count, request):
        return 1
    header_index = _find_conventional_header(rows, field_count, request, separator)
    if header_index is not None and (
        follows_blank[header_index] or _are_unlike_data(rows, header_index, field_count, request)
    ):
        return header_index
    count = 0
    while count < min(_MAX_TITLE_ROW_COUNT, len(rows) - 1) and _is_title(rows[count], field_count, request):
        count += 1
    if count and not follows_blank[count] and _has_recurring_word(rows[:count], rows[count:]):
        return 0  # The short row is an incomplete edge, and the parser reports it.
    return count


def _is_embedding_header(row: Row, field_count: int, request: TableRequest) -> bool:
    """Return whether `row` is the row count and the feature count with which word2vec and node2vec start."""
    return list(request.roles) == ["node"] and field_count > 2 and list(row[1:]) == [str(field_count - 1)]


def _is_title(row: Row, field_count: int, request: TableRequest) -> bool:
    """Return whether `row` has text that does not fit a table of `field_count` columns."""
    cells = list(filter(None, row))
    if all(map(is_number, cells)) or (len(row) > 1 and request.is_node(row[0])):
        return False
    is_index_header = len(row) == field_count == 2 and bool(row[1])  # As in ",party".
    fits_columns = count_used_fields(row) <= field_count <= len(row)
    return (len(cells) < 2 and not is_index_header) or not fits_columns


def _find_conventional_header(
    rows: Sequence[Row], field_count: int, request: TableRequest, separator: str
) -> int | None:
    for index, row in enumerate(rows[:_MAX_TITLE_ROW_COUNT]):
        has_spaces_in_names = separator == " " and len(row) > field_count
        if has_conventional_names(row, request) and not has_spaces_in_names:
            return index
    return None


def _are_unlike_data(rows: Sequence[Row], header_index: int, field_count: int, request: TableRequest) -> bool:
    """Return whether each row above the header is a title, lacks an id, or has text above numeric ids."""
    if not header_index:
        return True
    numeric_positions = find_numeric_columns(rows[header_index + 1 :], 2)[:1]
    return all(
        _is_title(row, field_count, request)
        or not all(row[:2])
        or any(not is_number(row[position]) for position in numeric_positions)
        for row in rows[:header_index]
    )


def _has_recurring_word(titles: Sequence[Row], rows: Sequence[Row]) -> bool:
    words = {field for title in titles for field in title if field and not is_number(field)}
    return any(not words.isdisjoint(row) for row in rows)
