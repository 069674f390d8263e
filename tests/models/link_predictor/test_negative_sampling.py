import numpy as np
import pytest

from fastgraph.models.link_predictor.negative_sampling import (
    compute_expected_sample_counts,
    get_default_mix,
    sample_candidate_pairs,
)
from fastgraph.models.link_predictor.pair_features import PairFeatures
from tests.models.helpers import UNLIMITED_BUDGET, as_pairs
from tests.oracles import GRAPH_KINDS, Example


@pytest.mark.parametrize("kind", GRAPH_KINDS[::2])
def test_expected_sample_counts_match_observed_counts(kind):
    node_count = 14
    positive_count = 100_000
    example = Example(3, node_count, 0.3, kind)
    graph = example.graph
    mix = get_default_mix(graph)
    features = PairFeatures(graph, None, UNLIMITED_BUDGET)
    observed_counts = np.zeros((node_count, node_count))
    np.add.at(observed_counts, sample_candidate_pairs(features, mix, positive_count, np.random.default_rng(0)), 1)

    non_edges = np.argwhere(example.is_non_edge if graph.directed else np.triu(example.is_non_edge))
    counts_per_fold = compute_expected_sample_counts(features, mix, features.compute_columns(as_pairs(non_edges)))
    fold_size = graph.n_edges / 10
    expected = counts_per_fold * positive_count / fold_size
    poisson_deviations = np.sqrt(expected)
    assert (np.abs(observed_counts[*non_edges.T] - expected) < 5 * poisson_deviations).all()
