"""Formats that describe a whole graph: graph-tool, matrices, Pajek, and those that NetworkX parses."""

import contextlib
import io
import json
import struct
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite

import fastgraph as fg
from tests.io.helpers import read_text
from tests.oracles import GRAPH_KINDS, Example, assert_same_graph, generate_mutations


def make_gt_bytes(byte_order, n_nodes=3, first_degree=2):
    """Return the edges 0 -> 1, 0 -> 2 and 1 -> 2 with weights and names, encoded from the format's specification."""

    def pack(layout, *values):
        return struct.pack(byte_order + layout, *values)

    def pack_string(value):
        return pack("Q", len(value)) + value

    header = "⛾ gt".encode() + bytes([1, byte_order == ">"]) + pack_string(b"hello") + pack("?Q", True, n_nodes)
    adjacency_lists = pack("QBB", first_degree, 1, 2) + pack("QB", 1, 2) + pack("Q", 0)
    property_count = pack("Q", 2)
    # A property has a key type (1: vertex, 2: edge), a name, a value type (4: double, 6: string) and its values.
    weights = b"\2" + pack_string(b"weight") + b"\4" + pack("3d", 0.5, 2, 3)
    names = b"\1" + pack_string(b"name") + b"\6" + b"".join(map(pack_string, [b"a", b"", b"c"]))
    return header + adjacency_lists + property_count + weights + names


MATRIX_MARKET = b"%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 0.5\n2 3 1.5\n"
PAJEK_VERTICES = '*Vertices 3\n1 "a" 0.1 0.2\n2 b\n3 "c c"\n'


@pytest.mark.parametrize("byte_order", "<>")
def test_gt_file_is_read_in_both_byte_orders(byte_order):
    graph = fg.read_graph(io.BytesIO(make_gt_bytes(byte_order)))
    assert_same_graph(graph, fg.Graph.from_edges([(0, 1), (0, 2), (1, 2)], weights=[0.5, 2, 3], directed=True))
    assert graph.attributes["name"].tolist() == ["a", "", "c"]


def test_directed_option_adds_the_reverse_of_undirected_edges():
    undirected = make_gt_bytes("<").replace(b"hello\1", b"hello\0")
    graph = fg.read_graph(io.BytesIO(undirected), directed=True)
    assert graph.weights().tolist() == [0.5, 2, 0.5, 3, 2, 3]
    assert fg.read_graph(io.StringIO("*Vertices 2\n*Edges\n1 2\n"), directed=True).edges().tolist() == [[1, 2], [2, 1]]


@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_matrix_files_round_trip(kind, tmp_path):
    graph = Example(0, 11, 0.4, kind).graph
    mmwrite(tmp_path / "g.mtx", graph.to_scipy())
    sparse.save_npz(tmp_path / "g.npz", graph.to_scipy())
    assert_same_graph(fg.read_graph(tmp_path / "g.mtx"), graph)
    assert fg.read_graph(tmp_path / "g.npz").edges().tolist() == (graph.edges() - 1).tolist()
    assert not fg.read_graph(tmp_path / "g.npz", weight=False).weighted


@pytest.mark.parametrize("kind", GRAPH_KINDS[:4])
@pytest.mark.parametrize("ids", ["from one", "long text"])
@pytest.mark.parametrize(
    ("suffix", "write"),
    [("graphml", nx.write_graphml), ("gexf", nx.write_gexf), ("gml", nx.write_gml), ("net", nx.write_pajek)],
)
def test_files_that_networkx_writes_round_trip(kind, ids, suffix, write, tmp_path):
    graph = Example(0, 9, 0.3, kind, ids).graph
    write(graph.to_networkx(), tmp_path / f"g.{suffix}")
    assert_same_graph(fg.read_graph(tmp_path / f"g.{suffix}"), graph)


@pytest.mark.parametrize(
    "data",
    [
        make_gt_bytes("<", n_nodes=2**40),
        make_gt_bytes("<", first_degree=2**63),
        make_gt_bytes("<", first_degree=2**33),
        MATRIX_MARKET.replace(b"3 3 2", b"3 3 9000000000"),
        MATRIX_MARKET.replace(b"3 3 2", b"900000000 900000000 2"),
        MATRIX_MARKET.replace(b"coordinate", b"array").replace(b"3 3 2", b"90000 90000"),
    ],
)
def test_impossible_declared_size_is_rejected_before_allocation(data):
    for valid_data in (MATRIX_MARKET, make_gt_bytes("<")):  # Imports and compilation must not count below.
        fg.read_graph(io.BytesIO(valid_data))
    tracemalloc.start()
    with pytest.raises(fg.InputError, match=r"past the end|declares"):
        fg.read_graph(io.BytesIO(data))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 1 << 20


@pytest.mark.filterwarnings("ignore:No key type for id:UserWarning")  # NetworkX warns about a mutated key.
@pytest.mark.parametrize("name", ["g.gt", "g.mtx", "g.npz", "g.parquet", "g.graphml", "g.gml", "g.net"])
def test_fuzzed_graph_file_gives_a_graph_or_an_input_error(name, tmp_path):
    path = tmp_path / name
    graph = Example(0, 6, 0.5, "weighted").graph
    writers = {
        "g.gt": lambda: path.write_bytes(make_gt_bytes("<")),
        "g.mtx": lambda: path.write_bytes(MATRIX_MARKET),
        "g.npz": lambda: sparse.save_npz(path, graph.to_scipy(), compressed=False),
        "g.parquet": lambda: graph.to_pandas().to_parquet(path),
        "g.graphml": lambda: nx.write_graphml(graph.to_networkx(), path),
        "g.gml": lambda: nx.write_gml(graph.to_networkx(), path),
        "g.net": lambda: nx.write_pajek(graph.to_networkx(), path),
    }
    writers[name]()
    accepted_count = 0
    for data in generate_mutations(path.read_bytes(), 300):
        path.write_bytes(data)
        with contextlib.suppress(fg.InputError):
            fuzzed_graph = fg.read_graph(path)
            assert np.all(fuzzed_graph.csr.indices < fuzzed_graph.n_nodes)
            accepted_count += 1
    assert accepted_count < 300


@pytest.mark.parametrize(
    ("text", "kind", "edges"),
    [
        ("*Vertices 3\n*Edges\n1 2\n2 3 c Blue\n", "undirected", [[1, 2], [2, 3]]),
        (PAJEK_VERTICES + "*Arcs\n*Edges\n1 2\n", "undirected", [["a", "b"]]),
        (PAJEK_VERTICES + "*Arcs\n1 2\n*Edges\n2 3\n", "directed", [["a", "b"], ["b", "c c"], ["c c", "b"]]),
        (
            PAJEK_VERTICES + "*Edgeslist\n1 2 3\n*Partition p\n*Vertices 3\n1\n2\n1\n",
            "undirected",
            [["a", "b"], ["a", "c c"]],
        ),
        (PAJEK_VERTICES + "*Matrix\n0 2 0\n0 0 0\n0 0 0\n", "weighted, directed", [["a", "b"]]),
        ("% two-mode\r\n*Vertices 3 1\r\n\r\n*Edges\r\n1 2\r\n3 1\r\n", "bipartite", [[1, 2], [1, 3]]),
        ("*Vertices 2\n1 same\n2 same\n*Edges\n1 2\n", "undirected", [[1, 2]]),
    ],
)
def test_pajek_sections_give_the_expected_edges(text, kind, edges, tmp_path):
    (tmp_path / "g.net").write_bytes(text.encode())
    graph = fg.read_graph(tmp_path / "g.net")
    assert (graph.kind, graph.edges().tolist()) == (kind, edges)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"*Vertices 2\n*Edges\n1 3\n", "line 3 .* no vertex 3"),
        (b"*Vertices 9000000000\n", "declares"),
        (b"*Vertices 2\n*Edges\n1 2\n*Network b\n", "second network"),
        (b"*Vertices 1\n1 Z\xfcrich\n", "encoding="),
    ],
)
def test_invalid_pajek_error_names_its_cause(data, message):
    with pytest.raises(fg.InputError, match=message):
        fg.read_graph(io.BytesIO(data))


def test_graphml_names_and_default_weights_apply_and_gml_values_are_noted(tmp_path):
    network = nx.Graph([("n0", "n1"), ("n1", "n2", {"weight": 2.0})], edge_default={"weight": 5.0})
    nx.set_node_attributes(network, {"n0": "a", "n1": "b", "n2": "c"}, "name")
    nx.write_graphml(network, tmp_path / "g.graphml")
    graph = fg.read_graph(tmp_path / "g.graphml")
    assert (graph.nodes.tolist(), graph.weights().tolist()) == (["a", "b", "c"], [5, 2])
    nx.write_gml(nx.Graph([(1, 2, {"value": 3})]), tmp_path / "g.gml")
    assert any("weight='value'" in note for note in fg.read_graph(tmp_path / "g.gml").cleaning)


@pytest.mark.parametrize("kind", GRAPH_KINDS[:4])
@pytest.mark.parametrize("key", ["edges", "links"])
def test_node_link_json_round_trips(kind, key):
    graph = Example(0, 9, 0.2, kind, "long text").graph
    assert_same_graph(read_text(json.dumps(nx.node_link_data(graph.to_networkx(), edges=key)), format="json"), graph)


def test_d3_links_may_refer_to_node_indices():
    document = {"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}], "links": [{"source": 2, "target": 0}]}
    assert read_text(json.dumps(document), format="json").edges().tolist() == [["a", "c"]]
