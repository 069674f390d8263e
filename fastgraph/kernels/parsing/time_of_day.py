"""Extract the time of day from date strings, so that few distinct strings remain for the slow date parser.

Each `_extract_*` function returns a part of the time, and subtracts that part from `text` in place. For example,
"06/13/2024 15:47:09" becomes "06/13/2024 13:00:00", and 2 h 47 min 9 s are extracted.
"""

from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel

_ZERO, _COLON, _PERIOD, _COMMA, _PLUS, _MINUS = b"0:.,+-"
_NANOSECONDS_PER_SECOND = 10**9
_NOON = 12
_LAST_HOUR = 23
_FIELD_LENGTH = len(":00")


@inline_kernel
def _count_digits(text: Out, position: int, stop: int) -> int:
    count = 0
    while position + count < stop and _ZERO <= text[position + count] <= _ZERO + 9:
        count += 1
    return count


@inline_kernel
def _read_number(text: Out, position: int, length: int) -> int:
    """Return the value of the `length` digits at `position`. `length` is 1 or 2."""
    if length == 2:
        return (text[position] - _ZERO) * 10 + text[position + 1] - _ZERO
    return text[position] - _ZERO


@inline_kernel
def _extract_field(text: Out, colon: int, stop: int) -> int:
    """Return the minutes or seconds in the two digits after `colon` and zero them, or return -1 if there are none."""
    if colon >= stop or text[colon] != _COLON or _count_digits(text, colon + 1, stop) != 2:
        return -1
    value = _read_number(text, colon + 1, 2)
    if value >= 60:
        return -1
    text[colon + 1] = _ZERO
    text[colon + 2] = _ZERO
    return value


@inline_kernel
def _extract_hours(text: Out, position: int, length: int) -> int:
    """Lower the hour to 1 or 13 and return the difference. 0 and 12 stay, because AM and PM treat them specially."""
    hour = _read_number(text, position, length)
    if hour == 0 or hour == _NOON or hour > _LAST_HOUR:
        return 0
    base_hour = 1 if hour < _NOON else _NOON + 1
    text[position] = _ZERO + base_hour // 10
    text[position + length - 1] = _ZERO + base_hour % 10
    return hour - base_hour


@inline_kernel
def _extract_fraction(text: Out, position: int, stop: int) -> int:
    """Return the nanoseconds in a decimal fraction at `position`, and zero its digits."""
    nanoseconds = 0
    if position < stop and (text[position] == _PERIOD or text[position] == _COMMA):
        scale = _NANOSECONDS_PER_SECOND
        first_digit = position + 1
        for index in range(first_digit, first_digit + _count_digits(text, first_digit, stop)):
            scale //= 10
            nanoseconds += (text[index] - _ZERO) * scale
            text[index] = _ZERO
    return nanoseconds


@inline_kernel
def _extract_time_of_day(text: Out, start: int, stop: int) -> int:
    """Return the nanoseconds extracted from the first `H:MM[:SS[.f]]` in `text[start:stop]`, or 0 if there is none."""
    position = start
    while position < stop:
        length = _count_digits(text, position, stop)
        colon = position + length
        if 1 <= length <= 2 and colon < stop and text[colon] == _COLON:
            is_zone_offset = position > start and (text[position - 1] == _PLUS or text[position - 1] == _MINUS)
            minutes = -1 if is_zone_offset else _extract_field(text, colon, stop)
            if minutes < 0:
                return 0
            seconds = _extract_field(text, colon + _FIELD_LENGTH, stop)
            nanoseconds = _extract_fraction(text, colon + 2 * _FIELD_LENGTH, stop) if seconds >= 0 else 0
            hours = _extract_hours(text, position, length)
            whole_seconds = 3600 * hours + 60 * minutes + max(seconds, 0)
            return whole_seconds * _NANOSECONDS_PER_SECOND + nanoseconds
        position = colon + 1
    return 0


@kernel
def extract_times_of_day(offsets: Array, text: Out, nanoseconds: Out, start: int, stop: int) -> None:
    """Lower the time of day in each string to 0:00, 1:00, 12:00 or 13:00, and store the nanoseconds subtracted.

    String `row` is the bytes `text[offsets[row]:offsets[row + 1]]`. The cost is linear in the bytes.
    """
    for row in range(start, stop):
        nanoseconds[row] = _extract_time_of_day(text, offsets[row], offsets[row + 1])
