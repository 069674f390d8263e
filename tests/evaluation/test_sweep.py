import json

import numpy as np
import pytest

import fastgraph as fg

GRAPH, LABELS = fg.datasets.block_model("assortative")


def test_each_grid_point_equals_direct_evaluation():
    result = fg.sweep(GRAPH, {"alpha": np.array([0.1, 0.9]), "two_step": [False, True]}, LABELS, repeats=2, seed=3)
    points = [{"alpha": alpha, "two_step": two_step} for alpha in (0.1, 0.9) for two_step in (False, True)]
    assert result.rows == [
        point | fg.evaluate_labels(GRAPH, LABELS, repeats=2, seed=3, **point).rows[0] for point in points
    ]
    lines = result.plot().axes[0].lines
    assert [line.get_label() for line in lines] == ["one-step propagation", "two-step propagation"]
    assert lines[1].get_xydata().tolist() == [[row["alpha"], row["accuracy"]] for row in result.rows[1::2]]
    assert list(result.group_rows("two_step")) == ["alpha=0.1", "alpha=0.9"]
    assert json.loads(json.dumps(result.to_dict()))["settings"]["alpha"] == [0.1, 0.9]


def test_link_sweep_has_series_for_each_method_and_kind_of_negatives():
    result = fg.sweep(GRAPH, {"test_fraction": [0.1, 0.2]}, methods=["cn", "ra"], negatives=["uniform", "degree"])
    assert [len(rows) for rows in result.group_rows("test_fraction").values()] == [2] * 4


def test_sweep_accepts_another_evaluation():
    result = fg.sweep(GRAPH, {"k": [1, 30]}, evaluate=fg.evaluate_recommendations, methods="cn")
    assert result.rows[0]["recall"] < result.rows[1]["recall"]


@pytest.mark.parametrize(
    ("over", "message"), [({"alpha": [0.1]}, "needs labels"), ({"k": []}, "at least one"), ({"seed": [1]}, "both")]
)
def test_invalid_grid_is_rejected(over, message):
    with pytest.raises(fg.InputError, match=message):
        fg.sweep(GRAPH, over, seed=0)


def test_sweep_keeps_the_cautions_of_its_evaluations():
    edges = fg.datasets.clustered(200, 150).edges()
    graph = fg.Graph.from_edges(edges, times=range(len(edges)))

    def evaluate_random_split(graph, test_fraction):
        return fg.evaluate_links(fg.split_edges(graph, test_fraction))

    expected_cautions = evaluate_random_split(graph, 0.1).cautions
    assert expected_cautions
    assert fg.sweep(graph, {"test_fraction": [0.1, 0.2]}, evaluate=evaluate_random_split).cautions == expected_cautions
