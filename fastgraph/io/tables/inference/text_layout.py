"""Apply rules 1 to 3 to the first lines of a text table."""

import dataclasses
from collections import Counter
from collections.abc import Sequence

from fastgraph.io.tables.fields import count_used_fields, split_fields
from fastgraph.io.tables.inference import header, other_lines
from fastgraph.io.tables.inference.separator import infer_separator, parse_separator_hint
from fastgraph.io.tables.options import TableOptions
from fastgraph.io.tables.schema import Row, TableRequest

SAMPLE_ROW_COUNT = 100


@dataclasses.dataclass(frozen=True)
class TextLayout:
    """Where the data of a text table starts, and how its rows are split.

    Attributes:
        separator: the field separator, where " " is any run of spaces and tabs.
        first_line: the first line of data, counted from 0.
        skipped: the number of lines above it, by reason.
        comments: the comment lines above it.
        column_names: the header, or `None` if there is none.
        min_field_count, field_count: the range of a valid row's field count.
        is_header_undecided: whether the first row is data only if one of its ids occurs again.
        first_rows: up to `SAMPLE_ROW_COUNT` rows of data.
    """

    separator: str
    first_line: int
    skipped: Counter[str]
    comments: list[str]
    column_names: list[str] | None
    min_field_count: int
    field_count: int
    is_header_undecided: bool
    first_rows: list[list[str]]


@dataclasses.dataclass(frozen=True)
class _RowSample:
    """The first rows below any titles and comments. The first one, at line `start`, may be a header.

    `lines` is the text of each row, `title_lines` has line indices, and `comments` maps line indices to text.
    """

    separator: str
    rows: list[list[str]]
    lines: list[str]
    start: int
    underline: int | None
    title_lines: list[int]
    comments: dict[int, str]


def infer_text_layout(
    lines: Sequence[str], request: TableRequest, options: TableOptions, known_header: Row | None
) -> TextLayout | None:
    """Return the layout of a table that starts with `lines`, or `None` if they hold no rows.

    A later partition passes the first one's `known_header`, and has a header only if its first row clearly is one.
    """
    sample = _sample_rows(lines, request, options)
    if sample is None:
        return None
    rows = sample.rows
    start = sample.start
    names = None
    if sample.comments:
        last_comment = sample.comments[max(sample.comments)]
        names = other_lines.find_comment_header(last_comment, rows[0], sample.separator, request)

    has_header: bool | None = False
    if not names and (ambiguous_line := _find_ambiguous_comment(sample, options)) is not None:
        start = ambiguous_line  # The parser reports that comment, with the options for it.
    elif not names:
        has_header = _infer_header_presence(sample, request, options, known_header)
    if has_header:
        names, *rows = rows
        if rows and all(map(str.isdecimal, names)) and len(names) != len(rows[0]):
            names = None  # A line of counts.

    first_line = start + bool(has_header) + (sample.underline == start + 1)
    skipped: Counter[str] = Counter()
    skipped["header rows"] = 1 if has_header else 0
    skipped["title rows"] = sum(index < start for index in sample.title_lines)
    skipped["comment lines"] = sum(index < start for index in sample.comments)
    skipped["blank lines"] = first_line - skipped.total()
    return TextLayout(
        separator=sample.separator,
        first_line=first_line,
        skipped=skipped,
        comments=list(sample.comments.values()),
        column_names=names,
        min_field_count=count_used_fields(names if names and has_header else rows[0]),
        field_count=len(names or rows[0]),
        is_header_undecided=has_header is None,
        first_rows=rows,
    )


def _sample_rows(lines: Sequence[str], request: TableRequest, options: TableOptions) -> _RowSample | None:
    """Apply rules 1 and 2."""
    separator_hint = parse_separator_hint(lines[0]) if lines else None
    hint_lines = [0] if separator_hint else []
    nonblank_lines = {
        index: line for index, line in enumerate(lines) if index not in hint_lines and not other_lines.is_blank(line)
    }
    indices = other_lines.find_row_lines(nonblank_lines, options)[:SAMPLE_ROW_COUNT]
    if not indices:
        return None
    underline = next((index for index in indices[1:3] if header.is_underline(lines[index])), None)
    indices = [index for index in indices if index != underline]
    row_lines = [lines[index] for index in indices]
    separator = options.sep or separator_hint or infer_separator(row_lines)
    rows = [split_fields(line, separator, use_quotes=options.quote != "") or [""] for line in row_lines]
    if options.header is not False:
        rows[0] = header.pad_short_header(row_lines, rows, request)
    follows_blank = [index > 0 and index - 1 not in nonblank_lines for index in indices]
    title_count = other_lines.count_title_rows(rows, follows_blank, request, separator)
    start = indices[title_count]
    return _RowSample(
        separator=separator,
        rows=rows[title_count:],
        lines=row_lines[title_count:],
        start=start,
        underline=underline,
        title_lines=hint_lines + indices[:title_count],
        comments={index: line for index, line in nonblank_lines.items() if index < start and index not in indices},
    )


def _find_ambiguous_comment(sample: _RowSample, options: TableOptions) -> int | None:
    """Return the line of the first comment that may also be a row, unless the option `comment` decides that."""
    if options.comment is None:
        for index, comment in sample.comments.items():
            if other_lines.is_ambiguous_comment(comment, sample.rows, sample.separator):
                return index
    return None


def _infer_header_presence(
    sample: _RowSample, request: TableRequest, options: TableOptions, known_header: Row | None
) -> bool | None:
    """Apply rule 3. `None` means that the first row is data only if one of its ids occurs again."""
    first_row, *other_rows = sample.rows
    has_header = True if sample.underline == sample.start + 1 else options.header
    if known_header is not None and has_header is not False:
        return first_row == list(known_header) or header.detect_header(first_row, other_rows, request) is True
    if has_header is not None:
        return has_header
    if header.is_only_unquoted_line(sample.lines) and header.has_conventional_names(first_row, request):
        return True
    return header.infer_header(first_row, other_rows, request, sample.separator)
