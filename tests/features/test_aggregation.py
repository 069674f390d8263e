import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastgraph.features.aggregation import compute_geometric_weights, sum_neighbor_averages
from tests.labels.helpers import UNDIRECTED_KINDS, compute_transition_matrix
from tests.oracles import generate_examples


@given(generate_examples(UNDIRECTED_KINDS), st.sampled_from([1, 3, 19]))
def test_neighbor_averages_equal_powers_of_transition_matrix(example, column_count):
    values = np.random.default_rng(0).normal(size=(len(example.nodes), column_count))
    matrix = compute_transition_matrix(example)
    expected = 0.5 * values + 2 * matrix @ matrix @ values - matrix @ matrix @ matrix @ values
    assert sum_neighbor_averages(example.graph, values, [0.5, 0, 2, -1]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("two_step", [False, True])
@pytest.mark.parametrize("eigenvalue", [1, -1, 0])
def test_truncated_geometric_series_is_exact_at_extreme_eigenvalues(eigenvalue, two_step):
    actual = np.polyval(compute_geometric_weights(0.9, 6, two_step)[::-1], eigenvalue)
    assert actual == pytest.approx(0.1 / (1 - 0.9 * eigenvalue ** (2 if two_step else 1)))
