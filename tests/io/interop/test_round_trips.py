"""Exporting a graph to another library and importing it again gives the same graph."""

import pytest

import fastgraph as fg
from tests.oracles import GRAPH_KINDS, Example, assert_same_graph

NON_BIPARTITE_KINDS = [kind for kind in GRAPH_KINDS if "bipartite" not in kind]


@pytest.mark.parametrize("ids", ["gaps", "text", "tuples"])
@pytest.mark.parametrize("kind", NON_BIPARTITE_KINDS)
def test_round_trip_keeps_graph(kind, ids):
    graph = Example(0, 12, 0.2, kind, ids).graph
    assert_same_graph(fg.from_networkx(graph.to_networkx()), graph)
    assert_same_graph(fg.from_igraph(graph.to_igraph()), graph)
    assert_same_graph(fg.from_scipy(graph.to_scipy(), graph.nodes), graph)
    edge_index, weights = graph.to_edge_index()
    assert_same_graph(fg.from_edge_index(edge_index, graph.nodes, weights), graph)


def test_round_trip_keeps_bipartite_sides():
    graph = fg.Graph.from_edges([("u", "x"), ("v", "x"), ("v", "y"), ("v", "z")], weights=[1, 2, 3, 4], bipartite=True)
    assert_same_graph(fg.from_networkx(graph.to_networkx()), graph)
    assert_same_graph(fg.from_igraph(graph.to_igraph()), graph)
    assert_same_graph(fg.from_scipy(graph.to_scipy(), (["u", "v"], ["x", "y", "z"])), graph)


def test_to_networkx_renames_nodes_if_id_is_on_both_sides():
    assert list(fg.Graph.from_edges([(1, 1)], bipartite=True).to_networkx()) == [("left", 1), ("right", 1)]
