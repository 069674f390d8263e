"""Parse date strings. The result never depends on the local time zone, and an ambiguous date is an error.

The Python parsers are slow, so they run once per distinct "template". This is a string after a kernel has extracted its
time of day, which leaves at most four templates per day and time zone.
"""

import contextlib
import datetime
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastgraph.coercion import columns
from fastgraph.errors import RowError
from fastgraph.execution.threads import run_ranges, split_range
from fastgraph.kernels.parsing.time_of_day import extract_times_of_day

_NUMERIC_DATE = re.compile(
    r"(?<![\d:./-])(?P<first>\d\d?)(?P<separator>[/.-])(?P<second>\d\d?)(?P=separator)(?P<last>\d{4}|\d\d)(?!\d)"
)
_ISO_DATE_BEFORE_SIGN = re.compile(r"\d{4}-\d\d-\d\d[+-]")
# A strptime format whose first time of day is H:M or H:M:S, as the kernel assumes.
_FORMAT_WITH_STANDARD_TIME = re.compile(r"[^:]*(%Y:)?%[HI]:%M(?!:(?!%S))")
# JavaScript, Go and mail write a zone's name beside its offset. dateutil inverts the sign after "GMT", as POSIX does.
_NAME_BEFORE_OFFSET = re.compile(r"\b(?:GMT|UTC|UT) ?(?=[+-]\d)")
_NAME_AFTER_OFFSET = re.compile(
    r"(:\d\d(?:[.,]\d+)? ?(?:[AaPp][Mm] ?)?[+-]\d\d?(?::?\d\d)?) *(?:\([^()]*\)|[A-Z]{2,5})$"
)
_FULL_YEAR = re.compile(r"(?<![\d+])(1[6-9]|2[01])\d\d(\d{4}|\d{8}|\d{10})?(?!\d)")
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_UTC_NAME = re.compile(r"(?<![A-Za-z])(?:UTC|GMT)(?![A-Za-z])")
_PLACEHOLDER_DATE = datetime.datetime(4, 1, 1)
"""dateutil takes missing fields from this date, so its year identifies a string without one."""
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_ROWS_PER_TASK = 1 << 17
_LAST_MONTH = 12
_LAST_DAY = 31
_FORMAT_ADVICE = "write the year first, like 2004-06-30T12:00Z, or for a table pass time_format=, such as '%d/%m/%Y'"


class _TemplateError(Exception):
    """The template number `code` is invalid or ambiguous. `problem` has a "{}" field for the original string."""

    def __init__(self, code: int, problem: str) -> None:
        super().__init__(code, problem)
        self.code = code
        self.problem = problem


def parse_dates(column: Any, time_format: str | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the whole Unix seconds and the nanoseconds of an Arrow column of strings, both as int64.

    `time_format` is a `strptime` format. Without it, whether the day or the month comes first is inferred once for the
    whole column. A `RowError` gives the first row of a string that cannot be parsed.
    """
    texts = column.cast("large_string").combine_chunks()
    offsets, data = columns.get_text_buffers(texts)
    template_data = data.copy()
    extracted_nanoseconds = np.zeros(len(texts), np.int64)
    if time_format is None or _FORMAT_WITH_STANDARD_TIME.match(time_format):
        ranges = split_range(len(texts), _ROWS_PER_TASK)
        run_ranges(extract_times_of_day, ranges, offsets, template_data, extracted_nanoseconds)

    encoded = columns.make_text_array(offsets, template_data).dictionary_encode()
    templates = [template.strip() for template in encoded.dictionary.to_pylist()]
    codes = encoded.indices.to_numpy()
    try:
        template_times = _parse_templates(templates, time_format)
    except _TemplateError as error:
        row = int((codes == error.code).argmax())
        problem = error.problem.format(repr(texts[row].as_py()))
        raise RowError(row, f"{problem}; {_FORMAT_ADVICE}") from None

    template_seconds, template_microseconds = np.divmod(template_times, 10**6)
    additional_seconds, nanoseconds = np.divmod(extracted_nanoseconds + 1000 * template_microseconds[codes], 10**9)
    return template_seconds[codes] + additional_seconds, nanoseconds


def convert_to_aware(timestamp: datetime.datetime) -> datetime.datetime:
    """Return `timestamp` with its own time zone, or with UTC if it has none."""
    return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=datetime.UTC)


def _parse_templates(templates: Sequence[str], time_format: str | None) -> np.ndarray:
    """Return the Unix time of each template in microseconds, as int64."""
    day_first = time_format is None and _is_day_first(templates)
    microseconds = np.empty(len(templates), np.int64)
    for code, template in enumerate(templates):
        try:
            if time_format is None:
                timestamp = _parse_without_format(template, day_first)
            else:
                timestamp = _parse_with_format(template, time_format)
        except ValueError, OverflowError:
            raise _TemplateError(code, "cannot read the time {} as a date with a year and a known zone") from None
        microseconds[code] = (convert_to_aware(timestamp) - _EPOCH) // datetime.timedelta(microseconds=1)
    return microseconds


def _parse_with_format(text: str, time_format: str) -> datetime.datetime:
    # strptime accepts the local zone's name for %Z, and then ignores it.
    if "%Z" in time_format and "%z" not in time_format and not _UTC_NAME.search(text):
        raise ValueError("the time zone has a name other than UTC or GMT")
    return datetime.datetime.strptime(text, time_format)


def _parse_without_format(text: str, day_first: bool) -> datetime.datetime:
    from dateutil import parser

    if _ISO_DATE_BEFORE_SIGN.match(text):
        raise ValueError("the text after the date may be an offset or a time of day")
    with contextlib.suppress(ValueError):
        return datetime.datetime.fromisoformat(text)
    text = _NAME_BEFORE_OFFSET.sub("", text)
    text = _NAME_AFTER_OFFSET.sub(r"\1", text)
    has_numeric_date = _NUMERIC_DATE.search(text) is not None
    if not (has_numeric_date or _FULL_YEAR.search(text) or _MONTH_NAME.search(text)):
        raise ValueError("any of the numbers may be the year, as in 240601 or 24/6/1")
    timestamp = parser.parse(
        text, default=_PLACEHOLDER_DATE, dayfirst=day_first and has_numeric_date, tzinfos=_resolve_zone
    )
    if timestamp.year == _PLACEHOLDER_DATE.year:
        raise ValueError("the date has no year")
    return timestamp


def _resolve_zone(name: str | None, offset: int | None) -> int | None:
    """Accept UTC and numeric offsets only. An abbreviation such as CST names several zones."""
    if name not in (None, "UTC", "GMT", "Z", "z"):
        raise ValueError(f"unknown zone {name}")
    return offset


def _is_day_first(templates: Sequence[str]) -> bool:
    """Return whether dates such as 01/02/2024 start with the day. An ambiguous date raises a `_TemplateError`."""
    dates = {code: match for code, template in enumerate(templates) if (match := _NUMERIC_DATE.search(template))}
    if _is_year_first({code: date for code, date in dates.items() if len(date["last"]) == 2}):
        return False
    has_day_first_evidence = any(
        int(date["first"]) > _LAST_MONTH or date["separator"] == "." for date in dates.values()
    )
    has_month_first_evidence = any(int(date["second"]) > _LAST_MONTH for date in dates.values())
    if has_day_first_evidence == has_month_first_evidence:
        for code, date in dates.items():
            if int(date["first"]) != int(date["second"]):
                raise _TemplateError(code, "cannot tell whether the day or the month comes first in {}")
    return has_day_first_evidence


def _is_year_first(short_dates: dict[int, re.Match[str]]) -> bool:
    """Return whether the `_NUMERIC_DATE` matches without a four-digit year, such as 99-06-01, start with the year."""
    if not short_dates:
        return False
    if all(map(_may_be_year_month_day, short_dates.values())):
        raise _TemplateError(min(short_dates), "cannot tell whether the year comes first or last in {}")
    ambiguous_codes = [code for code, date in short_dates.items() if int(date["first"]) <= _LAST_DAY]
    has_year_first_evidence = len(ambiguous_codes) < len(short_dates)
    if has_year_first_evidence and ambiguous_codes:
        raise _TemplateError(ambiguous_codes[0], "other dates start with a two-digit year, but {} may not")
    return has_year_first_evidence


def _may_be_year_month_day(date: re.Match[str]) -> bool:
    return len(date["first"]) == 2 and int(date["second"]) <= _LAST_MONTH and 1 <= int(date["last"]) <= _LAST_DAY
