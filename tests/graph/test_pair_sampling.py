import numpy as np
import pytest
from hypothesis import given

from fastgraph.graph.pair_sampling import get_non_edges_by_rank, sample_distinct_integers
from tests.oracles import generate_examples


@given(generate_examples())
def test_each_non_edge_has_one_rank(example):
    expected = np.argwhere(example.is_non_edge if example.directed else np.triu(example.is_non_edge))
    for step in 1, 5:
        non_edges = get_non_edges_by_rank(example.graph, np.arange(0, example.graph.n_non_edges, step))
        assert np.transpose(non_edges).tolist() == expected[::step].tolist()


@pytest.mark.parametrize(("population", "count"), [(5, 2), (5, 4), (100, 3)])
def test_sample_distinct_integers_is_sorted_and_uniform(population, count):
    rng = np.random.default_rng(0)
    trial_count = 4000
    samples = np.array([sample_distinct_integers(population, count, rng) for _ in range(trial_count)])
    assert (np.diff(samples) > 0).all()
    expected_frequency = trial_count * count / population
    assert np.abs(np.bincount(samples.ravel()) - expected_frequency).max() < 4 * expected_frequency**0.5
