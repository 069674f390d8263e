"""Convert JSON and JSON Lines to Arrow tables."""

import io
import json
import re
from typing import Any

import pyarrow as pa

from fastgraph.errors import InputError

_ADJACENCY_SAMPLE_SIZE = 100

type _Columns = dict[str, list[Any]]


def parse_json(text: str) -> Any:
    """Return the value of a JSON document, or the list of the values in JSON Lines."""
    try:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            if not _has_value_before(text, error.pos):
                raise
        return [json.loads(line) for line in re.split(r"[\r\n]", text) if line.strip()]
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from None


def _has_value_before(text: str, offset: int) -> bool:
    """Return whether `text[:offset]` is a complete value, so that an error at `offset` only reports further data."""
    try:
        json.loads(text[:offset])
    except json.JSONDecodeError:
        return False
    return True


def read_json_lines(text: str) -> pa.Table:
    """Parse JSON Lines with Arrow where that keeps every value, and otherwise with Python's slower parser."""
    import pyarrow.json

    try:
        table = pyarrow.json.read_json(io.BytesIO(text.encode()))
        # Arrow reads text such as "2024-01-01" as a timestamp, which would change an id.
        if not any(map(pa.types.is_timestamp, table.schema.types)):
            return table
    except pa.ArrowInvalid:  # A column mixes types, or a line is not an object.
        pass
    return convert_json(parse_json(text) if text.strip() else [])


def convert_json(document: Any) -> pa.Table:
    """Convert a parsed document that has one of the shapes of a table."""
    if _is_object_of(list, document):
        columns = _convert_column_arrays(document)
    elif _is_object_of_rows(document):
        columns = _convert_records(list(document.values()))
    elif _is_object_of(dict, document):
        columns = _convert_column_objects(document)
    else:
        columns = _convert_records([document] if _is_flat_object(document) else document)
    return pa.table({name: _convert_column(column) for name, column in columns.items()})


def _is_object_of(value_type: type, document: Any) -> bool:
    if not isinstance(document, dict) or not document:
        return False
    return all(isinstance(value, value_type) for value in document.values())


def _is_object_of_rows(document: Any) -> bool:
    """Return whether `document` is like `{"0": {"source": 1, "target": 2}}`, which is pandas' `orient="index"`."""
    return _is_object_of(dict, document) and all(
        key.isdecimal() and not any(map(str.isdecimal, row)) for key, row in document.items()
    )


def _is_flat_object(document: Any) -> bool:
    return isinstance(document, dict) and not any(isinstance(value, dict | list) for value in document.values())


def _convert_column_arrays(document: _Columns) -> _Columns:
    """Validate `{"source": [1, 2], "target": [2, 3]}`, which has the same shape as an adjacency list."""
    if any(str(value) in document for column in document.values() for value in column[:_ADJACENCY_SAMPLE_SIZE]):
        raise InputError(
            "this JSON maps nodes to lists, and is not a table; load it with networkx.Graph and use from_networkx"
        )
    if len(set(map(len, document.values()))) > 1:
        raise InputError("this JSON is not a table: its arrays differ in length")
    return document


def _convert_column_objects(document: dict[str, dict[str, Any]]) -> _Columns:
    """Convert `{"source": {"0": 1}, "target": {"0": 2}}`, which is pandas' default."""
    row_keys = dict.fromkeys(key for column in document.values() for key in column)
    if any(len(column) < len(row_keys) for column in document.values()):
        raise InputError("this JSON is not a table: its columns have different keys")
    return {name: [column[key] for key in row_keys] for name, column in document.items()}


def _convert_records(records: Any) -> _Columns:
    """Convert `[{"source": 1, "target": 2}]` or `[[1, 2]]`."""
    if not isinstance(records, list) or not all(isinstance(record, dict | list) for record in records):
        raise InputError("this JSON is not a table; expected an array of objects, JSON Lines or a node-link graph")
    rows = [record if isinstance(record, dict) else dict(enumerate(record)) for record in records]
    names = dict.fromkeys(name for row in rows for name in row)
    return {str(name): [row.get(name) for row in rows] for name in names}


def _convert_column(column: list[Any]) -> pa.Array:
    """Return an array of the values' common type, or of text if they have none."""
    try:
        return pa.array(column)
    except pa.ArrowException, OverflowError:
        # Encoding replaces lone surrogates, which JSON allows and Arrow does not.
        return pa.array([None if value is None else str(value).encode(errors="replace").decode() for value in column])
