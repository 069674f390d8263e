"""Inspect and decode Arrow columns."""

import contextlib
import uuid

import numpy as np
import pyarrow as pa

from fastgraph.coercion.columns import get_text_buffers


def has_string_type(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def match_pattern(column: pa.ChunkedArray, pattern: str) -> np.ndarray:
    """Return whether each string of `column` contains a match of the RE2 `pattern`."""
    import pyarrow.compute as pc

    return pc.match_substring_regex(column, pattern).to_numpy()


def contains_bytes(column: pa.ChunkedArray, substring: bytes) -> bool:
    """Return whether the data buffers of a string `column` contain `substring`, as a quick test before a regex."""
    return any(substring in get_text_buffers(chunk)[1].tobytes() for chunk in column.chunks if len(chunk))


def decode_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return `column` with a plain type: dictionaries, UUIDs and bytes become their values or text.

    Hive and Impala store text as bytes, and databases store integer ids as decimals.
    """
    if pa.types.is_dictionary(column.type):
        column = _decode_dictionary(column)
    if column.type in (pa.uuid(), pa.binary(16)):
        texts = list(map(_format_uuid, column.to_pylist()))
        return pa.chunked_array([pa.array(texts, pa.large_string())])
    if column.type in (pa.binary(), pa.large_binary(), pa.string_view()):
        return column.cast(pa.large_string())
    if pa.types.is_decimal(column.type) and column.type.scale == 0:
        with contextlib.suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
    return column


def _decode_dictionary(column: pa.ChunkedArray) -> pa.ChunkedArray:
    value_type = column.type.value_type
    if value_type == pa.string_view():
        value_type = pa.large_string()
    chunks = [chunk.dictionary.cast(value_type).take(chunk.indices) for chunk in column.chunks]
    return pa.chunked_array(chunks, value_type)


def _format_uuid(value: uuid.UUID | bytes | None) -> str | None:
    if value is None:
        return None
    return str(value if isinstance(value, uuid.UUID) else uuid.UUID(bytes=value))
