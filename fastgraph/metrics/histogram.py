"""Ranking metrics and curves from counts of scores, for when there are too many negatives to store."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastgraph.kernels.metrics.rank_statistics import count_by_score
from fastgraph.metrics.score_arrays import ScoresLike, as_score_array, sort_scores


class Curve(NamedTuple):
    """The points of a ROC or precision-recall curve, from the highest threshold to the lowest.

    Attributes
    ----------
    x : numpy.ndarray
        The false positive rate of a ROC curve, or the recall of a precision-recall curve.
    y : numpy.ndarray
        The true positive rate of a ROC curve, or the precision of a precision-recall curve.
    """

    x: np.ndarray
    y: np.ndarray


class ScoreHistogram(NamedTuple):
    """The number of positives and of negatives in each bin of scores, in ascending order.

    A bin that contains positives covers exactly one score. That determines every ranking metric, so negatives can be
    counted instead of stored.
    """

    positives: np.ndarray
    negatives: np.ndarray

    @classmethod
    def from_scores(cls, positive_scores: ScoresLike, negative_scores: ScoresLike) -> ScoreHistogram:
        """Return a histogram with a bin for each distinct score. Rows of `negative_scores` are pooled."""
        positive = as_score_array(positive_scores, "positive")
        negative = as_score_array(negative_scores, "negative", max_dimensions=2).ravel()
        positive, negative = sort_scores(positive, negative)
        positive_counts, negative_counts = np.zeros((2, len(positive) + len(negative)), np.int64)
        bin_count = count_by_score(positive, negative, positive_counts, negative_counts)
        return cls(positive_counts[:bin_count], negative_counts[:bin_count])

    def _count_above_thresholds(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the true and the false positive counts at each non-empty bin, highest first, after a leading 0."""
        is_nonempty = (self.positives + self.negatives)[::-1] > 0
        true_positives = np.concatenate([[0.0], self.positives[::-1][is_nonempty].cumsum()])
        false_positives = np.concatenate([[0.0], self.negatives[::-1][is_nonempty].cumsum()])
        return true_positives, false_positives

    def compute_metrics(self, ks: Sequence[int] = ()) -> dict[str, float]:
        """Return the metrics of `compute_ranking_metrics`, and the precision at each of `ks`.

        If a tie spans rank k, the precision is its expectation over a random order of the tied pairs.
        """
        true_positives, false_positives = self._count_above_thresholds()
        pair_counts = true_positives + false_positives
        negative_count = false_positives[-1]
        positive_fractions = np.diff(true_positives) / true_positives[-1]
        higher_negative_counts = (false_positives[1:] + false_positives[:-1]) / 2  # A tie counts half.
        values = {
            "auc": 1 - positive_fractions @ higher_negative_counts / negative_count,
            "average_precision": positive_fractions @ (true_positives[1:] / pair_counts[1:]),
            "mrr": positive_fractions @ (1 / (1 + higher_negative_counts)),
        }
        for k in ks:
            values[f"hits_at_{k}"] = positive_fractions @ (false_positives[1:] < k) if k <= negative_count else math.nan
        for k in ks:
            values[f"precision_at_{k}"] = np.interp(k, pair_counts, true_positives) / min(k, pair_counts[-1])
        return {name: float(value) for name, value in values.items()}

    def roc_curve(self) -> Curve:
        """Return the false and true positive rates, starting at the origin."""
        true_positives, false_positives = self._count_above_thresholds()
        return Curve(false_positives / false_positives[-1], true_positives / true_positives[-1])

    def precision_recall_curve(self) -> Curve:
        """Return the recall and the precision."""
        true_positives, false_positives = self._count_above_thresholds()
        recall = true_positives[1:] / true_positives[-1]
        precision = true_positives[1:] / (true_positives + false_positives)[1:]
        return Curve(recall, precision)
