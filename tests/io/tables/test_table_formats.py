"""Tables in xlsx, JSON, Arrow, Parquet and zip files, and in memory."""

import datetime
import json
import uuid

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

import fastgraph as fg
from tests.io.examples import INTEGER_GRAPH, TEXT_GRAPH, write_workbook, write_zip
from tests.io.helpers import read_text
from tests.oracles import assert_same_graph, generate_mutations

FRAME = pd.DataFrame({"km": [1.5, 2.0, 4.0], "from": [1, 2, 3], "to": [2, 3, 4]})
FRAME_GRAPH = fg.Graph.from_edges([(1, 2), (2, 3), (3, 4)], weights=[1.5, 2, 4])
TABLE_WRITERS = {
    "a.xlsx": FRAME.to_excel,
    "offset.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=3, startcol=2),
    "a.feather": FRAME.to_feather,
    "a.arrows": pl.from_pandas(FRAME).write_ipc_stream,
    "a.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "a.ndjson.gz": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "lines.json": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "records.json": lambda path: FRAME.to_json(path, orient="records"),
    "columns.json": FRAME.to_json,
    "a.csv.zip": FRAME.to_csv,
    "a.zip": lambda path: write_zip(path, {"d/e.parquet": FRAME.to_parquet(), "README": "x", "__MACOSX/._e": "x"}),
}


@pytest.mark.parametrize("name", TABLE_WRITERS)
def test_table_is_read_from_each_format(name, tmp_path):
    TABLE_WRITERS[name](tmp_path / name)
    assert_same_graph(fg.read_graph(tmp_path / name, weight="km"), FRAME_GRAPH)
    assert fg.read_scores(tmp_path / name, FRAME_GRAPH)[1].tolist() == [1.5, 2, 4]


@pytest.mark.parametrize(("name", "file_format"), [("a.xlsx", None), ("a.feather", None), ("a.jsonl", "jsonl")])
def test_table_is_read_from_a_stream_without_a_suffix(name, file_format, tmp_path):
    TABLE_WRITERS[name](tmp_path / name)
    assert_same_graph(read_text((tmp_path / name).read_bytes(), weight="km", format=file_format), FRAME_GRAPH)


def test_sheet_may_have_a_title_dates_and_a_total(tmp_path):
    day = datetime.datetime(1970, 1, 2)
    rows = [("Routes",), (), ("From", "To", "When"), ("007", "#b", day), (), ("#b", 8.0, day), ("Total", 2)]
    graph = fg.read_graph(
        write_workbook(tmp_path / "a.xlsx", notes=[("Read me",)], routes=rows), time="when", footer=True
    )
    assert (graph.nodes.tolist(), graph.events.time.tolist()) == (["#b", "007", "8"], [86400, 86400])


@pytest.mark.parametrize(("value", "message"), [("#N/A", "error value"), (1.2345678901234567e17, "rounded")])
def test_error_value_or_rounded_id_in_a_cell_is_rejected(value, message, tmp_path):
    with pytest.raises(fg.InputError, match=message):
        fg.read_graph(write_workbook(tmp_path / "a.xlsx", edges=[("source", "target"), (1, 2), (2, value)]))


@pytest.mark.parametrize("document", [{"status": "ok", "count": 2, "data": [1]}, {"a": ["b", "c"], "b": ["a", "c"]}])
def test_json_that_is_not_a_table_is_rejected(document):
    with pytest.raises(fg.InputError, match="not a table"):
        read_text(json.dumps(document))


def test_from_table_accepts_any_arrow_stream():
    table = pa.table(FRAME)
    for stream in duckdb.from_arrow(table), table.to_reader(), pl.from_pandas(FRAME).lazy():
        assert_same_graph(fg.from_table(stream, weight="km"), FRAME_GRAPH)
    assert fg.score_pairs(FRAME_GRAPH.unweighted(), duckdb.sql("select 1 as source, 3 as target"), "cn").tolist() == [1]


def test_from_table_parses_categorical_times():
    frame = pl.DataFrame({"u": [1], "v": [2], "when": pl.Series(["1970-01-02"], dtype=pl.Categorical)})
    assert fg.from_table(frame, time="when").events.time.tolist() == [86400]


def test_uuid_ids_and_int96_times_are_decoded(tmp_path):
    ids = [uuid.UUID(int=number << 120) for number in (200, 201)]
    source, target = (pa.array([value.bytes], pa.binary(16)).cast(pa.uuid()) for value in ids)
    table = pa.table({"source": source, "target": target, "when": [datetime.datetime(9000, 1, 1)]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    for graph in fg.read_graph(tmp_path / "a.parquet", time="when"), fg.from_table(table, time="when"):
        assert graph.nodes.tolist() == list(map(str, ids))
        assert graph.events.time.tolist() == [datetime.datetime(9000, 1, 1, tzinfo=datetime.UTC).timestamp()]


def test_parquet_may_have_an_index_vectors_or_binary_ids(tmp_path):
    path = tmp_path / "a.parquet"
    pd.DataFrame({"party": pd.Categorical(["p", "q"])}, index=["x", "y"]).to_parquet(path)
    assert fg.read_labels(path, TEXT_GRAPH) == {"x": "p", "y": "q"}
    pd.DataFrame({"paper": [4, 3, 2, 1], "v": [[n, 0.5] for n in (4, 3, 2, 1)]}, index=[2, 1, 4, 3]).to_parquet(path)
    assert fg.read_features(path, INTEGER_GRAPH).tolist() == [[n, 0.5] for n in (1, 2, 3, 4)]
    pd.DataFrame({"a": [b"x"], "b": [b"y"], "when": pd.Categorical(["1970-01-02"])}).to_parquet(path)
    graph = fg.read_graph(path, time="when")
    assert (graph.nodes.tolist(), graph.events.time.tolist()) == (["x", "y"], [86400])


@pytest.mark.parametrize(
    ("file_format", "data"),
    [
        ("adjlist", b"# note\n1 2 3\n2 a\n4\n"),
        ("sif", b"a pp b c\nb pd c\nd\n"),
        ("metis", b"4 2 011 2\n9 9 2 5\n9 9 1 5 4 7\n9 9\n9 9 2 7\n"),
        ("edge_index", b"0 1 2\n1 2 3\n"),
        ("json", b'{"nodes":[{"id":"a"},{"id":"b"}],"links":[{"source":0,"target":1}]}'),
        ("json", b'[{"source":1,"target":2},{"source":"a","target":[3]}]'),
        ("jsonl", b'{"source":1,"target":2}\n{"source":2,"target":3}\n'),
        ("text", b"1::2::5\n2::3::4\n"),
        *((None, name) for name in ("a.feather", "a.xlsx", "a.csv.zip")),
    ],
)
def test_fuzzed_input_gives_a_graph_or_an_input_error(file_format, data, tmp_path):
    if file_format is None:
        TABLE_WRITERS[data](tmp_path / data)
        data = (tmp_path / data).read_bytes()
    error_count = 0
    for mutated in generate_mutations(data, 150):
        try:
            graph = read_text(mutated, format=file_format)
        except fg.InputError:
            error_count += 1
        else:
            assert np.all(graph.csr.indices < graph.n_nodes)
    assert error_count
