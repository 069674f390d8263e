"""Ranking metrics of equally many positive and negative scores, against scikit-learn and against sorting in NumPy."""

from functools import cached_property

import numpy as np
from sklearn import metrics as sklearn_metrics

import fastgraph as fg
from benchmarks import inputs
from benchmarks.job import Job, Topic
from benchmarks.scripts.with_scipy import compute_ranking_metrics
from benchmarks.workload import Workload

K = 20


class ScoreWorkload(Workload):
    """An input with a name such as "10M scores" or "1M tied scores"."""

    @cached_property
    def scores(self):
        """Two rows: the scores of the positives, and those of the negatives."""
        score_count = int(self.name.partition("M")[0]) * 1_000_000
        scores = self.rng.normal(loc=[[1], [0]], size=(2, inputs.scale_size(score_count // 2)))
        return scores.round(1) if "tied" in self.name else scores

    @cached_property
    def y_true(self):
        return np.repeat([True, False], self.scores.shape[1])

    @cached_property
    def y_score(self):
        return self.scores.ravel()


def count_wins(scores):
    """For each positive, count the negatives with a lower score. A tie counts as half."""
    positives = np.sort(scores[0])
    negatives = np.sort(scores[1])
    return (negatives.searchsorted(positives) + negatives.searchsorted(positives, "right")) / 2


def count_at_least(sorted_scores, thresholds):
    return len(sorted_scores) - sorted_scores.searchsorted(thresholds)


def compute_average_precision(scores):
    positives, negatives = np.sort(scores)
    true_positives = count_at_least(positives, positives)
    false_positives = count_at_least(negatives, positives)
    return np.mean(true_positives / (true_positives + false_positives))


def count_by_threshold(scores):
    """Return the true positive and false positive counts at each distinct score, from the highest down."""
    sorted_scores = np.sort(scores)
    thresholds = np.unique(sorted_scores)
    return [count_at_least(row, thresholds)[::-1] for row in sorted_scores]


def compute_roc_curve(scores):
    true_positives, false_positives = count_by_threshold(scores)
    return [np.concatenate([[0], counts / counts[-1]]) for counts in (false_positives, true_positives)]


def compute_precision_recall_curve(scores):
    true_positives, false_positives = count_by_threshold(scores)
    return true_positives / true_positives[-1], true_positives / (true_positives + false_positives)


def compute_roc_curve_with_sklearn(y_true, y_score):
    return sklearn_metrics.roc_curve(y_true, y_score, drop_intermediate=False)[:2]


def compute_precision_recall_curve_with_sklearn(y_true, y_score):
    """Reverse scikit-learn's order, and drop the point at recall 0 that it appends."""
    precision, recall, _ = sklearn_metrics.precision_recall_curve(y_true, y_score)
    return recall[-2::-1], precision[-2::-1]


def define_metric_job(metric, numpy_call, sklearn_call=None, *, arguments=(), input_names=("1M scores",), name=None):
    """Define the job for `fg.metrics.<metric>(positive_scores, negative_scores, *arguments)`."""
    job = Job(
        Topic.METRICS,
        name or f"metrics.{metric}",
        input_names,
        {"fastgraph": lambda scores: getattr(fg.metrics, metric)(*scores, *arguments), "NumPy": numpy_call},
        get_answer=lambda result: list(result.values()) if isinstance(result, dict) else result,
        covers=[f"metrics.{metric}"],
        workload_class=ScoreWorkload,
    )
    if sklearn_call:
        job.add("scikit-learn", sklearn_call)


define_metric_job(
    "roc_auc",
    lambda scores: count_wins(scores).mean() / scores.shape[1],
    sklearn_metrics.roc_auc_score,
    input_names=["10M scores", "10M tied scores"],
)
define_metric_job("average_precision", compute_average_precision, sklearn_metrics.average_precision_score)
define_metric_job(
    "compute_ranking_metrics",
    lambda scores: compute_ranking_metrics(*scores, K),
    arguments=[[K]],
    name="metrics.ranking_metrics",
)
define_metric_job("mrr", lambda scores: np.mean(1 / (1 + scores.shape[1] - count_wins(scores))))
define_metric_job("hits_at_k", lambda scores: np.mean(scores[0] > np.partition(scores[1], -K)[-K]), arguments=[K])
define_metric_job("roc_curve", compute_roc_curve, compute_roc_curve_with_sklearn)
define_metric_job("precision_recall_curve", compute_precision_recall_curve, compute_precision_recall_curve_with_sklearn)
