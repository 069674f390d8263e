"""`read_graph` on published files, streams and invalid input."""

import gzip
import random

import numpy as np
import pytest

import fastgraph as fg
from tests.data import get_data_path
from tests.io.helpers import read_text
from tests.oracles import to_pair_set

TRIANGLE_TEMPLATES = [
    "{a},{b}\n{b},{c}\n{c},{a}",
    "\ufeffsource,target\r\n{a},{b}\r\n{b},{c}\r\n{c},{a}\r\n",
    "source,target\r{a},{b}\r{b},{c}\r{c},{a}\r",
    "source,target,km\n{a},{b},5\r\n{b},{c},6\r\n{c},{a},7\r\n",
    "SOURCE ; Target\n {a} ; {b} \n{b};{c}\n\n;\n{c};{a};\n  \n",
    "Ends,,More,\nsource,target,kind,note\n{a},{b},x,y\n{b},{c},x,y\n{c},{a},x,y\n",
    "sep=;\nfrom;to\n{a};{b}\n{b};{c}\n{c};{a}\n",
    "My network\n\nfrom\tto\n{a}\t{b}\n{b}\t{c}\n{c}\t{a}\n",
    "My network,,\nfrom,to,\n{a},{b},\n{b},{c},\n{c},{a},\n",
    "Exported,today\nRows,3\n\nsrc,dst\n{a},{b}\n{b},{c}\n{c},{a}\n",
    "# A comment, with a comma\n# FromNodeId\tToNodeId\n{a}\t{b}\n# more\n{b}\t{c}\n{c}\t{a}\n",
    "#source,target\n{a},{b}\n{b},{c}\n{c},{a}\n",
    "% sym unweighted\n% 3 3 3\n{a}   {b}\n  {b} \t{c}  \n{c}\t{a}\n",
    "{a} {b} {{}}\n{b} {c} {{'weight': 3, 'kind': 'x'}}\n{c} {a} {{}}\n",
    "{a}|{b}\n{b}|{c}\n{c}|{a}\n",
    ",source,target\n0,{a},{b}\n1,{b},{c}\n2,{c},{a}\n",
    ",0,1\n0,{a},{b}\n1,{b},{c}\n2,{c},{a}\n",
    "id,weight,Target ID,Source ID\n7,1,{a},{b}\n8,1,{b},{c}\n9,1,{c},{a}\n",
    '"source","target"\n"{a}", "{b}"\n"{b}","{c}"\n"{c}","{a}"\n',
    'source,target,note\n{a},{b},"two\nlines"\n{b},{c},\n{c},{a},x;y\n',
    "source,target\n{a},{b}\nsource,target\n{b},{c}\n{c},{a}\n",
    "{a};{b};0,5\n{b};{c};1,5\n{c};{a};2,5\n",
]


def assert_is_triangle(template, ids):
    a, b, c = ids
    graph = read_text(template.format(a=a, b=b, c=c))
    assert to_pair_set(graph.edges()) == to_pair_set([(a, b), (b, c), (c, a)])


@pytest.mark.parametrize(
    ("name", "node_count", "edge_count"),
    [
        ("wiki-Vote.txt", 7115, 100_762),
        ("email-Enron.txt.gz", 36_692, 183_831),
        ("CollegeMsg.txt.gz", 1899, 13_838),
        ("foodweb-baydry.konect", 128, 2106),
        ("chesapeake.mtx", 39, 170),
        ("power.gt", 4941, 6594),
        ("netzschleuder-openflights-edges.csv", 3214, 18_858),
    ],
)
def test_read_graph_counts_nodes_and_edges_of_published_file(name, node_count, edge_count):
    graph = fg.read_graph(get_data_path(f"files/{name}"), directed=False)
    assert (graph.n_nodes, graph.n_edges) == (node_count, edge_count)


def test_cleaning_counts_every_skipped_line():
    graph = read_text("Title\n# note\n\nsource,target\n1,2\n\n2,1\n% more\n3,3\n2,3\n")
    assert graph.n_edges + sum(graph.cleaning.values()) == 10
    assert graph.cleaning["blank lines skipped"] == graph.cleaning["comment lines skipped"] == 2


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1,2\n" * 1000 + "3\n", {}, "line 1,001: expected 2 fields"),
        ("a,b\nWashington, DC,b\nb,c\nc,a\n", {}, "line 2: expected 2 fields"),
        ("source,target\n\n1,2\n3,\n", {}, "line 4: the target is missing"),
        ('a,b\nb,c\n"c,d\nd,a\n', {}, "line 3: a quote opens"),
        ('a,b\nb,c\n"c,d\nd",a\n', {"quote": '"'}, "line 3: the source holds a line break"),
        ("gene,partner\nTP,BRCA\nBRCA,ATM\n", {}, "(?s)header=True.*header=False"),
        ("source,target\nsource,middle\nmiddle,target\n", {}, "(?s)header=True.*header=False"),
        ("from,to\nid,id\n1,2\n2,3\n3,4\n", {}, "second header"),
        ("from,to\n-,-\n1,2\n2,3\n3,4\n", {}, "second header"),
        ("#DIV/0!,2\n2,3\n", {}, "line 1: .* comment or data"),
        ("#py,java\njava,go\ngo,#py\n", {}, "line 1: .* comment=''"),
        ("Smith, J;Doe, J\nDoe, J;Li, X\n", {}, "sep=';'"),
        ("1,2.0\n2,3.5\n", {}, "'2' and '2.0' both occur"),
        ("1,2\n2,3E+00\n3,1.5\n", {}, "'3' and '3E.00' both occur"),
        ("from,to\n1,2\n2,NA\n3,NA\n", {}, "numbers but 'NA'.* text_ids=True"),
        ("1.0,2.0\n2.0,nan\n", {"bipartite": True}, "numbers but 'nan'"),
        ("a,b\nb,Zürich\n".encode("cp1252"), {}, "line 2: .* encoding="),
        ("a,b\nb,c\n".encode("utf-16"), {}, "encoding="),
        ("a,b\nb,c\n", {"encoding": "utf-16"}, "encoding="),
        ("a,b\n", {"encoding": "klingon"}, "unknown encoding"),
        ("id,gene,partner\n1,7,8\n", {}, "source='gene', target='partner'"),
        ("", {}, "no edges"),
        ("source,target\n", {}, "no edges"),
        ("1\n2\n", {}, "expected 2 columns"),
        ("a,b,w\n1,2,3\n", {"weight": "km"}, "no column 'km' .* 'a', 'b', 'w'"),
        ("1,2\n", {"weight": 2}, "past the last column"),
        ("1,2,3\n\n2,3,x\n", {"weight": 2}, "line 3: the weight 'x' is not a number"),
        ("1,2,3\n2,3,nan\n", {"weight": 2}, "line 2: .* not a finite"),
        ("1,2,3\n2,3,-1\n", {"weight": 2}, "line 2: .* negative"),
        ("1;2;1,500\n2;3;7\n", {"weight": 2}, "line 1: .* decimal="),
        ("1,2,01/02/2024\n2,3,03/04/2024\n", {"time": 2}, "line 1: .* time_format="),
        ("1,2,2024-01-02\n2,3,soon\n", {"time": 2}, "line 2: cannot read the time 'soon'"),
        (gzip.compress(b"1,2\n" * 9000)[:-12], {}, "truncated"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_read_graph_error_names_its_cause(text, options, message):
    with pytest.raises(fg.InputError, match=message):
        read_text(text, **options)


def test_options_resolve_each_ambiguity():
    assert read_text("gene,partner\nTP,BRCA\n", header=True).n_edges == 1
    assert read_text("gene,partner\nTP,BRCA\n", header=False).n_edges == 2
    assert read_text("#py,java\njava,go\n", comment="").n_edges == 2
    assert read_text("#py,java\njava,go\n", comment="#").n_edges == 1
    assert read_text("Smith, J;Doe, J\nDoe, J;Li, X\n", sep=";").n_nodes == 3
    assert read_text("1,2.0\n2,3.0\n", text_ids=True).n_nodes == 4
    assert read_text("1,2\n2,NA\n", text_ids=True).n_nodes == 3
    for encoding in "cp1252", "utf-16":
        assert "Zürich" in read_text("a,b\nb,Zürich\n".encode(encoding), encoding=encoding).nodes


def test_fuzzed_text_gives_a_graph_or_an_input_error(small_blocks):
    rng = random.Random(0)
    outcomes = set()
    for _ in range(1500):
        data = bytearray(rng.choice(TRIANGLE_TEMPLATES).format(a=1, b="b", c=3).encode() * rng.choice([1, 9]))
        for _ in range(rng.randint(1, 4)):
            offset = rng.randrange(len(data))
            data[offset : offset + rng.randint(0, 3)] = rng.choices(b"\0\t\n\r \"#%',;{}01x\xff", k=rng.randint(1, 3))
        try:
            graph = read_text(bytes(data), **rng.choice([{}, {"weight": 2}, {"time": 2}, {"sep": " "}]))
            outcomes.add(np.all(graph.csr.indices < graph.n_nodes))
        except fg.InputError:
            outcomes.add("rejected")
    assert outcomes == {True, "rejected"}


@pytest.mark.parametrize("ids", [(10, 20, 30), ("ann", "bo", "cy")])
@pytest.mark.parametrize("template", TRIANGLE_TEMPLATES)
def test_read_graph_accepts_common_text_layouts(template, ids):
    assert_is_triangle(template, ids)


@pytest.mark.parametrize("ids", [(10, 20, 30), ("ann", "bo", "cy")])
@pytest.mark.parametrize(
    "template",
    [
        '"V1" "V2"\n"1" {a} {b}\n"2" {b} {c}\n"3" {c} {a}\n',
        '"","X1","X2"\n"1",{a},{b}\n"2",{b},{c}\n"3",{c},{a}\n',
        "Source Node Target Node\n{a} {b}\n{b} {c}\n{c} {a}\n",
        "# From Node ID  To Node ID\n{a} {b}\n{b} {c}\n{c} {a}\n",
        "gene1,gene2\n{a},{b}\n{b},{c}\n{c},{a}\n",
        "Person A,Person B\n{a},{b}\n{b},{c}\n{c},{a}\n",
    ],
)
def test_read_graph_accepts_row_names_and_multiword_headers(template, ids):
    assert_is_triangle(template, ids)
