"""Merging the weights of repeated and mirrored edges."""

import fastgraph as fg

MIRRORED_EDGES = [(1, 2), (2, 1)]


def test_weights_of_repeated_edges_are_summed():
    assert fg.Graph.from_edges([(1, 2), (2, 1), (1, 2)], weights=[1, 2, 4]).weights().tolist() == [7]


def test_mirrored_list_counts_each_weight_once():
    assert fg.Graph.from_edges(MIRRORED_EDGES, weights=[3, 3]).weights().tolist() == [3]


def test_mirrored_list_with_equal_times_is_merged_and_reported():
    graph = fg.Graph.from_edges(MIRRORED_EDGES, weights=[3, 3], times=[7, 7])
    assert graph.weights().tolist() == [3]
    assert graph.events.weight.tolist() == [3]
    assert graph.cleaning == {"mirrored edges merged, counting each weight once": 1}


def test_mirrored_rows_with_different_times_are_summed():
    assert fg.Graph.from_edges(MIRRORED_EDGES, weights=[3, 3], times=[7, 8]).weights().tolist() == [6]


def test_dropping_direction_sums_mirrored_weights():
    graph = fg.Graph.from_edges(MIRRORED_EDGES, weights=[3, 3], directed=True)
    assert graph.undirected().weights().tolist() == [6]
    assert fg.from_networkx(graph.to_networkx(), directed=False).weights().tolist() == [6]


def test_split_by_time_sums_mirrored_weights():
    graph = fg.Graph.from_edges([(1, 2), (2, 1), (2, 3), (3, 2), (1, 3)], weights=[3] * 5, times=[1, 1, 2, 2, 3])
    assert fg.split_by_time(graph, 3, negatives=None).train.weights().tolist() == [6, 6]
