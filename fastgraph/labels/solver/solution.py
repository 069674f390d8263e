"""The output of the solver, with a scale for each row so that the scores of distant nodes do not underflow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastgraph.kernels.propagation.residual_push import LEVEL_SCALE


class Solution(NamedTuple):
    """A node's true values are `values[node] / LEVEL_SCALE ** levels[node]`. If `levels` is `None`, all are 0."""

    values: np.ndarray
    converged: bool
    iterations: int
    levels: np.ndarray | None = None

    def scale_to_levels(self, target_levels: np.ndarray) -> np.ndarray:
        """Return `values` at `target_levels`, which must not exceed the level of any nonzero row."""
        levels = 0 if self.levels is None else self.levels
        factors = LEVEL_SCALE ** np.minimum(target_levels - levels, 0.0)
        return self.values * factors[:, None]


def find_common_levels(solutions: Sequence[Solution]) -> np.ndarray:
    """Return each node's lowest level among the `solutions` in which its row is nonzero, or 0 if there is none."""
    unreached_level = np.iinfo(np.int32).max
    common_levels = np.full(len(solutions[0].values), unreached_level)
    for solution in solutions:
        levels = 0 if solution.levels is None else solution.levels
        common_levels = np.where(solution.values.any(axis=1), np.minimum(common_levels, levels), common_levels)
    return np.where(common_levels == unreached_level, 0, common_levels)


def add_solutions(first: Solution, second: Solution) -> Solution:
    """Return the solution for the sum of two right-hand sides."""
    levels = find_common_levels([first, second])
    values = first.scale_to_levels(levels) + second.scale_to_levels(levels)
    return Solution(values, first.converged and second.converged, max(first.iterations, second.iterations), levels)
