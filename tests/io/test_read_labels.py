"""`read_labels`."""

import io

import pytest

import fastgraph as fg
from tests.io.examples import INTEGER_GRAPH, TEXT_GRAPH


@pytest.mark.parametrize(
    "text",
    [
        "1,bad\n2,\n4,ok\n",
        "paper\ttopic\n1\tbad\n4\tok\n4\tok\n",
        "Labels\n\nClass;Name;ID\nbad;a;1\nok;b;4\n",
        "label,node\r\nbad,1\r\nok,4\r\n",
    ],
)
def test_read_labels_accepts_common_layouts(text):
    assert fg.read_labels(io.StringIO(text), INTEGER_GRAPH) == {1: "bad", 4: "ok"}


def test_read_labels_rejects_two_classes_for_one_node():
    with pytest.raises(fg.InputError, match="node 'x' is both 0 and 1"):
        fg.read_labels(io.StringIO("x,0\ny,0\nx,1\n"), TEXT_GRAPH)


def test_read_labels_reports_the_line_of_an_unknown_node_below_any_header():
    with pytest.raises(fg.InputError, match="line 2: node 'w' is not in the graph"):
        fg.read_labels(io.StringIO("person,party\nw,p\nx,q\n"), TEXT_GRAPH)
