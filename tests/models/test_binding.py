"""A fitted model scores pairs in the graph that is passed to a call."""

import functools

import numpy as np
import pandas as pd
import pytest

import fastgraph as fg
from fastgraph.cli import main
from tests.models.helpers import make_quick_predictor

pytestmark = pytest.mark.usefixtures("unrepeated_folds")

FULL_GRAPH = fg.datasets.clustered(120, 120).largest_component()
OLD_GRAPH = fg.Graph.from_edges(FULL_GRAPH.edges()[(FULL_GRAPH.edges() < 110).all(axis=1)])
NEW_NODES = np.setdiff1d(FULL_GRAPH.nodes, OLD_GRAPH.nodes)
NEW_PAIRS = [(node, OLD_GRAPH.nodes[0]) for node in NEW_NODES]
OLD_PAIRS = fg.split_edges(OLD_GRAPH).negatives
TRAINED_MODEL_FACTORIES = [
    make_quick_predictor,
    functools.partial(fg.Edge2Node, steps=20),
    functools.partial(fg.Edge2Node, steps=20, hold_out=False),
]


def make_features(column_count):
    values = np.random.default_rng(0).random((FULL_GRAPH.n_nodes, column_count))
    if column_count > 40:  # Mostly zero features have their own encoding.
        values = values * (values < 0.1)
    return pd.DataFrame(values, FULL_GRAPH.nodes).add_prefix("x")


@pytest.mark.parametrize("make_model", [*TRAINED_MODEL_FACTORIES, functools.partial(fg.Edge2Node, "propagation")])
def test_scores_come_from_the_graph_that_is_passed(make_model):
    model = make_model().fit(OLD_GRAPH)
    old_scores = model.score_pairs(OLD_PAIRS)
    assert (fg.score_pairs(FULL_GRAPH, OLD_PAIRS, model) != old_scores).any()
    assert np.isfinite(fg.score_pairs(FULL_GRAPH, NEW_PAIRS, model)).all()
    assert set(fg.recommend(FULL_GRAPH, 1, model, NEW_NODES).source) == set(NEW_NODES)
    equal_graph = fg.Graph.from_edges(OLD_GRAPH.edges())
    np.testing.assert_array_equal(fg.score_pairs(equal_graph, OLD_PAIRS, model), old_scores)
    np.testing.assert_array_equal(model.score_pairs(OLD_PAIRS), old_scores)


def test_bound_model_has_same_pair_features_as_refitted_model():
    bound_model = make_quick_predictor(budget=512).fit(OLD_GRAPH).bind_graph(FULL_GRAPH)
    expected = make_quick_predictor(budget=512).fit(FULL_GRAPH).pair_features(NEW_PAIRS)
    np.testing.assert_array_equal(bound_model.pair_features(NEW_PAIRS), expected)


@pytest.mark.parametrize("make_model", TRAINED_MODEL_FACTORIES)
@pytest.mark.parametrize("column_count", [3, 35, 60])
def test_new_nodes_require_features_and_use_training_encoding(make_model, column_count):
    features = make_features(column_count)
    model = make_model().fit(OLD_GRAPH, features)
    with pytest.raises(fg.InputError, match=r"new nodes.*features="):
        fg.score_pairs(FULL_GRAPH, NEW_PAIRS, model)
    expected = fg.score_pairs(FULL_GRAPH, NEW_PAIRS, model, features=features.to_numpy())
    reordered = features.loc[NEW_NODES[::-1], features.columns[::-1]]
    np.testing.assert_allclose(fg.score_pairs(FULL_GRAPH, NEW_PAIRS, model, features=reordered), expected, 1e-4)
    reencoded_scores = fg.score_pairs(OLD_GRAPH, OLD_PAIRS, model, features=features)
    np.testing.assert_allclose(reencoded_scores, model.score_pairs(OLD_PAIRS), 1e-4)


def test_row_for_a_known_node_replaces_its_features():
    features = make_features(3)
    model = make_quick_predictor().fit(OLD_GRAPH, features)
    pair = OLD_PAIRS[:1]
    changed_model = model.bind_graph(OLD_GRAPH, {node: [7, 7, 7] for node in pair[0].tolist()})
    assert changed_model.pair_features(pair)[0, model.feature_names_.index("feature_0_u")] == 7


def test_bound_model_is_cached_on_the_graph():
    model = make_quick_predictor().fit(OLD_GRAPH)
    assert model.bind_graph(FULL_GRAPH) is model.bind_graph(FULL_GRAPH)


def test_refitting_discards_the_bound_model():
    model = make_quick_predictor().fit(OLD_GRAPH)
    first_scores = fg.score_pairs(FULL_GRAPH, NEW_PAIRS, model)
    model.set_params(seed=1).fit(OLD_GRAPH)
    assert (fg.score_pairs(FULL_GRAPH, NEW_PAIRS, model) != first_scores).any()


def test_graph_of_another_kind_is_rejected():
    model = make_quick_predictor().fit(OLD_GRAPH)
    directed_graph = fg.Graph.from_edges(OLD_GRAPH.edges(), directed=True)
    with pytest.raises(fg.InputError, match="fitted on a graph that is undirected"):
        fg.score_pairs(directed_graph, OLD_PAIRS, model)


def test_stored_model_recommends_for_new_nodes_on_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    features = make_features(60)
    features.rename_axis("node").to_csv("features.csv")
    FULL_GRAPH.save("new.fg")
    model = make_quick_predictor().fit(OLD_GRAPH, features)
    model.save("model.fgm")
    command = f"recommend new.fg --model model.fgm --node {NEW_NODES[0]} -o top.csv"
    assert main(command.split()) == 1
    assert main([*command.split(), "--features", "features.csv"]) == 0
    expected = fg.recommend(FULL_GRAPH, 10, model, NEW_NODES[:1], features=features)
    np.testing.assert_allclose(pd.read_csv("top.csv")["score"], expected.score, 1e-4)
