import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import fastgraph as fg
from tests.oracles import Example, generate_examples, make_path


def test_scores_on_path_match_known_values():
    methods = ["common_neighbors", "adamic_adar", "resource_allocation", "degree_product", "jaccard"]
    assert fg.score_pairs(make_path(4), [(0, 2)], methods)[0] == pytest.approx([1, 1.442695, 0.5, 2, 0.5])


@pytest.mark.parametrize("weight", [0.0, 0.25, 0.5])
def test_weighted_adamic_adar_is_finite(weight):
    graph = fg.Graph.from_edges([(0, 1), (1, 2)], weights=[weight, weight])
    assert fg.score_pairs(graph, [(0, 2)], "aa") == pytest.approx(weight**2 / np.log(2))


def test_l3_damps_each_position_by_its_own_exponent():
    example = Example(3, 30, 0.2, "weighted bipartite")
    adjacency = example.matrix
    strengths = np.maximum(adjacency.sum(axis=1), 1e-9)
    expected = (adjacency * strengths**-0.2) @ (adjacency / strengths) @ adjacency * strengths**-0.3
    pairs = example.to_id_pairs(np.argwhere(example.is_valid_pair))
    scores = fg.score_pairs(example.graph, pairs, "l3", first=0.2, second=1, target=0.3)
    np.testing.assert_allclose(scores, expected[example.is_valid_pair])


@pytest.mark.parametrize(
    ("method", "networkx_function", "uses_communities"),
    [
        ("resource_allocation", nx.resource_allocation_index, False),
        ("adamic_adar", nx.adamic_adar_index, False),
        ("jaccard", nx.jaccard_coefficient, False),
        ("preferential_attachment", nx.preferential_attachment, False),
        ("cn_soundarajan_hopcroft", nx.cn_soundarajan_hopcroft, True),
        ("ra_index_soundarajan_hopcroft", nx.ra_index_soundarajan_hopcroft, True),
        ("within_inter_cluster", nx.within_inter_cluster, True),
        ("common_neighbor_centrality", nx.common_neighbor_centrality, False),
    ],
)
@pytest.mark.parametrize("density", [0.04, 0.3])
def test_scores_match_networkx(method, networkx_function, uses_communities, density):
    network = nx.gnp_random_graph(40, density, seed=1)
    communities = {node: node % 3 for node in network}
    nx.set_node_attributes(network, communities, "community")
    settings = {"communities": communities} if uses_communities else {}
    pairs = list(itertools.permutations(network, 2))
    scores = fg.score_pairs(fg.Graph.from_edges(network.edges, 40), pairs, method, **settings)
    np.testing.assert_allclose(scores, [score for _, _, score in networkx_function(network, pairs)])


@given(generate_examples(["directed"]))
def test_common_neighbor_centrality_uses_directed_distances(example):
    distances = nx.floyd_warshall_numpy(nx.DiGraph(example.matrix))
    pairs = example.to_id_pairs(np.argwhere(example.is_valid_pair))
    scores = fg.score_pairs(example.graph, pairs, "common_neighbor_centrality", alpha=0)
    np.testing.assert_allclose(scores, len(distances) / distances[example.is_valid_pair])


def test_max_degree_excludes_paths_through_hubs():
    graph = fg.Graph.from_edges([(0, 9), (1, 9), (2, 9), (0, 5), (1, 5)])
    assert fg.score_pairs(graph, [(0, 1)], ["cn", "cn:max_degree=2"]).tolist() == [[2, 1]]
    assert fg.score_pairs(graph, [(0, 1)], "local_path", max_degree=2) == 1
