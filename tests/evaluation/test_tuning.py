import pytest

import fastgraph as fg
from tests.evaluation.helpers import GRAPH, add_random_times


def test_tuning_selects_best_grid_point_on_validation_split():
    best, table = fg.tune_method(GRAPH, "l3:first=1", {"target": [3, 0, 1]}, k=5, metric="ndcg", sample=40, seed=2)
    methods = [f"l3:first=1,target={row['target']}" for row in table.rows]
    report = fg.evaluate_recommendations(GRAPH, methods, k=5, seed=2, test_fraction=0.2, sample=40)
    expected = [row["ndcg"] for row in report.rows]
    assert [row["ndcg"] for row in table.rows] == expected == sorted(set(expected), reverse=True)
    assert str(best) == methods[0]


def test_tuning_splits_timed_graph_by_time():
    timed_graph = add_random_times(GRAPH)
    (row,) = fg.tune_method(timed_graph, "l3", {"target": [0.5]}, k=10).table.rows
    split = fg.split_by_time(timed_graph, test_fraction=0.2)
    assert row["recall"] == fg.evaluate_recommendations(split, "l3:target=0.5").rows[0]["recall"]


def test_default_grid_keeps_provided_settings():
    best, table = fg.tune_method(GRAPH, "l3:first=0.1,second=0.2")
    assert best.settings["first"] == 0.1
    assert len(table) == 4


@pytest.mark.parametrize(
    ("method", "grid", "message"),
    [
        ("jaccard", None, "give a grid"),
        ("l3", {"beta": [1]}, "no setting 'beta'"),
        ("katz", [0.1, 0.2], "grid must give at least one value for each setting"),
    ],
)
def test_invalid_grid_is_rejected(method, grid, message):
    with pytest.raises(fg.InputError, match=message):
        fg.tune_method(GRAPH, method, grid)
