"""`read_pairs` and `read_scores`."""

import io

import pytest

import fastgraph as fg
from tests.io.examples import INTEGER_GRAPH, TEXT_GRAPH


def test_read_pairs_converts_ids_to_the_type_of_the_graph():
    assert fg.read_pairs(io.StringIO("2,1\n1,2\n2,1\n"), TEXT_GRAPH).tolist() == [["2", "1"], ["1", "2"], ["2", "1"]]
    assert fg.read_pairs(io.StringIO("target;source\n1;3\n"), INTEGER_GRAPH).tolist() == [[3, 1]]
    assert fg.read_pairs(io.StringIO("x,1\ny,2\n"), TEXT_GRAPH).tolist() == [["x", "1"], ["y", "2"]]


def test_read_pairs_reports_the_line_of_an_unknown_id():
    with pytest.raises(fg.InputError, match="line 4: node 'x' is not in the graph"):
        fg.read_pairs(io.StringIO("source,target\n1,2\n\n1,x\n"), INTEGER_GRAPH)


def test_read_scores_returns_pairs_and_scores():
    pairs, scores = fg.read_scores(io.StringIO("Score,source,target\n-0.5,1,3\n"))
    assert (pairs.tolist(), scores.tolist()) == ([[1, 3]], [-0.5])
