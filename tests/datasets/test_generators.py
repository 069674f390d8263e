import numpy as np
import pytest

import fastgraph as fg


def test_block_model_densities_match_probabilities():
    graph, labels = fg.datasets.block_model("mixed", 0)
    densities = graph.to_scipy().toarray().reshape(4, 150, 4, 150).mean(axis=(1, 3))
    np.testing.assert_allclose(densities[[0, 3]], [[0.08, 0.05, 0.03, 0.05], [0.05, 0.03, 0.05, 0.08]], atol=0.007)
    assert labels[::150].tolist() == [0, 1, 0, 1]


def test_sparse_block_model_scales_to_million_nodes():
    graph, _ = fg.datasets.block_model(sizes=[10**6], probabilities=[[2e-8]])
    assert graph.n_edges == pytest.approx(10_000, rel=0.05)
