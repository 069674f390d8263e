import numpy as np
import pytest
from hypothesis import assume, given

import fastgraph as fg
from fastgraph.evaluation.negative_sampling.sampling import sample_negatives
from tests.evaluation.negative_sampling.helpers import hold_out_edges
from tests.oracles import GRAPH_KINDS, Example, generate_examples


def compute_sampling_weights(example, train):
    return np.outer(train.degree("out"), train.degree("in")) * example.is_non_edge


@pytest.mark.parametrize("kind", GRAPH_KINDS[::2])
@pytest.mark.parametrize("node_count", [60, 700], ids=["listing", "rejection"])
def test_degree_negatives_are_proportional_to_degree(kind, node_count):
    example = Example(0, node_count, 2 / node_count, kind, hubs=3)
    rng = np.random.default_rng(0)
    pool, _ = hold_out_edges(example.graph, 5, rng)
    weights = compute_sampling_weights(example, pool.train)
    samples = [sample_negatives("degree", pool, 4, rng) for _ in range(500)]
    assert all(len(set(sample.to_keys())) == 4 for sample in samples)
    sampled_weights = np.concatenate([weights[sample.source, sample.target] for sample in samples])
    assert sampled_weights.min() > 0
    expected_mean_log = (weights * np.log(np.maximum(weights, 1))).sum() / weights.sum()
    assert np.log(sampled_weights).mean() == pytest.approx(expected_mean_log, abs=0.12)


@given(generate_examples(smallest=6))
def test_degree_negatives_can_be_exhausted_but_not_exceeded(example):
    assume(example.graph.n_edges > 2)
    rng = np.random.default_rng(0)
    pool, _ = hold_out_edges(example.graph, 2, rng)
    is_possible = compute_sampling_weights(example, pool.train) > 0
    expected = np.argwhere(is_possible if example.directed else np.triu(is_possible)).tolist()
    assert np.transpose(sample_negatives("degree", pool, len(expected), rng)).tolist() == expected
    with pytest.raises(fg.InputError, match=f"at most {len(expected)}"):
        sample_negatives("degree", pool, len(expected) + 1, rng)
