import numpy as np
import pytest

from fastgraph.labels.methods.base import ClassificationTask
from fastgraph.labels.methods.correct_and_smooth import correct_and_smooth
from tests.oracles import Example, solve_propagation


def test_correct_and_smooth_equals_two_dense_propagations():
    example = Example(0, 40, 0.3, "weighted")
    codes = np.where(np.arange(40) < 12, np.arange(40) % 3, -1)
    probabilities = np.random.default_rng(0).dirichlet(np.ones(3), 40)
    labels = codes[:, None] == np.arange(3)
    is_known = codes[:, None] >= 0
    errors = is_known * (labels - probabilities)
    corrected = np.maximum(probabilities + solve_propagation(example.matrix, errors, 0.8), 0)
    expected = solve_propagation(example.matrix, np.where(is_known, labels, corrected), 0.8)
    actual = correct_and_smooth(ClassificationTask(example.graph, 3, 0), probabilities, codes, 0.8)
    assert actual == pytest.approx(expected / expected.sum(axis=1, keepdims=True), abs=1e-4)
