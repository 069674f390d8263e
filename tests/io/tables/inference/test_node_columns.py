"""Rule 8: which columns hold the node, the label and the score."""

import io

import pytest

import fastgraph as fg
from tests.io.examples import TEXT_GRAPH
from tests.io.helpers import format_rows, list_suggestions


@pytest.mark.parametrize(
    ("header", "make_row"),
    [
        ("node,x,y,cluster\n", lambda node: (node, node / 3, node / 7, node % 2)),
        ("node,category,label\n", lambda node: (node, node % 3, node % 2)),
        ("id,group,target\n", lambda node: (node, "train", node % 2)),
        ("Id,Label,modularity_class\n", lambda node: (node, f"name {node}", node % 2)),
        ("id,community,new_id\n", lambda node: (node + 5000, node % 2, node)),
    ],
)
def test_label_column_is_chosen_by_name_and_values(header, make_row):
    graph = fg.Graph.from_edges([], nodes=40)
    labels = fg.read_labels(io.StringIO(header + format_rows(map(make_row, range(40)))), graph)
    assert labels == {node: node % 2 for node in range(40)}


def test_two_likely_label_columns_are_suggested():
    suggestions = list_suggestions(lambda: fg.read_labels(io.StringIO("id,group,type\n1,a,x\n2,a,y\n3,b,y\n")))
    assert [options["label"] for options in suggestions] == ["group", "type"]


@pytest.mark.parametrize(
    "text",
    [
        "person,party\nx,p\ny,q\n",
        "party,person\np,x\nq,y\n",
        "person,2020\nx,p\ny,q\n",
        ",party\nx,p\ny,q\n",
        '"","person","party"\n"1","x","p"\n"2","y","q"\n',
        '"person" "party"\n"1" "x" "p"\n"2" "y" "q"\n',
        "person,age,class\nx,3,p\ny,4,q\n",
    ],
)
def test_graph_nodes_identify_the_header_and_the_node_column(text):
    assert fg.read_labels(io.StringIO(text), TEXT_GRAPH) == {"x": "p", "y": "q"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,age,party\nx,3,p\ny,4,q\n", "(?s)label='age'.*label='party'"),
        ("Id,Label,party\nx,X,0\ny,Y,1\nz,Z,1\n", "Gephi; pass label="),
        ("x Mr. Hi\ny Officer\nz Officer\n", "label=1"),
        ("0,1\nx,0\ny,0\n", "header=True"),
    ],
)
def test_ambiguous_label_column_is_an_error(text, message):
    with pytest.raises(fg.InputError, match=message):
        fg.read_labels(io.StringIO(text), TEXT_GRAPH)


def test_predicted_class_is_not_the_score():
    _, scores = fg.read_scores(io.StringIO("u,v,prediction,probability\n1,2,1,0.75\n2,3,0,0.25\n"))
    assert scores.tolist() == [0.75, 0.25]


def test_true_label_is_not_the_score():
    assert fg.read_scores(io.StringIO("u,v,label,pred\n1,3,1,0.25\n"))[1].tolist() == [0.25]
    with pytest.raises(fg.InputError, match=r"(?s)score='truth'.*score='gcn'"):
        fg.read_scores(io.StringIO("u,v,truth,gcn\n1,3,1,0.25\n"))
