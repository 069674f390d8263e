import numpy as np
import pytest

import fastgraph as fg
from tests.evaluation.helpers import GRAPH, parametrize_link_evaluations


class MemorizingModel:
    """Scores 1 for the edges that it was fitted on. If it received features, it adds the default score."""

    def fit(self, graph, features=None):
        self.graph_ = graph
        self.features = features
        return self

    def score_pairs(self, pairs):
        is_edge = self.graph_.has_edges(pairs)
        return is_edge + (0 if self.features is None else fg.score_pairs(self.graph_, pairs))


class OpaqueModel:
    """A model with neither `fit` nor `graph_`."""

    def score_pairs(self, pairs):
        return np.zeros(len(pairs))


def test_model_is_copied_and_fitted_on_training_graph():
    model = MemorizingModel()
    assert fg.evaluate_links(GRAPH, model, repeats=2).rows[0]["auc"] == 0.5
    assert not hasattr(model, "graph_")


def test_model_is_fitted_with_features():
    model_row, built_in_row = fg.evaluate_links(GRAPH, [MemorizingModel(), "ra"], features=np.ones(GRAPH.n_nodes)).rows
    assert model_row["auc"] == built_in_row["auc"]


def test_model_is_fitted_once_for_all_repeats_of_one_split():
    fitted_graphs = []

    class RecordingModel(OpaqueModel):
        def fit(self, graph):
            fitted_graphs.append(graph)

    split = fg.split_edges(GRAPH)
    fg.evaluate_links(split, RecordingModel(), repeats=3)
    assert fitted_graphs == [split.train]


def test_model_class_is_rejected():
    with pytest.raises(fg.InputError, match="is a class"):
        fg.evaluate_links(GRAPH, MemorizingModel)


@parametrize_link_evaluations
def test_model_that_may_have_seen_test_edges_is_rejected(evaluate):
    split = fg.split_edges(GRAPH)
    folds = fg.kfold_splits(GRAPH)
    reversed_test_edge = split.positives[3, ::-1].tolist()
    graph_with_one_leak = fg.Graph.from_edges([(-5, -6), reversed_test_edge], directed=True)
    for graph_or_split, model, message in [
        (GRAPH, MemorizingModel().fit(GRAPH), "was fitted on"),
        (split, MemorizingModel().fit(graph_with_one_leak), "holds 1 of"),
        (folds, MemorizingModel().fit(folds[0].train), "was fitted on"),
        (GRAPH, OpaqueModel(), "may have seen"),
    ]:
        with pytest.raises(fg.InputError, match=message):
            evaluate(graph_or_split, model)


@parametrize_link_evaluations
def test_fitted_model_is_accepted_with_its_split(evaluate):
    split = fg.split_edges(GRAPH)
    report = evaluate(split, [MemorizingModel().fit(split.train), OpaqueModel()])
    assert report.methods == ["MemorizingModel", "OpaqueModel"]


@parametrize_link_evaluations
def test_models_with_equal_names_must_be_selected_by_numbered_name(evaluate):
    models = [MemorizingModel(), MemorizingModel()]
    report = evaluate(GRAPH, models)
    with pytest.raises(fg.InputError, match="MemorizingModel, MemorizingModel #2"):
        report.compare(*models)
    assert report.compare("MemorizingModel", "MemorizingModel #2").second == "MemorizingModel #2"
