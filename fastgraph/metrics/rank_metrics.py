"""Ranking metrics from explicit arrays of scores."""

import math
from collections.abc import Sequence

import numpy as np

from fastgraph.errors import InputError, check_count
from fastgraph.execution.threads import run_ranges, split_range
from fastgraph.kernels.metrics.rank_statistics import sum_rank_statistics
from fastgraph.metrics.score_arrays import ScoresLike, as_score_array, check_not_nan, choose_common_dtype, sort_scores

_POSITIVES_PER_RANGE = 1 << 18
_BLOCKS_PER_HIT = 16


def compute_ranking_metrics(
    positive_scores: ScoresLike, negative_scores: ScoresLike, ks: Sequence[int] = ()
) -> dict[str, float]:
    """Return the AUC, average precision, MRR and Hits@K for each of `ks`, from one sort of each vector.

    >>> compute_ranking_metrics([3, 1], [2], [1])
    {'auc': 0.5, 'average_precision': 0.8333333333333333, 'mrr': 0.75, 'hits_at_1': 0.5}
    """
    positive = as_score_array(positive_scores, "positive")
    negative = as_score_array(negative_scores, "negative")
    positive, negative = sort_scores(positive, negative)
    range_sums = run_ranges(sum_rank_statistics, split_range(len(positive), _POSITIVES_PER_RANGE), positive, negative)
    means = [sum(terms) / len(positive) for terms in zip(*range_sums, strict=True)]
    mean_lower_negative_count, mean_precision, mean_reciprocal_rank = means
    metrics = {
        "auc": mean_lower_negative_count / len(negative),
        "average_precision": mean_precision,
        "mrr": mean_reciprocal_rank,
    }
    for k in ks:
        k = check_count("k", k)
        metrics[f"hits_at_{k}"] = _compute_hit_rate(positive, negative, k)
    return metrics


def _compute_hit_rate(positive: np.ndarray, sorted_negative: np.ndarray, k: int) -> float:
    """Return the fraction of `positive` above the k-th largest negative, or NaN if there are fewer than `k`."""
    if k > len(sorted_negative):
        return math.nan
    return int(np.count_nonzero(positive > sorted_negative[-k])) / len(positive)


def compute_shared_hit_rate(positive: np.ndarray, negative: np.ndarray, k: int) -> float:
    """Return Hits@K against one unsorted vector of negatives, sorting only the largest of them."""
    check_not_nan(positive.max(), "positive")
    # The k-th largest block maximum is a lower bound of the k-th largest negative, and excludes nearly all others.
    block_size = len(negative) // (_BLOCKS_PER_HIT * k) + 1
    block_maxima = np.maximum.reduceat(negative, np.arange(0, len(negative), block_size))
    check_not_nan(block_maxima.max(), "negative")
    lower_bound = np.sort(block_maxima)[-k:][0]
    dtype = choose_common_dtype(positive, negative)
    largest_negatives = np.sort(negative[negative >= lower_bound].astype(dtype))
    return _compute_hit_rate(positive.astype(dtype, copy=False), largest_negatives, k)


def compute_row_ranks(positive: np.ndarray, negative_rows: np.ndarray) -> np.ndarray:
    """Return the rank of each positive in its own row of negatives, with a tie counting half."""
    check_not_nan(positive.max(), "positive")
    check_not_nan(negative_rows.max(), "negative")
    if len(negative_rows) != len(positive):
        raise InputError(f"there are {len(negative_rows)} rows of negative scores for {len(positive)} positives")
    higher_counts = np.count_nonzero(negative_rows > positive[:, None], axis=1)
    higher_or_equal_counts = np.count_nonzero(negative_rows >= positive[:, None], axis=1)
    return 1 + (higher_counts + higher_or_equal_counts) / 2
