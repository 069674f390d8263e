"""Accuracy, calibration and significance of predictions on held-out labels."""

import math
from typing import NamedTuple

import numpy as np

from fastgraph.arrays import divide_or_zero

_CALIBRATION_BIN_COUNT = 10
_Z_95_PERCENT = 1.96

# The outcomes of neighbors are correlated, so the tails of these z-scores are heavier than normal.
_SIGNIFICANT_GAIN_Z = 3.0
_SIGNIFICANT_ASSOCIATION_Z = 4.0
_INCONCLUSIVE_ASSOCIATION_Z = 2.5
_MIN_CONCLUSIVE_LABEL_COUNT = 20
"""Fewer labels could hardly be significant even if every prediction were correct."""


class Validation(NamedTuple):
    """The performance of a classification on held-out labels.

    Attributes
    ----------
    n_labels : int
        The number of held-out labels.
    accuracy : float
        The fraction of them that was predicted correctly. An undecided node counts as incorrect.
    interval : tuple of float
        An approximate 95% Wilson interval of `accuracy`, for nodes that resemble the known ones.
    baseline : float
        The accuracy of always predicting the most common class.
    calibration_error : float
        The difference between confidence and accuracy, averaged over ten equal-width bins of confidence that are
        weighted by their number of decided nodes.
    beats_baseline : bool
        Whether `accuracy` is significantly higher than `baseline`.
    has_signal : bool or None
        Whether `beats_baseline` holds or the probabilities are significantly associated with the true classes. It is
        `None` if the evidence is inconclusive.
    """

    n_labels: int
    accuracy: float
    interval: tuple[float, float]
    baseline: float
    calibration_error: float
    beats_baseline: bool
    has_signal: bool | None


def compute_calibration_error(confidence: np.ndarray, is_correct: np.ndarray) -> float:
    """Return the expected calibration error, as `Validation.calibration_error` defines it."""
    bins = np.minimum(confidence * _CALIBRATION_BIN_COUNT, _CALIBRATION_BIN_COUNT - 1).astype(np.int64)
    bin_errors = np.bincount(bins, confidence - is_correct)
    return float(np.abs(bin_errors).sum() / max(len(bins), 1))


def _compute_wilson_interval(proportion: float, sample_size: float) -> tuple[float, float]:
    correction = _Z_95_PERCENT**2 / sample_size
    center = proportion + correction / 2
    margin = math.sqrt(correction * proportion * (1 - proportion) + correction**2 / 4)
    low = (center - margin) / (1 + correction)
    high = (center + margin) / (1 + correction)
    return max(low, 0.0), min(high, 1.0)


def _compute_association_z(probabilities: np.ndarray, y_true: np.ndarray, class_fractions: np.ndarray) -> float:
    """Return the z-score of the probability of the true classes, against classes drawn from `class_fractions`."""
    centered = probabilities - (probabilities @ class_fractions)[:, None]
    standard_error = np.sqrt((np.square(centered) @ class_fractions).sum())
    return float(divide_or_zero(centered[np.arange(len(y_true)), y_true].sum(), standard_error))


def evaluate_predictions(
    probabilities: np.ndarray, y_pred: np.ndarray, y_true: np.ndarray, prior: np.ndarray, is_cross_validated: bool
) -> Validation:
    """Compare held-out `probabilities` and `y_pred` (-1 where undecided) with the most common class of `prior`.

    If `is_cross_validated`, each label was used to predict the others. The outcomes of two neighbors are then
    correlated, so the interval uses half the sample size.
    """
    label_count = len(y_true)
    is_decided = y_pred >= 0
    is_correct = y_pred == y_true
    is_baseline_correct = y_true == prior.argmax()
    accuracy = float(is_correct.mean())

    # McNemar's test.
    gain = is_correct.sum() - is_baseline_correct.sum()
    discordant_count = (is_correct != is_baseline_correct).sum()
    beats_baseline = bool(gain > _SIGNIFICANT_GAIN_Z * math.sqrt(discordant_count))

    class_fractions = np.bincount(y_true, minlength=len(prior)) / label_count
    association_z = _compute_association_z(probabilities[is_decided], y_true[is_decided], class_fractions)
    has_signal: bool | None
    if beats_baseline or association_z > _SIGNIFICANT_ASSOCIATION_Z:
        has_signal = True
    elif association_z > _INCONCLUSIVE_ASSOCIATION_Z or label_count < _MIN_CONCLUSIVE_LABEL_COUNT:
        has_signal = None
    else:
        has_signal = False

    return Validation(
        n_labels=label_count,
        accuracy=accuracy,
        interval=_compute_wilson_interval(accuracy, label_count / 2 if is_cross_validated else label_count),
        baseline=float(is_baseline_correct.mean()),
        calibration_error=compute_calibration_error(probabilities[is_decided].max(axis=1), is_correct[is_decided]),
        beats_baseline=beats_baseline,
        has_signal=has_signal,
    )
