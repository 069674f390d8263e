"""Adjacency lists, SIF, METIS and `edge_index`."""

import networkx as nx
import numpy as np
import pytest

import fastgraph as fg
from tests.io.helpers import list_suggestions, read_text
from tests.oracles import assert_same_graph, to_pair_set


@pytest.mark.parametrize("directed", [False, True])
def test_adjacency_list_from_networkx_round_trips(directed, tmp_path):
    network = nx.gnp_random_graph(40, 0.05, seed=0, directed=directed)
    nx.write_adjlist(network, tmp_path / "a.adjlist")
    assert_same_graph(fg.read_graph(tmp_path / "a.adjlist", directed=directed), fg.from_networkx(network))


def test_adjacency_list_of_users_and_items_suggests_bipartite():
    rng = np.random.default_rng(0)
    text = "".join(f"{user} {' '.join(map(str, rng.choice(200, 9, replace=False)))}\n" for user in range(50))
    assert {"bipartite": True} in list_suggestions(lambda: read_text(text, format="adjlist"))
    assert read_text(text, format="adjlist", bipartite=True).n_edges == 450


def test_adjacency_list_accepts_colons_commas_and_no_break_spaces():
    assert read_text("1: 2, 3\n2\xa04\n", format="adjlist").edges().tolist() == [[1, 2], [1, 3], [2, 4]]


def test_sif_accepts_spaces_in_names_and_several_targets():
    graph = read_text("gene A\tpp\tB\tC\nlone\n", format="sif")
    assert (graph.nodes.tolist(), to_pair_set(graph.edges())) == (
        ["B", "C", "gene A", "lone"],
        to_pair_set([("gene A", "B"), ("gene A", "C")]),
    )


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("% comment\n4 2\n2\n1 4\n\n2\n", None),
        ("4 2 1\n2 5\n1 5 4 7\n\n2 7\n", [5, 7]),
        ("4 2 011 2\n9 9 2 5\n9 9 1 5 4 7\n9 9\n9 9 2 7\n", [5, 7]),
        ("4 2 100\n9 2\n9 1 4\n9\n9 2\n", None),
    ],
)
def test_metis_format_code_selects_sizes_and_weights(text, weights, tmp_path):
    (tmp_path / "a.graph").write_text(text)
    assert_same_graph(fg.read_graph(tmp_path / "a.graph"), fg.Graph.from_edges([(1, 2), (2, 4)], [1, 2, 3, 4], weights))


def test_edge_list_with_metis_suffix_is_read_as_a_table(tmp_path):
    (tmp_path / "a.graph").write_text("1 2\n2 3\n3 4\n")
    assert fg.read_graph(tmp_path / "a.graph").n_edges == 3


def test_two_long_rows_suggest_edge_index():
    text = "0,1,2,3,4\n1,2,3,4,5\n"
    assert [read_text(text, **options).n_edges for options in list_suggestions(lambda: read_text(text))] == [5, 2]
