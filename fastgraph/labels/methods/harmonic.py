"""The harmonic function (Zhu, Ghahramani and Lafferty, 2003).

Known nodes are fixed, and every other node is the mean of its neighbors. A score is the probability that the first
known node that a random walk from the node reaches has that class.
"""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.features.aggregation import split_column_blocks
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.kernels.simd import allocate_padded_block
from fastgraph.labels.decision import solve_and_choose_classes
from fastgraph.labels.methods.base import Candidate, ClassificationTask, ClassScorer
from fastgraph.labels.solver.linear_system import solve_linear_system
from fastgraph.labels.solver.solution import Solution
from fastgraph.labels.solver.tolerance import MAX_ITERATIONS, VALIDATION_TOLERANCE

_VALIDATION_ITERATIONS = 200
_LARGE_GRAPH_VALIDATION_ITERATIONS = 25


class Harmonic(ClassScorer):
    """The harmonic function, which has no settings."""

    def __init__(self, task: ClassificationTask) -> None:
        super().__init__(task, [{"method": "harmonic"}])

    def iterate_scores(self, codes: np.ndarray, settings: Sequence[Candidate]) -> Iterator[np.ndarray]:
        solution, _ = solve_and_choose_classes(self.task.graph, codes, functools.partial(self._solve_system, codes))
        self._record_convergence(solution.converged, solution.iterations)
        yield solution.values

    def score_held_out(self, run_codes: Sequence[np.ndarray], nodes: np.ndarray) -> np.ndarray:
        max_iterations = _LARGE_GRAPH_VALIDATION_ITERATIONS if self.task.is_large else _VALIDATION_ITERATIONS
        scores = [
            [self._solve_system(codes, VALIDATION_TOLERANCE, max_iterations).values[nodes]] for codes in run_codes
        ]
        return np.array(scores, np.float32)

    def _solve_system(self, codes: np.ndarray, tolerance: float, max_iterations: int = MAX_ITERATIONS) -> Solution:
        graph = self.task.graph
        row_scale = divide_or_zero(codes < 0, get_row_strengths(graph))  # A scale of 0 fixes the known nodes.
        scores = np.empty((graph.n_nodes, self.task.class_count))
        converged = True
        iterations = 0
        for columns in split_column_blocks(self.task.class_count):
            width = columns.stop - columns.start
            labels = allocate_padded_block(graph.n_nodes, width)
            known_nodes = np.flatnonzero((codes >= columns.start) & (codes < columns.stop))
            labels[known_nodes, codes[known_nodes] - columns.start] = 1
            block = solve_linear_system(graph, row_scale, labels, False, tolerance, max_iterations)
            values = block.values if block.levels is None else block.scale_to_levels(np.zeros_like(block.levels))
            np.maximum(values[:, :width], 0, out=scores[:, columns])
            converged = converged and block.converged
            iterations = max(iterations, block.iterations)
        return Solution(scores, converged, iterations)
