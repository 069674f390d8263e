import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn_metrics

import fastgraph as fg
from fastgraph import metrics
from fastgraph.metrics.histogram import ScoreHistogram
from fastgraph.metrics.rank_metrics import compute_ranking_metrics

SCORE_VECTORS = st.lists(st.integers(-3, 6), min_size=1, max_size=30).map(np.array)


def concatenate_scores(positive, negative):
    """Return the labels and the scores, as scikit-learn takes them."""
    return np.repeat([1, 0], [len(positive), len(negative)]), np.concatenate([positive, negative])


def test_tied_scores_follow_documented_rules():
    assert metrics.roc_auc([1], [1] * 4) == 0.5
    assert metrics.mrr([1], [1] * 4) == pytest.approx(1 / 3)
    assert metrics.hits_at_k([1], [1] * 4, 1) == 0
    assert metrics.average_precision([1], [1] * 99) == pytest.approx(0.01)


@pytest.mark.parametrize(
    "metric",
    [metrics.roc_auc, metrics.average_precision, metrics.mrr, metrics.roc_curve, compute_ranking_metrics],
)
@pytest.mark.parametrize("invalid_scores", [[1, np.nan], [], ["a"]])
def test_invalid_scores_are_rejected(metric, invalid_scores):
    for arguments in (invalid_scores, [1.0]), ([1.0], invalid_scores):
        with pytest.raises(fg.InputError):
            metric(*arguments)


@given(SCORE_VECTORS, SCORE_VECTORS, st.integers(1, 40))
def test_every_implementation_matches_definitions(positive, negative, k):
    y_true, all_scores = concatenate_scores(positive, negative)
    ranks = np.array([1 + ((negative > score).sum() + (negative >= score).sum()) / 2 for score in positive])
    has_k_negatives = k <= len(negative)
    expected = {
        "auc": sklearn_metrics.roc_auc_score(y_true, all_scores),
        "average_precision": sklearn_metrics.average_precision_score(y_true, all_scores),
        "mrr": np.mean(1 / ranks),
        f"hits_at_{k}": np.mean(positive > np.sort(negative)[-k]) if has_k_negatives else np.nan,
    }
    assert compute_ranking_metrics(positive, negative, [k]) == pytest.approx(expected, nan_ok=True)
    assert metrics.hits_at_k(positive, negative, k) == pytest.approx(expected[f"hits_at_{k}"], nan_ok=True)
    assert metrics.mrr(positive, negative) == pytest.approx(expected["mrr"])

    negative_rows = np.tile(negative, (len(positive), 1))
    expected_row_hits = np.mean(ranks <= k) if has_k_negatives else np.nan
    assert metrics.mrr(positive, negative_rows) == pytest.approx(expected["mrr"])
    assert metrics.hits_at_k(positive, negative_rows, k) == pytest.approx(expected_row_hits, nan_ok=True)

    positive_fraction_by_rank = [y_true[all_scores == score].mean() for score in np.sort(all_scores)[::-1]]
    expected[f"precision_at_{k}"] = np.mean(positive_fraction_by_rank[:k])
    assert ScoreHistogram.from_scores(positive, negative).compute_metrics([k]) == pytest.approx(expected, nan_ok=True)


@given(SCORE_VECTORS, SCORE_VECTORS)
def test_curves_equal_scikit_learn(positive, negative):
    y_true, all_scores = concatenate_scores(positive, negative)
    expected_roc = sklearn_metrics.roc_curve(y_true, all_scores, drop_intermediate=False)[:2]
    np.testing.assert_allclose(metrics.roc_curve(positive, negative), expected_roc)
    precision, recall, _ = sklearn_metrics.precision_recall_curve(y_true, all_scores)
    np.testing.assert_allclose(metrics.precision_recall_curve(positive, negative), [recall[-2::-1], precision[-2::-1]])


def test_ties_across_thread_ranges_equal_histogram():
    positive, negative = np.random.default_rng(0).normal([[1], [0]], size=(2, 300_000)).round(1)
    expected = ScoreHistogram.from_scores(positive, negative).compute_metrics()
    assert compute_ranking_metrics(positive, negative) == pytest.approx(expected)


@pytest.mark.parametrize("offset", [np.int64(2**60), np.int64(-(2**60)), np.uint64(2**63)])
def test_large_integers_do_not_become_ties(offset):
    small = np.array([3, 1], offset.dtype), np.array([0, 2, 1], offset.dtype)
    large = [scores + offset for scores in small]
    for metric in metrics.roc_auc, metrics.mrr, metrics.roc_curve, lambda *scores: metrics.hits_at_k(*scores, 1):
        assert np.array_equal(metric(*large), metric(*small))


@pytest.mark.parametrize("k", [1, 7, 62, 63, 1000, 1001])
@pytest.mark.parametrize("transform", [np.sort, np.round, np.asarray])
def test_hits_at_k_with_many_negatives_matches_definition(transform, k):
    positive, negative = map(transform, np.random.default_rng(k).normal(0, 3, (2, 1000)))
    expected = np.mean([np.sum(negative >= score) < k for score in positive]) if k <= len(negative) else np.nan
    np.testing.assert_equal(metrics.hits_at_k(positive, negative, k), expected)
