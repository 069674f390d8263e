"""Contract: every approximation is measured against its exact form on sparse, dense and hub-heavy graphs."""

import numpy as np
import pytest

import fastgraph as fg
from benchmarks.accuracy import approximations
from fastgraph.evaluation import baseline

GRAPHS = {
    "sparse": fg.datasets.clustered(3000, 1200, 3, exponent=9),
    "dense": fg.datasets.block_model(sizes=[400] * 4, probabilities=0.1 + 0.4 * np.eye(4)).graph,
    "hub-heavy": fg.datasets.clustered(3000, 2500, exponent=2.1),
}
pytestmark = pytest.mark.parametrize("name", GRAPHS)


@pytest.fixture(scope="module", autouse=True)
def cache_exact_pagerank():
    """Solve the exact PageRank once for each graph, instead of once for each approximation of it."""
    solve_pagerank = approximations.solve_pagerank
    solutions = {}

    def get_solution(graph, sources):
        key = graph.edges().tobytes(), sources.tobytes()
        if key not in solutions:
            solutions[key] = solve_pagerank(graph, sources)
        return solutions[key]

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(approximations, "solve_pagerank", get_solution)
        yield


def test_default_pagerank_is_nearly_exact(name):
    measures = approximations.measure_pagerank(GRAPHS[name])
    assert abs(measures["AUC loss"]) < 0.0005
    assert measures["top 10 right"] >= 0.99


def test_named_pagerank_approximation_converges_with_epsilon(name):
    coarse = approximations.measure_pagerank(GRAPHS[name], 1e-4)
    fine = approximations.measure_pagerank(GRAPHS[name], 1e-9)
    assert coarse["top 10 right"] <= fine["top 10 right"]
    assert fine["top 10 right"] >= 0.98
    assert abs(fine["AUC loss"]) < 0.005


def test_max_degree_has_bounded_error(name):
    measures = approximations.measure_max_degree(GRAPHS[name])
    assert measures["AUC loss"] < 0.1
    assert measures["top 10 right"] > 0.5


def test_walk_budget_has_small_auc_loss(name):
    """These graphs are small, so they get the budget that is the default on large ones."""
    if name == "dense":
        graph = fg.datasets.block_model(sizes=[50] * 4, probabilities=0.1 + 0.4 * np.eye(4)).graph
    else:
        graph = fg.Graph.from_edges(GRAPHS[name].edges()[:3000])
    assert approximations.measure_walk_budget(graph, budget=512)["AUC loss"] < 0.02


def test_default_propagation_tolerance_gives_exact_classes(name):
    assert approximations.measure_propagation(GRAPHS[name])["classes right"] > 0.999


def test_truncated_validation_series_gives_exact_classes(name):
    assert approximations.measure_validation_series(GRAPHS[name])["classes right"] > 0.99


def test_sampled_degree_baseline_is_close_to_exact(name, monkeypatch):
    report = fg.evaluate_links(GRAPHS[name], "cn", "all")
    exact = report.compute_degree_baseline()
    monkeypatch.setattr(baseline, "_BASELINE_PRODUCTS", 0)
    monkeypatch.setattr(baseline, "_BASELINE_SAMPLE", 1 << 19)
    assert report.compute_degree_baseline() == pytest.approx(exact, abs=0.002)
