import numpy as np
import pytest
from scipy import stats

import fastgraph as fg
from fastgraph.evaluation import baseline
from tests.evaluation.helpers import GRAPH, parametrize_link_evaluations
from tests.oracles import Example


def test_comparison_over_folds_is_paired_t_test():
    report = fg.evaluate_links(fg.kfold_splits(GRAPH), ["ra", "cn", "cn"])
    first_mrrs = [metrics["mrr"] for metrics in report.repeat_metrics[0, "uniform"]]
    second_mrrs = [metrics["mrr"] for metrics in report.repeat_metrics[1, "uniform"]]
    assert report.compare("ra", "cn", "mrr").p_value == pytest.approx(stats.ttest_rel(first_mrrs, second_mrrs).pvalue)
    assert "cannot be told apart" in str(report.compare("cn", "common_neighbors #2"))


def test_comparison_on_one_split_is_delong_test():
    split = fg.split_edges(GRAPH)
    positive_scores = fg.score_pairs(split.train, split.positives, ["ra", "cn"])
    negative_scores = fg.score_pairs(split.train, split.negatives, ["ra", "cn"])
    # For each (positive, negative), the contribution to the first method's AUC minus that to the second's.
    differences = np.sign(positive_scores[:, None] - negative_scores[None]) @ [0.5, -0.5]
    standard_error = np.hypot(stats.sem(differences.mean(axis=0)), stats.sem(differences.mean(axis=1)))
    expected_margin = stats.t.ppf(0.975, len(positive_scores) - 1) * standard_error
    comparison = fg.evaluate_links(split).compare("ra", "cn")
    assert comparison.difference == pytest.approx(differences.mean())
    assert comparison.high - comparison.difference == pytest.approx(expected_margin)


def test_degree_groups_and_roc_curve_agree_with_auc():
    report = fg.evaluate_links(GRAPH, "ra", ["uniform", "all"])
    for row in report.rows:
        groups = [group for group in report.by_degree().rows if group["negatives"] == row["negatives"]]
        mean_auc = np.average([group["auc"] for group in groups], weights=[group["test_edges"] for group in groups])
        assert mean_auc == pytest.approx(row["auc"])
        curve = report.roc_curve("ra", row["negatives"])
        assert np.trapezoid(curve.y, curve.x) == pytest.approx(row["auc"])


def test_degree_baseline_is_reported_without_being_requested():
    report = fg.evaluate_links(GRAPH, "ra", ["degree", "all"])
    expected_aucs = [row["auc"] for row in fg.evaluate_links(GRAPH, "degree_product", ["degree", "all"]).rows]
    assert [report.compute_degree_baseline(kind) for kind in report.kinds] == expected_aucs
    assert f"degree alone reaches {expected_aucs[0]:.2f}" in report.summary()[0]


def test_degree_baseline_is_sampled_if_exact_count_is_slow(monkeypatch):
    graph = Example(0, 250, 0.03, "weighted", hubs=4).graph
    exact_auc = fg.evaluate_links(graph, "degree_product", "all").rows[0]["auc"]
    report = fg.evaluate_links(graph, "ra", "all")
    monkeypatch.setattr(baseline, "_BASELINE_PRODUCTS", 1000)
    monkeypatch.setattr(baseline, "_BASELINE_SAMPLE", 20_000)
    monkeypatch.delattr(baseline, "rank_exhaustively")
    assert report.compute_degree_baseline() == pytest.approx(exact_auc, abs=0.01)


@parametrize_link_evaluations
def test_summary_names_no_best_method_if_few_users_make_all_test_edges(evaluate):
    """Six users make all later rows. One method is accurate for four of them, and the other for the remaining two."""
    earlier_rows = np.random.default_rng(0).integers([600, 500], size=(8000, 2))
    later_rows = np.stack([np.repeat(np.arange(6), 100), np.tile(np.arange(100), 6)], axis=1)
    graph = fg.Graph.from_edges([*earlier_rows, *later_rows], bipartite=True, times=np.arange(8600))

    def make_score_function(name, users):
        def score(graph, pairs):
            return np.isin(pairs[:, 0], users) * (pairs[:, 1] < 100)

        score.__name__ = name
        return score

    methods = [make_score_function("first", [0, 1, 2, 3]), make_score_function("second", [4, 5])]
    summary = " ".join(evaluate(fg.split_by_time(graph, 8000), methods).summary())
    assert "first leads" not in summary
    assert "of first hold" not in summary
