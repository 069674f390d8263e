"""Conversions, scores and `.gt` files, compared with graph-tool itself."""

from pathlib import Path

import numpy as np
import pytest

import fastgraph as fg
from tests.oracles import GRAPH_KINDS, Example, assert_same_graph, compute_score_matrix

gt = pytest.importorskip("graph_tool", reason="graph-tool is not installed; see `make conda-env`")
topology = pytest.importorskip("graph_tool.topology")


@pytest.mark.parametrize("ids", ["gaps", "text", "tuples"])
@pytest.mark.parametrize("kind", [kind for kind in GRAPH_KINDS if "bipartite" not in kind])
def test_graph_tool_round_trip(kind, ids):
    graph = Example(0, 12, 0.2, kind, ids).graph
    assert_same_graph(fg.from_graph_tool(graph.to_graph_tool(), ids="id"), graph)


@pytest.mark.parametrize(
    ("method", "graph_tool_method"),
    [
        ("jaccard", "jaccard"),
        ("sorensen", "dice"),
        ("cosine", "salton"),
        ("adamic_adar", "inv-log-weight"),
        ("resource_allocation", "resource-allocation"),
        ("leicht_holme_newman", "leicht-holme-newman"),
    ],
)
def test_scores_equal_graph_tool(method, graph_tool_method):
    example = Example(0, 30, 0.3)
    indices = np.argwhere(example.is_valid_pair)
    expected = topology.vertex_similarity(example.graph.to_graph_tool(), graph_tool_method, indices)
    np.testing.assert_allclose(fg.score_pairs(example.graph, example.to_id_pairs(indices), method), expected)
    np.testing.assert_allclose(compute_score_matrix(example, method)[tuple(indices.T)], expected)


class TouchOnUnpickle:
    """An object that creates the file `path` when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("suffix", [".gt", ".gt.gz", ".gt.bz2", ".gt.xz"])
@pytest.mark.parametrize("node_count", [255, 256, 70_000])
def test_read_graph_matches_saved_view_and_does_not_unpickle(suffix, node_count, tmp_path):
    rng = np.random.default_rng(0)
    network = gt.Graph(node_count, directed=True)
    network.add_edge_list(rng.integers(node_count, size=(300, 2)))
    for value_type in gt.value_types()[:-1]:  # The last type is a Python object, which is added below.
        network.ep[value_type] = network.new_ep(value_type)
        network.gp[value_type] = network.new_gp(value_type)
    network.gp["vector<string>"] = ["a", "bc"]
    network.gp["pickled_object"] = network.new_gp("object", TouchOnUnpickle(tmp_path / "unpickled"))
    network.ep["weight"] = network.new_ep("double", vals=rng.random(300))
    view = gt.GraphView(network, vfilt=rng.random(node_count) < 0.8, efilt=rng.random(300) < 0.8, reversed=True)
    view.save(str(tmp_path / f"g{suffix}"))
    rows = view.get_edges([view.ep["weight"]])
    expected = fg.Graph.from_edges(rows[:, :2], view.get_vertices(), rows[:, 2], directed=True)
    assert_same_graph(fg.read_graph(tmp_path / f"g{suffix}"), expected)
    assert_same_graph(fg.from_graph_tool(view), expected)
    assert not (tmp_path / "unpickled").exists()
