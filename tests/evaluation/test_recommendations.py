import numpy as np
import pytest
from hypothesis import assume, given

import fastgraph as fg
from tests.evaluation.helpers import GRAPH
from tests.oracles import generate_examples


def compute_reference_metrics(recommended_targets, relevant_targets, k):
    """Return the precision, recall and NDCG of one list."""
    hit_ranks = [rank for rank, target in enumerate(recommended_targets, 1) if target in relevant_targets]
    dcg = sum(1 / np.log2(rank + 1) for rank in hit_ranks)
    ideal_dcg = sum(1 / np.log2(rank + 1) for rank in range(1, min(k, len(relevant_targets)) + 1))
    return [len(hit_ranks) / k, len(hit_ranks) / len(relevant_targets), dcg / ideal_dcg]


@given(generate_examples(smallest=10))
def test_metrics_follow_their_definitions(example):
    assume(example.graph.n_edges >= 10)
    split = fg.split_edges(example.graph, 0.3, validation_fraction=0.1, negatives=None)
    test_edges = list(map(tuple, split.positives.tolist()))
    if not (example.directed or example.bipartite):
        test_edges += [(target, source) for source, target in test_edges]
    report = fg.evaluate_recommendations(split, "l3", k=[2, 50])
    assert set(report.nodes.tolist()) == {source for source, _ in test_edges}
    for row in report.rows:
        k = row["k"]
        expected = []
        for node in report.nodes.tolist():
            relevant_targets = {target for source, target in test_edges if source == node}
            links = fg.recommend(split.train, k, "l3", [node], exclude=split.validation.positives)
            expected.append(compute_reference_metrics(links.target.tolist(), relevant_targets, k))
        np.testing.assert_allclose(np.transpose(list(report.get_node_metrics("l3", k).values())), expected)
        np.testing.assert_allclose([row["precision"], row["recall"], row["ndcg"]], np.mean(expected, axis=0))


def test_comparison_over_nodes_matches_mean_recalls():
    report = fg.evaluate_recommendations(GRAPH, ["ra", "degree_product"], test_fraction=0.2)
    comparison = report.compare("ra", "degree_product")
    assert comparison.difference == pytest.approx(report.rows[0]["recall"] - report.rows[1]["recall"])
    assert comparison.low > 0
