"""Compare metrics with values that were published, or measured with other tools."""

import numpy as np
import pytest

import fastgraph as fg
from tests.data import load_openflights, read_table


def test_openflights_metrics_match_reference():
    report = fg.evaluate_links(load_openflights(), negatives=["uniform", "degree"], repeats=20)
    uniform_aucs = [row["auc"] for row in report.rows if row["negatives"] == "uniform"]
    degree_aucs = [row["auc"] for row in report.rows if row["negatives"] == "degree"]
    assert uniform_aucs == pytest.approx([0.952, 0.954, 0.955, 0.887], abs=0.003)
    assert degree_aucs == pytest.approx([0.812, 0.835, 0.869, 0.529], abs=0.006)
    assert "degree alone reaches 0.89" in report.summary()[0]
    rows = fg.evaluate_links(load_openflights(), negatives="all", repeats=5).rows
    assert [row["auc"] for row in rows] == pytest.approx(uniform_aucs, abs=0.005)
    assert [row["average_precision"] for row in rows] == pytest.approx([0.13, 0.15, 0.16, 0.03], abs=0.015)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("usair", [93.83, 95.12, 95.85, 88.59]),
        ("ns", [93.79, 93.82, 93.83, 67.72]),
        ("pb", [91.71, 92.02, 92.16, 90.08]),
        ("celegans", [84.62, 86.29, 86.70, 76.56]),
        ("power", [58.65, 58.65, 58.65, 44.37]),
    ],
)
def test_auc_on_walkpool_splits_matches_reference(name, expected):
    splits = []
    for split_number in range(1, 11):
        directory = f"{name}/link_splits/{split_number:02}"
        tables = [read_table(f"{directory}/{table_name}") for table_name in ("train_pos", "test_pos", "test_neg")]
        splits.append(fg.Split.from_edges(*tables))
    assert [round(100 * row["auc"], 2) for row in fg.evaluate_links(splits).rows] == expected


def make_float32_function(method):
    """HeaRT computes in float32, which determines which scores are tied."""
    return lambda graph, pairs: fg.score_pairs(graph, pairs, method).astype(np.float32)


@pytest.mark.parametrize(
    ("name", "negatives_table", "expected"),
    [
        ("heart_citeseer", "test_neg", [28.34, 29.37, 27.61]),
        ("heart_pubmed", "test_neg", [14.02, 16.66, 15.63]),
        ("heart_citeseer", "heart_test_neg", [8.42, 10.82, 10.84]),
    ],
)
def test_mrr_matches_published_heart_results(name, negatives_table, expected):
    train = read_table(f"{name}/train_pos")
    positives = read_table(f"{name}/test_pos")
    negatives = read_table(f"{name}/{negatives_table}")
    is_hard = "heart" in negatives_table
    if is_hard:
        negatives = negatives.reshape(-1, 500, 2)
    # Some of HeaRT's hard negatives are other test edges.
    split = fg.Split.from_edges(train, positives, negatives, strict=not is_hard)
    report = fg.evaluate_links(split, [make_float32_function(method) for method in ("cn", "aa", "ra")])
    assert [round(100 * row["mrr"], 2) for row in report.rows] == expected


@pytest.mark.parametrize(
    ("name", "expected", "tolerance"),
    [
        ("assortative", [0.82, 0.993, 1.0], 0.01),
        ("disassortative", [-0.82, 0.027, 1.0], 0.02),
        ("mixed", [0.05, 0.546, 0.497], 0.02),
    ],
)
def test_block_model_accuracy_matches_reference(name, expected, tolerance):
    measurements = []
    for seed in range(20):
        graph, labels = fg.datasets.block_model(name, seed)
        one_step = fg.evaluate_labels(graph, labels, seed=seed)
        two_step = fg.evaluate_labels(graph, labels, seed=seed, two_step=True)
        measurements.append([one_step.assortativity, one_step.accuracy, two_step.accuracy])
    assert np.mean(measurements, axis=0).tolist() == pytest.approx(expected, abs=tolerance)
