"""Ranking metrics with explicit rules for ties. Each takes the scores of the positives and of the negatives."""

import math

import numpy as np

from fastgraph.errors import check_count
from fastgraph.metrics.histogram import Curve, ScoreHistogram
from fastgraph.metrics.rank_metrics import compute_ranking_metrics, compute_row_ranks, compute_shared_hit_rate
from fastgraph.metrics.score_arrays import ScoresLike, as_score_array

__all__ = ["average_precision", "hits_at_k", "mrr", "precision_recall_curve", "roc_auc", "roc_curve"]


def roc_auc(positive_scores: ScoresLike, negative_scores: ScoresLike) -> float:
    r"""Compute the area under the ROC curve.

    For the positive scores :math:`P` and the negative scores :math:`N`,

    .. math:: \mathrm{AUC} = \frac{1}{|P| |N|} \sum_{p \in P} \sum_{n \in N} \left([p > n] + \frac{[p = n]}{2}\right).

    Parameters
    ----------
    positive_scores : array_like
        The scores of the true links, a non-empty vector.
    negative_scores : array_like
        The scores of the non-links, a non-empty vector.

    Returns
    -------
    float
        The probability that a random positive scores higher than a random negative, with a tie counting half.

    Raises
    ------
    InputError
        If either set of scores is empty, is not numeric, has the wrong shape, or contains NaN.

    Examples
    --------
    >>> import fastgraph as fg
    >>> fg.metrics.roc_auc([3, 1], [2, 0])
    0.75
    >>> fg.metrics.roc_auc([1], [1, 1, 1, 1])
    0.5
    """
    return compute_ranking_metrics(positive_scores, negative_scores)["auc"]


def average_precision(positive_scores: ScoresLike, negative_scores: ScoresLike) -> float:
    r"""Compute the average precision.

    For the positive scores :math:`P` and the negative scores :math:`N`,

    .. math:: \mathrm{AP} = \frac{1}{|P|} \sum_{p \in P} \frac{|P_{\ge p}|}{|P_{\ge p}| + |N_{\ge p}|},

    where the subscript selects the scores that are at least :math:`p`.

    Parameters
    ----------
    positive_scores : array_like
        The scores of the true links, a non-empty vector.
    negative_scores : array_like
        The scores of the non-links, a non-empty vector.

    Returns
    -------
    float
        The mean, over the positives, of the precision among all pairs that score at least as high.

    Raises
    ------
    InputError
        If either set of scores is empty, is not numeric, has the wrong shape, or contains NaN.

    Examples
    --------
    >>> import fastgraph as fg
    >>> fg.metrics.average_precision([1], [1] * 99)
    0.01
    """
    return compute_ranking_metrics(positive_scores, negative_scores)["average_precision"]


def mrr(positive_scores: ScoresLike, negative_scores: ScoresLike) -> float:
    r"""Compute the mean reciprocal rank.

    Each positive score :math:`p \in P` is ranked only against its negatives :math:`N`. A tie counts half, as in the
    Open Graph Benchmark (OGB):

    .. math:: \mathrm{MRR} = \frac{1}{|P|} \sum_{p \in P} \frac{1}{1 + (|N_{> p}| + |N_{\ge p}|) / 2}.

    Parameters
    ----------
    positive_scores : array_like
        The scores of the true links, a non-empty vector.
    negative_scores : array_like
        The scores of the non-links: one vector that all positives share, or a matrix with a row for each positive.

    Returns
    -------
    float
        The mean of 1 / rank over the positives.

    Raises
    ------
    InputError
        If either set of scores is empty, is not numeric, has the wrong shape, or contains NaN.

    Examples
    --------
    >>> import fastgraph as fg
    >>> fg.metrics.mrr([1], [1, 1])
    0.5
    >>> fg.metrics.mrr([3, 1], [[2, 0], [2, 0]])
    0.75
    """
    negative = as_score_array(negative_scores, "negative", max_dimensions=2)
    if negative.ndim == 1:
        return compute_ranking_metrics(positive_scores, negative)["mrr"]
    ranks = compute_row_ranks(as_score_array(positive_scores, "positive"), negative)
    return float(np.mean(1 / ranks))


def hits_at_k(positive_scores: ScoresLike, negative_scores: ScoresLike, k: int) -> float:
    """Compute the fraction of positives that rank in the top `k`.

    The rules are those of the Open Graph Benchmark (OGB). Against shared negatives, a positive must score strictly
    higher than the k-th highest negative. Against its own row of negatives, its rank as in `mrr` must be at most `k`.

    Parameters
    ----------
    positive_scores : array_like
        The scores of the true links, a non-empty vector.
    negative_scores : array_like
        The scores of the non-links: one vector that all positives share, or a matrix with a row for each positive.
    k : int
        The cutoff rank, at least 1.

    Returns
    -------
    float
        Hits@K. It is NaN if a positive has fewer than `k` negatives, since every positive would then be a hit.

    Raises
    ------
    InputError
        If either set of scores is empty, is not numeric, has the wrong shape, or contains NaN, or if `k` is below 1.

    Examples
    --------
    >>> import fastgraph as fg
    >>> fg.metrics.hits_at_k([3, 1], [2, 0], k=1)
    0.5
    """
    k = check_count("k", k)
    negative = as_score_array(negative_scores, "negative", max_dimensions=2)
    positive = as_score_array(positive_scores, "positive")
    if negative.ndim == 1:
        return compute_shared_hit_rate(positive, negative, k)
    ranks = compute_row_ranks(positive, negative)
    return float(np.mean(ranks <= k)) if k <= negative.shape[1] else math.nan


def roc_curve(positive_scores: ScoresLike, negative_scores: ScoresLike) -> Curve:
    """Compute the false and true positive rates at each distinct score.

    The area under straight lines between the points equals `roc_auc`.

    Parameters
    ----------
    positive_scores : array_like
        The scores of the true links, a non-empty vector.
    negative_scores : array_like
        The scores of the non-links, a non-empty vector. A matrix is flattened.

    Returns
    -------
    Curve
        The false positive rates `x` and the true positive rates `y`, from (0, 0) to (1, 1).

    Raises
    ------
    InputError
        If either set of scores is empty, is not numeric, has the wrong shape, or contains NaN.

    Examples
    --------
    >>> import fastgraph as fg
    >>> fg.metrics.roc_curve([2, 1], [1, 0])
    Curve(x=array([0. , 0. , 0.5, 1. ]), y=array([0. , 0.5, 1. , 1. ]))
    """
    return ScoreHistogram.from_scores(positive_scores, negative_scores).roc_curve()


def precision_recall_curve(positive_scores: ScoresLike, negative_scores: ScoresLike) -> Curve:
    """Compute the recall and the precision at each distinct score.

    Plot the curve with steps, since straight lines between the points overstate the precision.

    Parameters
    ----------
    positive_scores : array_like
        The scores of the true links, a non-empty vector.
    negative_scores : array_like
        The scores of the non-links, a non-empty vector. A matrix is flattened.

    Returns
    -------
    Curve
        The recall `x` and the precision `y`, from the highest score to the lowest.

    Raises
    ------
    InputError
        If either set of scores is empty, is not numeric, has the wrong shape, or contains NaN.

    Examples
    --------
    >>> import fastgraph as fg
    >>> fg.metrics.precision_recall_curve([2], [1])
    Curve(x=array([1., 1.]), y=array([1. , 0.5]))
    """
    return ScoreHistogram.from_scores(positive_scores, negative_scores).precision_recall_curve()
