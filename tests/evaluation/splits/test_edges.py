import datetime
import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given

import fastgraph as fg
from fastgraph.coercion.times import as_time
from tests.data import get_data_path
from tests.oracles import GRAPH_KINDS, Example, generate_examples, make_cycle, make_path, to_pair_set


def to_tuples(pairs):
    return list(map(tuple, pairs.tolist()))


def get_edge_weights(graph):
    return dict(zip(to_tuples(graph.edges()), graph.weights().tolist(), strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_edges_listed_in_both_directions_do_not_leak(seed):
    edges = make_cycle(5).edges()
    split = fg.split_edges(fg.Graph.from_edges(np.concatenate([edges, edges[:, ::-1]])), 0.4, seed)
    assert (split.train.n_nodes, split.train.n_edges, len(split.positives)) == (5, 3, 2)
    assert not to_pair_set(split.train.edges()) & to_pair_set(split.positives)


def test_validation_and_test_negatives_are_disjoint():
    split = fg.split_edges(make_cycle(5), 0.2, validation_fraction=0.2, n_negatives=3, n_validation_negatives=2)
    assert (len(split.negatives), len(split.validation.negatives)) == (3, 2)
    all_non_edges = to_pair_set([(node, (node + 2) % 5) for node in range(5)])
    assert to_pair_set(split.negatives) | to_pair_set(split.validation.negatives) == all_non_edges


@given(generate_examples(smallest=12))
def test_split_and_folds_partition_the_edges(example):
    graph = example.graph
    assume(10 <= graph.n_edges <= graph.n_non_edges)
    split = fg.split_edges(graph, 0.2, validation_fraction=0.1, negative_ratio=2)
    train_edges = to_tuples(split.train.edges())
    test_edges = to_tuples(split.positives)
    validation_edges = to_tuples(split.validation.positives)
    assert len(test_edges) == graph.n_edges // 5
    assert len(validation_edges) == graph.n_edges // 10
    assert Counter(train_edges + test_edges + validation_edges) == Counter(to_tuples(graph.edges()))
    assert get_edge_weights(split.train).items() <= get_edge_weights(graph).items()

    negatives = example.to_index_pairs(to_tuples(split.negatives) + to_tuples(split.validation.negatives))
    assert len(set(negatives)) == 2 * (len(test_edges) + len(validation_edges))
    assert all(example.is_non_edge[pair] for pair in negatives)
    connected_nodes = set(itertools.chain(*example.to_index_pairs(train_edges)))
    assert split.n_isolated == sum(not connected_nodes.issuperset(pair) for pair in example.to_index_pairs(test_edges))

    folds = fg.kfold_splits(graph, 3)
    assert Counter(pair for fold in folds for pair in to_tuples(fold.positives)) == Counter(to_tuples(graph.edges()))
    assert not any(fold.train.has_edges(fold.positives).any() for fold in folds)


@pytest.mark.parametrize("kind", GRAPH_KINDS[2:])
def test_split_per_source_holds_out_fraction_of_each_source(kind):
    graph = Example(0, 40, 0.15, kind, hubs=2).graph
    split = fg.split_per_source(graph, 0.25)
    degrees = Counter(graph.edges()[:, 0].tolist())
    expected = Counter({source: min(math.ceil(degree / 4), degree - 1) for source, degree in degrees.items()})
    assert Counter(split.positives[:, 0].tolist()) == expected
    assert sorted(to_tuples(split.positives) + to_tuples(split.train.edges())) == to_tuples(graph.edges())


@pytest.mark.parametrize("kind", GRAPH_KINDS)
def test_connected_split_can_remove_all_but_a_spanning_forest(kind):
    graph = Example(1, 30, 0.15, kind).graph
    component_count = graph.components().max() + 1
    removable_count = graph.n_edges - (graph.n_nodes - component_count)
    split = fg.split_edges(graph, (removable_count + 0.5) / graph.n_edges, connected=True)
    assert len(split.positives) == removable_count
    assert split.train.components().tolist() == graph.components().tolist()
    with pytest.raises(fg.InputError, match=f"at most {removable_count} of"):
        fg.split_edges(graph, (removable_count + 1.5) / graph.n_edges, connected=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fg.split_edges(make_path(20), connected=True), "at most 0"),
        (lambda: fg.split_edges(make_path(20), 1), "not 1"),
        (lambda: fg.split_edges(make_path(5)), "none of 4"),
        (lambda: fg.split_edges(make_path(11), 0.5, validation_fraction=0.5), "at most 9"),
        (lambda: fg.split_edges(make_path(20), negatives="all"), "'all'"),
        (lambda: fg.split_edges(make_path(20), negative_ratio=-1), "-1"),
        (lambda: fg.split_edges(make_path(20), negatives="hard", negative_ratio=1.5), "1.5"),
        (lambda: fg.kfold_splits(make_path(4), 5), "at most 3"),
        (lambda: fg.split_by_time(make_path(4)), "no times"),
        (lambda: fg.split_by_time(fg.Graph.from_edges([(1, 2), (2, 3)], times=[5, 6]), 9), "from 5 to 6"),
        (lambda: fg.split_by_time(fg.Graph.from_edges([(1, 2), (2, 3)], times=[5, 6]), 6), "1 have an unseen"),
        (lambda: as_time("03/04/2004"), "year first"),
        (lambda: as_time("June 30"), "year first"),
        (lambda: as_time("2004-06-30 12:00 XYZ"), "cannot read"),
        (lambda: as_time("soon"), "'soon'"),
    ],
)
def test_invalid_arguments_are_rejected(call, message):
    with pytest.raises(fg.InputError, match=message):
        call()


@pytest.mark.parametrize(
    "cut",
    [
        *["2004-06-01", "1 June 2004", "June 2004", "2004/06/01", "2004-06-01T02:00+02:00", "1086048000"],
        *[datetime.date(2004, 6, 1), np.datetime64("2004-06-01"), np.int64(1086048000)],
    ],
)
def test_cut_accepts_each_date_format(cut):
    assert as_time(cut) == 1086048000


@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
def test_split_by_time_trains_on_earlier_rows_only(kind):
    rng = np.random.default_rng(0)
    rows = rng.integers(10, 50, (200, 2))
    times = rng.integers(100, size=200)
    weights = rng.random(200)
    rows[times >= 95, 0] += 100  # The latest rows have new nodes.
    options = {"directed": kind == "directed", "bipartite": kind == "bipartite"}
    graph = fg.Graph.from_edges(rows, weights=weights, times=times, **options)
    split = fg.split_by_time(graph, 70)

    is_loop = (rows[:, 0] == rows[:, 1]) & (not graph.bipartite)
    is_earlier = (times < 70) & ~is_loop
    expected_train = fg.Graph.from_edges(rows[is_earlier], weights=weights[is_earlier], **options)
    assert get_edge_weights(split.train) == pytest.approx(get_edge_weights(expected_train))
    assert split.train.nodes.tolist() == expected_train.nodes.tolist()

    seen_sources = set(rows[is_earlier, 0])
    seen_targets = set(rows[is_earlier, 1])
    if not graph.bipartite:
        seen_sources = seen_targets = seen_sources | seen_targets
    later = set(to_tuples(fg.Graph.from_edges(rows[times >= 70], **options).edges()))
    unseen = {(source, target) for source, target in later if source not in seen_sources or target not in seen_targets}
    repeated = later & set(to_tuples(expected_train.edges()))
    assert unseen and repeated
    set_apart = {reason: set(to_tuples(pairs)) for reason, pairs in split.set_apart.items()}
    assert set_apart == {"repeated": repeated, "unseen": unseen}
    assert set(to_tuples(split.positives)) == later - repeated - unseen
    assert not graph.has_edges(split.negatives).any()

    by_training_fraction = fg.split_by_time(graph, 0.75)
    by_test_fraction = fg.split_by_time(graph, test_fraction=0.25)
    assert to_tuples(by_training_fraction.positives) == to_tuples(by_test_fraction.positives)


def test_split_by_date_accounts_for_every_college_message_pair():
    rows = np.loadtxt(get_data_path("files/CollegeMsg.txt.gz"), np.int64)
    split = fg.split_by_time(fg.Graph.from_edges(rows[:, :2], times=rows[:, 2]), "1 July 2004")
    earlier_pairs = to_pair_set(rows[rows[:, 2] < 1088640000, :2])
    assert to_pair_set(split.train.edges()) == earlier_pairs
    assert len(earlier_pairs) + len(split.positives) + len(split.set_apart["unseen"]) == 13838
    assert "not seen before" in " ".join(fg.evaluate_links(split).summary())
