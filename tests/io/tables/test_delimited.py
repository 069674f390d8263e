"""Quoting, repeated headers and NetworkX's literals in delimited text."""

import csv
import io

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastgraph as fg
from fastgraph.io.tables import text_blocks
from tests.io.helpers import read_text
from tests.oracles import to_pair_set

NODE_NAMES = st.text('ab1 ,;"#\té', min_size=1, max_size=6).filter(lambda name: name == name.strip())


@given(
    st.lists(st.tuples(NODE_NAMES, NODE_NAMES, st.text('a,"\n', max_size=90)), min_size=1, max_size=60),
    st.sampled_from(",;\t"),
)
def test_csv_module_output_round_trips(rows, sep):
    text = io.StringIO()
    csv.writer(text, delimiter=sep).writerows([("source", "target", "note"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_blocks, "BLOCK_BYTES", 256)
        pairs = fg.read_pairs(io.StringIO(text.getvalue()), sep=sep, header=True, comment="", quote='"', text_ids=True)
    assert pairs.tolist() == [list(row[:2]) for row in rows]


def test_concatenated_pandas_files_skip_the_repeated_header():
    assert read_text(",0,1\n0,5,7\n,0,1\n0,7,9\n").edges().tolist() == [[5, 7], [7, 9]]


def test_edge_0_1_is_not_skipped_as_a_repeated_header():
    assert read_text(",0,1\n0,0,1\n1,1,x\n").n_edges == 2


@pytest.mark.parametrize("delimiter", " ,\t")
@pytest.mark.parametrize("data", [False, ["weight"], True])
@pytest.mark.parametrize(
    "network",
    [nx.grid_2d_graph(9, 9), nx.cartesian_product(nx.grid_2d_graph(2, 2), nx.path_graph(["a", "b c"]))],
    ids=str,
)
def test_networkx_tuple_nodes_are_single_fields(network, data, delimiter, tmp_path, monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", 1024)
    nx.set_edge_attributes(network, 2.5, "weight")
    nx.write_edgelist(network, tmp_path / "a.txt", delimiter=delimiter, data=data)
    graph = fg.read_graph(tmp_path / "a.txt", weight=2 if data else None)
    assert to_pair_set(graph.edges()) == to_pair_set([(str(u), str(v)) for u, v in network.edges])
    assert not data or set(graph.weights()) == {2.5}
    assert list(map(tuple, fg.read_pairs(tmp_path / "a.txt", fg.from_networkx(network)))) == list(network.edges)


def test_parentheses_inside_ids_are_preserved():
    assert read_text("Paris (Texas, US)\tRome\nRome\tOslo (N)\n").nodes.tolist() == [
        "Oslo (N)",
        "Paris (Texas, US)",
        "Rome",
    ]


def test_weights_are_extracted_from_networkx_dicts():
    text = "0 1 {'kind': 'x', 'weight': 4}\n1 2 {}\n2 3 {'weight': np.float64(0.5), 'old_weight': 9}\n"
    assert read_text(text, weight=2).weights().tolist() == [4, 1, 0.5]
