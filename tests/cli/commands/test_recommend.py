from pathlib import Path

import pandas as pd
import pytest

import fastgraph as fg
from tests.data import get_data_path


@pytest.fixture
def top_two(cli):
    return fg.recommend(fg.read_graph("edges.csv"), 2).to_pandas()


def test_standard_output_matches_library(cli, top_two):
    assert cli.read_frame("recommend edges.csv -k 2").equals(top_two)


@pytest.mark.parametrize(("flag", "path"), [("-o", "top.parquet"), ("--parts", "top")])
def test_parquet_output_matches_library(cli, top_two, flag, path):
    cli.run(f"recommend edges.csv -k 2 {flag} {path}")
    assert pd.read_parquet(path).equals(top_two)


def test_best_pairs_finds_highest_score(cli, top_two):
    assert cli.read_json("recommend edges.csv -k 1 --best-pairs")[0]["score"] == top_two.score.max()


def test_excluded_pairs_are_not_recommended(cli, top_two):
    cli.run("recommend edges.csv -k 2 -o top.parquet")
    best_link = cli.read_json("recommend edges.csv -k 1 --node n0 --exclude top.parquet")[0]
    assert best_link["target"] not in top_two.target[:2].tolist()


def test_empty_result_has_header(cli):
    assert cli.run("recommend edges.csv --max-degree 1") == "source,target,score\n"


def test_tune_logs_chosen_method(cli):
    cli.run("recommend edges.csv --bipartite --tune --node n0")
    assert "chose l3:" in cli.stderr


def test_output_has_node_attributes_and_explanation(cli):
    get_data_path("openflights")
    best_link = cli.read_json("recommend openflights --node LHR")[0]
    assert (best_link["source_code"], best_link["target_name"]) == ("LHR", "London Gatwick Airport")
    assert best_link["because"].startswith("via GIB 0.2, ")


def test_unknown_node_error_suggests_similar_name(cli):
    Path("purchases.csv").write_text("user,item\nCafé Zürich,green tea\nHôtel Genève,green tea\n", "utf-8")
    command = "recommend purchases.csv --bipartite --node"
    assert "did you mean 'Café Zürich'?" in cli.read_error(f"{command} 'Cafe Zurich'")
    assert "did you mean 'Hôtel Genève'?" in cli.read_error(f"{command} genève")
    assert "did you mean" not in cli.read_error(f"{command} 7")
    assert "is a target, not a source" in cli.read_error(f"{command} 'green tea'")
