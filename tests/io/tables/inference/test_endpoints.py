"""Rules 4 and 5: which columns hold the endpoints, in tables like those of real data sets."""

import io
import random

import pandas as pd
import pytest

import fastgraph as fg
from tests.io.examples import KARATE_EDGES, SHUFFLED_KARATE_EDGES
from tests.io.helpers import format_rows, list_suggestions, read_text
from tests.oracles import to_pair_set

RNG = random.Random(0)
INTEGER_EDGES = [tuple(RNG.sample(range(100, 180), 2)) for _ in range(300)]
TEXT_EDGES = [(f"N{u}", f"N{v}") for u, v in INTEGER_EDGES]


def make_table(header, make_row, pairs=TEXT_EDGES):
    return header + format_rows(make_row(index, u, v) for index, (u, v) in enumerate(pairs))


def assert_edges(graph, pairs):
    assert to_pair_set(graph.edges()) == to_pair_set(pairs)


@pytest.mark.parametrize(
    ("header", "make_row"),
    [
        ("caller,callee,start,end\n", lambda row, u, v: (u, v, f"09:{row % 60:02}", f"10:{row % 60:02}")),
        ("home,away,score1,score2\n", lambda row, u, v: (u, v, row % 4, row % 3)),
        ("block,hash,from_address,to_address\n", lambda row, u, v: (row // 50, f"h{row}", u, v)),
        ("subject,predicate,object\n", lambda row, u, v: (u, f"p{row % 3}", v)),
        ("", lambda row, u, v: ("2024-01-05", u, v)),
        ("", lambda row, u, v: (u, "->", v)),
        ("", lambda row, u, v: (u, v, row % 90, row % 80)),
        ("from,to\n-----,-----\n", lambda row, u, v: (u, v)),
        ("winner,loser\n", lambda row, u, v: (u, v)),
        ("V1,V2\n", lambda row, u, v: (u, v)),
    ],
)
def test_unambiguous_endpoints_need_no_option(header, make_row):
    assert_edges(read_text(make_table(header, make_row)), TEXT_EDGES)


@pytest.mark.parametrize(
    ("header", "make_row"),
    [
        (
            "employee,manager,from,to\n",
            lambda row, u, v: (u, v, 1990 + row % 20, 2015 + row % 9 if row % 5 else "present"),
        ),
        ("drug,target,source\n", lambda row, u, v: (u, v, f"db{row % 3}")),
        ("transaction,payer,payee\n", lambda row, u, v: (f"T{10000 + row}", u, v)),
        ("gene,symbol,partner\n", lambda row, u, v: (u, f"S{u[1:]}", v)),
        ("", lambda row, u, v: (u, f"relation{row % 4}", v)),
        ("", lambda row, u, v: (1_600_000_000 + row, u, v)),
        ("", lambda row, u, v: (row / 7, u, v)),
    ],
)
def test_ambiguous_endpoints_are_suggested(header, make_row):
    text = make_table(header, make_row)
    graphs = [read_text(text, **options) for options in list_suggestions(lambda: read_text(text))]
    assert to_pair_set(TEXT_EDGES) in [to_pair_set(graph.edges()) for graph in graphs]


def test_ip_addresses_are_preferred_to_ports():
    addresses = [(f"10.0.0.{u}", f"10.0.0.{v}") for u, v in INTEGER_EDGES]
    text = make_table("src_ip,dst_ip,src_port,dst_port\n", lambda row, u, v: (u, v, 50_000 + row, 443), addresses)
    assert_edges(read_text(text), addresses)


@pytest.mark.parametrize("header", ["", "Lfd,gene,partner\n"])
@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize(
    "rows", [KARATE_EDGES, SHUFFLED_KARATE_EDGES, [(10, 20), (20, 30), (30, 10)], [("u1", "i1"), ("u2", "i1")]]
)
def test_row_counter_is_not_chosen_as_an_endpoint(header, start, rows):
    text = header + format_rows((index, *row) for index, row in enumerate(rows, start))
    with pytest.raises(fg.InputError, match=r"source=(1|'gene'), target=(2|'partner')"):
        read_text(text)
    assert read_text(text, source=1, target=2).n_edges == len(rows)


def test_row_counter_is_detected_in_frames_parquet_and_labels(tmp_path):
    frame = pd.DataFrame(
        [(index, *pair) for index, pair in enumerate(SHUFFLED_KARATE_EDGES)], columns=["n", "gene", "partner"]
    )
    frame.to_parquet(tmp_path / "a.parquet")
    for read in lambda: fg.from_table(frame), lambda: fg.read_graph(tmp_path / "a.parquet"):
        with pytest.raises(fg.InputError, match="source='gene', target='partner'"):
            read()
    text = "n,member,club\n" + format_rows((index, 33 - index, "x") for index in range(34))
    with pytest.raises(fg.InputError, match="node='member'"):
        fg.read_labels(io.StringIO(text), fg.Graph.from_edges(KARATE_EDGES), label="club")


@pytest.mark.parametrize("parent", [lambda node: node // 2, lambda node: 1], ids=["tree", "star"])
def test_children_numbered_from_2_are_not_a_row_counter(parent):
    rows = [(node, parent(node), 1 + node * node % 97) for node in range(2, 200)]
    assert to_pair_set(read_text(format_rows(rows)).edges()) == to_pair_set([row[:2] for row in rows])


@pytest.mark.parametrize(
    "text", ["(0, 1)\n(1, 2)\n", "a (0, 1)\nb (0, 1)\n", "[0, 1]\n[1, 2]\n", "('a', 'b', 3)\n('b', 'c', 4)\n"]
)
def test_ids_with_unclosed_brackets_are_rejected(text):
    with pytest.raises(fg.InputError, match="never closes its bracket"):
        read_text(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b,c\na,0,2,1\nb,2,0,0\nc,1,0,0\n", "adjacency matrix"),
        ("0 1 1\n1 0 0\n1 0 0\n", "adjacency matrix"),
        ("a likes b\nb likes c\nc knows a\n", "source=0, target=2"),
        ("year,author,coauthor\n2001,a,b\n2002,b,c\n", "which two"),
        ("Ann Lee Bo Ray {}\nBo Ray Cy Dee {}\n", "hold spaces"),
    ],
)
def test_first_two_columns_are_rejected_if_they_are_not_edges(text, message):
    with pytest.raises(fg.InputError, match=message):
        read_text(text)


def test_triples_and_ratings_are_read_with_options():
    assert read_text("a likes b\nb likes c\n", source=0, target=2).nodes.tolist() == ["a", "b", "c"]
    assert read_text("1,tea,2\n2,tea,3\n3,jam,1\n", bipartite=True).n_nodes == 5
