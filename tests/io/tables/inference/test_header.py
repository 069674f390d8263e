"""Rule 3: whether the first row is a header."""

import io

import networkx as nx
import pandas as pd
import pytest

import fastgraph as fg
from tests.io.examples import KARATE_EDGES, KARATE_WEIGHTED_EDGES, SHUFFLED_KARATE_EDGES
from tests.io.helpers import describe_graph, format_rows, list_suggestions, read_text
from tests.oracles import to_pair_set


@pytest.mark.parametrize("rows", [KARATE_EDGES, KARATE_WEIGHTED_EDGES])
@pytest.mark.parametrize("index", [False, True])
def test_pandas_default_header_is_skipped(rows, index):
    text = pd.DataFrame(rows).to_csv(index=index)
    assert fg.read_pairs(io.StringIO(text)).tolist() == [list(pair) for pair in KARATE_EDGES]


@pytest.mark.parametrize(
    "rows",
    [
        SHUFFLED_KARATE_EDGES,
        [(u + 1, v + 1) for u, v in SHUFFLED_KARATE_EDGES],
        [(u + 100, v + 100) for u, v in KARATE_EDGES],
        [(10, 20), (20, 30)],
        [(u + 1, v + 1) for u, v in KARATE_EDGES],
        [(u + 1, v + 1, w / 4) for u, v, w in KARATE_WEIGHTED_EDGES],
        [(u + 1, v + 1, 1_700_000_000 + w) for u, v, w in KARATE_WEIGHTED_EDGES],
    ],
)
def test_first_row_0_1_is_ambiguous_if_the_rows_do_not_continue_from_it(rows):
    text = pd.DataFrame(rows).to_csv(index=False)
    with pytest.raises(fg.InputError, match=r"(?s)header=True.*header=False"):
        read_text(text)
    assert to_pair_set(read_text(text, header=True).edges()) == to_pair_set([row[:2] for row in rows])


@pytest.mark.parametrize("separator", [" ", ","])
def test_default_pandas_header_above_words_is_not_an_edge(separator):
    text = format_rows([(0, 1), ("a", "b"), ("b", "c")], separator)
    assert list_suggestions(lambda: read_text(text)) == [{"header": True}, {"header": False}]


@pytest.mark.parametrize(
    "network",
    [
        *(
            make_graph(size)
            for make_graph in (nx.path_graph, nx.cycle_graph, nx.star_graph, nx.ladder_graph)
            for size in (3, 60)
        ),
        nx.karate_club_graph(),
        nx.complete_graph(12),
        nx.balanced_tree(2, 6),
        nx.barabasi_albert_graph(80, 2, seed=0),
        nx.watts_strogatz_graph(80, 4, 0.2, seed=0),
        nx.Graph([(0, 1), (2, 3), (4, 5)]),
        nx.Graph([(0, 1), (7, 8), (8, 1)]),
    ],
    ids=str,
)
@pytest.mark.parametrize("weight", [None, lambda index: 1, lambda index: 1 + index * 7 % 5, lambda index: 0.5 + index])
def test_read_graph_accepts_unambiguous_edge_list(network, weight):
    edges = list(network.edges)
    for rows in edges, [edge[::-1] for edge in edges]:
        text = format_rows((*edge, weight(index)) if weight else edge for index, edge in enumerate(rows))
        assert to_pair_set(read_text(text).edges()) == to_pair_set(edges)


@pytest.mark.parametrize(
    "edges",
    [
        list(nx.edge_bfs(nx.cycle_graph(300), 0)),
        [(0, 1), *sorted(((node, 1000 + node * 7 % 300) for node in range(1, 300)), key=str)],
        [(0, 1), (3, 5), *((node * 7 % 11, node) for node in range(12, 200))],
    ],
    ids=["breadth first", "sorted as text", "sorted by target"],
)
def test_first_row_0_1_is_data_in_other_edge_orders(edges):
    assert to_pair_set(read_text(format_rows(edges)).edges()) == to_pair_set(edges)


def test_first_row_0_1_is_data_above_negative_classes():
    classes = {0: 1, 1: -1, 2: -1, 3: -1, 4: -1}
    assert fg.read_labels(io.StringIO(format_rows(classes.items()))) == classes


def test_first_label_row_is_not_a_line_of_counts():
    classes = {0: "point", 1: "point", 2: "line"}
    assert fg.read_labels(io.StringIO(format_rows(classes.items(), " ")), fg.Graph.from_edges(KARATE_EDGES)) == classes


@pytest.mark.parametrize("suffix", ["", " 2.5"])
def test_line_of_counts_is_not_an_edge(suffix):
    text = "12 30\n" + "".join(f"{u} {v}{suffix}\n" for u, v in nx.icosahedral_graph().edges)
    assert {"header": True} in list_suggestions(lambda: read_text(text))
    assert describe_graph(read_text(text, header=True)) == ("undirected", 12, 30)


@pytest.mark.parametrize(
    "text",
    [
        "ann@x.org,bo@y.org\ncy@x.org,di@z.org\n",
        "http://a.org,http://b.org\nhttps://c.org/x,http://d.org\n",
        "a3f09b7c11d2e4f5,0b1c2d3e4f5a6b7c\nffe09b7ca1d2e4f0,9b1c2dde4f5a6b77\n",
    ],
)
def test_addresses_and_hashes_are_not_a_header(text):
    assert read_text(text).n_edges == 2


def test_ids_that_look_like_paired_names_are_not_a_header():
    assert read_text("site_a,site_b\nsite_c,site_d\n").n_edges == 2


@pytest.mark.parametrize("sep", ", \t")
def test_pandas_index_is_skipped_with_any_separator(sep):
    assert to_pair_set(read_text(pd.DataFrame(SHUFFLED_KARATE_EDGES).to_csv(sep=sep)).edges()) == to_pair_set(
        KARATE_EDGES
    )
