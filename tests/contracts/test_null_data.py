"""Contract: on data without structure, every default evaluation scores at chance level and names no best method."""

import functools
import json
import re

import numpy as np
import pytest

import fastgraph as fg
from fastgraph.cli import main
from fastgraph.labels.classification import METHODS

MAX_Z_SCORE = 3.5
SUPERIORITY_CLAIM = re.compile(r"leads with|is ahead of|The top \d+ of")


def make_uniform_graph(node_count, edge_count, **options):
    return fg.Graph.from_edges(np.random.default_rng(1).integers(node_count, size=(edge_count, 2)), **options)


SPARSE_GRAPH = make_uniform_graph(8000, 6000)
NULL_GRAPHS = {
    "sparse": SPARSE_GRAPH,
    "sparse, largest component": SPARSE_GRAPH.largest_component(),
    "dense": make_uniform_graph(150, 3000),
    "directed": make_uniform_graph(2500, 3000, directed=True),
    "bipartite": make_uniform_graph(1500, 3000, bipartite=True),
}


def score_low_degree_pairs(graph, pairs):
    """Exploit the leak of a split: a low training degree, or an isolated endpoint, suggests a removed edge."""
    return -fg.score_pairs(graph, pairs, "degree_product")


def list_models(graph):
    models = [fg.LinkPredictor(), fg.Edge2Node(steps=100), score_low_degree_pairs]
    return models if graph.directed else [*models, fg.Edge2Node("propagation")]


def assert_auc_is_random(rows, test_edge_count):
    for row in rows:
        standard_error = np.sqrt((1 / test_edge_count + 1 / row["n_negatives"]) / 12)
        assert abs(row["auc"] - 0.5) < MAX_Z_SCORE * standard_error, row


@pytest.mark.parametrize("name", NULL_GRAPHS)
def test_evaluate_links_gives_random_auc(name):
    graph = NULL_GRAPHS[name]
    report = fg.evaluate_links(graph, [*list_models(graph), "l3", "degree_product"], ["uniform", "degree"])
    assert_auc_is_random(report.rows, len(report.split.positives))
    assert not SUPERIORITY_CLAIM.search(" ".join(report.summary()))


@pytest.mark.parametrize("name", NULL_GRAPHS)
def test_built_in_scores_alone_name_no_best_method(name):
    graph = NULL_GRAPHS[name]
    reports = [fg.evaluate_links(graph, None, ["uniform", "degree"], 10), fg.evaluate_recommendations(graph)]
    assert not SUPERIORITY_CLAIM.search(" ".join(sentence for report in reports for sentence in report.summary()))


@pytest.mark.parametrize(
    "make_split",
    [fg.split_edges, functools.partial(fg.split_edges, test_fraction=0.04, connected=True), fg.kfold_splits],
)
def test_every_random_split_gives_random_auc(make_split):
    report = fg.evaluate_links(make_split(SPARSE_GRAPH), score_low_degree_pairs)
    assert_auc_is_random(report.rows, len(report.split.positives))
    assert not SUPERIORITY_CLAIM.search(" ".join(report.summary()))


def test_split_by_time_gives_random_auc():
    graph = make_uniform_graph(2000, 4000, times=np.arange(4000))
    report = fg.evaluate_links(graph, [fg.LinkPredictor(), score_low_degree_pairs], ["uniform", "degree"])
    assert_auc_is_random(report.rows, len(report.split.positives))
    assert not SUPERIORITY_CLAIM.search(" ".join(report.summary()))


def test_hard_negatives_name_no_best_method():
    def score_distant_pairs(graph, pairs):
        return -fg.score_pairs(graph, pairs, "katz:max_length=6")

    report = fg.evaluate_links(SPARSE_GRAPH, [score_distant_pairs, "ra"], "hard", negative_ratio=10)
    assert not SUPERIORITY_CLAIM.search(" ".join(report.summary()))


def test_external_scores_on_split_directory_give_random_auc(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    SPARSE_GRAPH.save("graph.fg")
    assert main(["split", "graph.fg", "-o", "split"]) == 0
    pairs = fg.read_pairs("split/pairs.csv")
    scores = score_low_degree_pairs(fg.read_graph("split/train.fg"), pairs)
    np.savetxt("scores.csv", np.column_stack([pairs, scores]), "%d", ",", header="source,target,score", comments="")
    assert main(["evaluate", "split", "--scores", "scores.csv", "--json"]) == 0
    report = json.loads(capfd.readouterr().out)
    assert_auc_is_random(report["rows"], report["split"]["test_edges"])
    assert not SUPERIORITY_CLAIM.search(" ".join(report["summary"]))


@pytest.mark.parametrize(("node_count", "edge_count"), [(700, 800), (150, 3000)])
def test_evaluate_recommendations_gives_random_recall(node_count, edge_count):
    graph = make_uniform_graph(node_count, edge_count)
    report = fg.evaluate_recommendations(graph, [*list_models(graph), "degree_product"])
    candidate_count = np.bincount(report.split.train.components()).max() - graph.degree().mean()
    random_recall = 10 / candidate_count
    for row in report.rows:
        assert row["recall"] < random_recall + MAX_Z_SCORE * np.sqrt(2 * random_recall / len(report.nodes)), row
    assert not SUPERIORITY_CLAIM.search(" ".join(report.summary()))


def test_sweep_gives_random_auc():
    table = fg.sweep(SPARSE_GRAPH, {"test_fraction": [0.1, 0.2]}, methods=score_low_degree_pairs)
    assert_auc_is_random(table.rows, min(row["n_negatives"] for row in table.rows))


@pytest.mark.parametrize("method", [None, "auto", *METHODS])
@pytest.mark.parametrize("name", ["assortative", "mixed"])
def test_shuffled_labels_give_random_accuracy(name, method):
    graph, labels = fg.datasets.block_model(name)
    rng = np.random.default_rng(0)
    features = rng.normal(labels[:, None], size=(len(labels), 3)) if method in ("auto", "features") else None
    report = fg.evaluate_labels(graph, rng.permutation(labels), method=method, features=features)
    assert abs(report.accuracy - 0.5) < MAX_Z_SCORE * np.sqrt(0.25 / report.rows[0]["held_out"])
    assert "no better than ignoring the graph" in report.summary()[-1]


def test_confidence_without_signal_is_at_most_baseline():
    graph, labels = fg.datasets.block_model("assortative")
    for seed in range(3):
        result = fg.classify_nodes(graph, fg.split_nodes(graph, np.random.default_rng(seed).permutation(labels)).known)
        assert result.has_signal is False
        assert result.confidence[result.confidence < 1].mean() <= max(result.baseline_accuracy, 0.51) + 1e-9
