"""Unusual input types give the correct result, and invalid values raise an `InputError`."""

import numpy as np
import pandas as pd
import pytest

import fastgraph as fg

EDGES = [(1, 2), (2, 3), (3, 4)]


def test_roc_auc_accepts_object_array_and_dict_values():
    assert fg.metrics.roc_auc(np.array([1, 2], object), {"a": 0, "b": 1}.values()) == 0.875


def test_ranking_metrics_accepts_numpy_integer_as_k():
    assert fg.metrics.compute_ranking_metrics([3, 1], [2, 0], [np.uint8(1)])["hits_at_1"] == 0.5


def test_evaluate_recommendations_accepts_k_beyond_int64():
    assert fg.evaluate_recommendations(fg.Split.from_edges(EDGES, [(1, 3)]), "cn", k=10**30).rows[0]["recall"] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fg.Graph.from_edges(EDGES, nodes=-1), "not -1"),
        (lambda: fg.Graph.from_edges(EDGES, nodes=10**20), "more than the limit"),
        (lambda: fg.Graph.from_edges(EDGES, nodes=pd.DataFrame([1, 2, 3, 4])), "one column"),
        (lambda: fg.Graph.from_edges([(pd.NA, 1)]), "missing"),
        (lambda: fg.Graph.from_edges([("\ud800", "a")]), "Unicode"),
        (lambda: fg.Graph.from_edges(EDGES, weights=[10**400, 1, 1]), "must be numbers"),
        (lambda: fg.Graph.from_edges(EDGES, weights=[1e308] * 3), "scale them down"),
        (lambda: fg.Graph.from_edges(EDGES, times=np.array(["NaT", "2020", "2021"], "datetime64[s]")), "position 0"),
        (lambda: fg.Graph.from_edges(EDGES, times=[pd.NaT, 1, 2]), "NaT"),
        (lambda: fg.Method(3), "unknown method '3'"),
        (lambda: fg.explain(EDGES, 1, 3, "ra"), "not list"),
        (lambda: fg.explain(fg.Graph.from_edges(EDGES), 1, 3, ["ra", "cn"]), "a method is a name"),
        (lambda: fg.metrics.roc_auc(None, [1]), "vector of numbers"),
        (lambda: fg.metrics.mrr([1, 2], [[1, 2], [1]]), "differ in length"),
        (lambda: fg.datasets.block_model(["mixed"]), "unknown block model"),
        (lambda: fg.datasets.block_model(sizes=3, probabilities=0.5), "list of sizes"),
        (lambda: fg.datasets.block_model(sizes=[], probabilities=[]), "number of blocks"),
        (lambda: fg.datasets.chung_lu(9, 9, "a"), "exponent"),
    ],
)
def test_invalid_argument_raises_input_error(call, message):
    with pytest.raises(fg.InputError, match=message):
        call()


@pytest.fixture(scope="module")
def million_edge_graph():
    return fg.Graph.from_edges(np.arange(2 * 10**6).reshape(-1, 2))


@pytest.mark.parametrize(
    "options",
    [
        {"n_negatives": 10**11},
        {"negatives": "degree", "n_negatives": 10**11},
        {"negatives": "hard", "negative_ratio": 10**6},
    ],
)
def test_negatives_that_exceed_memory_raise_memory_error(options, million_edge_graph):
    with pytest.raises(MemoryError, match="negatives needs about"):
        fg.split_edges(million_edge_graph, **options)
