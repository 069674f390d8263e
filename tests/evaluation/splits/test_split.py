import numpy as np
import pytest

import fastgraph as fg
from tests.oracles import GRAPH_KINDS, Example, make_path


@pytest.mark.parametrize("kind", GRAPH_KINDS)
@pytest.mark.parametrize("negative_kind", ["uniform", "degree", "hard"])
def test_split_rebuilt_from_its_edges_gives_equal_results(kind, negative_kind):
    graph = Example(0, 40, 0.3, kind, "text").graph
    original = fg.split_edges(graph, validation_fraction=0.1, negatives=negative_kind, negative_ratio=3)
    negatives = original.negatives.reshape(-1, 3, 2) if negative_kind == "hard" else original.negatives
    rebuilt = fg.Split.from_edges(
        original.train, original.positives, negatives, validation=original.validation.positives
    )
    sampled_row, exhaustive_row = fg.evaluate_links(original, "l3", [negative_kind, "all"]).rows
    given_row = sampled_row | {"negatives": "given"}
    assert fg.evaluate_links(rebuilt, "l3", ["given", "all"]).rows == [given_row, exhaustive_row]

    pairs = np.concatenate([original.negatives, original.positives])[::-1]
    external_report = fg.evaluate_scores(rebuilt, pairs, fg.score_pairs(original.train, pairs, "l3"))
    assert external_report.rows[0] == given_row | {"method": "outside"}
    assert external_report.methods == ["outside", "degree_product"]


def test_from_edges_rejects_leak_unless_strict_is_false():
    train_edges = [("a", "b"), ("b", "c"), ("c", "d")]
    with pytest.raises(fg.InputError, match=r"training edges: 1, such as \('b', 'a'\)"):
        fg.Split.from_edges(train_edges, [("b", "a")])
    leaky_split = fg.Split.from_edges(train_edges, [("b", "a")], strict=False)
    assert "faulty" in fg.evaluate_links(leaky_split).summary()[0]


def test_training_negatives_do_not_depend_on_test_edges():
    first = fg.Split.from_edges(make_path(8), [(0, 2)])
    second = fg.Split.from_edges(make_path(8), [(3, 7)])
    assert first.training_negatives(15).tolist() == second.training_negatives(15).tolist()
