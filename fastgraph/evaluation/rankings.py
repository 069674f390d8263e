"""The ranking of test edges against negatives under one method, from which curves and tests are computed."""

from typing import NamedTuple

import numpy as np

from fastgraph.graph.pairs import Pairs
from fastgraph.metrics import ScoreHistogram

type Ranking = SampledRanking | ExhaustiveRanking
type RankingKey = tuple[int, str]
"""The index of a method, and a kind of negatives."""


def _compute_placements(scores: np.ndarray, other_scores: np.ndarray) -> np.ndarray:
    """Return the fraction of `other_scores` that are below each score, with a tie counting half."""
    sorted_scores = np.sort(other_scores)
    doubled_ranks = sorted_scores.searchsorted(scores, "left") + sorted_scores.searchsorted(scores, "right")
    return doubled_ranks / (2 * len(sorted_scores))


class SampledRanking(NamedTuple):
    """The scores of the test edges and of a list of negatives."""

    positive_scores: np.ndarray
    negative_scores: np.ndarray
    negative_pairs: Pairs

    @property
    def negative_count(self) -> int:
        return len(self.negative_scores)

    def to_histogram(self) -> ScoreHistogram:
        return ScoreHistogram.from_scores(self.positive_scores, self.negative_scores)

    def compute_positive_placements(self) -> np.ndarray:
        """Return the fraction of the negatives that rank below each positive. Their mean is the AUC."""
        return _compute_placements(self.positive_scores, self.negative_scores)

    def compute_negative_placements(self) -> np.ndarray:
        """Return the fraction of the positives that rank below each negative."""
        return _compute_placements(self.negative_scores, self.positive_scores)


class ExhaustiveRanking(NamedTuple):
    """The score histogram of the test edges and all non-edges, and the bin of each test edge."""

    histogram: ScoreHistogram
    positive_bins: np.ndarray

    @property
    def negative_count(self) -> int:
        return int(self.histogram.negatives.sum())

    def to_histogram(self) -> ScoreHistogram:
        return self.histogram

    def compute_positive_placements(self) -> np.ndarray:
        """Return the fraction of the negatives that rank below each positive. Their mean is the AUC."""
        counts = self.histogram.negatives
        placement_by_bin = (counts.cumsum() - counts / 2) / counts.sum()
        return placement_by_bin[self.positive_bins]
