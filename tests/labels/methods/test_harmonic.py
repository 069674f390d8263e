import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastgraph.labels.methods.base import ClassificationTask
from fastgraph.labels.methods.harmonic import Harmonic
from tests.labels.helpers import UNDIRECTED_KINDS, compute_first_scores, compute_transition_matrix, make_random_codes
from tests.oracles import generate_examples, make_path


@given(generate_examples(UNDIRECTED_KINDS, largest=60), st.sampled_from([1, 3, 19]))
def test_harmonic_function_equals_dense_solution(example, class_count):
    codes = make_random_codes(len(example.nodes), class_count)
    task = ClassificationTask(example.graph, class_count, 0)
    is_free = (codes < 0) & task.mark_reachable_nodes(codes)
    system = np.eye(len(codes)) - is_free[:, None] * compute_transition_matrix(example)
    expected = np.linalg.solve(system, task.encode_one_hot(codes))
    scorer = Harmonic(task)
    assert compute_first_scores(scorer, codes) == pytest.approx(expected, abs=1e-6)
    assert scorer.converged


def test_harmonic_function_is_linear_on_path():
    codes = np.array([0, *[-1] * 499, 1], np.int32)
    scores = compute_first_scores(Harmonic(ClassificationTask(make_path(501), 2, 0)), codes)
    assert scores[:, 1] == pytest.approx(np.linspace(0, 1, 501), abs=1e-6)
