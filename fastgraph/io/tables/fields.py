"""Split one line of delimited text into fields, as the block parser does."""

import csv
import re
from collections.abc import Sequence

UNIT_SEPARATOR = "\x1f"
"""Replaces a separator such as "::" for the parsers that accept only one character."""
_SPACED_FIELD = re.compile(r"""\{['}].*|"(?:[^"]|"")*"[^ \t]*|[^ \t]+""")
"""A dict that extends to the end of the line, a quoted field, or a run of other characters."""


def split_fields(line: str, separator: str, use_quotes: bool = True) -> list[str]:
    """Return the trimmed fields of `line`. A `separator` of " " is any run of spaces and tabs."""
    has_quotes = use_quotes and '"' in line
    if separator == " ":
        if not use_quotes or (line.isprintable() and not has_quotes and "{" not in line):
            return line.split()
        return [field[1:-1] if field[0] == field[-1] == '"' else field for field in _SPACED_FIELD.findall(line)]
    try:
        fields = _split_quoted_fields(line, separator) if has_quotes else line.split(separator)
    except csv.Error:
        return [line]
    has_padding = " " in line or "\t" in line
    return [field.strip(" \t") for field in fields] if has_padding else fields


def _split_quoted_fields(line: str, separator: str) -> list[str]:
    reader = csv.reader([line.replace(separator, UNIT_SEPARATOR)], delimiter=UNIT_SEPARATOR, skipinitialspace=True)
    return [field.replace(UNIT_SEPARATOR, separator) for field in next(reader)]


def count_used_fields(row: Sequence[str]) -> int:
    """Return the field count of `row` without its trailing empty fields."""
    return max((position + 1 for position, field in enumerate(row) if field), default=0)
