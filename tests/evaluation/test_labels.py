import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import fastgraph as fg
from tests.oracles import Example

GRAPH, LABELS = fg.datasets.block_model("mixed")


def test_undecided_node_counts_as_error():
    graph = fg.Graph.from_edges([(1, 2), (3, 4), (5, 6), (3, 7)])
    labels = {1: "fraud", 2: "fraud", 3: "ok", 4: "fraud", 5: "ok"}
    report = fg.evaluate_labels(graph, labels, known=[1, 3])
    assert (report.accuracy, report.undecided) == (1 / 3, 1)
    assert report.classes.tolist() == ["fraud", "ok"]
    assert report.confusion.tolist() == [[1, 1, 0], [0, 0, 1]]
    assert json.loads(json.dumps(report.to_dict()))["confusion"] == report.confusion.tolist()


@pytest.mark.parametrize("kind", ["undirected", "weighted", "weighted bipartite"])
def test_repeats_use_the_splits_of_split_nodes(kind):
    graph = Example(0, 60, 0.1, kind, "text").graph
    labels = np.array(list("abc") * 20)
    report = fg.evaluate_labels(graph, labels, labelled_fraction=0.3, repeats=3, seed=7, alpha=0.5)
    accuracies = []
    f1_scores = []
    for repeat in range(3):
        split = fg.split_nodes(graph, labels, labelled_fraction=0.3, seed=7, repeat=repeat)
        y_true = labels[split.is_held_out]
        y_pred = fg.propagate_labels(graph, split.known, alpha=0.5).labels[split.is_held_out].astype(str)
        accuracies.append(np.mean(y_pred == y_true))
        f1_scores.append(f1_score(y_true, y_pred, labels=list("abc"), average="macro"))
    assert report.accuracy == pytest.approx(np.mean(accuracies))
    assert report.rows[0]["macro_f1"] == pytest.approx(np.mean(f1_scores))
    assert report.confusion.sum() == 3 * 42


def test_function_receives_only_known_labels():
    def predict_known_labels(graph, known):
        return known

    def predict_features(graph, known, features):
        return features

    uninformed = fg.evaluate_labels(GRAPH, LABELS, method=predict_known_labels)
    oracle = fg.evaluate_labels(GRAPH, LABELS, method=predict_features, features=LABELS)
    assert (uninformed.accuracy, uninformed.undecided) == (0, 480)
    assert oracle.accuracy == 1
    assert oracle.compare(uninformed).low == 1
    with pytest.raises(fg.InputError, match="same labels"):
        oracle.compare(fg.evaluate_labels(GRAPH, LABELS, seed=1))


def test_method_name_is_passed_to_classify_nodes():
    graph, labels = fg.datasets.block_model("disassortative")
    assert fg.evaluate_labels(graph, labels, method="auto").accuracy > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labelled_fraction": 1.5}, "1.5"),
        ({"labelled_fraction": 0.001}, "keeps 0 of 600"),
        ({"alpha": 1}, "not 1"),
        ({"features": LABELS}, "no features"),
        ({"method": "auto", "alpha": 0.5}, "default method"),
        ({"known": [1], "repeats": 2}, "fixes the split"),
        ({"known": [9999]}, "9999"),
        ({"method": lambda graph, known: {1: "x"}}, "'x'"),
    ],
)
def test_invalid_arguments_are_rejected(options, message):
    with pytest.raises(fg.InputError, match=message):
        fg.evaluate_labels(GRAPH, LABELS, **options)


def test_boolean_mask_of_known_nodes_is_not_read_as_ids():
    mask = np.arange(600) % 5 == 0
    expected = fg.evaluate_labels(GRAPH, LABELS, known=np.flatnonzero(mask)).rows
    for known in mask, mask.tolist(), pd.Series(mask)[::-1]:
        assert fg.evaluate_labels(GRAPH, LABELS, known=known).rows == expected


def test_classes_and_integer_masks_are_rejected_as_known_nodes():
    for known in pd.Series(LABELS)[::5], (np.arange(600) % 5 == 0).astype(int):
        with pytest.raises(fg.InputError, match=r"names the node 0 \d+ times"):
            fg.evaluate_labels(GRAPH, LABELS, known=known)


def test_node_split_is_accepted_if_both_sides_share_ids():
    graph = fg.Graph.from_edges([(user, item) for user in range(8) for item in (user, user // 2)], bipartite=True)
    labels = np.arange(graph.n_nodes) % 2
    expected = fg.evaluate_labels(graph, labels, 0.5, seed=3).rows
    assert fg.evaluate_labels(graph, labels, known=fg.split_nodes(graph, labels, 0.5, seed=3)).rows == expected
