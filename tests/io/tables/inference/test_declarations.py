"""Rule 6: a graph kind that the file declares."""

import pyarrow as pa
import pytest

import fastgraph as fg
from tests.data import get_data_path
from tests.io.helpers import describe_graph, read_text


def test_konect_declares_direction():
    assert describe_graph(fg.read_graph(get_data_path("files/foodweb-baydry.konect"))) == ("directed", 128, 2137)
    assert read_text("% sym unweighted\n1 2\n2 1\n").kind == "undirected"
    assert read_text("% asym unweighted\n1 2\n2 1\n", directed=False).n_edges == 1


def test_konect_declares_bipartite():
    assert read_text("% bip unweighted\n1 1\n1 2\n").n_nodes == 3


def test_snap_comment_declares_nothing():
    assert read_text("# Directed graph (each unordered pair of nodes is saved once)\n1\t2\n").kind == "undirected"


def test_neo4j_id_spaces_declare_the_sides():
    assert read_text(":START_ID(P),:END_ID(P)\n1,2\n2,3\n").n_nodes == 3
    assert read_text("a:START_ID(P),b:END_ID(Q)\n1,2\n2,3\n").n_nodes == 4


@pytest.mark.parametrize("header", ["user,item", "userId,movieId", "Product ID,Customer ID"])
def test_user_and_item_names_declare_bipartite(header):
    text = f"{header}\n1,1\n1,2\n2,1\n"
    table = pa.table(dict(zip(header.split(","), [[1, 1, 2], [1, 2, 1]], strict=True)))
    for graph in read_text(text), fg.from_table(table):
        assert (graph.kind, graph.n_nodes, graph.n_edges) == ("bipartite", 4, 3)
    assert read_text(text, bipartite=False).n_nodes == read_text(text, directed=True).n_nodes == 2
    assert read_text(text.replace(header, "user1,user2")).n_nodes == 2


@pytest.mark.parametrize("header", ["book,user", "artistID,userID", "Game,Customer"])
def test_users_are_the_left_side(header):
    assert read_text(f"{header}\n7,1\n8,1\n").edges().tolist() == [[1, 7], [1, 8]]
