"""Convert an Arrow column to `Times`. This only selects a conversion; Arrow and `fastgraph.coercion` do the parsing."""

import contextlib

import numpy as np
import pyarrow as pa

from fastgraph.coercion.date_text import parse_dates
from fastgraph.coercion.times import Times
from fastgraph.io.tables.arrow_columns import has_string_type, match_pattern
from fastgraph.io.tables.numbers import parse_floats
from fastgraph.io.tables.options import TableOptions

_NUMBER = r"^[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?$"
_SAMPLE_ROW_COUNT = 100
_NANOSECONDS_PER_SECOND = 10**9
_MAX_EXACT_LENGTH = 17
"""Unix seconds with microseconds have this many characters, and float64 keeps those distinct."""


def convert_to_times(column: pa.ChunkedArray, options: TableOptions) -> Times:
    """Return numbers unchanged, and dates as Unix seconds. A date without a time zone is in UTC."""
    if pa.types.is_time(column.type):
        column = column.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    if not pa.types.is_temporal(column.type) and not options.time_format:
        if not has_string_type(column) or match_pattern(column[:_SAMPLE_ROW_COUNT], _NUMBER).all():
            return _convert_numbers(column, options)
        column = _cast_iso_dates(column)
    if pa.types.is_temporal(column.type):
        return Times.from_numpy_dates(column.to_numpy())
    return Times.from_parts(*parse_dates(column, options.time_format))


def _cast_iso_dates(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return a text `column` as timestamps if Arrow's fast ISO 8601 cast accepts it, and otherwise unchanged."""
    for timestamp_type in (pa.timestamp("us", "UTC"), pa.timestamp("us")):
        with contextlib.suppress(pa.ArrowInvalid):
            column[:1].cast(timestamp_type)  # A cast that fails is slow, so the first row decides whether to try it.
            return column.cast(timestamp_type)
    return column


def _convert_numbers(column: pa.ChunkedArray, options: TableOptions) -> Times:
    """Convert numeric times, and keep the digits that float64 would round away."""
    import pyarrow.compute as pc

    if pa.types.is_integer(column.type) and column.type.bit_width == 64:
        return Times.from_integers(column.to_numpy())
    rounded = parse_floats(column, "time", options)
    if not has_string_type(column):
        return Times(rounded)
    if np.abs(rounded).max() > 2**53 or pc.max(pc.binary_length(column)).as_py() > _MAX_EXACT_LENGTH:
        with contextlib.suppress(pa.ArrowInvalid):
            return Times.from_integers(column.cast(pa.int64()).to_numpy())
        with contextlib.suppress(pa.ArrowInvalid):
            seconds = column.cast(pa.decimal128(precision=19, scale=9))
            nanoseconds = pc.multiply(seconds, pa.scalar(_NANOSECONDS_PER_SECOND, pa.decimal128(10)))
            return Times.from_parts(*np.divmod(nanoseconds.cast(pa.int64()).to_numpy(), _NANOSECONDS_PER_SECOND))
    return Times(rounded)
