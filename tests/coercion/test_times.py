import datetime
import io
import time
from unittest.mock import Mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
from dateutil import parser

import fastgraph as fg

UNIX_SECONDS = datetime.datetime(2024, 6, 1, 8, tzinfo=datetime.UTC).timestamp()
DAYS = np.datetime64("2020-01-01") + np.arange(3)


def read_events(texts, **options):
    """Return the events of a CSV file in which row `i` is the edge (i, i + 1) at the time `texts[i]`."""
    rows = "".join(f'{row},{row + 1},"{text}"\n' for row, text in enumerate(texts))
    return fg.read_graph(io.StringIO(f"source,target,when\n{rows}"), time="when", **options).events


def build_events(values):
    """Return the events of the same edges as `read_events`, built by `Graph.from_edges`."""
    return fg.Graph.from_edges([(row, row + 1) for row in range(len(values))], times=values).events


@pytest.fixture
def central_time_zone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CST6CDT")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    "times",
    [
        DAYS,
        DAYS.astype("datetime64[ns]"),
        DAYS.astype(str),
        DAYS.tolist(),
        pd.Series(DAYS.astype("datetime64[us]")),
        pd.Series(DAYS).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        pd.DatetimeIndex(DAYS, tz="UTC"),
        ["2020-01-01T01:00+01:00", "2 Jan 2020", 1578009600],
    ],
)
def test_dates_become_unix_seconds(times):
    assert build_events(times).time.tolist() == [1577836800, 1577923200, 1578009600]


@pytest.mark.parametrize("load_events", [read_events, build_events])
@pytest.mark.parametrize(
    "text",
    [
        "2024-06-01 10:00 GMT+0200",
        "Sat Jun 01 2024 10:00:00 GMT+0200 (Central European Summer Time)",
        "June 1, 2024 3:00 AM UTC-5",
        "Sat, 1 Jun 2024 16:00:00 +0800 (CST)",
        "2024-06-01 16:00:00 +0800 CST",
        "Sat, 01 Jun 2024 08:00:00 GMT",
        "1 June 2024 08:00",
    ],
)
def test_utc_offset_is_independent_of_local_time_zone(text, load_events, central_time_zone):
    assert load_events([text]).time.tolist() == [UNIX_SECONDS]


@pytest.mark.parametrize("options", [{}, {"time_format": "%Y-%m-%d %H:%M %Z"}])
def test_name_of_local_time_zone_is_rejected(options, central_time_zone):
    with pytest.raises(fg.InputError, match="known zone"):
        read_events(["2024-06-01 10:00 CST"], **options)


@pytest.mark.parametrize("load_events", [read_events, build_events])
@pytest.mark.parametrize(
    "text", ["24-06-01", "24/06/15 10:00", "15.06.24", "24/6/1", "24 06 01", "2024-06-01+02:00", "240601 10:00"]
)
def test_ambiguous_date_requires_time_format(text, load_events):
    with pytest.raises(fg.InputError, match="time_format="):
        load_events([text])


@pytest.mark.parametrize(
    ("pattern", "needs_format"),
    [
        ("%m/%d/%Y %H:%M:%S", False),
        ("%d/%m/%Y %H:%M", False),
        ("%m/%d/%y %I:%M:%S %p", False),
        ("%a, %d %b %Y %H:%M:%S -0330", False),
        ("%d.%m.%Y %H:%M:%S.%f", False),
        ("%H:%M %d/%m/%Y", False),
        ("%y-%m-%d %H:%M:%S", True),
        ("%d/%b/%Y:%H:%M:%S", True),
        ("%Y%m%d %H%M%S", True),
    ],
)
def test_column_of_dates_equals_parsing_each_row(pattern, needs_format):
    seconds = np.random.default_rng(0).integers(10**15, 2 * 10**15, 300) / 1e6
    texts = [datetime.datetime.fromtimestamp(value, datetime.UTC).strftime(pattern) for value in seconds]
    timestamps = [datetime.datetime.strptime(text, pattern.replace("-0330", "%z")) for text in texts]
    expected = [
        (timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=datetime.UTC)).timestamp()
        for timestamp in timestamps
    ]
    options = {"time_format": pattern} if needs_format else {}
    events = read_events(texts, **options)
    np.testing.assert_allclose(events.time[np.argsort(events.source)], expected, rtol=0, atol=1e-6)


def test_dateutil_is_called_at_most_four_times_per_day(monkeypatch):
    parse = Mock(wraps=parser.parse)
    monkeypatch.setattr(parser, "parse", parse)
    read_events([f"06/13/2024 {row % 24:02}:{row % 60:02}:{row // 60:02}" for row in range(3000)])
    assert parse.call_count <= 4


NANOSECONDS = 1_717_228_800 * 10**9 + np.array([2, 0, 1, 1, 1000])
DATES = NANOSECONDS.astype("datetime64[ns]")
FRAME = pd.DataFrame({"source": range(5), "target": range(1, 6), "when": DATES})
EVENT_LOADERS = {
    "datetime64": lambda: build_events(DATES),
    "integers": lambda: build_events(NANOSECONDS.tolist()),
    "timestamps": lambda: build_events(list(FRAME["when"])),
    "series with zone": lambda: build_events(FRAME["when"].dt.tz_localize("UTC")),
    "polars": lambda: fg.from_table(pl.from_pandas(FRAME), time="when").events,
    "parquet": lambda: fg.read_graph(io.BytesIO(FRAME.to_parquet()), time="when").events,
    "ISO text": lambda: read_events(DATES.astype(str)),
    "integer text": lambda: read_events(NANOSECONDS),
    "decimal text": lambda: read_events([f"{value // 10**9}.{value % 10**9:09}" for value in NANOSECONDS]),
}


@pytest.mark.parametrize("input_type", EVENT_LOADERS)
def test_times_nanoseconds_apart_stay_ordered(input_type):
    events = EVENT_LOADERS[input_type]()
    assert events.source.tolist() == [1, 2, 3, 0, 4]
    assert np.sign(np.diff(events.time)).tolist() == [1, 0, 1, 1]
