import networkx as nx
import pytest

import fastgraph as fg


def test_hashable_nodes_of_mixed_types_keep_their_order():
    nodes = [frozenset({1}), "b", 3, (1, 2), 2.5]
    network = nx.MultiGraph()
    network.add_nodes_from(nodes)
    network.add_edges_from([("b", 3, {"km": 2}), (3, "b", {"km": 5}), (3, (1, 2), {"km": 1})])
    graph = fg.from_networkx(network, weight="KM")
    assert graph.nodes.tolist() == nodes
    assert graph.weights().tolist() == [7, 1]
    assert fg.recommend(graph, nodes=["b"]).target.tolist() == [(1, 2)]


def test_unknown_weight_attribute_raises():
    with pytest.raises(fg.InputError, match="no attribute 'miles'"):
        fg.from_networkx(nx.MultiGraph([("a", "b", {"km": 2})]), weight="miles")


def test_parallel_edges_of_weight_one_are_summed():
    edges = [(0, 1), (0, 1), (1, 2)]
    assert fg.from_networkx(nx.MultiGraph([(*edge, {"weight": 1}) for edge in edges])).weights().tolist() == [2, 1]
    assert not fg.from_networkx(nx.MultiGraph(edges)).weighted


def test_weight_none_ignores_weights():
    network = nx.karate_club_graph()
    assert fg.from_networkx(network).weighted
    assert not fg.from_networkx(network, weight=None).weighted


def test_default_weight_attribute_is_optional():
    assert not fg.from_networkx(nx.path_graph(3), weight="weight").weighted


def test_node_that_is_source_and_target_requires_bipartite_attribute():
    network = nx.DiGraph([("u1", "a"), ("a", "u2")])
    with pytest.raises(fg.InputError, match="cannot tell the sides: node a"):
        fg.from_networkx(network, bipartite=True)
    nx.set_node_attributes(network, {"u1": "person", "u2": "person", "a": "thing"}, "bipartite")
    assert fg.from_networkx(network, bipartite=True).edges().tolist() == [["u1", "a"], ["u2", "a"]]


def test_directed_true_adds_both_directions_of_undirected_edge():
    assert fg.from_networkx(nx.path_graph(2), directed=True).edges().tolist() == [[0, 1], [1, 0]]
