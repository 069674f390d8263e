import igraph
import networkx as nx

import fastgraph as fg


def test_parallel_edges_of_weight_one_are_summed():
    network = igraph.Graph([(0, 1), (0, 1), (1, 2)], edge_attrs={"weight": [1] * 3})
    assert fg.from_igraph(network).weights().tolist() == [2, 1]


def test_weight_none_ignores_weights():
    assert not fg.from_igraph(igraph.Graph.from_networkx(nx.karate_club_graph()), weight=None).weighted


def test_directed_true_adds_both_directions_of_undirected_edge():
    network = fg.Graph.from_edges([(0, 1)], weights=[3]).to_igraph()
    assert fg.from_igraph(network, directed=True).weights().tolist() == [3, 3]
