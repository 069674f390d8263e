"""Graphs, functions and parameters that several evaluation tests share."""

import numpy as np
import pytest

import fastgraph as fg

GRAPH = fg.Graph.from_edges(fg.datasets.clustered(200, 150).edges() * 3 + 1)
"""A clustered graph whose ids differ from its node indices."""

parametrize_link_evaluations = pytest.mark.parametrize("evaluate", [fg.evaluate_links, fg.evaluate_recommendations])


def add_random_times(graph):
    return fg.Graph.from_edges(graph.edges(), times=np.random.default_rng(0).permutation(graph.n_edges))


def score_zero(graph, pairs):
    return np.zeros(len(pairs))
