"""Feature columns that restate the labels are excluded from training."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import fastgraph as fg
from fastgraph.cli import main

GRAPH = fg.datasets.block_model(sizes=[300], probabilities=[[0.02]]).graph
LABELS = np.random.default_rng(0).integers(3, size=300)
NOISE = np.random.default_rng(1).normal(size=(300, 2))
KNOWN = {node: LABELS[node] for node in range(0, 300, 5)}
FRAME = pd.DataFrame({"node": range(300), "a": NOISE[:, 0], "b": NOISE[:, 1]})
LEAKY_FEATURES = {
    "class number": FRAME.assign(**{"class": LABELS}),
    "recoded": FRAME.assign(risk=np.array([7.5, -1, 0.25])[LABELS]),
    "text": pl.from_pandas(FRAME.assign(kind=np.array(["x", "y", "z"])[LABELS])),
    "finer": FRAME.assign(code=LABELS + 3 * (np.arange(300) % 2)),
    "outdated": FRAME.assign(label=np.where(np.arange(300) == 5, (LABELS + 1) % 3, LABELS)),
    "scaled one-hot": np.column_stack([NOISE, np.eye(3)[LABELS] / np.linalg.norm(NOISE, axis=1, keepdims=True)]),
    "one-hot": np.column_stack([NOISE, np.eye(3)[LABELS]]),
    "sparse": sparse.csr_array(np.column_stack([np.eye(3)[LABELS], NOISE])),
    "mapping": dict(enumerate(np.column_stack([NOISE, LABELS]))),
}


@pytest.fixture(scope="module")
def scores_without_leak():
    return fg.classify_nodes(GRAPH, KNOWN, NOISE, method="features").scores


@pytest.mark.parametrize("name", LEAKY_FEATURES)
def test_label_columns_are_excluded(name, scores_without_leak):
    result = fg.classify_nodes(GRAPH, KNOWN, LEAKY_FEATURES[name], method="features")
    np.testing.assert_array_equal(result.scores, scores_without_leak)
    assert "restate the labels" in result.summary()


@pytest.mark.parametrize("name", LEAKY_FEATURES)
def test_evaluate_labels_hides_label_columns_from_custom_method(name):
    column_counts = []

    def record_column_count(graph, known, features):
        if isinstance(features, dict):
            column_counts.append(len(features[0]))
        else:
            id_column_count = 1 if hasattr(features, "columns") else 0
            column_counts.append(features.shape[1] - id_column_count)
        return known

    report = fg.evaluate_labels(GRAPH, LABELS, 0.02, method=record_column_count, features=LEAKY_FEATURES[name])
    assert column_counts == [2]
    assert "restate the labels" in " ".join(report.summary())


def test_label_column_that_is_empty_for_unlabeled_nodes_is_excluded():
    result = fg.classify_nodes(GRAPH, KNOWN, FRAME.assign(y=pd.Series(KNOWN)), method="features")
    assert "'y'" in result.summary()


def test_informative_feature_is_kept():
    features = np.column_stack([NOISE, np.eye(3)[LABELS] + NOISE[:, :1] / 100])
    assert (fg.classify_nodes(GRAPH, KNOWN, features, method="features").labels == LABELS).mean() > 0.95


@pytest.mark.parametrize("classes", [[0, 1, 2], ["x", "y", "z"]])
@pytest.mark.parametrize("features_name", ["nodes.csv", "copy.csv"])
def test_same_file_as_labels_and_features_does_not_leak(classes, features_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    GRAPH.save("graph.fg")
    FRAME.assign(**{"class": np.array(classes)[LABELS]}).to_csv("nodes.csv", index=False)
    (tmp_path / "nodes.csv").copy("copy.csv")
    assert main(f"evaluate graph.fg --labels nodes.csv --features {features_name} --repeats 1 -o out.csv".split()) == 0
    assert pd.read_csv("out.csv")["accuracy"].item() < 0.45


def test_read_features_selects_columns(tmp_path):
    FRAME.assign(kind="x").to_csv(tmp_path / "nodes.csv", index=False)
    features = fg.read_features(tmp_path / "nodes.csv", GRAPH, columns=["b", "A"])
    np.testing.assert_array_equal(features, NOISE[:, ::-1].astype(np.float32))
