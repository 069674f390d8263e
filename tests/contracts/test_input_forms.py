"""Contract: the order of rows and the type of their container do not change a result."""

import functools
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.dummy import DummyClassifier

import fastgraph as fg

BASE_GRAPH, CLASS_CODES = fg.datasets.block_model(sizes=[25, 25], probabilities=[[0.3, 0.05], [0.05, 0.3]])
ID_SPACES = {
    "from zero": np.arange(50),
    "gaps": np.arange(50) * 3 + 1,
    "text": np.array([f"n{n:02}" for n in range(50)]),
}
VALUES = np.random.default_rng(0).normal(CLASS_CODES[:, None], size=(50, 2)).astype(np.float32).astype(float)


@pytest.fixture(params=ID_SPACES)
def graph(request):
    return fg.Graph.from_edges(ID_SPACES[request.param][BASE_GRAPH.edges()])


def list_tables(frame):
    """Return `frame` with shuffled rows as each kind of table."""
    shuffled = frame.sample(frac=1, random_state=0)
    renumbered = shuffled.reset_index(drop=True)
    return [shuffled, renumbered, pl.from_pandas(renumbered), pa.Table.from_pandas(shuffled)]


def list_files(frame):
    """Return `frame` with shuffled rows as a CSV and a Parquet file object."""
    shuffled = frame.sample(frac=1, random_state=0)
    return [io.StringIO(shuffled.to_csv(index=False)), io.BytesIO(shuffled.to_parquet(index=False))]


def list_feature_forms(graph, values, names):
    """Return the matrix `values` in each form that carries node ids, with its rows reordered."""
    frame = pd.DataFrame(values, columns=names).assign(node=graph.nodes)
    indexed = frame.set_index("node").iloc[::-1]
    renamed_id_column = pl.from_pandas(frame.rename(columns={"node": "account_id"})).reverse()
    files = [fg.read_features(file, graph) for file in list_files(frame)]
    mapping = dict(zip(graph.nodes[::-1].tolist(), values[::-1], strict=True))
    return [*list_tables(frame), indexed, pa.Table.from_pandas(indexed), renamed_id_column, mapping, *files]


def get_known(graph):
    return dict(zip(graph.nodes[::2].tolist(), CLASS_CODES[::2].tolist(), strict=True))


FEATURE_CALLS = {
    "classify_nodes": lambda graph, features: (
        fg.classify_nodes(graph, get_known(graph), features, method="features").scores
    ),
    "evaluate_labels": lambda graph, features: (
        fg.evaluate_labels(graph, CLASS_CODES, 0.1, method="features", features=features).rows
    ),
    # `pair_features` does not depend on the classifier, so no trees are trained.
    "LinkPredictor": lambda graph, features: (
        fg.LinkPredictor(DummyClassifier()).fit(graph, features).pair_features(graph.edges()[:2])
    ),
    "Edge2Node": lambda graph, features: fg.Edge2Node(steps=2).fit(graph, features).score_pairs(graph.edges()),
    "evaluate_links": lambda graph, features: (
        fg.evaluate_links(graph, "ra", "hard", negative_ratio=8, features=features).rows
    ),
    "to_pyg": lambda graph, features: fg.edge2node_graph(graph).to_pyg(features).x.numpy(),
}


@functools.cache
def compute_result_for_matrix(call):
    """All id spaces order the nodes equally, so they share one expected result."""
    return FEATURE_CALLS[call](BASE_GRAPH, VALUES)


@pytest.mark.parametrize("call", FEATURE_CALLS)
def test_feature_forms_give_equal_results(call, graph):
    expected = compute_result_for_matrix(call)
    forms = list_feature_forms(graph, VALUES, ["a", "b"])
    if call in ("LinkPredictor", "classify_nodes"):
        forms = forms[2:7:2]  # These calls are slow: polars, an indexed pandas frame, and another id column name.
    for features in forms:
        np.testing.assert_equal(FEATURE_CALLS[call](graph, features), expected)


def test_probability_forms_give_equal_results(graph):
    probabilities = np.where(VALUES[:, :1] > 0.5, [0.25, 0.75], [0.75, 0.25])
    known = {node: "ab"[code] for node, code in get_known(graph).items()}
    expected = fg.smooth_predictions(graph, probabilities, known).scores
    for table in list_feature_forms(graph, probabilities, ["a", "b"]):
        np.testing.assert_array_equal(fg.smooth_predictions(graph, table, known).scores, expected)


@pytest.mark.parametrize("dtype", [int, float, str])
@pytest.mark.parametrize("names", [["a", "rank"], ["rank", "a"]])
def test_column_that_may_be_ids_or_a_rank_is_an_error(names, dtype):
    table = pl.DataFrame({"a": VALUES[:, 0], "rank": np.random.default_rng(0).permutation(50).astype(dtype)})
    with pytest.raises(fg.InputError, match="whether the column 'rank' holds the node ids"):
        fg.classify_nodes(BASE_GRAPH, CLASS_CODES, table[names])


def test_id_column_with_a_duplicate_is_an_error(graph):
    table = pl.DataFrame({"paper": graph.nodes[[0, *range(49)]].tolist(), "a": VALUES[:, 0]})
    with pytest.raises(fg.InputError, match=r"2 rows of features|holds the node ids"):
        fg.classify_nodes(graph, CLASS_CODES, table)


def test_feature_with_the_name_of_an_id_column_is_a_feature():
    table = pd.DataFrame({"a": VALUES[:, 0], "user": np.arange(50) % 5})
    call = FEATURE_CALLS["to_pyg"]
    np.testing.assert_array_equal(call(BASE_GRAPH, table), call(BASE_GRAPH, table.to_numpy()))


LABEL_CALLS = {
    "propagate_labels": lambda graph, labels: fg.propagate_labels(graph, labels).to_dict(),
    "classify_nodes": lambda graph, labels: fg.classify_nodes(graph, labels, method="one_step").scores,
    "smooth_predictions": lambda graph, labels: fg.smooth_predictions(graph, np.full((50, 2), 0.5), labels).scores,
    "label_assortativity": fg.label_assortativity,
    "split_nodes": lambda graph, labels: fg.split_nodes(graph, labels).known,
    "evaluate_labels": lambda graph, labels: fg.evaluate_labels(graph, labels).rows,
}


@pytest.mark.parametrize("call", LABEL_CALLS)
def test_label_forms_give_equal_results(call, graph):
    known = get_known(graph)
    frame = pd.DataFrame(known.items(), columns=["node", "class"])
    is_known = np.arange(50) % 2 == 0
    arrays = [np.where(is_known, CLASS_CODES, marker) for marker in (None, np.nan, -1)]
    series = [frame.set_index("node")["class"].iloc[::-1], pl.Series(arrays[0].tolist()), pa.array(arrays[0].tolist())]
    files = [fg.read_labels(file, graph) for file in list_files(frame)]
    expected = LABEL_CALLS[call](graph, known)
    for labels in [dict(reversed(known.items())), *arrays, *series, *list_tables(frame), *files]:
        np.testing.assert_equal(LABEL_CALLS[call](graph, labels), expected)


@pytest.mark.parametrize("kind", [{}, {"directed": True}, {"bipartite": True}])
def test_edge_forms_give_equal_graphs(kind, graph):
    edges = np.concatenate([graph.edges(), graph.edges()[::3]])
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"target": edges[:, 1].tolist(), "source": edges[:, 0].tolist()})
    frame = frame.assign(weight=rng.random(len(edges)), time=rng.integers(50, size=len(edges)))
    expected = fg.Graph.from_edges(edges, weights=frame["weight"], times=frame["time"], **kind)
    options = {"weight": "weight", "time": "time", **kind}
    graphs = [fg.from_table(table, **options) for table in list_tables(frame)]
    for actual in graphs + [fg.read_graph(file, **options) for file in list_files(frame)]:
        assert actual.to_arrow() == expected.to_arrow()
        np.testing.assert_equal(tuple(actual.events), tuple(expected.events))


PAIR_CALLS = {
    "score_pairs": lambda split, pairs: sorted(fg.score_pairs(split.train, pairs, "l3")),
    "has_edges": lambda split, pairs: split.graph.has_edges(pairs).all(),
    "exclude": lambda split, pairs: list(fg.recommend(split.train, exclude=pairs)),
    "audit_split": lambda split, pairs: [row["count"] for row in fg.audit_split(split.train, pairs).rows],
    "Split.from_edges": lambda split, pairs: fg.evaluate_links(fg.Split.from_edges(split.train, pairs)).rows,
}


@pytest.mark.parametrize("call", PAIR_CALLS)
def test_pair_forms_give_equal_results(call, graph):
    split = fg.split_edges(fg.Graph.from_edges(graph.edges(), directed=True))
    frame = pd.DataFrame(split.positives.tolist(), columns=["source", "target"])[["target", "source"]]
    files = [fg.read_pairs(file, graph) for file in list_files(frame)]
    expected = PAIR_CALLS[call](split, split.positives)
    for pairs in [split.positives[::-1].tolist(), map(tuple, split.positives), *list_tables(frame), *files]:
        assert PAIR_CALLS[call](split, pairs) == expected
