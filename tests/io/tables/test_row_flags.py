"""Gephi's `Type` and edge labels."""

import io

import pandas as pd
import pytest

import fastgraph as fg
from tests.io.helpers import describe_graph, format_rows, list_suggestions, read_text


def test_gephi_type_gives_each_edge_its_direction():
    text = "Source,Target,Type,Weight\na,b,Directed,2\nb,c,Undirected,3\n"
    for graph in read_text(text, weight="weight"), fg.from_table(pd.read_csv(io.StringIO(text)), weight="Weight"):
        assert graph.edges().tolist() == [["a", "b"], ["b", "c"], ["c", "b"]]
        assert graph.weights().tolist() == [2, 3, 3]
    assert describe_graph(read_text(text, directed=False)) == ("undirected", 3, 2)
    assert read_text("Source,Target,Type\n1,2,friend\n").kind == "undirected"


def test_directed_edge_in_a_later_block_is_reported(small_blocks):
    with pytest.raises(fg.InputError, match=r"line 202: .* directed=True"):
        read_text("Source,Target,Type\n" + "1,2,Undirected\n" * 200 + "2,3,Directed\n")


def test_rows_labeled_0_do_not_silently_become_edges(small_blocks):
    text = "source,target,label\n" + format_rows((node, node + 1, int(node < 200)) for node in range(210))
    frame = pd.read_csv(io.StringIO(text))
    for read in lambda **options: read_text(text, **options), lambda **options: fg.from_table(frame, **options):
        assert [read(**options).n_edges for options in list_suggestions(read)] == [200, 210]
    assert read_text(text, edge_label="label").cleaning["rows labeled as non-edges skipped"] == 10
    with pytest.raises(fg.InputError, match="line 3: the edge label 'x'"):
        read_text("source,target,ok\n1,2,1\n2,3,x\n", edge_label="ok")


@pytest.mark.parametrize(
    "text", ["u,v,label\n1,2,1\n2,3,1\n", "u,v,label\n1,2,1\n2,3,-1\n", "u,v,amount,label\n1,2,5,0\n2,3,7,1\n"]
)
def test_label_column_without_non_edges_is_ignored(text):
    assert read_text(text).n_edges == 2
