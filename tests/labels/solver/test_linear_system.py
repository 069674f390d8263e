"""Accuracy of the solver at nodes whose scores are tiny, underflow float64, or nearly tie."""

import numpy as np
import pytest

import fastgraph as fg
from tests.oracles import make_path, solve_propagation


def make_grid(ids):
    """Return the graph that joins the adjacent elements of the matrix `ids`."""
    edges = [np.stack([grid[:-1].ravel(), grid[1:].ravel()], axis=1) for grid in (ids, ids.T)]
    return fg.Graph.from_edges(np.concatenate(edges))


@pytest.mark.parametrize(
    ("node_count", "alpha"),
    [
        (100, 0.1),
        (400, 0.1),
        (2000, 0.9),
        *((101, alpha) for alpha in (0.01, 0.1, 0.9)),
        *((node_count, alpha) for node_count in (1000, 5001) for alpha in (0.1, 0.9, 1e-30)),
    ],
)
def test_path_nodes_get_nearer_class_and_midpoint_is_undecided(node_count, alpha):
    result = fg.propagate_labels(make_path(node_count), {0: "a", node_count - 1: "b"}, alpha)
    half = node_count // 2
    assert result.converged
    assert result.labels.tolist() == ["a"] * half + [None] * (node_count % 2) + ["b"] * half


def test_two_steps_reach_every_node_of_long_path():
    result = fg.propagate_labels(make_path(2000), {0: "even", 1999: "odd"}, two_step=True)
    assert result.labels.tolist() == ["even", "odd"] * 1000


def test_distant_classes_in_different_column_blocks_are_compared():
    spacing = 1001
    node_count = 19 * spacing + 1
    result = fg.propagate_labels(make_path(node_count), {index * spacing: index * 7 % 20 for index in range(20)})
    np.testing.assert_array_equal(result.codes, np.rint(np.arange(node_count) / spacing) * 7 % 20)


@pytest.mark.parametrize("classify", [fg.propagate_labels, fg.classify_nodes])
def test_large_grid_leaves_exactly_its_ties_undecided(classify):
    side = 401
    ids = np.random.default_rng(0).permutation(side * side).reshape(side, side)  # The node order has no symmetry.
    result = classify(make_grid(ids), {ids[0, 0]: 0, ids[-1, -1]: 1})
    offsets = np.add.outer(np.arange(side), np.arange(side)) - (side - 1)
    np.testing.assert_array_equal(result.codes[ids], np.where(offsets == 0, -1, offsets > 0))


def test_default_tolerance_decides_near_ties_on_large_grid():
    graph = make_grid(np.arange(330**2).reshape(330, 330))
    known_nodes = np.random.default_rng(0).choice(graph.n_nodes, 2000, replace=False)
    known = {node: node % 3 for node in known_nodes.tolist()}
    fine = fg.propagate_labels(graph, known, tolerance=1e-14)
    coarse = fg.propagate_labels(graph, known, tolerance=1e-6)
    _, second_scores, best_scores = np.sort(fine.scores).T
    is_untied = best_scores - second_scores > 1e-11 * best_scores
    assert np.count_nonzero((coarse.codes != fine.codes)[is_untied]) > 100
    np.testing.assert_array_equal(fg.propagate_labels(graph, known).codes[is_untied], fine.codes[is_untied])


@pytest.mark.parametrize("two_step", [False, True])
@pytest.mark.parametrize("tiny_weight", [1e-40, 1e-100, 1e-290])
def test_known_node_with_tiny_strength_equals_dense_solution(tiny_weight, two_step):
    graph = fg.Graph.from_edges([(0, 1), (1, 2), (2, 0), (2, 3), (4, 5)], weights=[1, 1, 1, tiny_weight, tiny_weight])
    known = {0: "a", 3: "b", 4: "b"}
    one_hot = np.array([[known.get(node) == name for name in "ab"] for node in range(6)], float)
    result = fg.propagate_labels(graph, known, 0.5, two_step)
    expected = solve_propagation(graph.to_scipy().toarray(), one_hot, 0.5, two_step)
    assert result.converged
    np.testing.assert_allclose(result.scores, expected, atol=1e-11)
    assert fg.classify_nodes(graph, known).labels.tolist() == list("aaabbb")
