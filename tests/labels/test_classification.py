import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

import fastgraph as fg
from fastgraph.labels.classification import METHODS
from fastgraph.labels.methods import block_model, block_model_fit
from fastgraph.labels.model_selection.validation import compute_calibration_error
from tests.data import get_data_path, read_table
from tests.labels.helpers import UNDIRECTED_KINDS
from tests.oracles import generate_examples, make_path

GRAPH_METHODS = [name for name in METHODS if name != "features"]
LINEAR_METHODS = ["balanced_one_step", "balanced_two_step", "compatibility"]


def hide_labels(labels, known_fraction=0.2, seed=0):
    """Return `labels` with NaN for the hidden nodes, and a mask of those nodes."""
    is_known = np.random.default_rng(seed).permutation(len(labels)) < known_fraction * len(labels)
    return np.where(is_known, labels, np.nan), ~is_known


def compute_accuracy(result, labels, is_test):
    return (result.labels == labels)[is_test].mean()


def make_two_block_graph(within_probability=0.08, between_probability=0.01, seed=0):
    probabilities = np.where(np.eye(2), within_probability, between_probability)
    return fg.datasets.block_model(None, seed, sizes=[100, 100], probabilities=probabilities)


@pytest.mark.parametrize(("name", "min_accuracy"), [("assortative", 0.99), ("disassortative", 0.99), ("mixed", 0.72)])
def test_block_models_are_classified_accurately(name, min_accuracy):
    graph, labels = fg.datasets.block_model(name, 1)
    known, is_test = hide_labels(labels)
    result = fg.classify_nodes(graph, known)
    assert compute_accuracy(result, labels, is_test) >= min_accuracy
    assert result.has_signal
    assert result.estimated_accuracy == pytest.approx(compute_accuracy(result, labels, is_test), abs=0.1)
    assert compute_calibration_error(result.confidence[is_test], (result.labels == labels)[is_test]) < 0.1
    if name == "mixed":
        assert result.method == "block_model"


def test_core_and_periphery_are_separated():
    graph, labels = fg.datasets.block_model(sizes=[100, 200], probabilities=[[0.2, 0.06], [0.06, 0.02]])
    known, is_test = hide_labels(labels)
    assert compute_accuracy(fg.classify_nodes(graph, known), labels, is_test) > 0.95


def test_balanced_method_corrects_unequal_class_sizes():
    graph, labels = fg.datasets.block_model(sizes=[400, 100], probabilities=[[0.08, 0.02], [0.02, 0.2]])
    known, is_test = hide_labels(labels)
    plain = fg.classify_nodes(graph, known, method="two_step", alpha=0.9)
    balanced = fg.classify_nodes(graph, known, method="balanced_two_step", alpha=0.9)
    assert compute_accuracy(plain, labels, is_test) < 0.85
    assert compute_accuracy(balanced, labels, is_test) > 0.98


def test_shuffled_labels_give_random_accuracy_and_unbiased_estimate():
    results = []
    accuracies = []
    for seed in range(25):
        graph, labels = make_two_block_graph(seed=seed)
        labels = np.random.default_rng(seed + 99).permutation(labels)
        known, is_test = hide_labels(labels, 0.4, seed)
        results.append(fg.classify_nodes(graph, known, seed=seed, method=LINEAR_METHODS))
        accuracies.append(compute_accuracy(results[-1], labels, is_test))
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.03)
    assert np.mean([result.estimated_accuracy for result in results]) < 0.54
    assert sum("no signal" in result.summary() and not result.has_signal for result in results) >= 24


def test_interval_from_few_labels_covers_true_accuracy():
    covered_count = 0
    for seed in range(60):
        graph, labels = make_two_block_graph(0.1, 0.05, seed)
        known, is_test = hide_labels(labels, 0.12, seed)
        result = fg.classify_nodes(graph, known, seed=seed, method=LINEAR_METHODS)
        low, high = result.validation.interval
        covered_count += low <= compute_accuracy(result, labels, is_test) <= high
    assert covered_count >= 55


@settings(max_examples=25)
@given(generate_examples(UNDIRECTED_KINDS), st.integers(1, 4), st.sampled_from([0.2, 0.8, 1]))
@pytest.mark.filterwarnings("error")
def test_any_graph_gets_probabilities_and_keeps_its_known_labels(example, class_count, known_fraction):
    graph = example.graph
    known, is_test = hide_labels(np.random.default_rng(0).integers(class_count, size=graph.n_nodes), known_fraction)
    result = fg.classify_nodes(graph, known)
    assert result.scores.sum(axis=1) == pytest.approx(1)
    assert (result.scores >= 0).all()
    assert (result.labels == known)[~is_test].all()
    assert (result.confidence[~is_test] == 1).all()
    is_reachable = np.isin(graph.components(), graph.components()[~is_test])
    assert not result.decided[~is_reachable].any()
    assert json.loads(json.dumps(result.report(), allow_nan=False))["summary"] == result.summary()


@pytest.mark.parametrize("method", GRAPH_METHODS)
def test_each_method_runs_by_name(method):
    graph, labels = fg.datasets.block_model(sizes=[100, 100], probabilities=[[0.3, 0.01], [0.01, 0.1]])
    known, is_test = hide_labels(labels, 0.3)
    result = fg.classify_nodes(graph, known, method=method)
    assert {candidate["method"] for candidate in result.candidates} == {result.method} == {method}
    assert compute_accuracy(result, labels, is_test) > 0.8


def test_calibration_keeps_predictions_of_single_method():
    graph, labels = fg.datasets.block_model("disassortative")
    known, _ = hide_labels(labels)
    result = fg.classify_nodes(graph, known, method="one_step", alpha=0.1)
    assert result.to_dict() == fg.propagate_labels(graph, known, 0.1).to_dict()
    assert result.estimated_accuracy < 0.2


def test_edge_weights_alone_determine_classes():
    graph, labels = make_two_block_graph(0.1, 0.1)
    known, is_test = hide_labels(labels)
    edges = graph.edges()
    is_within_class = labels[edges[:, 0]] == labels[edges[:, 1]]
    weighted = fg.Graph.from_edges(edges, 200, np.where(is_within_class, 8e-9, 1e-9))
    for method in ("auto", "block_model"):
        assert compute_accuracy(fg.classify_nodes(weighted, known, method=method), labels, is_test) > 0.95
    assert not fg.classify_nodes(graph, known).has_signal


@pytest.mark.parametrize("both_sides", [False, True])
def test_bipartite_graph_is_classified_accurately(both_sides):
    groups = np.arange(150) % 2
    probabilities = np.where(groups[:, None] == groups, 0.12, 0.01)
    edges = np.argwhere(np.random.default_rng(0).random((150, 150)) < probabilities)
    graph = fg.Graph.from_edges(edges, (150, 150), bipartite=True)
    labels = np.append(groups, groups + 2)
    known, is_test = hide_labels(labels, 0.3)
    if not both_sides:
        known[150:] = np.nan
        is_test[150:] = False
    assert compute_accuracy(fg.classify_nodes(graph, known), labels, is_test) > 0.97


def test_result_is_independent_of_row_order_ids_and_thread_count(monkeypatch):
    monkeypatch.setattr(block_model_fit, "_ENTRIES_PER_RANGE", 20)  # Enough ranges for concurrent batches.
    monkeypatch.setattr(block_model, "_INITIALIZATIONS", block_model._INITIALIZATIONS[:1])
    monkeypatch.setattr(block_model, "_MAX_SWEEPS", 16)
    graph, labels = make_two_block_graph()
    known = {node: "ab"[labels[node]] for node in range(0, 200, 4)}
    renamed = fg.Graph.from_edges([(f"n{v:03}", f"n{u:03}") for u, v in graph.edges()[::-1]])
    first = fg.classify_nodes(graph, known, seed=3)
    monkeypatch.setenv("FASTGRAPH_THREADS", "3")
    second = fg.classify_nodes(renamed, {f"n{node:03}": known[node] for node in reversed(known)}, seed=3)
    assert np.array_equal(first.scores, second.scores)
    assert "block_model" in [setting["method"] for setting in first.chosen]
    assert second.to_dict()["n199"] == "b"


def test_min_confidence_leaves_uncertain_nodes_undecided():
    graph, labels = make_two_block_graph(0.06, 0.02)
    known, is_test = hide_labels(labels, 0.4)
    result = fg.classify_nodes(graph, known, method=LINEAR_METHODS, min_confidence=0)
    strict = fg.classify_nodes(graph, known, method=LINEAR_METHODS, min_confidence=0.8)
    assert np.array_equal(strict.decided, result.decided & (result.confidence >= 0.8))
    assert np.array_equal(strict.codes, result.confident(0.8).codes)
    assert compute_accuracy(strict, labels, is_test & strict.decided) > compute_accuracy(result, labels, is_test)
    assert list(strict.to_columns()) == ["node", "class", "confidence", "score_0.0", "score_1.0"]


def test_too_few_labels_fall_back_to_propagation_with_note():
    result = fg.classify_nodes(fg.Graph.from_edges([(0, 1), (2, 3), (4, 5)], nodes=7), {0: "fraud", 2: "ok"})
    assert result.to_dict() == {0: "fraud", 1: "fraud", 2: "ok", 3: "ok"}
    assert result.estimated_accuracy is result.has_signal is None
    assert "Too few labels" in result.summary()
    assert fg.classify_nodes(make_path(101), {0: "a", 100: "b"}).labels.tolist() == ["a"] * 50 + [None] + ["b"] * 50


@pytest.mark.parametrize("method", ["auto", "one_step", "harmonic", "block_model", "degree"])
def test_single_class_is_assigned_to_every_reachable_node(method):
    result = fg.classify_nodes(fg.Graph.from_edges([(0, 1), (1, 2), (3, 4)]), {0: "spam"}, method=method)
    assert result.to_dict() == {0: "spam", 1: "spam", 2: "spam"}
    assert "only known class is 'spam'" in result.summary()


def test_class_with_one_example_is_reported_and_propagated():
    graph, labels = fg.datasets.block_model(sizes=[80, 80, 20], probabilities=np.diag([0.2, 0.2, 0.8]) + 0.002)
    known = {node: "ab"[labels[node]] for node in range(0, 160, 4)} | {170: "rare"}
    result = fg.classify_nodes(graph, known)
    assert "one known node, which cannot be validated: 'rare'" in result.summary()
    assert (result.labels[160:] == "rare").mean() > 0.9


def test_peak_memory_is_proportional_to_nodes_times_classes():
    rng = np.random.default_rng(0)
    node_count = 12_000
    class_count = 100
    sources = np.repeat(np.arange(node_count), 20)
    targets = (sources + class_count * rng.integers(node_count, size=len(sources))) % node_count
    graph = fg.Graph.from_edges(np.stack([sources, targets], axis=1))
    labels = np.arange(node_count) % class_count
    known, is_test = hide_labels(labels, 0.09)
    tracemalloc.start()
    result = fg.classify_nodes(graph, known)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 10 * result.scores.nbytes
    assert compute_accuracy(result, labels, is_test) > 0.99
    assert "Not tried, for the cost at this size: block_model" in result.summary()


@pytest.mark.parametrize(
    ("known", "options", "message"),
    [
        (pd.Series(["a", "b"], [1, 1]), {}, "node 1 is both 'a' and 'b'"),
        ({9: "a"}, {}, "node 9"),
        ({}, {}, "no node has a known label"),
        ({0: "a"}, {"method": "gcn"}, "unknown method 'gcn'.*harmonic"),
        ({0: "a"}, {"method": []}, r"unknown method \[\]"),
        ({0: "a"}, {"method": "features"}, "needs features"),
        ({0: "a"}, {"method": "harmonic", "features": np.eye(3)}, "would ignore the features"),
        ({0: "a"}, {"features": np.eye(2)}, "3 nodes"),
        ({0: "a"}, {"features": np.eye(3), "estimator": "forest"}, "not 'forest'"),
        ({0: "a"}, {"features": np.eye(3), "estimator": RandomForestClassifier}, "must be an object"),
        ({0: "a"}, {"estimator": RandomForestClassifier()}, "needs features"),
        ({0: "a"}, {"min_confidence": 80}, "not 80"),
        ({0: "a"}, {"alpha": 1}, "not 1"),
        ({0: "a"}, {"seed": -1}, "not -1"),
    ],
)
def test_invalid_input_raises_with_offending_value(known, options, message):
    with pytest.raises(fg.InputError, match=message):
        fg.classify_nodes(make_path(3), known, **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wide", [False, True])
def test_dense_and_sparse_features_classify_uninformative_graph_equally(wide):
    graph, labels = make_two_block_graph(0.005, 0.005)
    rng = np.random.default_rng(0)
    if wide:
        features = 1.0 * (rng.random((200, 300)) < np.where(np.arange(300) % 2 == labels[:, None], 0.2, 0.02))
    else:
        features = np.column_stack([1e6 * rng.normal(size=200), labels + rng.normal(0, 0.2, 200), np.ones(200)])
    known, is_test = hide_labels(labels, 0.3)
    dense_result = fg.classify_nodes(graph, known, features)
    sparse_result = fg.classify_nodes(graph, known, sparse.csr_matrix(features))
    assert dense_result.method == "features"
    assert compute_accuracy(dense_result, labels, is_test) > 0.95
    assert np.array_equal(dense_result.scores, sparse_result.scores)


def test_custom_estimator_is_seeded_and_left_unfitted():
    graph, _ = make_two_block_graph()
    features = np.random.default_rng(0).normal(size=(200, 2))
    labels = (features.prod(axis=1) > 0).astype(int)
    forest = RandomForestClassifier(5)
    known, is_test = hide_labels(labels, 0.6)
    first, second = (fg.classify_nodes(graph, known, features, method="features", estimator=forest) for _ in range(2))
    assert compute_accuracy(first, labels, is_test) > 0.8
    assert np.array_equal(first.scores, second.scores)
    assert not hasattr(forest, "classes_")


def test_features_are_used_when_labels_are_too_few_to_validate():
    result = fg.classify_nodes(make_path(4), {0: "a", 3: "b"}, np.eye(4), method=["harmonic", "features"])
    assert result.method == "features"


def test_blas_threads_do_not_change_the_result():
    graph, labels = fg.datasets.block_model("mixed")
    known, _ = hide_labels(labels)
    features = np.random.default_rng(0).normal(0.1 * labels[:, None], 1, (600, 300))
    scores = []
    for thread_count in 1, 2:
        with threadpool_limits(thread_count, "blas"):
            scores.append(fg.classify_nodes(graph, known, features, method="features").scores)
    assert np.array_equal(*scores)


def test_cora_accuracy_from_training_labels_reaches_published_gcn():
    labels = read_table("cora/labels")[:, 1]
    split = np.loadtxt(get_data_path("cora/node_splits.tsv.gz"), str)[:, 1]
    graph = fg.Graph.from_edges(read_table("cora/edges"))
    features = sparse.load_npz(get_data_path("cora/features.npz"))
    result = fg.classify_nodes(graph, np.where(split == "train", labels, np.nan), features)
    assert compute_accuracy(result, labels, split == "test") >= 0.815
