"""Ids, numbers and times in text."""

import io

import numpy as np
import pytest

import fastgraph as fg
from tests.io.helpers import read_text
from tests.oracles import to_pair_set


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("NA,US\nnull,US\nNAN,US\n", ["NA", "NAN", "US", "null"]),
        ("007,7\n7,8\n", ["007", "7", "8"]),
        ("9007199254740993,9007199254740992,0.5\n9007199254740992,1,0.5\n", [1, 2**53, 2**53 + 1]),
        ("1,2\n2,1000000\n", [1, 2, 1_000_000]),
        ("1,2\n2,x\n", ["1", "2", "x"]),
        ("x,1\n1,2\n", ["1", "2", "x"]),
        ("-5,0\n0,+5\n-0,0\n", ["+5", "-0", "-5", "0"]),
        ("1,9223372036854775808\n", ["1", "9223372036854775808"]),
        ("java,C#\nC#,F#\n", ["C#", "F#", "java"]),
        ("alice,bob\nbob,carol\ncarol,alice\n", ["alice", "bob", "carol"]),
        ("u1,i1\nu2,i2\n", ["i1", "i2", "u1", "u2"]),
        ("node1,node2\nnode2,node3\n", ["node1", "node2", "node3"]),
        ("u,v\nv,w\n", ["u", "v", "w"]),
        ("New York,Los Angeles\nNew York,San Jose\n", ["Los Angeles", "New York", "San Jose"]),
        ("user 1\titem 1\nuser 2\titem 1\n", ["item 1", "user 1", "user 2"]),
        ('"a, b","say ""hi"""\n"a, b",5" disk\n', ['5" disk', "a, b", 'say "hi"']),
        ('"New York" Boston\nBoston "La Paz"\n', ["Boston", "La Paz", "New York"]),
        ("=1+1,<b>x</b>\n=1+1,Zürich\n", ["<b>x</b>", "=1+1", "Zürich"]),
    ],
)
def test_ids_are_read_exactly(text, nodes):
    assert read_text(text).nodes.tolist() == nodes


def test_text_id_in_a_later_block_makes_all_ids_text(small_blocks):
    assert read_text("1,2\n" * 30_000 + "2,x\n").nodes.tolist() == ["1", "2", "x"]


@pytest.mark.parametrize("float_text", ["100000.0", "1e+05", f"{100_000:.18e}"])
def test_whole_floats_match_integer_ids(float_text):
    floats = f"2.0,{float_text}\n{float_text},3.0\n"
    for graph in read_text("2,100000\n100000,3\n"), read_text("2,100000\n100000,3\n3,x\n"), read_text(floats):
        expected = to_pair_set(graph.edges()) - to_pair_set([("3", "x")])
        for text in floats, "2,100000\n100000,3\n":
            for new_nodes in False, True:
                assert to_pair_set(fg.read_pairs(io.StringIO(text), graph, new_nodes=new_nodes)) == expected
            assert set(fg.read_labels(io.StringIO(text), graph)) < set(graph.nodes.tolist())
    assert read_text(floats).nodes.tolist() == [2, 3, 100_000]
    assert read_text(f"1,100000\n1,{float_text}\n", bipartite=True).edges().tolist() == [[1, 100_000]]
    assert fg.read_pairs(io.StringIO(floats)).tolist() == [[2, 100_000], [100_000, 3]]


def test_floats_do_not_match_integers_if_fractional_or_with_text_ids():
    graph = read_text("1,2\n2,3\n")
    assert fg.read_pairs(io.StringIO("1.0,9.0\n1,2.5\n"), graph, new_nodes=True).tolist() == [[1, 9], [1, "2.5"]]
    with pytest.raises(fg.InputError, match=r"node '2\.0' is not in the graph"):
        fg.read_pairs(io.StringIO("1,2.0\n"), graph, text_ids=True)
    assert np.ravel(fg.read_features(io.StringIO("id,x\n3.0,7\n2.0,6\n1.0,5\n"), graph)).tolist() == [5, 6, 7]


@pytest.mark.parametrize("text", ['a,b,"2,250.25"', "a;b;2.250,25", "a;b;2\xa0250,25", "a b 2250,25"])
def test_thousands_marks_are_removed(text):
    assert read_text(text, weight=2, sep=text[1]).weights() == 2250.25


def test_weight_column_is_read_only_if_requested():
    text = "Miles;A;B\n2,5;x;y\n1.000,25;y;z\n"
    assert not read_text(text, source="a", target=2).weighted
    assert read_text(text, source="a", target=2, weight="MILES").weights().tolist() == [2.5, 1000.25]


def test_decimal_comma_in_a_later_block_is_reported(small_blocks):
    text = "1\t2\t1.000\n" * 100 + "2\t3\t2,5\n"
    with pytest.raises(fg.InputError, match=r"line 101: .* decimal="):
        read_text(text, weight=2)
    assert read_text(text, weight=2, decimal=",").weights().tolist() == [100_000, 2.5]


@pytest.mark.parametrize(
    "times",
    [
        ["1704153600", "1705276800"],
        ["2024-01-02", "2024-01-15"],
        ["2024-01-02T01:00:00+01:00", "2024-01-15T00:00:00Z"],
        ["02/01/2024", "15/01/2024"],
        ["1/2/2024 0:00", "1/15/2024 0:00"],
        ["02.01.2024", "15.01.2024"],
        ["2 Jan 2024", "January 15 2024"],
        ["2024/01/02", "2024/01/15"],
    ],
)
def test_common_date_formats_are_parsed(times):
    graph = read_text(f"from,to,when\n3,4,{times[1]}\n1,2,{times[0]}\n", time="when")
    assert graph.events.time.tolist() == [1704153600, 1705276800]
