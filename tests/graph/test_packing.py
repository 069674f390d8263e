"""Writing a graph to the stored format, and validating it when it is read."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

import fastgraph as fg
from fastgraph.graph.packing import pack_graph
from fastgraph.storage.container import write_container
from tests.oracles import assert_same_graph, generate_examples, make_path

VERSION_1_PATH = Path(__file__).with_name("version1.fg")


@given(generate_examples())
def test_save_and_read_round_trip(tmp_path_factory, example):
    path = tmp_path_factory.getbasetemp() / "example.fg"
    example.graph.save(path)
    graph = fg.read_graph(path)
    assert_same_graph(graph, example.graph)
    assert fg.recommend(graph).to_arrow() == fg.recommend(example.graph).to_arrow()


def test_read_graph_opens_version_1_file():
    graph = fg.read_graph(VERSION_1_PATH)
    expected = fg.Graph.from_edges([("ann", 7), ("bö", 7), ("bö", 9)], weights=[3, 2, 4], bipartite=True)
    assert_same_graph(graph, expected)
    assert graph.attributes["name"].tolist() == ["Ann", "Bö", "Seven", "Nine"]
    assert graph.events.time.tolist() == [10, 20, 30, 40]
    assert graph.cleaning == {"repeated edges merged, adding weights": 1}


def test_read_graph_detects_truncation_or_flipped_bit_at_every_offset(tmp_path):
    data = VERSION_1_PATH.read_bytes()
    path = tmp_path / "g.fg"
    for offset in range(len(data)):
        flipped_data = bytearray(data)
        flipped_data[offset] ^= 1
        for corrupt_data in data[:offset], flipped_data:
            path.write_bytes(corrupt_data)
            with pytest.raises(fg.InputError, match="damaged"):
                fg.read_graph(path)
            path.unlink()  # Overwriting an existing file is much slower than creating one.


@pytest.mark.parametrize(
    "invalid_arrays",
    [
        {"indices": np.array([1, 0, 3, 1], np.int32)},
        {"indices": np.array([1, 0, -1, 1], np.int32)},
        {"indices": np.array([1, 0, 2, 1], np.int64)},
        {"indptr": np.array([0, 9, 3, 4])},
        {"indptr": np.array([0, 1, 3, 2**40])},
        {"ids": np.arange(2)},
    ],
)
def test_read_graph_rejects_invalid_arrays_with_valid_checksums(invalid_arrays, tmp_path):
    metadata, arrays = pack_graph(make_path(3))
    write_container(tmp_path / "g.fg", "graph", 1, metadata, arrays | invalid_arrays)
    with pytest.raises(fg.InputError, match="damaged"):
        fg.read_graph(tmp_path / "g.fg")


def test_error_for_newer_version_suggests_upgrade(tmp_path):
    write_container(tmp_path / "g.fg", "graph", 2, {}, {})
    with pytest.raises(fg.InputError, match=r"version 2.*upgrade"):
        fg.read_graph(tmp_path / "g.fg")


def test_overwriting_file_does_not_change_open_graph(tmp_path):
    make_path(5).save(tmp_path / "g.fg")
    open_graph = fg.read_graph(tmp_path / "g.fg")
    make_path(2).save(tmp_path / "g.fg")
    assert len(open_graph.edges()) == 4
    assert fg.read_graph(tmp_path / "g.fg").n_edges == 1


def test_save_rejects_ids_that_json_cannot_encode(tmp_path):
    with pytest.raises(fg.InputError, match="cannot be stored"):
        fg.Graph.from_edges([(frozenset(), 1)]).save(tmp_path / "g.fg")
    assert not list(tmp_path.iterdir())
