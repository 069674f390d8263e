"""`Graph.from_edges` and the public methods of `Graph`."""

import copy
import dataclasses
import pickle
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastgraph as fg
from tests.oracles import assert_same_graph, generate_examples

ID_LISTS = st.one_of(
    st.lists(st.integers(-5, 30), min_size=2),
    st.lists(st.integers(-(2**63), 2**63 - 1), min_size=2),
    st.lists(st.integers(), min_size=2),
    st.lists(st.text("ab\0é", max_size=12), min_size=2),
    st.lists(st.text(max_size=3).map(lambda suffix: f"a common prefix {suffix}"), min_size=2),
)


@given(ID_LISTS, st.booleans(), st.randoms(use_true_random=False))
def test_from_edges_matches_set_of_pairs(ids, directed, rng):
    edges = [(rng.choice(ids), rng.choice(ids)) for _ in range(40)]
    expected_edges = {(u, v) if directed else (min(u, v), max(u, v)) for u, v in edges if u != v}
    expected_degrees = Counter(node for edge in expected_edges for node in edge)

    graph = fg.Graph.from_edges(edges, directed=directed)

    assert graph.nodes.tolist() == sorted({node for edge in edges for node in edge})
    assert list(map(tuple, graph.edges().tolist())) == sorted(expected_edges)
    assert graph.n_edges + sum(graph.cleaning.values()) == len(edges)
    assert graph.degree().tolist() == [expected_degrees[node] for node in graph.nodes.tolist()]
    assert graph.has_edges(edges).tolist() == [u != v for u, v in edges]


def test_graph_uses_8_bytes_per_edge_and_24_per_node():
    graph = fg.datasets.chung_lu(10_000, 100_000)
    arrays = (graph.csr.indptr, graph.csr.indices, graph.csr.weights, graph.nodes)
    allocations = [array if array.base is None else array.base for array in arrays]
    assert graph.csr.indptr.dtype == np.int64
    assert sum(array.nbytes for array in allocations) <= 8 * graph.n_edges + 24 * graph.n_nodes


def test_graph_shares_no_writable_array_with_caller():
    nodes = np.array([5, 3, 4])
    graph = fg.Graph.from_edges([(3, 4)], nodes)
    nodes[0] = 9
    graph.degree()[0] = 9
    assert graph.nodes.tolist() == [5, 3, 4]
    assert graph.degree().tolist() == [0, 1, 1]


def test_graph_is_immutable():
    graph = fg.Graph.from_edges([(3, 4)], np.array([5, 3, 4]))
    for array in graph.nodes, graph.csr.indices, copy.deepcopy(graph).csr.indptr:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
    for name in "csr", "directed", "new_attribute":
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(graph, name, None)


@given(generate_examples())
def test_components_match_networkx(example):
    graph = example.graph
    is_edge = example.matrix > 0
    expected_components = sorted(map(sorted, nx.connected_components(nx.Graph(is_edge | is_edge.T))))
    labels = graph.components()
    actual_components = [np.flatnonzero(labels == label).tolist() for label in range(len(expected_components))]
    assert actual_components == expected_components

    largest = max(expected_components, key=len)
    subgraph = graph.largest_component()
    assert subgraph.nodes.tolist() == [example.nodes[index] for index in largest]
    assert subgraph.degree("in", weighted=True) == pytest.approx(example.matrix[np.ix_(largest, largest)].sum(axis=0))


@given(generate_examples())
def test_reversed_transposes_adjacency_matrix(example):
    graph = example.graph
    reversed_graph = graph.reversed()
    np.testing.assert_array_equal(reversed_graph.to_scipy().toarray(), graph.to_scipy().toarray().T)
    assert reversed_graph.degree("in").sum() == graph.degree("out").sum()


@given(generate_examples())
def test_weights_are_in_order_of_edges(example):
    expected = [example.matrix[pair] for pair in example.to_index_pairs(example.graph.edges())]
    assert example.graph.weights() == pytest.approx(expected)


@given(generate_examples())
def test_pickle_round_trip(example):
    assert_same_graph(pickle.loads(pickle.dumps(example.graph)), example.graph)


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        ([], {}, "empty"),
        (np.zeros((2, 5), int), {}, r"\(2, 5\)"),
        ([(1, 2, 3)], {}, r"\(1, 2, 3\)"),
        (["ab"], {}, "'ab'"),
        ("edges.csv", {}, "edges.csv"),
        ([(1, None)], {}, "missing"),
        (np.array([[1.0, np.nan]]), {}, "nan"),
        (np.array([[1.0, 2.0**53]]), {}, "not an exact integer"),
        ([([1], 2)], {}, "unhashable"),
        ([(1, 2)], {"nodes": [1]}, "node 2 is not in the given nodes"),
        ([(1, 2)], {"nodes": [1, 2, 1]}, "node 1 is listed more than once"),
        ([(1, 2)], {"nodes": 2**31}, "more than the limit"),
        ([(1, 2)], {"weights": [-1]}, "negative: -1"),
        ([(1, 2)], {"weights": [np.nan]}, "nan"),
        ([(1, 2)], {"weights": [1, 2]}, "one weight for each of 1"),
        ([(1, 2)], {"directed": True, "bipartite": True}, "no direction"),
    ],
)
def test_from_edges_error_names_invalid_value(edges, options, message):
    with pytest.raises(fg.InputError, match=message):
        fg.Graph.from_edges(edges, **options)
