import numpy as np
import pytest

import fastgraph as fg
from fastgraph.graph.cache import is_cached
from fastgraph.links.families import overlap
from tests.oracles import OVERLAP_METHODS


def make_hub_graph(leaf_count, hub_count, weight_kind, directed):
    """Return a graph whose hubs each reach most leaves, with a few edges among the leaves."""
    rng = np.random.default_rng(0)
    leaves = np.arange(hub_count, hub_count + leaf_count)
    hubs, leaf_indices = np.nonzero(rng.random((hub_count, leaf_count)) < 0.9)
    hub_edges = np.column_stack([hubs, leaves[leaf_indices]])
    edges = np.concatenate([hub_edges, hub_edges[:, ::-1], rng.choice(leaves, (leaf_count // 5, 2))])
    weights_by_kind = {"none": None, "real": rng.uniform(0.1, 3, len(edges)), "tied": rng.integers(0, 3, len(edges))}
    return fg.Graph.from_edges(edges, weights=weights_by_kind[weight_kind], directed=directed)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weight_kind", ["none", "real", "tied"])
@pytest.mark.parametrize("hub_count", [1, 2, 5])
def test_hub_index_and_scan_return_equal_links(hub_count, weight_kind, directed, monkeypatch):
    graph = make_hub_graph(30_000, hub_count, weight_kind, directed)
    nodes = graph.nodes[::500]
    excluded_pairs = [(node, 7) for node in nodes]

    def recommend_with_each_method():
        return [
            fg.recommend(graph, k, method, nodes, exclude=excluded_pairs).to_arrow()
            for method in OVERLAP_METHODS
            for k in (1, 20)
        ]

    monkeypatch.setattr(overlap, "_INDEX_WORK_FACTOR", np.inf)
    expected = recommend_with_each_method()
    monkeypatch.setattr(overlap, "_INDEX_WORK_FACTOR", 0)
    assert recommend_with_each_method() == expected
    assert is_cached(overlap._get_hub_index, graph, "direction and length")
