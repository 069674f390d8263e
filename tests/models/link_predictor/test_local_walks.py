"""Tests of the walks and searches that stop at a budget of edge reads."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import fastgraph as fg
from fastgraph.kernels.models.local_walks import MAX_STEP_COUNT, PATH_COUNT
from fastgraph.links.families.distances import compute_distances
from fastgraph.models.link_predictor.local_walks import compute_walk_statistics, get_arrival_probabilities
from tests.models.helpers import UNLIMITED_BUDGET, as_pairs
from tests.oracles import Example, generate_examples, make_path, make_star


@pytest.mark.parametrize("budget", [12, 30, 100])
def test_budget_only_lowers_probabilities(budget):
    example = Example(2, 60, 0.15, "weighted")
    assert example.graph.degree().max() <= 4 * budget  # So the last step is not sampled.
    pairs = as_pairs(np.argwhere(example.is_valid_pair))
    exact, pruned = (
        compute_walk_statistics(example.graph, pairs, 7, limit).other_endpoint[..., :MAX_STEP_COUNT]
        for limit in (UNLIMITED_BUDGET, budget)
    )
    assert (pruned <= exact * (1 + 1e-5)).all()
    assert 0 < get_arrival_probabilities(pruned, 5).sum() < 0.9 * get_arrival_probabilities(exact, 5).sum()


def test_walk_prunes_hub_and_retains_other_paths():
    graph = fg.Graph.from_edges([*make_star(500).edges(), (1, 501), (501, 502), (502, 2)])
    statistics = compute_walk_statistics(graph, as_pairs([(1, 2), (3, 0)]), max_walk_length=3, budget=8)
    leaf_to_leaf, leaf_to_hub = statistics.other_endpoint[0]
    assert get_arrival_probabilities(leaf_to_leaf, 2) == pytest.approx(1 / 2 / 500)
    assert get_arrival_probabilities(leaf_to_leaf, 3) == pytest.approx(1 / 8)
    assert leaf_to_hub[PATH_COUNT] == 0


def test_last_step_into_hub_is_estimated_from_sample():
    graph = fg.Graph.from_edges([(hub, leaf) for hub in (0, 1) for leaf in range(2, 1002)])
    statistics = compute_walk_statistics(graph, as_pairs([(0, 1)]), max_walk_length=3, budget=25)
    assert get_arrival_probabilities(statistics.other_endpoint[0, 0], 2) == pytest.approx(0.5, rel=0.02)


@given(generate_examples(["undirected"], smallest=4))
def test_budgeted_search_returns_exact_distance_or_zero(example):
    indices = np.argwhere(example.is_valid_pair)
    expected = dict(nx.shortest_path_length(nx.from_numpy_array(example.matrix)))
    distances = compute_distances(example.graph, as_pairs(indices), 12)
    assert all(distance in (0, expected[u].get(v)) for distance, (u, v) in zip(distances, indices, strict=True))


def test_search_stops_at_budget():
    assert compute_distances(make_path(100), as_pairs([(0, 5), (0, 99)]), 20).tolist() == [5, 0]
