"""Propagation through a class-compatibility matrix that is learned from the known labels.

This is linearized belief propagation (Gatterbauer, Günnemann, Koutra and Faloutsos, 2015), truncated after a few
hops: `F = sum over k of S^k Y H^k`. `H` holds how much more or less often than at random two classes are adjacent,
so one class may be assortative while two others link mainly to each other.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.features.aggregation import average_neighbors, compute_sqrt_strengths, sum_last_axis
from fastgraph.labels.methods.base import Candidate, ClassificationTask, ClassScorer

_HOP_COUNT = 8
_LARGE_GRAPH_HOP_COUNT = 4
_DAMPING = 0.7
"""The spectral norm to which `H` is scaled."""
_MIN_SPECTRAL_NORM = 1e-9
_MAX_HOMOPHILY = 0.8
_EDGE_PSEUDOCOUNT = 1.0
_SOFTMAX_TEMPERATURE = 2
_MAX_LOGIT = 30


def compute_edge_ratios(edge_counts: np.ndarray, prior_ratios: np.ndarray | float = 1.0) -> np.ndarray:
    """Return the edge count of each pair of groups over its expectation at random, smoothed toward `prior_ratios`."""
    expected_counts = divide_or_zero(np.outer(edge_counts.sum(axis=1), edge_counts.sum(axis=0)), edge_counts.sum())
    return (edge_counts + _EDGE_PSEUDOCOUNT * prior_ratios) / (expected_counts + _EDGE_PSEUDOCOUNT)


def estimate_compatibility(class_edge_counts: np.ndarray, class_fractions: np.ndarray) -> np.ndarray:
    """Return the edge ratios of the classes, from the counts of edges between known nodes.

    A class with few such edges is assumed to have the homophily of the whole graph. One extra edge, spread over the
    diagonal, makes the estimate assortative when no two known nodes are adjacent.
    """
    counts = class_edge_counts + np.diag(class_fractions)
    within_class_fraction = np.trace(counts) / counts.sum()
    expected_fraction = np.square(counts.sum(axis=0) / counts.sum()).sum()
    assortativity = divide_or_zero(within_class_fraction - expected_fraction, 1 - expected_fraction)
    homophily = np.clip(assortativity, 0, _MAX_HOMOPHILY)
    prior_ratios = 1 - homophily + homophily * np.diag(divide_or_zero(1.0, class_fractions))
    return compute_edge_ratios(counts, prior_ratios)


def _compute_coupling(class_edge_counts: np.ndarray, class_fractions: np.ndarray) -> np.ndarray:
    """Return `H`: the compatibility minus 1, centered and damped."""
    coupling = estimate_compatibility(class_edge_counts, class_fractions) - 1
    # Centering the rows and the columns stops the class sizes, which say nothing about a node, from propagating.
    centering = np.eye(len(class_fractions)) - class_fractions
    coupling = centering @ coupling @ centering.T
    sqrt_fractions = np.sqrt(class_fractions)
    spectral_norm = np.linalg.norm(sqrt_fractions[:, None] * coupling * sqrt_fractions, 2)
    coupling *= _DAMPING / spectral_norm if spectral_norm > _MIN_SPECTRAL_NORM else 0.0
    return coupling


def _convert_to_probabilities(scores: np.ndarray) -> None:
    """Standardize the signed `scores` and apply a softmax, in place. A row of zeros stays zero."""
    has_evidence = sum_last_axis(np.abs(scores)) > 0
    value_count = max(has_evidence.sum() * scores.shape[1], 1)
    root_mean_square = np.sqrt(np.square(scores).sum(dtype=np.float64) / value_count)
    scores /= root_mean_square or 1.0
    np.clip(scores / _SOFTMAX_TEMPERATURE, -_MAX_LOGIT, _MAX_LOGIT, out=scores)
    np.exp(scores, out=scores)
    scores *= has_evidence / sum_last_axis(scores)


class Compatibility(ClassScorer):
    """Linearized belief propagation, which has no settings."""

    def __init__(self, task: ClassificationTask) -> None:
        super().__init__(task, [{"method": "compatibility"}])

    def iterate_scores(self, codes: np.ndarray, settings: Sequence[Candidate]) -> Iterator[np.ndarray]:
        graph = self.task.graph
        known_nodes = np.flatnonzero(codes >= 0)
        labels = self.task.encode_one_hot(codes[known_nodes])
        class_fractions = labels.mean(axis=0)
        sqrt_strengths = compute_sqrt_strengths(graph)[:, None].astype(np.float32)

        # `term` is the current term of the series, divided by `sqrt_strengths`.
        term = np.zeros((graph.n_nodes, self.task.class_count), np.float32)
        term[known_nodes] = labels / sqrt_strengths[known_nodes]
        term = average_neighbors(graph, term)
        normalized_edge_counts = labels.T.astype(np.float64) @ (term[known_nodes] * sqrt_strengths[known_nodes])
        mean_degree = 2 * graph.n_edges / graph.n_nodes
        coupling = _compute_coupling(normalized_edge_counts * mean_degree, class_fractions)

        term = term @ coupling.astype(np.float32)
        total = term
        weighted_coupling = (class_fractions[:, None] * coupling).astype(np.float32)
        hop_count = _LARGE_GRAPH_HOP_COUNT if self.task.is_large else _HOP_COUNT
        for _ in range(hop_count - 1):
            term = average_neighbors(graph, term) @ weighted_coupling
            total += term
        total *= sqrt_strengths
        _convert_to_probabilities(total)
        yield total
