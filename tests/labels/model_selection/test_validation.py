import numpy as np
import pytest
from scipy.stats import binomtest

from fastgraph.labels.model_selection.validation import compute_calibration_error, evaluate_predictions


def test_calibration_error_weights_each_bin_by_its_size():
    confidence = np.array([0.95, 1.0, 0.55, 0.55])
    assert compute_calibration_error(confidence, np.array([1, 0, 1, 0])) == pytest.approx(1.05 / 4)


def evaluate_with_undecided_nodes(is_cross_validated):
    """Evaluate 32 correct predictions and 8 undecided nodes."""
    y_true = np.arange(40) % 2
    y_pred = np.where(np.arange(40) < 32, y_true, -1)
    return evaluate_predictions(np.eye(2)[y_true], y_pred, y_true, np.array([0.5, 0.5]), is_cross_validated)


def test_undecided_nodes_count_as_incorrect():
    validation = evaluate_with_undecided_nodes(is_cross_validated=False)
    assert (validation.accuracy, validation.baseline, validation.calibration_error) == (0.8, 0.5, 0)


@pytest.mark.parametrize(("is_cross_validated", "success_count", "sample_size"), [(False, 32, 40), (True, 16, 20)])
def test_accuracy_interval_equals_wilson_interval(is_cross_validated, success_count, sample_size):
    expected = binomtest(success_count, sample_size).proportion_ci(method="wilson")
    assert evaluate_with_undecided_nodes(is_cross_validated).interval == pytest.approx(tuple(expected), abs=1e-4)
