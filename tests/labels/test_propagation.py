import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastgraph as fg
from tests.labels.helpers import UNDIRECTED_KINDS
from tests.oracles import Example, generate_examples, make_cycle, make_path, make_star, solve_propagation


def assert_equals_dense_solution(example, class_count, alpha, two_step, tolerance=None, known_fraction=0.3):
    rng = np.random.default_rng(0)
    node_count = len(example.nodes)
    codes = np.where(rng.random(node_count) < known_fraction, rng.integers(class_count, size=node_count), -1)
    codes[0] = 0
    known = np.where(codes < 0, np.nan, codes)
    result = fg.propagate_labels(example.graph, known, alpha, two_step, tolerance=tolerance)

    expected = solve_propagation(example.matrix, codes[:, None] == result.classes, alpha, two_step)
    row_sums = expected.sum(axis=1)
    max_errors = 200 * (tolerance or 1e-12) * row_sums
    assert result.converged
    assert (np.abs(result.scores - expected).max(axis=1) <= max_errors).all()
    sorted_scores = np.sort(np.column_stack([expected, np.zeros(node_count)]), axis=1)
    is_untied = (codes < 0) & (sorted_scores[:, -1] - sorted_scores[:, -2] > max_errors)
    assert (result.codes[is_untied] == expected.argmax(axis=1)[is_untied]).all()
    assert not result.decided[row_sums == 0].any()


@given(
    generate_examples(UNDIRECTED_KINDS, largest=80),
    st.sampled_from([1, 2, 3, 7, 20]),
    st.sampled_from([0.01, 0.1, 0.9, 0.99]),
    st.booleans(),
)
def test_scores_equal_dense_solution_at_every_node(example, class_count, alpha, two_step):
    assert_equals_dense_solution(example, class_count, alpha, two_step)


@pytest.fixture(scope="module")
def sparse_example():
    return Example(0, 900, 0.0016)


@pytest.mark.parametrize("two_step", [False, True])
@pytest.mark.parametrize("alpha", [0.1, 0.9])
@pytest.mark.parametrize("tolerance", [None, 1e-6])
def test_scores_equal_dense_solution_with_few_labels_on_sparse_graph(sparse_example, alpha, two_step, tolerance):
    assert_equals_dense_solution(sparse_example, 3, alpha, two_step, tolerance, known_fraction=0.01)


def test_unreached_nodes_are_undecided():
    graph = fg.Graph.from_edges([(0, 1), (2, 3), (4, 5)], nodes=7)
    assert fg.propagate_labels(graph, {0: "fraud", 2: "ok"}).to_dict() == {0: "fraud", 1: "fraud", 2: "ok", 3: "ok"}


def test_tied_node_is_undecided():
    assert fg.propagate_labels(make_path(5), {0: "a", 4: "b"}).labels.tolist() == ["a", "a", None, "b", "b"]


def test_known_node_keeps_its_class_against_higher_score():
    result = fg.propagate_labels(make_star(4), {0: 0, 1: 1, 2: 1, 3: 1, 4: 1}, alpha=0.9)
    assert result.scores[0] == pytest.approx([0.526316, 0.947368], abs=1e-6)
    assert result.to_dict()[0] == 0


def test_two_steps_stay_on_one_side_of_bipartite_graph():
    assert fg.propagate_labels(make_cycle(4), {0: "a", 2: "b"}, two_step=True).to_dict() == {0: "a", 2: "b"}


@pytest.mark.parametrize(
    "known",
    [{"d": "y", "a": "x"}, pd.Series({"d": "y", "b": None, "a": "x"}), ["x", None, float("nan"), "y"]],
    ids=["mapping", "series", "list"],
)
def test_known_accepts_mapping_series_and_list(known):
    graph = fg.Graph.from_edges([("c", "d"), ("b", "c"), ("a", "b")])
    assert fg.propagate_labels(graph, known).to_dict() == {"a": "x", "b": "x", "c": "y", "d": "y"}


@pytest.mark.parametrize(
    "known",
    [np.ma.array([0, 1, 0, 1], mask=[0, 1, 1, 0]), list(np.float32([0, np.nan, np.nan, 1])), [0, pd.NaT, pd.NA, 1]],
    ids=["masked", "float32", "pandas"],
)
def test_missing_values_mean_unknown(known):
    graph = fg.Graph.from_edges([(1, 2), (2, 3), (3, 4)])
    assert fg.propagate_labels(graph, known).to_dict() == {1: 0, 2: 0, 3: 1, 4: 1}


@pytest.mark.parametrize("classes", [(False, True), (0.5, 2.5), ((1, 2), (3, 4)), (7, "seven")])
def test_classes_keep_their_type(classes):
    predicted = fg.propagate_labels(make_path(4), {0: classes[0], 3: classes[1]}).to_dict()
    assert repr((predicted[1], predicted[2])) == repr(classes)


def test_reaching_max_iterations_warns():
    with pytest.warns(RuntimeWarning, match="did not converge"):
        assert not fg.propagate_labels(make_path(50), {0: "a"}, 0.9, max_iterations=2).converged


@pytest.mark.parametrize(
    ("known", "alpha", "message"),
    [
        ({0: "a"}, 1, "alpha .* not 1"),
        ({0: "a"}, float("nan"), "alpha .* not nan"),
        ({}, 0.1, "no node has a known label"),
        ({9: "a"}, 0.1, "node 9"),
        (["a"], 0.1, "1 values, but the graph has 3"),
        (pd.Series(["a", "b"], [1, 1]), 0.1, "node 1 is both 'a' and 'b'"),
        ({0, 1, 2}, 0.1, "not set"),
    ],
)
def test_invalid_input_raises_with_offending_value(known, alpha, message):
    with pytest.raises(fg.InputError, match=message):
        fg.propagate_labels(make_path(3), known, alpha)


def test_directed_graph_is_rejected():
    with pytest.raises(fg.InputError, match=r"graph.undirected\(\)"):
        fg.propagate_labels(fg.Graph.from_edges([(0, 1)], directed=True), {0: "a"})


def test_subnormal_strength_is_rejected():
    with pytest.raises(fg.InputError, match="weights of node 'c'"):
        fg.propagate_labels(fg.Graph.from_edges([("a", "b"), ("b", "c")], weights=[1, 1e-320]), {"a": 0})
