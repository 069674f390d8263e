"""Parse a column as numbers, with either decimal mark. An ambiguous value is an error."""

import contextlib
import re

import numpy as np
import pyarrow as pa

from fastgraph.errors import InputError, RowError
from fastgraph.execution.threads import map_in_threads
from fastgraph.io.tables.arrow_columns import contains_bytes, has_string_type, match_pattern
from fastgraph.io.tables.networkx_text import extract_dict_weights
from fastgraph.io.tables.options import TableOptions

_BOOLEAN = "(?i)^(true|false)$"
_PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_AMBIGUOUS_NUMBER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
"""A value such as 1,234, whose mark may be a decimal mark or a thousands mark."""
_NO_BREAK_SPACE_IN_NUMBER = r"(\d)[\x{a0}\x{202f}](\d{3})"
_OTHER_MARK = {".": ",", ",": "."}
_DECIMAL_ADVICE = "pass decimal='.' or ','"


def _reject_rows(column: pa.ChunkedArray, is_invalid: np.ndarray, name: str, problem: str) -> None:
    """Raise a `RowError` that quotes the first invalid value, if there is one."""
    if is_invalid.any():
        row = int(is_invalid.argmax())
        raise RowError(row, f"the {name} {column[row].as_py()!r} {problem}")


def cast_plain_numbers(column: pa.ChunkedArray, options: TableOptions, separator: str | None) -> pa.ChunkedArray:
    """Return a text `column` as float64 if no rule about decimal marks applies to it, and otherwise unchanged."""
    if has_string_type(column) and separator != ";" and options.decimal != ",":
        with contextlib.suppress(pa.ArrowInvalid):
            column[:1].cast(pa.float64())  # A cast that fails is slow, so the first row decides whether to try it.
            return column.cast(pa.float64())
    return column


def join_number_chunks(chunks: list[pa.Array], name: str, options: TableOptions) -> pa.ChunkedArray:
    """Return one column of `chunks`, of which `cast_plain_numbers` may have converted some."""
    if len({chunk.type for chunk in chunks}) == 1:
        return pa.chunked_array(chunks)
    column = pa.chunked_array([chunk.cast(pa.string()) for chunk in chunks])
    if options.decimal is None:  # The text of the converted chunks is lost, so it cannot decide the mark.
        _reject_rows(column, match_pattern(column, ","), name, f"has a comma, unlike the other rows; {_DECIMAL_ADVICE}")
    return column


def parse_floats(column: pa.ChunkedArray, name: str, options: TableOptions, separator: str | None = None) -> np.ndarray:
    """Return finite float64 values for a column of numbers, of booleans, or of text with either decimal mark.

    `name` is the term for a value in error messages, and `separator` is the field separator of a text table.
    """
    if pa.types.is_nested(column.type):
        raise InputError(f"the {name} is of type {column.type}, not a number")
    normalized = cast_plain_numbers(column, options, separator)
    if has_string_type(normalized):
        if match_pattern(normalized[:1], _BOOLEAN).all() and match_pattern(normalized, _BOOLEAN).all():
            return match_pattern(normalized, "(?i)^true").astype(np.float64)
        if decimal_mark := options.decimal or _infer_decimal_mark(normalized, name, separator):
            normalized = _normalize_marks(normalized, name, decimal_mark)
    try:
        numbers = _cast_to_floats(normalized)
    except pa.ArrowException:
        is_number = match_pattern(normalized.cast(pa.string()), _PLAIN_NUMBER)
        _reject_rows(column, ~is_number, name, "is not a number")
        raise
    _reject_rows(column, ~np.isfinite(numbers), name, "is not a finite number")
    return numbers


def parse_weights(column: pa.ChunkedArray, options: TableOptions, separator: str | None) -> np.ndarray:
    """Return non-negative weights, from numbers or from NetworkX's attribute dicts."""
    weights = parse_floats(extract_dict_weights(column), "weight", options, separator)
    if weights.min() < 0:
        row = (weights < 0).argmax()
        raise RowError(row, f"the weight {weights[row]} is negative; pass weight=False to ignore weights")
    return weights


def _infer_decimal_mark(column: pa.ChunkedArray, name: str, separator: str | None) -> str | None:
    """Return the decimal mark of the values, or `None` if they need no normalization."""
    if not contains_bytes(column, b",") and separator != ";":
        return None
    is_ambiguous = match_pattern(column, _AMBIGUOUS_NUMBER)
    is_decisive = match_pattern(column, "[.,]") & ~is_ambiguous
    if is_decisive.any():
        value = column[int(is_decisive.argmax())].as_py()
        last_mark = re.findall("[.,]", value)[-1]
        return last_mark if value.count(last_mark) == 1 else _OTHER_MARK[last_mark]  # Only a thousands mark repeats.
    _reject_rows(column, is_ambiguous, name, f"may hold a decimal mark or a thousands mark; {_DECIMAL_ADVICE}")
    return "."


def _normalize_marks(column: pa.ChunkedArray, name: str, decimal_mark: str) -> pa.ChunkedArray:
    """Remove the thousands marks, and replace `decimal_mark` by a point."""
    import pyarrow.compute as pc

    column = pc.replace_substring_regex(column, _NO_BREAK_SPACE_IN_NUMBER, r"\1\2")
    thousands_mark = _OTHER_MARK[decimal_mark]
    is_grouped = match_pattern(column, rf"^[-+]?\d{{1,3}}([{thousands_mark}]\d{{3}})+([{decimal_mark}]\d*)?$")
    has_thousands_mark = match_pattern(column, f"[{thousands_mark}]")
    _reject_rows(column, has_thousands_mark & ~is_grouped, name, "mixes decimal marks")
    column = pc.replace_substring(column, thousands_mark, "")
    return pc.replace_substring(column, ",", ".")


def _cast_to_floats(column: pa.ChunkedArray) -> np.ndarray:
    numbers = np.empty(len(column))
    chunks = column.chunks
    offsets = np.cumsum([0, *map(len, chunks)])

    def cast_chunk(index: int) -> None:
        floats = chunks[index].cast(pa.float64(), safe=False)
        numbers[offsets[index] : offsets[index + 1]] = floats.to_numpy(zero_copy_only=False)

    map_in_threads(cast_chunk, range(len(chunks)))
    return numbers
