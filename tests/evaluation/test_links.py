import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import fastgraph as fg
from fastgraph.evaluation import links
from tests.evaluation.helpers import GRAPH, add_random_times
from tests.oracles import GRAPH_KINDS, Example


@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_rows_are_means_over_splits(kind):
    graph = Example(0, 50, 0.2, kind, "tuples").graph
    negative_kinds = ["uniform", "degree", "hard"]
    report = fg.evaluate_links(
        graph, ["l3", "degree_product"], negative_kinds, repeats=3, seed=4, negative_ratio=2, k=1
    )
    expected_keys = [(method, negative_kind) for method in report.methods for negative_kind in negative_kinds]
    assert [(row["method"], row["negatives"]) for row in report.rows] == expected_keys
    for row in report.rows:
        aucs = []
        mrrs = []
        for repeat in range(3):
            split = fg.split_edges(graph, seed=4, negatives=row["negatives"], negative_ratio=2, repeat=repeat)
            positive_scores = fg.score_pairs(split.train, split.positives, row["method"])
            negative_scores = fg.score_pairs(split.train, split.negatives, row["method"])
            aucs.append(fg.metrics.roc_auc(positive_scores, negative_scores))
            if row["negatives"] == "hard":
                negative_scores = negative_scores.reshape(-1, 2)
            mrrs.append(fg.metrics.mrr(positive_scores, negative_scores))
        assert (row["auc"], row["mrr"]) == pytest.approx((np.mean(aucs), np.mean(mrrs)))
        assert (row["auc_low"], row["auc_high"]) == pytest.approx(stats.ttest_1samp(aucs, 0).confidence_interval())
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["rows"] == report.rows


def test_order_of_pairs_does_not_reveal_positives():
    def score_by_position(graph, pairs):
        return -np.arange(len(pairs))

    assert fg.evaluate_links(GRAPH, score_by_position, repeats=10).rows[0]["auc"] == pytest.approx(0.5, abs=0.05)


def test_repeats_of_one_split_resample_only_negatives():
    split = fg.split_edges(GRAPH, negative_ratio=3)
    sampled_row, exhaustive_row = fg.evaluate_links(split, "ra", ["uniform", "all"], repeats=3).rows
    assert sampled_row["auc_std"] > 0
    assert sampled_row["n_negatives"] == len(split.negatives)
    assert exhaustive_row["auc_std"] is None
    assert fg.evaluate_links(split, "ra", "all").rows[0] == exhaustive_row


def test_repeats_on_timed_graph_share_one_split():
    timed_graph = add_random_times(GRAPH)
    report = fg.evaluate_links(timed_graph, ["ra", "aa"], repeats=5)
    assert "DeLong" in str(report.compare("ra", "aa"))
    assert "The repeats share one split" in report.summary()[-1]
    split = fg.split_by_time(timed_graph, negatives=None)
    assert report.rows == fg.evaluate_links(split, ["ra", "aa"], repeats=5).rows
    assert fg.evaluate_links(timed_graph, "ra", "all", repeats=5).settings["repeats"] == 1


def test_hits_are_undefined_with_fewer_negatives_than_k():
    split = fg.Split.from_edges([(1, 2), (2, 3), (3, 4)], [(1, 3)], [(1, 4)])
    report = fg.evaluate_links(split, "cn", ["given", "all", "hard"], k=[1, 20])
    assert report.rows[0]["hits_at_1"] == 1
    assert [row["hits_at_20"] for row in report.rows] == [None] * 3
    assert np.isnan(fg.metrics.hits_at_k([0], [1, 2], 3))
    assert np.isnan(fg.metrics.hits_at_k([0], [[1, 2]], 3))


def test_trials_and_outcomes_are_picklable(monkeypatch):
    def copy_by_pickling(value):
        return pickle.loads(pickle.dumps(value))

    def run_pickled_trials(run_trial, graph, trials, progress_label, client):
        return [copy_by_pickling(run_trial(*copy_by_pickling((graph, trial)))) for trial in trials]

    expected = fg.evaluate_links(GRAPH, negatives=["degree", "all"], repeats=2).rows
    monkeypatch.setattr(links, "run_trials", run_pickled_trials)
    assert fg.evaluate_links(GRAPH, negatives=["degree", "all"], repeats=2).rows == expected


def test_default_evaluation_imports_no_slow_library():
    code = (
        "import sys, fastgraph as fg; fg.evaluate_links(fg.datasets.clustered(99, 99));"
        "assert not {'scipy.special', 'scipy.sparse', 'sklearn', 'matplotlib', 'jinja2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("graph_or_split", "options", "message"),
    [
        (GRAPH, {"negatives": "easy"}, "'easy'"),
        (GRAPH, {"negatives": []}, "unknown kind"),
        (GRAPH, {"negatives": "given"}, "Split.from_edges"),
        (GRAPH, {"negatives": "all", "negative_ratio": 2}, "sampled"),
        (GRAPH, {"repeats": 0}, "not 0"),
        (GRAPH, {"k": 0}, "not 0"),
        (GRAPH, {"test_fraction": 0}, "not 0"),
        (fg.split_edges(GRAPH), {"test_fraction": 0.2}, "already split"),
        ([(0, 1)], {}, "Graph"),
    ],
)
def test_invalid_arguments_are_rejected(graph_or_split, options, message):
    with pytest.raises(fg.InputError, match=message):
        fg.evaluate_links(graph_or_split, **options)
