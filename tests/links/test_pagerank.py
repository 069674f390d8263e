import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import fastgraph as fg
from tests.data import read_table
from tests.oracles import Example, compute_pagerank, generate_examples, make_cycle


@given(generate_examples(smallest=3), st.sampled_from([0.1, 0.85, 0.999]))
def test_exact_pagerank_matches_dense_solution(example, alpha):
    matrix = example.matrix
    transitions = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-300)
    expected = np.linalg.inv(np.eye(len(matrix)) - alpha * transitions)
    expected /= expected.sum(axis=1, keepdims=True)
    scores = fg.score_pairs(example.graph, example.to_id_pairs(np.argwhere(example.is_valid_pair)), "ppr", alpha=alpha)
    np.testing.assert_allclose(scores, expected[example.is_valid_pair], rtol=2e-4, atol=1e-14)


@given(generate_examples(["undirected", "directed", "weighted", "weighted directed"], largest=20))
def test_approximate_pagerank_satisfies_error_bound(example):
    adjacency = example.matrix
    epsilon = 1e-4
    exact_by_node = nx.pagerank(nx.DiGraph(adjacency), personalization={0: 1}, tol=1e-14, max_iter=9999)
    exact_scores = np.array(list(exact_by_node.values()))[1:]
    pairs = example.to_id_pairs((0, target) for target in range(1, len(adjacency)))
    errors = exact_scores - fg.score_pairs(example.graph, pairs, "ppr", epsilon=epsilon)
    mean_weight = adjacency[adjacency > 0].mean() if adjacency.any() else 1
    error_bounds = epsilon * adjacency.sum(axis=1) / mean_weight
    assert errors.min() > -1e-11
    assert errors.sum() <= error_bounds.sum() + 1e-11
    assert example.directed or (errors <= error_bounds[1:] + 1e-11).all()


@given(generate_examples(largest=15))
def test_recommend_and_score_pairs_return_equal_scores(example):
    scores = fg.score_pairs(example.graph, example.to_id_pairs(np.argwhere(example.is_non_edge)), "ppr")
    links = fg.recommend(example.graph, 99, "ppr")
    assert sorted(links.score) == sorted(scores[scores > 0])


def test_score_is_independent_of_other_pairs():
    example = Example(0, 60, 0.1)
    pairs = example.to_id_pairs(np.argwhere(example.is_valid_pair)[::50])
    separate_scores = [fg.score_pairs(example.graph, [pair], "ppr")[0] for pair in pairs]
    assert fg.score_pairs(example.graph, pairs, "ppr").tolist() == separate_scores


def test_scores_of_distant_nodes_decrease_with_distance():
    scores = fg.score_pairs(make_cycle(400), [(0, target) for target in range(1, 100)], "ppr")
    assert (np.diff(scores) < 0).all()


def test_weights_outside_float32_range_match_oracle():
    graph = fg.Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 4)], weights=[1e-50, 1e-50, 1e50, 1e50])
    scores = fg.score_pairs(graph, [(0, target) for target in range(1, 5)], "ppr")
    np.testing.assert_allclose(scores, compute_pagerank(graph, [0])[0, 1:], rtol=1e-4)


def test_top_10_on_tolokers_matches_oracle():
    graph = fg.Graph.from_edges(read_table("tolokers/edges"))
    sources = np.arange(0, graph.n_nodes, 1000)
    expected = compute_pagerank(graph, sources) * (graph.to_scipy()[sources].toarray() == 0)
    expected[np.arange(len(sources)), sources] = 0
    links = fg.recommend(graph, 10, "ppr", graph.nodes[sources])
    np.testing.assert_allclose(links.score.reshape(-1, 10), -np.sort(-expected, axis=1)[:, :10], rtol=1e-4)
