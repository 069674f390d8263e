"""Tests of the `LinkPredictor` estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastgraph as fg
from fastgraph.models.link_predictor import estimator
from tests.data import read_table
from tests.models.helpers import compute_auc, make_quick_predictor
from tests.oracles import GRAPH_KINDS, ID_STYLES, Example, make_path, make_star

GROUP_COUNT = 20


def make_uniform_graph(node_count, edge_count):
    return fg.Graph.from_edges(np.random.default_rng(0).integers(node_count, size=(edge_count, 2)))


def make_grouped_split(rng):
    """Return a split whose edges join nodes that are equal modulo `GROUP_COUNT`, too sparse to reveal the groups."""
    edges = rng.integers(40, size=(500, 2)) * GROUP_COUNT + rng.integers(GROUP_COUNT, size=(500, 1))
    return fg.split_edges(fg.Graph.from_edges(edges, 800), 0.3)


@pytest.mark.usefixtures("unrepeated_folds")
@pytest.mark.parametrize(("kind", "ids"), list(zip(GRAPH_KINDS, ID_STYLES, strict=True)))
def test_score_does_not_depend_on_other_pairs(kind, ids, monkeypatch):
    example = Example(0, 40, 0.15, kind, ids, hubs=2)
    model = make_quick_predictor(budget=16).fit(example.graph)
    indices = np.argwhere(example.is_valid_pair)
    pairs = example.to_id_pairs(indices)
    scores = model.score_pairs(pairs)
    assert scores.dtype == np.float64
    assert ((scores > 0) & (scores < 1)).all()
    sample = np.random.default_rng(0).integers(len(pairs), size=12)
    assert [model.score_pairs([pairs[index]])[0] for index in sample] == scores[sample].tolist()
    if not example.bipartite:
        reversed_scores = model.score_pairs(example.to_id_pairs(indices[:, ::-1]))
        assert np.array_equal(reversed_scores, scores) != example.directed
    monkeypatch.setattr(estimator, "_PAIRS_PER_BATCH", 97)
    assert np.array_equal(model.score_pairs(iter(pairs)), scores)
    assert model.score_pairs([]).shape == (0,)
    assert model.pair_features([]).shape == (0, len(model.feature_names_))


def test_seed_determines_scores_for_any_thread_count_and_row_order(clustered_split, default_predictor):
    shuffled_edges = np.random.default_rng(0).permutation(clustered_split.train.edges())[:, ::-1]
    shuffled_graph = fg.Graph.from_edges(shuffled_edges, 300)
    pairs = clustered_split.negatives
    fg.set_threads(3)
    try:
        scores = fg.LinkPredictor().fit(shuffled_graph).score_pairs(pairs)
    finally:
        fg.set_threads(None)
    assert np.array_equal(scores, default_predictor.score_pairs(pairs))
    assert not np.array_equal(scores, fg.LinkPredictor(seed=1).fit(shuffled_graph).score_pairs(pairs))


def test_auc_is_one_half_on_uniform_random_graph():
    split = fg.split_edges(make_uniform_graph(500, 5000), 0.4)
    model = make_quick_predictor(budget=64).fit(split.train)
    assert compute_auc(model, split) == pytest.approx(0.5, abs=0.03)


def test_undiscounted_scores_sum_to_a_tenth_of_edge_count():
    graph = Example(0, 300, 0.05, hubs=1).graph
    pairs = np.transpose(np.triu_indices(300, 1)) + 1
    non_edges = pairs[~graph.has_edges(pairs)]
    model = fg.LinkPredictor(popularity_discount=0, budget=128).fit(graph)
    assert model.score_pairs(non_edges).sum() == pytest.approx(graph.n_edges / 10, rel=0.3)


def test_auc_exceeds_resource_allocation_on_published_split():
    graph = fg.Graph.from_edges(read_table("usair/link_splits/01/train_pos"), 332)
    positives = read_table("usair/link_splits/01/test_pos")
    negatives = read_table("usair/link_splits/01/test_neg")
    model_auc, baseline_auc = (
        fg.metrics.roc_auc(fg.score_pairs(graph, positives, method), fg.score_pairs(graph, negatives, method))
        for method in (fg.LinkPredictor().fit(graph), "ra")
    )
    assert model_auc > baseline_auc + 0.01


@pytest.mark.usefixtures("unrepeated_folds")
def test_model_learns_edge_direction():
    edges = np.sort(make_uniform_graph(200, 1000).edges(), axis=1)
    split = fg.split_edges(fg.Graph.from_edges(edges, directed=True), 0.2)
    model = make_quick_predictor().fit(split.train)
    assert np.mean(model.score_pairs(split.positives) > model.score_pairs(split.positives[:, ::-1])) > 0.8


@pytest.mark.usefixtures("unrepeated_folds")
def test_weight_features_are_scale_invariant():
    """Edges join nodes of equal parity, and those between odd nodes have ten times the weight."""
    edges = make_uniform_graph(600, 2400).edges()
    edges = edges[edges.sum(axis=1) % 2 == 0]
    matrices = []
    for scale in 2.0**-900, 2.0**900:
        graph = fg.Graph.from_edges(edges, weights=scale * (1 + 9 * (edges[:, 0] % 2)))
        split = fg.split_edges(graph, 0.2)
        model = make_quick_predictor(budget=32).fit(split.train)
        matrices.append(model.pair_features(split.positives))
    assert np.array_equal(*matrices)
    assert np.isfinite(matrices).all()
    mean_weights = matrices[0][:, model.feature_names_.index("mean_weight_v")]
    assert np.corrcoef(mean_weights, split.positives[:, 0] % 2)[0, 1] > 0.9


@pytest.mark.parametrize("form", ["column", "dense", "sparse"])
def test_model_learns_groups_from_node_features(form):
    rng = np.random.default_rng(0)
    split = make_grouped_split(rng)
    groups = np.arange(800) % GROUP_COUNT
    features_by_form = {
        "column": groups,
        "dense": rng.normal(size=(GROUP_COUNT, 30))[groups],
        "sparse": sparse.eye(GROUP_COUNT).tocsr()[groups],
    }
    assert compute_auc(make_quick_predictor().fit(split.train, features_by_form[form]), split) > 0.93


def test_model_cannot_learn_groups_without_node_features():
    split = make_grouped_split(np.random.default_rng(0))
    assert compute_auc(make_quick_predictor().fit(split.train), split) < 0.7


@pytest.mark.usefixtures("unrepeated_folds")
def test_node_features_are_matched_by_id_and_copied():
    example = Example(0, 30, 0.2, ids="text")
    matrix = np.random.default_rng(0).random((30, 3), np.float32)
    pairs = example.to_id_pairs(np.argwhere(example.is_non_edge))
    reversed_frame = pd.DataFrame(matrix, example.nodes)[::-1]
    expected = make_quick_predictor().fit(example.graph, reversed_frame).score_pairs(pairs)
    model = make_quick_predictor().fit(example.graph, matrix)
    matrix[:] = 0
    assert np.array_equal(model.score_pairs(pairs), expected)


@pytest.mark.usefixtures("unrepeated_folds")
@pytest.mark.parametrize("features", [np.zeros((30, 1)), np.zeros((30, 40)), np.ones((30, 40)), np.eye(30) * 1e38])
def test_degenerate_node_features_give_finite_pair_features(features):
    example = Example(0, 30, 0.2)
    model = make_quick_predictor().fit(example.graph, features)
    assert np.isfinite(model.pair_features(example.to_id_pairs(np.argwhere(example.is_non_edge)))).all()


def test_feature_names_index_pair_features_and_importances(clustered_split, default_predictor):
    model = default_predictor
    pairs = clustered_split.positives
    column = model.pair_features(pairs)[:, model.feature_names_.index("resource_allocation")]
    np.testing.assert_allclose(column, fg.score_pairs(clustered_split.train, pairs, "ra"), rtol=1e-6)
    assert model.feature_importances_.shape == (len(model.feature_names_),)
    assert model.feature_importances_.sum() == pytest.approx(1)


@pytest.mark.usefixtures("unrepeated_folds")
def test_pair_features_of_edge_are_computed_without_that_edge():
    graph = fg.datasets.clustered(120, 120).largest_component()
    edges = graph.edges()
    edge_indices = [0, 50, 0]
    actual = make_quick_predictor(budget=512).fit(graph).pair_features(edges[edge_indices])
    for row, index in enumerate(edge_indices[:2]):
        remaining_graph = fg.Graph.from_edges(np.delete(edges, index, axis=0), graph.nodes)
        expected = make_quick_predictor(budget=512).fit(remaining_graph).pair_features(edges[[index]])
        np.testing.assert_array_equal(actual[[row]], expected)


@pytest.mark.usefixtures("unrepeated_folds")
@pytest.mark.parametrize("source", ["pair_features", "make_training_set"])
def test_classifier_trained_on_exported_features_generalizes(source):
    split = fg.split_edges(fg.datasets.clustered(300, 300), 0.2)
    model = make_quick_predictor().fit(split.train)
    if source == "pair_features":
        rows = model.pair_features(np.concatenate([split.train.edges(), split.training_negatives()]))
        labels = np.arange(len(rows)) < split.train.n_edges
    else:
        rows, labels = model.make_training_set()
    classifier = HistGradientBoostingClassifier(max_iter=30).fit(rows, labels)
    positive_scores = classifier.decision_function(model.pair_features(split.positives))
    negative_scores = classifier.decision_function(model.pair_features(split.negatives))
    assert fg.metrics.roc_auc(positive_scores, negative_scores) > 0.85


@pytest.mark.usefixtures("unrepeated_folds")
@pytest.mark.parametrize(
    "classifier",
    [
        make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky")),
        make_pipeline(StandardScaler(), RidgeClassifier()),
        make_pipeline(RandomForestClassifier(5, max_depth=5)),
    ],
)
def test_custom_classifier_is_cloned_and_cannot_be_saved(classifier, clustered_split, tmp_path):
    model = fg.LinkPredictor(classifier).fit(clustered_split.train)
    cloned_model = clone(model).fit(clustered_split.train)
    assert compute_auc(model, clustered_split) == compute_auc(cloned_model, clustered_split) > 0.85
    assert not hasattr(classifier, "classes_")
    assert not hasattr(model, "feature_importances_")
    with pytest.raises(fg.InputError, match="Pipeline cannot be stored"):
        model.save(tmp_path / "model.fg")
    assert not list(tmp_path.iterdir())


def test_unpickled_model_reranks_recommendations(clustered_split, default_predictor):
    unpickled_model = pickle.loads(pickle.dumps(default_predictor, protocol=4))
    recommendations = fg.recommend(clustered_split.train, 3, unpickled_model)
    pairs = zip(recommendations.source, recommendations.target, strict=True)
    assert np.array_equal(recommendations.score, default_predictor.score_pairs(pairs))


@pytest.mark.parametrize("graph", [make_path(3), make_path(4), make_star(300)], ids=repr)
def test_fit_supports_short_paths_and_stars(graph):
    assert 0 < fg.LinkPredictor().fit(graph).score_pairs([(0, 2)])[0] < 1


@pytest.mark.parametrize(
    ("model", "graph", "message"),
    [
        (fg.LinkPredictor(), make_path(2), "at least 2 edges"),
        (fg.LinkPredictor(), fg.Graph.from_edges([], 3), "at least 2 edges"),
        (fg.LinkPredictor(), fg.Graph.from_edges([(0, 1), (1, 2), (0, 2)]), "too few non-edges"),
        (fg.LinkPredictor(), [(0, 1)], "expected a fastgraph Graph"),
        (fg.LinkPredictor(seed=-1), make_path(5), "seed"),
        (fg.LinkPredictor(budget=0), make_path(5), "budget"),
        (fg.LinkPredictor(popularity_discount=float("nan")), make_path(5), "popularity_discount"),
        (fg.LinkPredictor(LinearRegression()), make_path(5), "LinearRegression"),
        (fg.LinkPredictor(LogisticRegression), make_path(5), "must be an object"),
    ],
)
def test_fit_rejects_invalid_graph_or_parameter(model, graph, message):
    with pytest.raises(fg.InputError, match=message):
        model.fit(graph)


@pytest.mark.parametrize("method_name", ["score_pairs", "pair_features", "save"])
def test_unfitted_model_raises_not_fitted_error(method_name):
    with pytest.raises(NotFittedError, match="call fit"):
        getattr(fg.LinkPredictor(), method_name)([(0, 1)])


def test_score_pairs_rejects_unknown_node_and_self_loop(default_predictor):
    with pytest.raises(fg.UnknownNodeError, match="999"):
        default_predictor.score_pairs([(0, 999)])
    with pytest.raises(fg.InputError, match="itself"):
        default_predictor.score_pairs([(1, 1)])
