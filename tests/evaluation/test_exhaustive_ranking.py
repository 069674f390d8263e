import numpy as np
import pytest
from hypothesis import assume, given

import fastgraph as fg
from fastgraph.evaluation import exhaustive_ranking
from fastgraph.metrics import ScoreHistogram
from tests.oracles import Example, generate_examples

CUTOFFS = [1, 7]


def score_low_degrees(graph, pairs):
    """A function, so it has to score each pair separately. Its scores have ties and both signs."""
    return 3 - fg.score_pairs(graph, pairs, "degree_product")


def compute_reference_scores(train, pairs, method):
    scores = fg.score_pairs(train, pairs, method)
    if str(method).startswith(("l3", "katz", "local_path")):
        # Sums over walks that are mathematically equal can differ in their last bits.
        return np.array([float(f"{score:.10e}") for score in scores])
    return scores


def assert_matches_listed_non_edges(example, split, methods, cold_start="include"):
    is_negative = example.is_non_edge if example.directed else np.triu(example.is_non_edge)
    positives = split.positives
    if cold_start == "exclude":
        components = split.train.components()
        is_warm = components[:, None] == components
        is_negative = is_negative & is_warm
        positives = positives[[is_warm[pair] for pair in example.to_index_pairs(positives)]]
        assume(len(positives) and is_negative.any())
    negatives = example.to_id_pairs(np.argwhere(is_negative))
    report = fg.evaluate_links(split, methods, "all", k=CUTOFFS, cold_start=cold_start)
    for method, row in zip(methods, report.rows, strict=True):
        positive_scores = compute_reference_scores(split.train, positives, method)
        negative_scores = compute_reference_scores(split.train, negatives, method)
        metrics = ScoreHistogram.from_scores(positive_scores, negative_scores).compute_metrics(CUTOFFS)
        expected = {name: None if np.isnan(value) else value for name, value in metrics.items()}
        expected["n_negatives"] = len(negatives)
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-12), method


@pytest.mark.parametrize("cold_start", ["include", "exclude"])
@given(generate_examples(smallest=8))
def test_counting_equals_listing(cold_start, example):
    assume(example.graph.n_edges >= 10 and example.graph.n_non_edges)
    split = fg.split_edges(example.graph, 0.3, validation_fraction=0.1, negatives=None)
    variants = ["ppr", "ppr:epsilon=1e-3", "l3:second=1,target=0.3", "l3:max_degree=4"]
    assert_matches_listed_non_edges(example, split, [*example.list_methods(), *variants, score_low_degrees], cold_start)


@pytest.mark.parametrize("kind", ["undirected", "weighted", "weighted directed"])
def test_counting_equals_listing_with_hubs_and_many_ranges(kind, monkeypatch):
    monkeypatch.setattr(exhaustive_ranking, "_MIN_RANGE_WORK", 1)
    monkeypatch.setattr(exhaustive_ranking, "_PAIR_BATCH_SIZE", 5000)
    example = Example(0, 250, 0.03, kind, hubs=4)
    methods = ["aa", "ra", "jaccard", "degree_product", score_low_degrees]
    assert_matches_listed_non_edges(example, fg.split_edges(example.graph), methods)


def test_non_edge_count_can_exceed_32_bits():
    split = fg.Split.from_edges([(0, 1), (1, 2), (2, 3)], [(0, 2)], nodes=200_000)
    rows = fg.evaluate_links(split, ["cn", "degree_product"], "all").rows
    assert [(row["n_negatives"], row["average_precision"]) for row in rows] == [(19_999_899_996, 0.5)] * 2
    with pytest.raises(fg.InputError, match="19,999,899,996 non-edges one by one"):
        fg.evaluate_links(split, score_low_degrees, "all")


def test_infinite_scores_are_ranked():
    def score_infinitely(graph, pairs):
        return np.where(pairs[:, 1] == 3, np.inf, -np.inf)

    split = fg.Split.from_edges([(0, 1), (1, 2), (2, 3)], [(0, 2), (0, 3)])
    assert fg.evaluate_links(split, score_infinitely, "all").rows[0]["auc"] == 0.25


def test_slow_count_of_degree_products_logs_warning(monkeypatch, caplog):
    monkeypatch.setattr(exhaustive_ranking, "_SLOW_PRODUCT_COUNT", 1000)
    fg.evaluate_links(Example(0, 250, 0.03, "weighted").graph, "degree_product", "all")
    assert "distinct scores to count" in caplog.text
