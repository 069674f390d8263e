"""Correct and Smooth (Huang, He, Singh, Lim and Benson, 2021), which refines any model's probabilities on a graph."""

from collections.abc import Iterator, Sequence

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.features.aggregation import (
    average_neighbors,
    compute_geometric_weights,
    sum_last_axis,
    sum_normalized_powers,
)
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.labels.methods.base import Candidate, ClassificationTask, ClassScorer

DEFAULT_ALPHA = 0.8
_HOP_COUNT = 10


def correct_and_smooth(
    task: ClassificationTask, probabilities: np.ndarray, codes: np.ndarray, alpha: float
) -> np.ndarray:
    """Add the propagated errors of the known nodes to `probabilities`, insert the known labels, and propagate that.

    If `alpha` is 0, return `probabilities` unchanged.
    """
    if not alpha:
        return probabilities
    hop_weights = compute_geometric_weights(alpha, _HOP_COUNT)
    is_known = codes >= 0
    labels = task.encode_one_hot(codes[is_known])
    errors = np.zeros(probabilities.shape, np.float32)
    errors[is_known] = labels - probabilities[is_known]
    corrected = np.maximum(probabilities + sum_normalized_powers(task.graph, errors, hop_weights), 0, dtype=np.float32)
    corrected[is_known] = labels
    smoothed = sum_normalized_powers(task.graph, corrected, hop_weights)
    return divide_or_zero(smoothed, sum_last_axis(smoothed))


def measure_neighbor_agreement(task: ClassificationTask, probabilities: np.ndarray, codes: np.ndarray) -> float:
    """Return the agreement of known nodes with their neighbors' known or predicted classes: 0 at random, at most 1.

    The probabilities of known nodes are not used, so a model may have been trained on those nodes.
    """
    is_known = codes >= 0
    predictions = probabilities.astype(np.float32)
    predictions[is_known] = task.encode_one_hot(codes[is_known])
    is_measured = is_known & (get_row_strengths(task.graph) > 0)
    if not is_measured.any():
        return 0.0
    labels = predictions[is_measured]
    neighbor_means = average_neighbors(task.graph, predictions)[is_measured]
    agreement = sum_last_axis(labels * neighbor_means).mean()
    expected_agreement = labels.mean(axis=0) @ neighbor_means.mean(axis=0)
    return float(divide_or_zero(agreement - expected_agreement, 1 - expected_agreement))


class CorrectAndSmooth(ClassScorer):
    """`correct_and_smooth` on fixed `probabilities`, for each of `alphas`."""

    def __init__(self, task: ClassificationTask, probabilities: np.ndarray, alphas: Sequence[float]) -> None:
        super().__init__(task, [{"method": "correct_and_smooth", "alpha": alpha} for alpha in alphas])
        self._probabilities = probabilities

    def iterate_scores(self, codes: np.ndarray, settings: Sequence[Candidate]) -> Iterator[np.ndarray]:
        for setting in settings:
            yield correct_and_smooth(self.task, self._probabilities, codes, setting["alpha"])
