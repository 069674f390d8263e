import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastgraph as fg
from tests.oracles import GRAPH_KINDS, Example, compute_score_matrix, generate_examples, make_star

METHODS_WITH_EXACT_TIES = ("common_neighbors", "degree_product", "jaccard")


def assert_top_k_matches_brute_force(example, method, score_matrix, k, excluded_indices):
    scores = np.where(example.is_non_edge, score_matrix, 0)
    scores[tuple(excluded_indices.T)] = 0
    if not example.directed:
        scores[tuple(excluded_indices.T[::-1])] = 0
    expected_targets = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    expected_scores = np.take_along_axis(scores, expected_targets, axis=1)

    links = fg.recommend(example.graph, k, method, exclude=example.to_id_pairs(excluded_indices))
    link_indices = example.to_index_pairs(zip(links.source, links.target, strict=True))
    sources, targets = np.array(link_indices, int).reshape(-1, 2).T
    assert sources.tolist() == np.nonzero(expected_scores)[0].tolist()
    assert len(set(link_indices)) == len(links)
    np.testing.assert_allclose(links.score, expected_scores[expected_scores > 0], rtol=1e-11)
    np.testing.assert_allclose(links.score, scores[sources, targets], rtol=1e-11)
    assert (np.lexsort((targets, -links.score, sources)) == np.arange(len(links))).all()
    if method in METHODS_WITH_EXACT_TIES and not example.graph.weighted:
        assert targets.tolist() == expected_targets[expected_scores > 0].tolist()


@given(generate_examples(), st.sampled_from([1, 3, 10, 100]))
def test_top_k_matches_brute_force(example, k):
    excluded_indices = np.argwhere(example.is_valid_pair)[::7]
    for method in example.list_methods():
        assert_top_k_matches_brute_force(example, method, compute_score_matrix(example, method), k, excluded_indices)


@pytest.mark.parametrize("kind", GRAPH_KINDS)
@pytest.mark.parametrize(("density", "hub_count"), [(0.002, 1), (0.005, 4), (0.03, 6), (0.02, 80)])
def test_top_k_with_hub_pruning_matches_brute_force(kind, density, hub_count):
    example = Example(2, 400, density, kind, hubs=hub_count)
    allowed_indices = np.argwhere(example.is_valid_pair)
    for method in example.list_methods()[:4]:
        score_matrix = compute_score_matrix(example, method)
        for k in (1, 10, 20, 150):
            assert_top_k_matches_brute_force(example, method, score_matrix, k, allowed_indices[:: 11 * k])


def test_short_lists_are_not_padded():
    graph = fg.Graph.from_edges([(0, 1), (1, 2), (0, 2), (2, 3), (3, 4)])
    assert fg.recommend(graph, 3, "cn", nodes=[0]).target.tolist() == [3]
    assert len(fg.recommend(graph, 3, nodes=[])) == 0


def test_memory_is_constant_for_repeated_query_and_linear_for_all_nodes():
    graph = make_star(100_000)
    assert fg.recommend(graph, 3, nodes=[1]).target.tolist() == [2, 3, 4]
    tracemalloc.start()
    fg.recommend(graph, 3, nodes=[5])
    _, one_node_peak_bytes = tracemalloc.get_traced_memory()
    links = fg.recommend(graph, 3)
    _, all_nodes_peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert links.target[-3:].tolist() == [1, 2, 3]
    assert one_node_peak_bytes < 50_000
    assert all_nodes_peak_bytes < 400 * graph.n_nodes


def test_bipartite_sides_have_separate_ids():
    graph = fg.Graph.from_edges([(1, 1), (1, 2), (2, 1), (2, 2), (2, 3)], bipartite=True)
    links = fg.recommend(graph)
    assert graph.n_nodes == 5
    assert links.source.tolist() == [1]
    assert links.target.tolist() == [3]
    assert fg.recommend(graph.reversed(), nodes=3).target.tolist() == [1]


def test_function_reranks_each_occurrence_of_repeated_source():
    links = fg.recommend(make_star(9), 2, lambda graph, pairs: pairs[:, 1], nodes=[3, 3, 9])
    assert links.target.tolist() == [9, 8, 9, 8, 8, 7]


def test_concatenated_batches_equal_recommend():
    graph = fg.datasets.chung_lu(5000, 40_000)
    batches = list(fg.recommend_batches(graph, 5))
    assert len(batches) > 1
    assert np.concatenate([batch.target for batch in batches]).tolist() == fg.recommend(graph, 5).target.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be .* not 0"),
        ({"nodes": [77]}, "node 77"),
        ({"exclude": [(1, 77)]}, "node 77"),
        ({"method": "common_neighbor_centrality"}, "given pairs only"),
        ({"method": ["cn"]}, "one method"),
    ],
)
def test_error_names_invalid_argument(options, message):
    with pytest.raises(fg.InputError, match=message):
        fg.recommend(make_star(3), **options)
