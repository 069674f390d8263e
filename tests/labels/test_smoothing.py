import numpy as np
import pandas as pd
import pytest

import fastgraph as fg
from tests.oracles import make_path


def make_noisy_predictions(name):
    """Return a block model, its labels, the probabilities of a weak classifier, and the known labels."""
    graph, labels = fg.datasets.block_model(name)
    class_1_probability = 1 / (1 + np.exp(-np.random.default_rng(0).normal(labels - 0.5)))
    known = {node: int(labels[node]) for node in range(0, graph.n_nodes, 5)}
    return graph, labels, np.column_stack([1 - class_1_probability, class_1_probability]), known


@pytest.mark.parametrize("out_of_sample", [False, True])
def test_smoothing_improves_accuracy_on_assortative_graph(out_of_sample):
    graph, labels, probabilities, known = make_noisy_predictions("assortative")
    result = fg.smooth_predictions(graph, probabilities, known, out_of_sample=out_of_sample)
    assert (probabilities.argmax(axis=1) == labels).mean() < 0.75
    assert (result.labels == labels).mean() > 0.95
    assert (result.estimated_accuracy is not None) == out_of_sample


def test_probabilities_are_unchanged_on_disassortative_graph():
    graph, _, probabilities, known = make_noisy_predictions("disassortative")
    result = fg.smooth_predictions(graph, probabilities, known)
    is_unknown = np.arange(500) % 5 > 0
    assert result.scores[is_unknown] == pytest.approx(probabilities[is_unknown], abs=1e-6)
    assert "not smoothed" in result.summary()


def test_columns_are_matched_by_class_and_rows_by_id():
    frame = pd.DataFrame({"z": [0.1, 0.1, 0.9], "a": [0.8, 0.1, 0.1], "m": [0.1, 0.8, 0.0]}, index=[7, 5, 6])
    graph = fg.Graph.from_edges([(5, 6)], nodes=[5, 6, 7])
    result = fg.smooth_predictions(graph, frame, {5: "m"}, alpha=0.1)
    assert result.classes.tolist() == ["a", "m", "z"]
    assert result.to_dict() == {5: "m", 6: "z", 7: "a"}
    array_result = fg.smooth_predictions(graph, frame.sort_index().to_numpy(), {5: "m"}, ["z", "a", "m"], alpha=0.1)
    assert np.array_equal(result.scores, array_result.scores)


@pytest.mark.parametrize(
    ("probabilities", "classes", "message"),
    [
        ([[1, 0], [2, -1]], None, "node 1 must not be negative"),
        ([[1, 0], [3, 1]], None, "node 1 .* sum to 1"),
        ([[1, 0, 0], [1, 0, 0]], None, "3 columns for 2 classes"),
        ([[1, 0], [1, 0]], ["a", "c"], "class 'b' has no column"),
        ([[1, 0], [1, 0]], ["a", "a"], "'a' names two columns"),
    ],
)
def test_invalid_probabilities_raise_with_offending_value(probabilities, classes, message):
    with pytest.raises(fg.InputError, match=message):
        fg.smooth_predictions(make_path(2), probabilities, {0: "a", 1: "b"}, classes)


@pytest.mark.parametrize(
    ("library", "constructor_name"), [("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "table")]
)
def test_table_column_names_are_classes(library, constructor_name):
    make_table = getattr(pytest.importorskip(library), constructor_name)
    table = make_table({"b": [0.1, 0.1, 0.9, 0.9], "a": [0.9, 0.9, 0.1, 0.1]})
    result = fg.smooth_predictions(make_path(4), table, {0: "a", 3: "b"}, alpha=0.1)
    assert result.labels.tolist() == ["a", "a", "b", "b"]


def test_default_polars_column_names_are_not_classes():
    table = pytest.importorskip("polars").from_numpy(np.array([[0.9, 0.1], [0.9, 0.1], [0.1, 0.9], [0.1, 0.9]]))
    assert fg.smooth_predictions(make_path(4), table, {0: "a", 3: "b"}).labels.tolist() == ["a", "a", "b", "b"]
