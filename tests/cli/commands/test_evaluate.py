from pathlib import Path

import pandas as pd
import pytest

from tests.data import get_data_path


def test_openflights_report_describes_graph_and_baseline(cli):
    get_data_path("openflights")
    stdout = cli.run("evaluate openflights")
    assert "3,214 nodes, 18,858 edges, undirected, density 0.00365" in stdout
    assert "degree alone reaches 0.53" in " ".join(stdout.split())


def test_time_split_accounts_for_every_pair(cli):
    path = get_data_path("files/CollegeMsg.txt.gz")
    report = cli.read_json(f"evaluate {path} --time 2 --cut 2004-06-01 --repeats 2")
    assert report["settings"]["split"] == "by time"
    counts = report["split"]
    assert counts["training_edges"] + counts["test_edges"] + counts["unseen_pairs"] == 13_838


@pytest.mark.parametrize(
    ("options", "metric"),
    [
        ("", "auc"),
        ("--folds 3 --negatives hard,all", "auc"),
        ("--bipartite --top-k -k 5", "recall"),
        ("--labels labels.csv --alpha 0.5", "accuracy"),
        ("--labels labels.csv --repeats 2", "accuracy"),
        ("-m learned --repeats 1", "auc"),
    ],
)
def test_evaluate_writes_table_and_html_report(cli, options, metric):
    assert metric in cli.run(f"evaluate edges.csv {options} -o rows.tsv --report page.html")
    assert 0 < pd.read_csv("rows.tsv", sep="\t")[metric][0] <= 1
    assert "<table" in Path("page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "repeat_count"), [("", 10), ("--top-k", 3), ("--negatives all", 3), ("--top-k --time km", 1)]
)
def test_default_repeat_count_depends_on_evaluation(cli, options, repeat_count):
    assert cli.read_json(f"evaluate edges.csv -m cn {options}")["settings"]["repeats"] == repeat_count


def test_default_negatives_are_uniform_and_degree_matched(cli):
    rows = cli.read_json("evaluate edges.csv --repeats 1")["rows"]
    assert {row["negatives"] for row in rows} == {"uniform", "degree"}


def test_default_negatives_fall_back_to_uniform(cli):
    # Degree-matched negatives avoid the isolated nodes, and all other pairs are edges.
    clique = [f"{source + 1} {target + 1}\n" for source in range(10) for target in range(source)]
    header = "%%MatrixMarket matrix coordinate pattern symmetric\n30 30 45\n"
    Path("clique.mtx").write_text(header + "".join(clique))
    rows = cli.read_json("evaluate clique.mtx --repeats 1")["rows"]
    assert {row["negatives"] for row in rows} == {"uniform"}
    assert "using uniform negatives alone" in cli.stderr
