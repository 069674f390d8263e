"""Convert columns of ids from a file between text and integers, and to the representation of a graph's ids."""

import decimal
import itertools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fastgraph.coercion import columns
from fastgraph.coercion.columns import Column
from fastgraph.graph.ids.mapping import NodeIds, split_into_chunks
from fastgraph.io.tables.arrow_columns import match_pattern
from fastgraph.kernels.parsing.integers import parse_integers
from fastgraph.tables import to_arrow_column

_WHOLE_FLOAT_PATTERN = r"-?(0|[1-9]\d{0,15})\.0|-?\d(\.\d+)?[eE]\+[01]\d"
"""How pandas, R and NumPy write a whole number that they hold as a float: 2.0, 1e+05, 2.000e+00."""
_WHOLE_NUMBER = re.compile(rf"0|-?[1-9]\d{{0,18}}|{_WHOLE_FLOAT_PATTERN}", re.ASCII)
WHOLE_NUMBER_PATTERN = f"^({_WHOLE_NUMBER.pattern})$"
ROUNDED_NUMBER_PATTERN = r"^\d(([.,]\d{1,9})?E\+1[1-4]|([.,]\d{1,14})?E\+(1[5-9]|[2-9]\d))$"
"""How a spreadsheet writes a long number after dropping digits: 1.23457E+15."""
_FLOAT_INTEGER_LIMIT = 2**53
"""Below this magnitude, float64 represents every integer exactly."""


def as_integers(column: Column) -> Column:
    """Return a text `column` as integers if each would be written back unchanged, and otherwise `column` itself."""
    if not columns.is_text(column):
        return column
    for dtype in (np.int32, np.int64):
        integers = np.empty(len(column), dtype)
        chunks = split_into_chunks(column, integers)
        if all(parse_integers(*columns.get_text_buffers(texts), output) for texts, output in chunks):
            return integers
    return column


def as_text(column: Column) -> Column:
    if columns.is_integer(column):
        return pa.chunked_array([to_arrow_column(column).cast(pa.string())])
    if columns.is_text(column):
        return column
    return columns.as_column([str(value) for value in column])


def join_ids(chunks: list[Column], force_text: bool = False) -> Column:
    """Concatenate `chunks` into a column of one type: integers if all are, and otherwise text."""
    if not force_text and all(map(columns.is_integer, chunks)):
        return np.concatenate(chunks or [np.empty(0, np.int64)])
    arrays = [array for chunk in chunks for array in as_text(chunk).chunks]
    string_type = pa.string() if all(array.type == pa.string() for array in arrays) else pa.large_string()
    arrays = [array if array.type == string_type else array.cast(string_type) for array in arrays]
    return pa.chunked_array(arrays, string_type)


def concatenate(chunks: Sequence[Column]) -> Column:
    """Concatenate `chunks` into a column in which every value keeps its type."""
    if len(chunks) == 1:
        return chunks[0]
    if all(map(columns.is_text, chunks)):
        return join_ids(list(chunks))
    return np.concatenate([columns.as_objects(chunk) if columns.is_text(chunk) else chunk for chunk in chunks])


def parse_integer_names(names: list[Any]) -> list[Any]:
    """Return node names from a file as integers if all of them are, and otherwise `names` itself."""
    parsed_names = as_integers(columns.as_column(names))
    return parsed_names.tolist() if columns.is_integer(parsed_names) else names


def parse_whole_number(value: object) -> int | None:
    """Return the integer that `str(value)` denotes, as digits or as a float small enough to be exact, or `None`."""
    text = str(value)
    if not _WHOLE_NUMBER.fullmatch(text):
        return None
    if text.lstrip("-").isdecimal():
        return int(text)
    number = decimal.Decimal(text)
    is_exact = number == int(number) and abs(number) < _FLOAT_INTEGER_LIMIT
    return int(number) if is_exact else None


def parse_whole_floats(column: Column) -> Column:
    """Return text such as "2.0" and "1e+05" as integers if all are whole numbers, and otherwise `column` itself."""
    if not columns.is_text(column) or not len(column) or parse_whole_number(column[0].as_py()) is None:
        return column
    if not match_pattern(column, WHOLE_NUMBER_PATTERN).all() or match_pattern(column, ROUNDED_NUMBER_PATTERN).any():
        return column
    numbers = column.cast(pa.float64()).to_numpy()
    is_exact = (numbers == np.rint(numbers)) & (np.abs(numbers) < _FLOAT_INTEGER_LIMIT)
    return numbers.astype(np.int64) if is_exact.all() else column


def find_whole_floats(texts: Column) -> dict[int, str]:
    """Return the `texts` that are whole numbers in float notation, by value: `{2: "2.0"}`."""
    float_texts = texts.filter(match_pattern(texts, f"^({_WHOLE_FLOAT_PATTERN})$")).to_pylist()
    return {number: text for text in float_texts if (number := parse_whole_number(text)) is not None}


def match_id_notation(ids: NodeIds, column: Column, exact: bool = False) -> Column:
    """Return the ids in `column` with the type and notation that they have in `ids`, where that is possible.

    Unless `exact`, "2.0" and "2" are the same id.
    """
    if columns.is_text(ids.column):
        texts = as_text(column)
        return texts if exact else _match_number_notation(ids, texts)
    has_integer_ids = columns.is_integer(ids.column)
    if has_integer_ids:
        column = as_integers(column)
        if columns.is_integer(column):
            return column
    file_values = columns.as_objects(column).tolist()
    id_of_text = {} if has_integer_ids else {str(node): node for node in ids.values.tolist()}
    id_of_value = {value: _match_value(value, id_of_text, exact) for value in set(file_values)}
    return columns.as_column(list(map(id_of_value.get, file_values)))


def _match_value(value: Any, id_of_text: dict[str, Any], exact: bool) -> Any:
    """Return the id that `value` denotes, or `value` if there is none. `id_of_text` is empty for integer ids."""
    text = str(value)
    if text in id_of_text:
        return id_of_text[text]
    number = parse_whole_number(value)
    if number is None or (exact and str(number) != text):
        return value
    return id_of_text.get(str(number), value) if id_of_text else number


def _match_number_notation(ids: NodeIds, texts: Column) -> Column:
    """Replace each unknown number in `texts` by the text id that has the same value, if there is one."""
    is_unknown = ids.find(texts) < 0
    if not is_unknown.any():
        return texts
    unknown_texts = texts.filter(is_unknown).unique().to_pylist()
    number_of_text = {text: number for text in unknown_texts if (number := parse_whole_number(text)) is not None}
    if not number_of_text:
        return texts
    float_ids = find_whole_floats(ids.column)
    candidates = {text: float_ids.get(number, str(number)) for text, number in number_of_text.items()}
    is_id = ids.find(columns.as_column(list(candidates.values()))) >= 0
    replacements = dict(itertools.compress(candidates.items(), is_id))
    if not replacements:
        return texts
    return columns.as_column([replacements.get(text, text) for text in texts.to_pylist()])
