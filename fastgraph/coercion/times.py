"""Convert numbers, date objects and date strings to float64 times. Dates become Unix seconds."""

import contextlib
import datetime
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastgraph.coercion import columns
from fastgraph.coercion.date_text import convert_to_aware, parse_dates
from fastgraph.coercion.edge_values import as_finite_floats
from fastgraph.errors import InputError

type TimesLike = ArrayLike | Iterable[float | str | datetime.date | np.datetime64] | Times
"""A number, a date object or a date string for each edge."""

_SIGN_BIT = np.int64(-(2**63))
_MAX_EXACT_INTEGER = 2**53
_NANOSECONDS_PER_SECOND = 10**9
_NANOSECONDS_PER_MICROSECOND = 1000
# A time in this range, from 1973 to 2286, is displayed as a date too.
_MIN_UNIX_SECONDS = 1e8
_MAX_UNIX_SECONDS = 1e10


class Times(NamedTuple):
    """Exact times, as the float64 values `rounded` plus their rounding errors `residuals`.

    `residuals` is `None` if distinct times cannot have rounded to the same value.
    """

    rounded: np.ndarray
    residuals: np.ndarray | None = None

    @classmethod
    def from_parts(cls, seconds: np.ndarray, nanoseconds: np.ndarray) -> Times:
        """Convert whole `seconds` and the `nanoseconds` after them."""
        fractions = nanoseconds / _NANOSECONDS_PER_SECOND
        rounded = seconds + fractions
        if not (nanoseconds % _NANOSECONDS_PER_MICROSECOND).any():  # float64 resolves microseconds in Unix seconds.
            return cls(rounded)
        return cls(rounded, (seconds - rounded) + fractions)

    @classmethod
    def from_integers(cls, values: np.ndarray) -> Times:
        """Convert 64-bit integers."""
        rounded = values.astype(np.float64)
        if np.abs(rounded).max(initial=0) <= _MAX_EXACT_INTEGER:
            return cls(rounded)
        # Each half of an integer is exact in float64.
        high_bits = values >> 32 << 32
        low_bits = values - high_bits
        return cls(rounded, (high_bits.astype(np.float64) - rounded) + low_bits)

    @classmethod
    def from_numpy_dates(cls, values: np.ndarray) -> Times:
        """Convert `datetime64` or `timedelta64` of any unit. NaT becomes NaN."""
        durations = values - np.datetime64(0, "s") if values.dtype.kind == "M" else values
        unit, _ = np.datetime_data(durations.dtype)
        if unit != "ns" or np.isnat(durations).any():
            return cls(durations / np.timedelta64(1, "s"))
        seconds, nanoseconds = np.divmod(durations.astype(np.int64), _NANOSECONDS_PER_SECOND)
        return cls.from_parts(seconds, nanoseconds)

    @classmethod
    def concatenate(cls, chunks: Sequence[Times]) -> Times:
        rounded = np.concatenate([chunk.rounded for chunk in chunks])
        if all(chunk.residuals is None for chunk in chunks):
            return cls(rounded)
        residuals = [np.zeros(len(chunk.rounded)) if chunk.residuals is None else chunk.residuals for chunk in chunks]
        return cls(rounded, np.concatenate(residuals))

    def to_ordered_floats(self) -> np.ndarray:
        """Return float64 values with the order and the ties of the exact times.

        Where distinct times round to the same float, the later ones are increased to the next unused floats.
        """
        if self.residuals is None:
            return self.rounded
        order = np.lexsort((self.residuals, self.rounded))
        rounded = self.rounded[order]
        is_new_time = (np.diff(rounded, prepend=np.nan) != 0) | (np.diff(self.residuals[order], prepend=0) != 0)
        ranks = is_new_time.cumsum()
        ordinals = _flip_negative_bits(rounded.view(np.int64))
        # These are the smallest ordinals, none below its original, that increase wherever the rank does.
        ordinals = np.maximum.accumulate(ordinals - ranks) + ranks
        floats = np.empty(len(order))
        floats[order] = _flip_negative_bits(ordinals).view(np.float64)
        return floats


def _flip_negative_bits(bits: np.ndarray) -> np.ndarray:
    """Convert the bits of floats to ordinals, or back. Ordinals sort as the floats do; adjacent floats differ by 1."""
    return np.where(bits < 0, _SIGN_BIT - bits, bits)


def as_time(value: object) -> float:
    """Return a number as a float, and a date as Unix seconds. A date without a time zone is in UTC."""
    return float(_convert_objects([value]).rounded[0])


def as_times(values: TimesLike, edge_count: int) -> np.ndarray:
    """Apply `as_time` to one value per edge, keeping the order of times that are closer than float64 resolves."""
    times = values if isinstance(values, Times) else _convert_times(values, edge_count)
    rounded = as_finite_floats(times.rounded, edge_count, "time")
    return Times(rounded, times.residuals).to_ordered_floats()


def _convert_times(values: Any, edge_count: int) -> Times:
    is_pandas_with_zone = hasattr(values, "tz_convert") and getattr(getattr(values, "dtype", None), "tz", None)
    if is_pandas_with_zone:
        values = values.to_numpy(f"datetime64[{values.dtype.unit}]")
    elif hasattr(values, "__array__"):
        values = np.asarray(values)
    elif isinstance(values, Iterable) and not isinstance(values, Set | Mapping):
        values = list(values)
        has_only_numbers = set(map(type, values)) <= {int, float}
        values = np.array(values) if has_only_numbers else np.fromiter(values, object)

    if isinstance(values, np.ndarray) and values.ndim == 1:
        if values.dtype.kind in "Mm":  # datetime64 or timedelta64
            return Times.from_numpy_dates(values)
        if values.dtype.kind in "iu":
            return Times.from_integers(values if values.itemsize == 8 else values.astype(np.int64))
        if values.dtype.kind in "OUT":  # objects, or fixed-width or variable-width strings
            return _convert_objects(values.tolist())
    return Times(as_finite_floats(values, edge_count, "time"))


def _convert_objects(values: list[Any]) -> Times:
    """Convert numbers, date objects and strings. All date strings are parsed together, as a column of a file is."""
    rounded = np.zeros(len(values))
    residuals = np.zeros(len(values))
    text_rows = []
    for row, value in enumerate(values):
        if isinstance(value, str):
            value = _parse_number(value)
            if value is None:
                text_rows.append(row)
                continue
        rounded[row], residuals[row] = _convert_object(value)
    if text_rows:
        seconds, nanoseconds = parse_dates(columns.as_column([values[row] for row in text_rows]))
        text_times = Times.from_parts(seconds, nanoseconds)
        rounded[text_rows] = text_times.rounded
        if text_times.residuals is not None:
            residuals[text_rows] = text_times.residuals
    return Times(rounded, residuals if residuals.any() else None)


def _parse_number(text: str) -> float | None:
    """Return the number in `text`, or `None` if it is not a number."""
    if ":" not in text and "/" not in text:  # Most dates avoid the cost of an exception.
        with contextlib.suppress(ValueError):
            return int(text) if text.isdecimal() else float(text)
    return None


def _convert_object(value: Any) -> tuple[float, float]:
    """Return the rounded time and the residual of a number or a date object."""
    if isinstance(value, Real) and not isinstance(value, np.timedelta64):
        number = float(value)
        residual = int(value) - int(number) if isinstance(value, Integral) else 0
        return number, residual
    if not isinstance(value, datetime.date | np.datetime64) or columns.is_missing(value):
        raise InputError(f"a time must be a number or a date, not {value!r}")
    if hasattr(value, "to_datetime64"):  # A pandas Timestamp, which has nanoseconds.
        value = value.to_datetime64()
    if isinstance(value, np.datetime64):
        rounded, residuals = Times.from_numpy_dates(np.array([value]))
        return rounded[0], 0 if residuals is None else residuals[0]
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    return convert_to_aware(value).timestamp(), 0


def format_time(time: float) -> str:
    """Format `time` as a number, followed by its UTC date if it is plausible as Unix seconds."""
    if not _MIN_UNIX_SECONDS <= time < _MAX_UNIX_SECONDS:
        return f"{time:.15g}"
    return f"{time:.15g} ({datetime.datetime.fromtimestamp(time, datetime.UTC):%Y-%m-%d %H:%M:%S} UTC)"
