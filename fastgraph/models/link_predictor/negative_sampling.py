"""Sample the negative examples of a link predictor, and compute how often each pair is sampled.

Negatives come from a mixture of distributions, so that the classifier sees many that resemble edges. The probability of
a pair under each distribution is known from its features. Multiplying the classifier's odds by the pair's expected
sample count removes the sampling bias: near and distant pairs then rank as if every non-edge had been an example.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import orient_pairs
from fastgraph.graph.pair_sampling import get_edges_by_rank
from fastgraph.graph.pairs import Pairs, concatenate_pairs
from fastgraph.kernels.csr.arrays import Csr
from fastgraph.models.link_predictor.pair_features import PairFeatures

FOLD_COUNT = 10
"""The number of folds of the edges. Negatives are sampled for one fold of positives at a time."""


class Mix(NamedTuple):
    """The number of pairs to sample from each distribution, per positive. The field names are keys in stored models.

    Attributes:
        uniform: two uniformly sampled nodes.
        degree: two nodes, each sampled in proportion to its degree.
        two_steps: the endpoints of a random walk of two steps.
        three_steps: the endpoints of a random walk of three steps.
        reverse: a reversed edge of a directed graph.
    """

    uniform: float
    degree: float
    two_steps: float
    three_steps: float
    reverse: float


def get_default_mix(graph: Graph) -> Mix:
    if graph.bipartite:
        # Half of the pairs sampled by degree, and all pairs two steps apart, would have both nodes on one side.
        return Mix(uniform=2.0, degree=2.0, two_steps=0.0, three_steps=3.0, reverse=0.0)
    return Mix(uniform=2.0, degree=1.0, two_steps=2.0, three_steps=1.0, reverse=0.5 if graph.directed else 0.0)


def sample_candidate_pairs(features: PairFeatures, mix: Mix, positive_count: int, rng: np.random.Generator) -> Pairs:
    """Sample pairs from `mix` for `positive_count` positives.

    The result may hold duplicates and edges, but no self-loop and no pair within one side of a bipartite graph.
    """
    graph = features.graph
    csr = features.skeleton.csr
    # Stochastic rounding keeps the expected counts exact.
    uniform_count, degree_count, two_step_count, three_step_count, reverse_count = [
        int(positive_count * rate + rng.random()) for rate in mix
    ]
    source_stop = graph.n_left if graph.bipartite else graph.n_nodes
    target_start = graph.n_left

    uniform_pairs = Pairs(
        source=rng.integers(0, source_stop, uniform_count, np.int32),
        target=rng.integers(target_start, graph.n_nodes, uniform_count, np.int32),
    )
    degree_pairs = Pairs(
        source=_sample_nodes_by_degree(csr, degree_count, rng),
        target=_sample_nodes_by_degree(csr, degree_count, rng),
    )
    two_step_pairs = _sample_walk_endpoints(csr, two_step_count, 2, rng)
    three_step_pairs = _sample_walk_endpoints(csr, three_step_count, 3, rng)
    edges = get_edges_by_rank(graph, np.sort(rng.integers(graph.n_edges, size=reverse_count)))
    reversed_edges = Pairs(edges.target, edges.source)

    pairs = concatenate_pairs(uniform_pairs, degree_pairs, two_step_pairs, three_step_pairs, reversed_edges)
    pairs = orient_pairs(graph, pairs)
    is_valid = (pairs.source != pairs.target) & (pairs.source < source_stop) & (pairs.target >= target_start)
    return pairs.select(is_valid)


def compute_expected_sample_counts(features: PairFeatures, mix: Mix, columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return how often, on average, `sample_candidate_pairs` yields each pair for one fold of positives.

    `columns` holds the features of the pairs.
    """
    graph = features.graph
    entry_count = len(features.skeleton.csr.indices)

    def compute_term(rate: float, column_name: str, normalizer: int) -> np.ndarray | float:
        """Return `rate` times the probability of each pair. The column need not exist if `rate` is 0."""
        return columns[column_name].astype(np.float64) * (rate / normalizer) if rate else 0.0

    orientation_count = 1 if graph.directed else 2
    if graph.bipartite:
        pair_count: float = graph.n_left * (graph.n_nodes - graph.n_left)
    else:
        pair_count = graph.n_nodes**2 / orientation_count
    uniform_term = mix.uniform / pair_count
    reverse_term = compute_term(mix.reverse, "reciprocal", graph.n_edges)
    degree_term = compute_term(mix.degree, "degree_product", entry_count**2)
    two_step_term = compute_term(mix.two_steps, "resource_allocation", entry_count)
    three_step_term = compute_term(mix.three_steps, "flow_3", entry_count)
    walk_term = two_step_term + three_step_term
    count_per_positive = uniform_term + reverse_term + orientation_count * (degree_term + walk_term)
    return np.broadcast_to(count_per_positive * graph.n_edges / FOLD_COUNT, len(columns["degree_product"]))


def _sample_nodes_by_degree(csr: Csr, count: int, rng: np.random.Generator) -> np.ndarray:
    return csr.indices[rng.integers(len(csr.indices), size=count)]


def _sample_walk_endpoints(csr: Csr, count: int, step_count: int, rng: np.random.Generator) -> Pairs:
    """Return the first and the last node of `count` random walks whose first nodes are sampled by degree."""
    start_nodes = _sample_nodes_by_degree(csr, count, rng)
    current_nodes = start_nodes
    for _ in range(step_count):
        entries = rng.integers(csr.indptr[current_nodes], csr.indptr[current_nodes + 1])
        current_nodes = csr.indices[entries]
    return Pairs(start_nodes, current_nodes)
