"""Contract: what fastgraph writes, it reads back equal."""

import csv
import functools
import json
import re

import numpy as np
import pytest

import fastgraph as fg
from fastgraph.cli import main
from tests.oracles import GRAPH_KINDS, Example, assert_same_graph

TABLE_SUFFIXES = [".csv", ".tsv", ".csv.gz", ".tsv.zst", ".csv.bz2", ".parquet", ".json"]
TABLE_SUFFIXES += [".jsonl", ".feather", ".xlsx"]
ACTIVE_FORMULAS = ["=HYPERLINK(1)", "=1+1", "+SUM(A1)", "-2+3|cmd", "@SUM(A1)"]
SPECIAL_IDS = [*ACTIVE_FORMULAS, "'=x", "''@y", "'quoted", "@name", "-5", "+49 30", "a,b", 'say "hi"', "#tag", "%x"]
SPECIAL_IDS += ["007", "NA", "näme", "a;b", "a\tb", "source", "Total", " padded ", "1.0", "(0, 1)"]
IDS_BY_TYPE = {"integers": None, "text": SPECIAL_IDS, "digits": list(map(str, range(30)))}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(command):
    assert main(command.split()) == 0


@functools.cache
def make_graph(kind, timed, id_type="text"):
    ids = IDS_BY_TYPE[id_type]
    example = Example(0, 30, 0.4, kind, "gaps")
    names = dict(zip(sorted(set(example.nodes)), ids or [], strict=False))
    edges = [[names.get(node, f"n{node}") if ids else node for node in edge] for edge in example.edges]
    rng = np.random.default_rng(0)
    weights = rng.random(len(edges)) * 1e3 if example.graph.weighted else None
    times = 1.7e9 + rng.integers(10**9, size=len(edges)) / 1e3 if timed else None
    return fg.Graph.from_edges(edges, None, weights, example.directed, example.bipartite, times=times)


def assert_identical(actual, expected):
    assert_same_graph(actual, expected)
    np.testing.assert_array_equal(actual.weights(), expected.weights())
    np.testing.assert_equal(tuple(actual.events or ()), tuple(expected.events or ()))


@pytest.mark.parametrize("suffix", [*TABLE_SUFFIXES, ".fg"])
@pytest.mark.parametrize("id_type", IDS_BY_TYPE)
@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_converted_graph_reads_back_with_suggested_options(kind, id_type, suffix, capfd):
    for timed in False, True:
        graph = make_graph(kind, timed, id_type)
        graph.save("graph.fg")
        run_command(f"convert graph.fg -o output{suffix}")
        options = "".join(re.findall(r"read it with (.*)", capfd.readouterr().err))
        assert not (options and suffix in (".parquet", ".feather", ".fg"))
        run_command(f"convert output{suffix} {options} -o copy.fg")
        assert_identical(fg.read_graph("copy.fg"), graph)


@pytest.mark.parametrize("suffix", [*TABLE_SUFFIXES, ".csv --spreadsheet"])
def test_links_and_classes_read_back(suffix):
    graph = make_graph("weighted", timed=False)
    graph.save("graph.fg")
    path = "output" + suffix.split()[0]
    run_command(f"recommend graph.fg -o output{suffix}")
    pairs, scores = fg.read_scores(path, graph)
    assert [(*pair, score) for pair, score in zip(pairs.tolist(), scores, strict=True)] == list(fg.recommend(graph))
    known = dict(zip(graph.nodes[:3], ["=A1", "@b", "plain"], strict=True))
    with open("labels.json", "w") as file:
        json.dump([{"node": node, "class": name} for node, name in known.items()], file)
    run_command(f"classify graph.fg labels.json --alpha 0.1 -o output{suffix}")
    assert fg.read_labels(path, graph) == fg.propagate_labels(graph, known).to_dict()


def test_csv_holds_no_active_formula_and_parquet_stays_exact():
    import pandas as pd

    fg.Graph.from_edges([(formula, "@name") for formula in ACTIVE_FORMULAS]).save("graph.fg")
    run_command("convert graph.fg -o edges.csv")
    with open("edges.csv", newline="") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert cells == {"source", "target", "@name", *(f"'{formula}" for formula in ACTIVE_FORMULAS)}
    run_command("convert graph.fg -o edges.parquet")
    assert set(pd.read_parquet("edges.parquet").to_numpy().ravel()) == {"@name", *ACTIVE_FORMULAS}


@pytest.mark.parametrize("options", ["", "--spreadsheet", "--format tsv", "--format parquet"])
@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_split_directory_evaluates_like_the_split(kind, options, capfd):
    graph = make_graph(kind, timed=False)
    graph.save("graph.fg")
    run_command(f"split graph.fg {options} -o split")
    run_command("evaluate split -m l3 --json")
    (expected,) = fg.evaluate_links(fg.split_edges(graph), "l3").rows
    assert json.loads(capfd.readouterr().out)["rows"][0] == expected | {"negatives": "given"}


@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_partitions_read_back(kind):
    graph = make_graph(kind, timed=False)
    fg.recommend_parts(graph, "top")
    pairs, scores = fg.read_scores("top", graph)
    assert [(*pair, score) for pair, score in zip(pairs.tolist(), scores, strict=True)] == list(fg.recommend(graph))
