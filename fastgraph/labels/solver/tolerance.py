"""The one policy for how accurately labels are propagated, and for which classes count as tied.

A tolerance bounds the residual at each node, relative to that node's scores. A tie margin is relative to the best
score. After a solve, the tie margin equals the tolerance, except in the fine solve.
"""

import numpy as np

from fastgraph.graph.graph import Graph

MAX_ITERATIONS = 10_000

FINE_TOLERANCE = 1e-15
"""The tolerance of the second solve, which runs when the default tolerance leaves too many near ties."""
FINE_TIE_MARGIN = 1e-12
EXACT_TIE_MARGIN = 1e-14
"""Scores this close differ only by rounding, so the fine solve would not separate them."""
VALIDATION_TOLERANCE = 1e-3
"""The tolerance of scores that only compare methods on held-out labels."""

_MAX_SMALL_EDGE_COUNT = 200_000
_SMALL_GRAPH_TOLERANCE = 1e-12
_LARGE_GRAPH_TOLERANCE = 1e-6
_SMALL_GRAPH_NEAR_TIE_MARGIN = 1e-9
_NODES_PER_ALLOWED_NEAR_TIE = 2000
_FLOAT32_PRECISION = float(np.finfo(np.float32).eps)


def _is_small(graph: Graph) -> bool:
    """Return whether solving near the precision of float64 takes only milliseconds."""
    return graph.n_edges <= _MAX_SMALL_EDGE_COUNT


def get_default_tolerance(graph: Graph) -> float:
    """Return the tolerance of a solve for which the user sets none."""
    return _SMALL_GRAPH_TOLERANCE if _is_small(graph) else _LARGE_GRAPH_TOLERANCE


def get_near_tie_margin(graph: Graph) -> float:
    """Return the margin within which the default tolerance cannot distinguish a tie from a small difference.

    The error of a score accumulates along the paths to its node, so a true tie can differ by many tolerances.
    """
    return _SMALL_GRAPH_NEAR_TIE_MARGIN if _is_small(graph) else _LARGE_GRAPH_TOLERANCE


def get_max_near_tie_count(graph: Graph) -> int:
    """Return the number of near ties that is accepted without the fine solve.

    A large graph always has a few, which are not worth a second solve. A lattice has many.
    """
    return 0 if _is_small(graph) else graph.n_nodes // _NODES_PER_ALLOWED_NEAR_TIE


def get_probability_tie_margin(graph: Graph) -> float:
    """Return the tie margin of class probabilities, which also combine scores that were computed in float32."""
    return max(get_default_tolerance(graph), _FLOAT32_PRECISION)
