import numpy as np
import pytest

import fastgraph as fg
from tests.evaluation.helpers import score_zero
from tests.oracles import make_path

FRAGMENTED_GRAPH = fg.Graph.from_edges(
    np.concatenate([fg.datasets.clustered(12, 8, seed=index).edges() + 12 * index for index in range(60)])
)


class RecordingScoreFunction:
    def __init__(self):
        self.calls = []

    def __call__(self, graph, pairs):
        self.calls.append((graph, pairs))
        return score_zero(graph, pairs)


def is_warm(graph, pairs):
    components = dict(zip(graph.nodes.tolist(), graph.components().tolist(), strict=True))
    return np.array([components[source] == components[target] for source, target in pairs.tolist()])


@pytest.mark.parametrize("negatives", ["uniform", "degree", "hard", "all"])
def test_function_receives_only_warm_pairs(negatives):
    function = RecordingScoreFunction()
    report = fg.evaluate_links(FRAGMENTED_GRAPH, [function, "degree_product"], negatives)
    assert function.calls
    assert all(is_warm(graph, pairs).all() for graph, pairs in function.calls)
    split = fg.split_edges(FRAGMENTED_GRAPH)
    cold_count = np.count_nonzero(~is_warm(split.train, split.positives))
    assert report.settings["cold_test_edges"] == cold_count > 0
    assert f"{cold_count} of the {len(split.positives)} test edges" in " ".join(report.summary())
    assert report.rows[0]["n_negatives"] == report.rows[1]["n_negatives"] >= len(split.positives) - cold_count


def test_auto_excludes_cold_pairs_only_for_function_on_random_split():
    split = fg.split_edges(FRAGMENTED_GRAPH)
    provided_split = fg.Split.from_edges(split.train, split.positives, split.negatives)
    (included_row,) = fg.evaluate_links(split, "ra").rows
    (excluded_row,) = fg.evaluate_links(split, "ra", cold_start="exclude").rows
    assert excluded_row != included_row
    assert fg.evaluate_links(split, ["ra", score_zero]).rows[0] == excluded_row
    assert fg.evaluate_links(split, ["ra", score_zero], cold_start="include").rows[0] == included_row
    assert fg.evaluate_links(provided_split, ["ra", score_zero]).rows[0]["auc"] == included_row["auc"]


def test_external_scores_keep_their_warm_negatives():
    split = fg.split_edges(FRAGMENTED_GRAPH, negative_ratio=20)
    pairs = np.concatenate([split.positives, split.negatives])
    row = fg.evaluate_scores(split, pairs, ~is_warm(split.train, pairs)).rows[0]
    assert row["auc"] == 0.5
    assert row["n_negatives"] == is_warm(split.train, split.negatives).sum()


def test_error_for_only_cold_test_edges_names_the_option():
    with pytest.raises(fg.InputError, match="cold_start='include'"):
        fg.evaluate_links(make_path(50), score_zero)


def test_recommendations_have_only_warm_targets():
    function = RecordingScoreFunction()
    report = fg.evaluate_recommendations(FRAGMENTED_GRAPH, [function, "degree_product"], k=12)
    assert function.calls
    assert all(is_warm(graph, pairs).all() for graph, pairs in function.calls)
    assert [row["recall"] for row in report.rows] == [1, 1]
