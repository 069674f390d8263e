"""Rule 1: the separator."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fastgraph.errors import AmbiguousInputError
from fastgraph.io.tables.fields import split_fields

_SEPARATORS = ("\t", ",", ";", "|")
_MIN_CONSISTENCY = 0.9
_SPACED_EDGE = re.compile(r"-?\d+ +-?\d+( |$)|\S+ \S+ \{'")
"""The start of a row such as `1 2 0,5` or `a b {'x': 1, 'y': 2}`, whose commas belong to its last field."""
_DOUBLE_COLON_EDGE = re.compile(r"[^\s:]+::[^\s:]+(::|$)")


class _Split(NamedTuple):
    """The most common field count above 1 under some separator, and the number of lines that have it."""

    field_count: int = 0
    line_count: int = 0


def parse_separator_hint(line: str) -> str | None:
    """Return the separator that Excel's first line `sep=;` declares."""
    return line[-1] if re.fullmatch(r"sep=.", line, re.IGNORECASE) else None


def infer_separator(lines: Sequence[str]) -> str:
    """Return the separator that splits `lines` evenly and leaves no other candidate inside the first two fields."""
    splits = _find_even_splits(lines)
    if not splits:
        return "::" if _DOUBLE_COLON_EDGE.match(lines[-1]) else " "
    if "\t" in splits:
        return " " if _has_mixed_whitespace(lines, splits["\t"]) else "\t"
    return _select_separator_outside_ids(lines, list(splits))


def _measure_split(lines: Sequence[str], separator: str) -> _Split:
    line_counts = Counter(len(split_fields(line, separator)) for line in lines)
    del line_counts[1]
    return _Split(*line_counts.most_common(1)[0]) if line_counts else _Split()


def _find_even_splits(lines: Sequence[str]) -> dict[str, _Split]:
    """Return the separators that are in at least half of `lines`, and split them about as evenly as the best one."""
    text = "".join(lines)
    splits = {
        separator: _measure_split(lines, separator)
        for separator in _SEPARATORS
        if separator in text
        and 2 * sum(separator in line for line in lines) >= len(lines)
        and not _SPACED_EDGE.match(lines[-1].partition(separator)[0])
    }
    best_line_count = max((split.line_count for split in splits.values()), default=0)
    min_line_count = max(_MIN_CONSISTENCY * best_line_count, 1)
    return {separator: split for separator, split in splits.items() if split.line_count >= min_line_count}


def _has_mixed_whitespace(lines: Sequence[str], tab_split: _Split) -> bool:
    """Return whether runs of spaces and tabs give the same columns as tabs alone, on more lines."""
    if " " not in "".join(lines):
        return False
    split = _measure_split(lines, " ")
    return split.field_count == tab_split.field_count and split.line_count > tab_split.line_count


def _select_separator_outside_ids(lines: Sequence[str], candidates: list[str]) -> str:
    """Return the only candidate that leaves no other one inside an id: in the first line, or else in all lines."""
    if len(candidates) == 1:
        return candidates[0]
    for checked_lines in (lines[:1], lines):
        remaining = [
            separator
            for separator in candidates
            if all(set(candidates).isdisjoint("".join(split_fields(line, separator)[:2])) for line in checked_lines)
        ]
        if len(remaining) == 1:
            return remaining[0]
    readings = {f"if {separator!r} separates them": {"sep": separator} for separator in candidates}
    raise AmbiguousInputError("cannot tell what separates the columns", readings)
