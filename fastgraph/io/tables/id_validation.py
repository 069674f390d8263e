"""Reject text ids that are artifacts of an export, and would otherwise merge or split nodes silently."""

import itertools

from fastgraph.coercion import columns
from fastgraph.errors import InputError
from fastgraph.graph.ids.mapping import NodeIds
from fastgraph.io.tables.arrow_columns import contains_bytes, match_pattern
from fastgraph.io.tables.values import ROUNDED_NUMBER_PATTERN, WHOLE_NUMBER_PATTERN, find_whole_floats

_FORMULA_ERRORS = ["#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"]
_MISSING_MARKERS = {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "<NA>", "\\N"}


def validate_text_ids(ids: NodeIds) -> None:
    """Raise an `InputError` for a spreadsheet's artifacts, a missing-value marker among numbers, or "2" beside "2.0".

    `ids` must be sorted, as `factorize_ids` returns them.
    """
    if not columns.is_text(ids.column):
        return
    _reject_formula_errors(ids)
    _reject_rounded_numbers(ids)
    # Words sort after digits, so the last ids show whether there is any word other than a marker.
    words = [text for text in ids.column[-len(_MISSING_MARKERS) :].to_pylist() if text[:1] > "9"]
    if not _MISSING_MARKERS.issuperset(words) or len(words) == len(ids):
        return
    if words and match_pattern(ids.column[: -len(words)], WHOLE_NUMBER_PATTERN).all():
        raise InputError(
            f"all ids are numbers but {words[0]!r}, which marks a missing value; "
            "remove its rows, or pass text_ids=True if it is a node"
        )
    _reject_mixed_notations(ids)


def _find_first_id(ids: NodeIds, texts: list[str]) -> str | None:
    """Return the first of `texts` that is in `ids`."""
    is_id = ids.find(columns.as_column(texts)) >= 0
    return next(itertools.compress(texts, is_id), None)


def _reject_formula_errors(ids: NodeIds) -> None:
    if contains_bytes(ids.column, b"#") and (text := _find_first_id(ids, _FORMULA_ERRORS)):
        raise InputError(f"the id {text!r} is a spreadsheet's error value; remove its rows, or pass text_ids=True")


def _reject_rounded_numbers(ids: NodeIds) -> None:
    if not contains_bytes(ids.column, b"+"):
        return
    rounded_ids = ids.column.filter(match_pattern(ids.column, ROUNDED_NUMBER_PATTERN))
    if len(rounded_ids):
        raise InputError(
            f"the id {rounded_ids[0].as_py()!r} is a long number that a spreadsheet has rounded, "
            "so that several nodes may share it; export the column as text, or pass text_ids=True"
        )


def _reject_mixed_notations(ids: NodeIds) -> None:
    float_ids = find_whole_floats(ids.column)
    if integer_text := _find_first_id(ids, list(map(str, float_ids))):
        raise InputError(
            f"the ids {integer_text!r} and {float_ids[int(integer_text)]!r} both occur; "
            "write them alike, or pass text_ids=True if they differ"
        )
