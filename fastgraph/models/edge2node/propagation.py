"""Classify dummy nodes by label propagation on the augmented graph H."""

import numpy as np

from fastgraph.graph.pairs import Pairs
from fastgraph.labels.propagation import propagate_class_codes
from fastgraph.labels.solver.tolerance import get_default_tolerance
from fastgraph.models.edge2node.construction import CLASS_COUNT, EDGE_CLASS, ORIGINAL_CLASS, Edge2NodeGraph


class PropagationClassifier:
    """Solves label propagation on H once. Each query is then solved on its three nodes, with the rest of H fixed.

    With the class scores `F`, the one-hot classes `Y` and `x = D^-1/2 F`, the fixed point at each node is
    `degree * x = alpha * (the sum of x over its neighbors) + (1 - alpha) * sqrt(degree) * Y`.
    """

    def __init__(self, augmented: Edge2NodeGraph, alpha: float) -> None:
        graph = augmented.graph
        original_count = augmented.original.n_nodes
        solution = propagate_class_codes(
            graph, augmented.classes, CLASS_COUNT, alpha, False, get_default_tolerance(graph)
        )
        scores = solution.values[:original_count]
        degrees = graph.degree()[:original_count, None]
        label_term = (1 - alpha) * np.eye(CLASS_COUNT)[ORIGINAL_CLASS]
        self._alpha = alpha
        # A query adds two edges to each endpoint: to the other endpoint and to the dummy node.
        self._query_degrees = degrees + 2
        # The part of an endpoint's right-hand side that does not depend on the query's other two nodes.
        self._constant_terms = np.sqrt(degrees) * (scores - label_term) + np.sqrt(self._query_degrees) * label_term

    def predict_probabilities(self, pairs: Pairs) -> np.ndarray:
        """Return the fraction of class 1 in the class scores of each pair's dummy node."""
        # The dummy node's x is alpha / 2 times the sum of the endpoints' x. That leaves two equations. The sum of
        # their solutions is `scores`, up to a factor that is equal for all classes.
        scores = self._compute_endpoint_terms(pairs.source) + self._compute_endpoint_terms(pairs.target)
        return scores[:, EDGE_CLASS] / scores.sum(axis=1)

    def _compute_endpoint_terms(self, nodes: np.ndarray) -> np.ndarray:
        return self._constant_terms[nodes] / (self._query_degrees[nodes] + self._alpha)
