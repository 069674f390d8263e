import numpy as np
import pytest
from hypothesis import assume, given

import fastgraph as fg
from fastgraph.evaluation.negative_sampling.hard import count_free_endpoints, sample_hard
from tests.evaluation.negative_sampling.helpers import hold_out_edges
from tests.oracles import Example, compute_score_matrix, generate_examples


@given(generate_examples(smallest=8))
def test_hard_negatives_are_distinct_non_edges_that_share_an_endpoint(example):
    assume(example.graph.n_edges > 3)
    rng = np.random.default_rng(0)
    pool, positives = hold_out_edges(example.graph, 3, rng)
    max_length = int(sum(count_free_endpoints(example.graph, positives)).min())
    assume(max_length)
    for row_length in {1, min(4, max_length), max_length}:
        features = rng.random((example.graph.n_nodes, 3))
        negatives = sample_hard(pool, positives, row_length, rng, features)
        assert example.is_non_edge[negatives.source, negatives.target].all()
        assert all(len(set(row)) == row_length for row in negatives.to_keys().reshape(3, row_length))
        keeps_source = negatives.source == positives.source.repeat(row_length)
        keeps_target = negatives.target == positives.target.repeat(row_length)
        assert (keeps_source | keeps_target).all()
    with pytest.raises(fg.InputError, match=f"at most {max_length}"):
        sample_hard(pool, positives, max_length + 1, rng)


def test_first_hard_negative_has_highest_resource_allocation():
    example = Example(0, 60, 0.2)
    rng = np.random.default_rng(0)
    pool, positives = hold_out_edges(example.graph, 10, rng)
    example.matrix[positives.source, positives.target] = 0
    example.matrix[positives.target, positives.source] = 0
    scores = compute_score_matrix(example, "resource_allocation") * example.is_non_edge
    negatives = sample_hard(pool, positives, 6, rng)
    first_scores = scores[negatives.source, negatives.target][::6]
    np.testing.assert_allclose(first_scores, scores[positives.source].max(axis=1))
