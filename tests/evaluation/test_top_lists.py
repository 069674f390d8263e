import numpy as np
import pytest

import fastgraph as fg

GRAPH = fg.datasets.clustered(1500, 1500)


def score_randomly(graph, pairs):
    return np.random.default_rng(len(pairs)).random(len(pairs))


def test_function_ranks_all_targets_unless_candidates_are_requested():
    options = {"k": 10, "cold_start": "include"}
    assert fg.evaluate_recommendations(GRAPH, score_randomly, **options).rows[0]["recall"] < 0.02
    report = fg.evaluate_recommendations(GRAPH, score_randomly, candidates="ra", **options)
    assert report.rows[0]["recall"] > 0.05
    assert "re-rank the best 100 of resource_allocation" in " ".join(report.summary())


def test_function_that_wraps_built_in_method_has_equal_metrics():
    def score_degree_product(graph, pairs):
        return fg.score_pairs(graph, pairs, "degree_product")

    split = fg.split_edges(GRAPH, validation_fraction=0.1)
    report = fg.evaluate_recommendations(split, ["degree_product", score_degree_product], sample=200)
    built_in_row, function_row = report.rows
    assert function_row | {"method": "degree_product"} == built_in_row


def test_candidates_do_not_depend_on_k():
    def score_target_id(graph, pairs):
        return pairs[:, 1]

    with_one_k = fg.evaluate_recommendations(GRAPH, score_target_id, k=2, candidates="ra")
    with_larger_k = fg.evaluate_recommendations(GRAPH, score_target_id, k=[2, 50], candidates="ra")
    assert with_one_k.rows[0] == with_larger_k.rows[0]


def test_ranking_too_many_targets_is_rejected():
    with pytest.raises(fg.InputError, match=r"sample=.*candidates="):
        fg.evaluate_recommendations(fg.datasets.chung_lu(60_000, 300_000), score_randomly)
