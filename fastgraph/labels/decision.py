"""The choice of each node's class from its scores, which leaves ties undecided."""

from collections.abc import Callable

import numpy as np

from fastgraph.execution.threads import run_ranges, split_range
from fastgraph.graph.graph import Graph
from fastgraph.kernels.propagation.class_scores import find_best_columns
from fastgraph.labels.result import UNDECIDED
from fastgraph.labels.solver.solution import Solution
from fastgraph.labels.solver.tolerance import (
    EXACT_TIE_MARGIN,
    FINE_TIE_MARGIN,
    FINE_TOLERANCE,
    get_default_tolerance,
    get_max_near_tie_count,
    get_near_tie_margin,
    get_probability_tie_margin,
)

_ROWS_PER_RANGE = 1 << 16


def _find_best_classes(scores: np.ndarray, tie_margin: float) -> np.ndarray:
    """Return the column of each row's largest score, or `UNDECIDED` for a tie or a row of zeros."""
    best_codes = np.empty(len(scores), np.int32)
    run_ranges(find_best_columns, split_range(len(scores), _ROWS_PER_RANGE), scores, tie_margin, best_codes)
    return best_codes


def _choose_classes(scores: np.ndarray, known_codes: np.ndarray, tie_margin: float) -> np.ndarray:
    return np.where(known_codes >= 0, known_codes, _find_best_classes(scores, tie_margin))


def choose_most_probable_classes(graph: Graph, probabilities: np.ndarray, has_evidence: np.ndarray) -> np.ndarray:
    """Return each row's most probable class code, or `UNDECIDED` for a tie or where `has_evidence` is false."""
    return np.where(has_evidence, _find_best_classes(probabilities, get_probability_tie_margin(graph)), UNDECIDED)


def solve_and_choose_classes(
    graph: Graph, known_codes: np.ndarray, solve_system: Callable[[float], Solution], tolerance: float | None = None
) -> tuple[Solution, np.ndarray]:
    """Return `solve_system(tolerance)` and each node's class code. Known nodes keep their code.

    If `tolerance` is `None`, use the default, and solve again with `FINE_TOLERANCE` if there are too many near ties.
    Tied classes get exactly equal scores, so that no later step decides a node by rounding errors.
    """
    tie_margin = get_default_tolerance(graph) if tolerance is None else tolerance
    solution = solve_system(tie_margin)
    if tolerance is None and solution.converged and _has_too_many_near_ties(graph, solution.values, known_codes):
        fine_solution = solve_system(FINE_TOLERANCE)
        if fine_solution.converged:
            solution = fine_solution
            tie_margin = FINE_TIE_MARGIN
    predicted_codes = _choose_classes(solution.values, known_codes, tie_margin)

    undecided_nodes = np.flatnonzero(predicted_codes == UNDECIDED)
    scores = solution.values[undecided_nodes]
    best_scores = scores.max(axis=1, keepdims=True)
    is_tied = best_scores - scores <= tie_margin * best_scores
    solution.values[undecided_nodes] = np.where(is_tied, best_scores, scores)
    return solution, predicted_codes


def _has_too_many_near_ties(graph: Graph, scores: np.ndarray, known_codes: np.ndarray) -> bool:
    """Return whether the fine solve is needed. Exact ties and unreached nodes do not count."""
    max_count = get_max_near_tie_count(graph)
    undecided_nodes = np.flatnonzero(_choose_classes(scores, known_codes, get_near_tie_margin(graph)) == UNDECIDED)
    if len(undecided_nodes) <= max_count:
        return False
    is_near_tie = _find_best_classes(scores[undecided_nodes], EXACT_TIE_MARGIN) != UNDECIDED
    return int(np.count_nonzero(is_near_tie)) > max_count
