"""`save_table` in each format."""

import itertools

import numpy as np
import openpyxl
import pytest

import fastgraph as fg
from fastgraph.io.tables import xlsx
from fastgraph.io.write import save_table


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.csv.gz", "a.tsv.zst", "a.parquet"])
def test_saved_text_and_parquet_ids_round_trip(name, tmp_path):
    ids = ["007", "=1+1", "#tag", " padded ", 'a,"b"\t;', "NA", "Zürich"]
    graph = fg.Graph.from_edges(zip(ids, ids[1:] + ids[:1], strict=True), weights=np.arange(7) / 3, directed=True)
    assert save_table([graph.to_columns()], tmp_path / name) == 7
    loaded_graph = fg.read_graph(tmp_path / name, weight="weight", directed=True)
    assert loaded_graph.to_arrow() == graph.to_arrow()


@pytest.mark.parametrize("name", ["a.xlsx", "a.jsonl", "a.feather"])
@pytest.mark.parametrize("ids", [["007", "=1+1", "'=2", "#tag", 'a,"b"', "2024-01-01", "Zürich"], [1, -5, 2**60 + 1]])
def test_saved_xlsx_json_and_arrow_ids_round_trip(name, ids, tmp_path):
    graph = fg.Graph.from_edges(itertools.pairwise(ids), weights=np.arange(1, len(ids)) / 7, directed=True)
    save_table([graph.to_columns()], tmp_path / name)
    assert fg.read_graph(tmp_path / name, weight="weight", directed=True).to_arrow() == graph.to_arrow()


def test_spreadsheet_option_escapes_formulas(tmp_path):
    save_table([{"node": ["=1+1", "@x", "a=b"], "score": [-1.5, 0, 1]}], tmp_path / "a.csv", spreadsheet=True)
    assert (tmp_path / "a.csv").read_text("utf-8-sig") == 'node,score\n"\'=1+1",-1.5\n"\'@x",0\n"a=b",1\n'


def test_interrupted_write_preserves_the_existing_file(tmp_path):
    def generate_batches():
        yield {"a": [1]}
        raise KeyboardInterrupt

    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        save_table(generate_batches(), tmp_path / "a.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "old")]


def test_saved_workbook_has_no_formula(tmp_path):
    save_table([{"=name": ["=1+1"], "score": [0.5]}], tmp_path / "a.xlsx")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active for cell in row]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        ("=name", "s"),
        ("score", "s"),
        ("=1+1", "s"),
        (0.5, "n"),
    ]


@pytest.mark.parametrize(("column", "message"), [([1, 2, 3], "at most 2 rows"), (["a\x01"], "control character")])
def test_saving_rejects_table_that_exceeds_xlsx_limits(column, message, tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_ROW_COUNT", 2)
    with pytest.raises(fg.InputError, match=message):
        save_table([{"node": column}], tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


def test_repeated_header_does_not_unescape_a_formula_twice(tmp_path):
    rows = "source,target\n''=a,b\n"
    (tmp_path / "once.csv").write_text(rows)
    (tmp_path / "twice.csv").write_text(rows * 2)
    assert fg.read_graph(tmp_path / "twice.csv").nodes.tolist() == fg.read_graph(tmp_path / "once.csv").nodes.tolist()
