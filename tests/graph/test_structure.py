"""Building CSR arrays with the radix pass."""

import numpy as np
import pytest

import fastgraph as fg


@pytest.mark.parametrize(("node_count", "edge_count"), [(3000, 600_000), (300_000, 700_000), (9_000_000, 300_000)])
@pytest.mark.parametrize("directed", [False, True])
def test_build_csr_with_many_buckets_and_both_key_widths(node_count, edge_count, directed):
    edges = np.random.default_rng(0).integers(node_count, size=(edge_count, 2))
    non_loops = edges[edges[:, 0] != edges[:, 1]]
    oriented_edges = non_loops if directed else np.sort(non_loops, axis=1)
    sorted_keys = np.sort(oriented_edges @ [node_count, 1])
    expected_keys = sorted_keys[np.diff(sorted_keys, prepend=-1) > 0]

    graph = fg.Graph.from_edges(edges, node_count, directed=directed)

    np.testing.assert_array_equal(graph.edges() @ [node_count, 1], expected_keys)


def test_int32_ids_do_not_overflow():
    graph = fg.Graph.from_edges(np.array([(0, 40_000), (32_768, 40_000)], np.int32), nodes=131_072)
    assert graph.edges().tolist() == [[0, 40_000], [32_768, 40_000]]
