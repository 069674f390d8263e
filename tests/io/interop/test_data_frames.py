"""Conversion from and to pandas, polars and Arrow tables."""

import datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastgraph as fg

TABLE_TYPES = [pd.DataFrame, pl.DataFrame, pa.table]
SECONDS_PER_DAY = 86400


@pytest.mark.parametrize("make_table", TABLE_TYPES)
@pytest.mark.parametrize("make_date", [lambda day: datetime.datetime(1970, 1, day), lambda day: f"1970-01-0{day}"])
def test_from_table_reads_endpoints_weights_and_times(make_table, make_date):
    table = make_table({"when": [make_date(2), make_date(1)], "TO": ["b", "c"], "From": ["a", "b"], "km": [5, 7]})
    graph = fg.from_table(table, weight="km", time="when", directed=True)
    assert graph.to_pandas().values.tolist() == [["a", "b", 5], ["b", "c", 7]]
    assert graph.events.time.tolist() == [0, SECONDS_PER_DAY]
    assert fg.score_pairs(graph, make_table({"u": ["a"], "v": ["c"]}), "cn") == 35


@pytest.mark.parametrize("make_table", TABLE_TYPES)
def test_from_table_rejects_missing_id(make_table):
    with pytest.raises(fg.InputError, match="missing"):
        fg.from_table(make_table({"u": ["a", None], "v": ["b", "c"]}))


def test_from_table_accepts_time_format_that_its_error_suggests():
    frame = pd.DataFrame({"u": [1], "v": [2], "when": pd.Categorical(["02/01/1970"])})
    with pytest.raises(fg.InputError, match="time_format="):
        fg.from_table(frame, time="when")
    graph = fg.from_table(frame, weight=False, time="when", time_format="%d/%m/%Y")
    assert graph.events.time.tolist() == [SECONDS_PER_DAY]


def test_result_keeps_ids_in_frame_and_escapes_them_in_html():
    recommendations = fg.recommend(fg.Graph.from_edges([("<b>x</b>", "y"), ("y", "z")]))
    assert recommendations.to_polars().rows() == [("<b>x</b>", "z", 0.5), ("z", "<b>x</b>", 0.5)]
    assert "<b>" not in recommendations._repr_html_()
    assert "&lt;b&gt;x" in recommendations._repr_html_()
