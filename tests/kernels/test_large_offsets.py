"""Index arithmetic past 2**31 and 2**32 entries, on rows that start that far into a sparse file."""

import dataclasses

import numpy as np
import pytest

import fastgraph as fg
from fastgraph.graph import structure
from tests.oracles import Example


@pytest.mark.parametrize("boundary", [2**31, 2**32])
def test_results_are_equal_when_rows_cross_offset_boundary(boundary, tmp_path):
    example = Example(0, 300, 0.05, hubs=5)
    graph = example.graph
    entries = graph.csr.indices
    offset = boundary - len(entries) // 2
    indices = np.memmap(tmp_path / "sparse", np.int32, "w+", shape=offset + len(entries))
    indices[offset:] = entries
    csr = structure.make_csr(graph.csr.indptr + offset, np.asarray(indices), structure.NO_WEIGHTS, 0)
    shifted_graph = dataclasses.replace(graph, csr=csr)
    pairs = example.to_id_pairs(np.argwhere(example.is_valid_pair)[::5])
    for compute_result in (
        lambda graph: fg.score_pairs(graph, pairs, example.list_methods()),
        lambda graph: graph.has_edges(pairs),
        lambda graph: graph.components(),
        lambda graph: fg.recommend(graph).score,
        lambda graph: fg.recommend(graph, method="l3").target,
        lambda graph: fg.propagate_labels(graph, {1: "a", 2: "b"}, tolerance=1e-12).scores,
    ):
        np.testing.assert_allclose(compute_result(shifted_graph), compute_result(graph), rtol=1e-9)
    (tmp_path / "sparse").unlink()
