import numpy as np
import pytest
from hypothesis import given

import fastgraph as fg
from fastgraph.graph.indexing import index_pairs
from fastgraph.links import scoring
from fastgraph.links.model import overrides_score_pairs
from tests.oracles import GRAPH_KINDS, Example, compute_score_matrix, generate_examples, make_path


def assert_all_pairs_match_oracle(example):
    indices = np.random.default_rng(0).permutation(np.argwhere(example.is_valid_pair))
    pairs = example.to_id_pairs(indices)
    methods = example.list_methods()
    for method, scores in zip(methods, fg.score_pairs(example.graph, pairs, methods).T, strict=True):
        expected = compute_score_matrix(example, method)[tuple(indices.T)]
        np.testing.assert_allclose(scores, expected, rtol=1e-11, err_msg=method)
        for pair_count in (9, 20):  # One is below the limit of the scalar path, and one above.
            short_list_scores = fg.score_pairs(example.graph, pairs[:pair_count], method)
            np.testing.assert_array_equal(short_list_scores, scores[:pair_count])


@given(generate_examples())
def test_scores_match_dense_formulas(example):
    assert_all_pairs_match_oracle(example)


@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_scores_of_long_rows_match_dense_formulas(kind):
    assert_all_pairs_match_oracle(Example(1, 330, 0.05, kind, "text", hubs=12))


@pytest.mark.parametrize("convert", [list, np.array, iter, lambda pairs: zip(*np.transpose(pairs), strict=True)])
def test_scores_preserve_pair_order_and_duplicates(convert):
    pairs = convert([(1, 3), (0, 3), (0, 2), (1, 3)])
    assert fg.score_pairs(make_path(4), pairs, "cn").tolist() == [1, 0, 1, 1]


def test_loops_and_duplicate_edges_do_not_affect_scores():
    graph = fg.Graph.from_edges([(0, 1), (1, 2), (1, 1), (1, 0)])
    assert fg.score_pairs(graph, [(0, 1), (0, 2)], "aa") == pytest.approx([0, 1.442695])


def test_isolated_nodes_score_zero():
    example = Example(0, 2, 0.0)
    assert not fg.score_pairs(example.graph, [(1, 2)], [*example.list_methods(), "ppr"]).any()


def test_scores_of_two_hubs_do_not_overflow_int32():
    graph = fg.Graph.from_edges(np.array([(hub, leaf) for hub in (0, 1) for leaf in range(2, 50_002)], np.int32))
    assert fg.score_pairs(graph, [(0, 1)], ["cn", "preferential_attachment"]).tolist() == [[50_000, 2.5e9]]


def test_empty_pair_list_returns_empty_scores():
    assert fg.score_pairs(make_path(3), [], ["cn", "aa", "l3", "ppr", "degree_product"]).shape == (0, 5)


def test_score_function_receives_ids():
    def sum_id_lengths(graph, pairs):
        return [len(source + target) for source, target in pairs]

    graph = fg.Graph.from_edges([("a", "bb"), ("bb", "ccc")])
    assert fg.score_pairs(graph, [("a", "ccc")], sum_id_lengths) == 4


class ConstantPredictor(fg.LinkPredictor):
    def score_pairs(self, pairs):
        return np.full(len(pairs), 7.0)


class RenamedPredictor(fg.LinkPredictor):
    """A subclass that inherits `score_pairs`."""


@pytest.fixture(scope="module")
def fitted_model():
    return RenamedPredictor(seed=0).fit(fg.datasets.clustered(40, 30))


def copy_fitted_state(model, model_type):
    copied_model = model_type()
    vars(copied_model).update(vars(model))
    return copied_model


def test_built_in_model_is_called_with_indices(fitted_model, monkeypatch):
    pairs = [(1, 2), (5, 3)]
    monkeypatch.delattr(scoring, "get_pair_ids")
    scores = fg.score_pairs(fitted_model.graph_, pairs, fitted_model)
    np.testing.assert_array_equal(scores, fitted_model.score_pairs(pairs))


def test_score_pairs_of_model_subclass_is_called(fitted_model):
    model = copy_fitted_state(fitted_model, ConstantPredictor)
    assert fg.score_pairs(model.graph_, [(1, 2)], model).tolist() == [7]


def test_score_pairs_of_model_instance_is_called(fitted_model):
    model = copy_fitted_state(fitted_model, fg.LinkPredictor)
    assert not overrides_score_pairs(model)
    model.score_pairs = lambda pairs: [3]
    assert fg.score_pairs(model.graph_, [(1, 2)], model).tolist() == [3]


def test_nan_from_built_in_model_is_rejected(fitted_model, monkeypatch):
    graph = fitted_model.graph_
    monkeypatch.setattr(RenamedPredictor, "_score_indices", lambda model, pairs: np.array([0.5, np.nan]))
    with pytest.raises(fg.InputError, match=r"NaN for the pair \(5, 3\)"):
        scoring.score_indices(graph, index_pairs(graph, [(1, 2), (5, 3)]), [fitted_model])


@pytest.mark.parametrize(
    ("pairs", "method", "message"),
    [
        ([(1, 1)], "cn", r"\(1, 1\)"),
        ([(0, 9)], "cn", "node 9 is not"),
        ([(0, -1)], "cn", "node -1 is not"),
        ([(0, 2**70)], "cn", f"node {2**70} is not"),
        ([(0, "2")], "cn", "'2' is not in the graph, but 2 is"),
        ([(0, 1.5)], "cn", "1.5"),
        ((0, 2), "cn", "pair of ids at position 0"),
        (np.zeros((2, 3), int), "cn", r"\(2, 3\)"),
        ([(0, 2)], "jacard", "did you mean 'jaccard'"),
        ([(0, 2)], "katz:beta=2", "beta .* not 2"),
        ([(0, 2)], "katz:gamma=2", "no setting 'gamma'"),
        ([(0, 2)], "within_inter_cluster", "needs communities="),
        ([(0, 2)], [], "empty"),
        ([(0, 2)], lambda graph, pairs: ["a"], "a number for each pair"),
        ([(0, 2)], lambda graph, pairs: [np.nan], r"NaN for the pair \(0, 2\)"),
        ([(0, 2)], lambda graph, pairs: [1, 2], "shape"),
    ],
)
def test_error_names_invalid_input(pairs, method, message):
    with pytest.raises(fg.InputError, match=message):
        fg.score_pairs(make_path(4), pairs, method)


def test_error_suggests_text_id_for_integer():
    with pytest.raises(fg.UnknownNodeError, match="7 is not in the graph, but '7' is"):
        fg.score_pairs(fg.Graph.from_edges([("7", "x")]), [(7, "x")])


def test_score_pairs_accepts_a_proxy_of_a_model():
    class Proxy:
        def __getattr__(self, name):
            if name != "score_pairs":
                raise AttributeError(name)
            return lambda pairs: pairs.sum(axis=1)

    assert fg.score_pairs(fg.Graph.from_edges([(0, 1), (1, 2)]), [(0, 2)], Proxy()).tolist() == [2]
