import numpy as np
import pytest
from hypothesis import assume, given

import fastgraph as fg
from tests import oracles


def test_construction_matches_published_example():
    augmented = fg.edge2node_graph(oracles.make_path(3), negatives=[(0, 2)])
    assert (augmented.n_nodes, augmented.n_edges, augmented.classes.tolist()) == (6, 9, [0, 0, 0, 1, 1, 2])
    assert augmented.graph.edges().tolist() == [[0, 1], [0, 2], [0, 3], [0, 5], [1, 2], [1, 3], [1, 4], [2, 4], [2, 5]]
    assert fg.edge2node_graph(oracles.make_path(3)).pairs.tolist() == [[0, 1], [1, 2], [0, 2]]


@given(oracles.generate_examples(["undirected", "directed", "bipartite"], smallest=6))
def test_every_pair_becomes_a_triangle(example):
    graph = example.graph
    negative_count = max(graph.n_edges // 3, 1)
    assume(negative_count <= graph.n_non_edges)
    augmented = fg.edge2node_graph(graph, seed=3)
    assert augmented.classes.tolist() == [0] * graph.n_nodes + [1] * graph.n_edges + [2] * negative_count
    expected_edges = set()
    for dummy, (u, v) in enumerate(example.to_index_pairs(augmented.pairs.tolist()), graph.n_nodes):
        assert example.is_non_edge[u, v] == (augmented.classes[dummy] == 2)
        assert (example.matrix[u, v] > 0) == (augmented.classes[dummy] == 1)
        expected_edges |= {(u, v), (u, dummy), (dummy, v) if graph.directed else (v, dummy)}
    assert set(map(tuple, augmented.graph.edges().tolist())) == expected_edges
    assert augmented.n_edges == 3 * (graph.n_edges + negative_count)
    expected_graph = fg.Graph.from_edges(list(expected_edges), augmented.n_nodes, directed=graph.directed)
    assert all(map(np.array_equal, augmented.graph.csr, expected_graph.csr, strict=True))


def test_sampled_negatives_depend_on_seed():
    cycle = oracles.make_cycle(30)
    first, repeated, other = (fg.edge2node_graph(cycle, seed=seed).pairs.tolist() for seed in (1, 1, 2))
    assert first == repeated != other


def test_sampled_negatives_exclude_queries():
    augmented = fg.edge2node_graph(oracles.make_cycle(5), negative_ratio=0.6, queries=[(2, 0), (1, 3)])
    assert oracles.to_pair_set(augmented.pairs[5:8]) == oracles.to_pair_set([(0, 3), (1, 4), (2, 4)])
    assert augmented.pairs[8:].tolist() == [[2, 0], [1, 3]]
    assert augmented.classes[-3:].tolist() == [2, -1, -1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"negatives": [(0, 2), (2, 1)]}, r"negative \(2, 1\) is an edge"),
        ({"negatives": [(0, 2), (2, 0)]}, r"negative \(2, 0\) is given twice"),
        ({"negatives": [(0, 2)], "queries": [(0, 2)]}, r"\(0, 2\) is given twice"),
        ({"queries": [(0, 1)]}, r"query \(0, 1\) is an edge"),
        ({"negatives": [(0, 9)]}, "9"),
        ({"negative_ratio": 2}, "at most 3"),
        ({"negative_ratio": 0}, "negative_ratio"),
    ],
)
def test_invalid_arguments_are_rejected(settings, message):
    with pytest.raises(fg.InputError, match=message):
        fg.edge2node_graph(oracles.make_path(4), **settings)


def test_weighted_graph_is_rejected():
    with pytest.raises(fg.InputError, match="unweighted"):
        fg.edge2node_graph(oracles.Example(0, 10, 0.3, "weighted").graph)


@pytest.mark.parametrize("directed", [False, True])
def test_to_pyg_exports_edges_classes_masks_and_features(directed):
    pytest.importorskip("torch_geometric")
    graph = fg.Graph.from_edges([("a", "b"), ("b", "c"), ("c", "d")], directed=directed)
    augmented = fg.edge2node_graph(graph, [("a", "c")], queries=[("a", "d")])
    data = augmented.to_pyg({"d": [4], "c": [3], "b": [2], "a": [1]})
    assert data.validate() and data.is_directed() == directed
    assert (data.num_nodes, data.num_edges) == (9, 15 if directed else 30)
    assert oracles.to_pair_set(data.edge_index.T.tolist()) == oracles.to_pair_set(augmented.graph.edges())
    assert data.y[data.train_mask].tolist() == [0, 0, 0, 0, 1, 1, 1, 2]
    assert data.query_mask.nonzero().tolist() == [[8]]
    assert data.x[:, 0].tolist() == data.dummy_mask.tolist() == [0] * 4 + [1] * 5
    assert data.x[:, 2].tolist() == [1, 2, 3, 4, 0, 0, 0, 0, 0]
    np.testing.assert_allclose(data.x[:, 1].expm1().tolist(), [6, 4, 6, 4, 2, 2, 2, 2, 2], rtol=1e-5)
