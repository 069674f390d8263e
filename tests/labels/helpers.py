"""Inputs and measures that the tests of node classification share."""

import numpy as np

from tests import oracles

UNDIRECTED_KINDS = ["undirected", "weighted", "weighted bipartite"]


def make_random_codes(node_count, class_count, seed=0):
    """Return a random class code for about 30% of the nodes, and -1 for the others."""
    rng = np.random.default_rng(seed)
    is_known = rng.random(node_count) < 0.3
    return np.where(is_known, rng.integers(class_count, size=node_count), -1).astype(np.int32)


def compute_transition_matrix(example):
    """Return the dense matrix `D^-1 A`."""
    return oracles.divide_or_zero(example.matrix, example.matrix.sum(axis=1, keepdims=True))


def compute_first_scores(scorer, codes):
    """Return the scores under the first setting of `scorer`."""
    return next(scorer.iterate_scores(codes, scorer.settings[:1]))
