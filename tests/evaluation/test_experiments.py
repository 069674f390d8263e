import numpy as np
import pytest

import fastgraph as fg
from fastgraph.evaluation.experiments import select_training_features
from fastgraph.evaluation.splits.split import list_cautions
from tests.evaluation.helpers import GRAPH, add_random_times, parametrize_link_evaluations


@parametrize_link_evaluations
def test_summary_starts_with_faults_of_split(evaluate):
    faulty_split = fg.Split.from_edges(GRAPH, GRAPH.edges()[:9], strict=False)
    assert evaluate(faulty_split).summary()[0].startswith("This split is faulty: test edges that are training edges: 9")


@parametrize_link_evaluations
def test_summary_warns_if_split_ignores_times(evaluate):
    timed_graph = add_random_times(GRAPH)
    assert "learn from the future" in evaluate(fg.split_edges(timed_graph)).summary()[0]
    assert not list_cautions(fg.split_by_time(timed_graph))


@pytest.mark.parametrize("bipartite", [False, True])
@parametrize_link_evaluations
def test_timed_graph_is_split_by_time_with_its_features(evaluate, bipartite):
    rows_with_new_nodes = [(-1, 5), (7, -2)]
    rows = np.concatenate([np.random.default_rng(0).permutation(GRAPH.edges()), rows_with_new_nodes])
    timed_graph = fg.Graph.from_edges(rows, bipartite=bipartite, times=range(len(rows)))
    alignment_checks = []

    class AlignmentCheckingModel:
        def fit(self, graph, features):
            alignment_checks.append(features.ravel().tolist() == graph.nodes.tolist())

        def score_pairs(self, pairs):
            return np.zeros(len(pairs))

    report = evaluate(timed_graph, [AlignmentCheckingModel(), "l3"], features=timed_graph.nodes[:, None])
    assert report.split.positives.tolist() == fg.split_by_time(timed_graph).positives.tolist()
    assert report.split.train.n_nodes < timed_graph.n_nodes
    assert alignment_checks == [True]
    with pytest.raises(fg.InputError, match="split by time"):
        evaluate(timed_graph, connected=True)


def test_training_features_follow_node_order_of_smaller_split():
    graph = fg.Graph.from_edges([(1, 2), (2, 3), (3, 4)])
    split = fg.Split.from_edges(fg.Graph.from_edges([(1, 2), (2, 3)], nodes=[3, 1, 2]), [(1, 3)])
    assert select_training_features(graph, split, graph.nodes[:, None]).ravel().tolist() == [3, 1, 2]
