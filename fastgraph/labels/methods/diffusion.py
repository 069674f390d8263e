"""One- and two-step label propagation, either plain or balanced for unequal class sizes.

The scores of a class grow with its number of known nodes, so at a high alpha every node gets the largest class. The
balanced methods divide each class's scores by the weight of its known nodes in the leading eigenvector of `S`, which
makes the classes tie in that limit.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.features.aggregation import (
    compute_geometric_weights,
    compute_sqrt_strengths,
    iterate_neighbor_averages,
    split_column_blocks,
)
from fastgraph.labels.decision import solve_and_choose_classes
from fastgraph.labels.methods.base import Candidate, ClassificationTask, ClassScorer
from fastgraph.labels.propagation import propagate_class_codes

DIFFUSION_METHODS = ("one_step", "two_step", "balanced_one_step", "balanced_two_step")

_CANDIDATE_ALPHAS = (0.1, 0.5, 0.9, 0.98)
_MAX_UNCONDITIONAL_ALPHA = 0.9
_MAX_TRUNCATED_WEIGHT = 0.15
"""A higher alpha is tried only if the hops that the series omits have at most this total weight."""

# Work is measured in CSR entries.
_WORK_BUDGET = 200_000_000
_WORK_PER_NODE = 4
_MAX_HOP_COUNT = 240
_MIN_HOP_COUNT = 20
_MAX_NARROW_BLOCK_COUNT = 2
_MIN_WIDE_HOP_COUNT = 12
"""The minimum if the columns need more than `_MAX_NARROW_BLOCK_COUNT` passes over the graph for each hop."""


def _is_two_step(method_name: str) -> bool:
    return method_name.endswith("two_step")


def _choose_hop_count(task: ClassificationTask, run_count: int) -> int:
    """Return the even number of hops at which validation truncates the series."""
    block_count = max(len(split_column_blocks(run_count * task.class_count)), 1)
    work_per_hop = block_count * (len(task.graph.csr.indices) + _WORK_PER_NODE * task.graph.n_nodes)
    min_hop_count = _MIN_HOP_COUNT if block_count <= _MAX_NARROW_BLOCK_COUNT else _MIN_WIDE_HOP_COUNT
    hop_count = min(max(_WORK_BUDGET // work_per_hop, min_hop_count), _MAX_HOP_COUNT)
    return hop_count // 2 * 2


def _can_validate(method_name: str, alpha: float, hop_count: int) -> bool:
    """Return whether the truncated series is close enough to the exact solution, which the prediction uses."""
    step_count = hop_count / (2 if _is_two_step(method_name) else 1)
    return alpha <= _MAX_UNCONDITIONAL_ALPHA or alpha**step_count <= _MAX_TRUNCATED_WEIGHT


class Diffusion(ClassScorer):
    """Label propagation. Validation derives all alphas, step counts and runs from one series `Y, S Y, S^2 Y, ...`."""

    def __init__(
        self, task: ClassificationTask, method_names: Sequence[str], alpha: float | None, run_count: int
    ) -> None:
        self._hop_count = _choose_hop_count(task, run_count)
        self._sqrt_strengths = compute_sqrt_strengths(task.graph)
        # Settings that share a linear system are adjacent, so that it is solved once.
        settings = [
            {"method": name, "alpha": candidate_alpha}
            for candidate_alpha in ([alpha] if alpha else _CANDIDATE_ALPHAS)
            for name in sorted(method_names, key=_is_two_step)
            if alpha or _can_validate(name, candidate_alpha, self._hop_count)
        ]
        super().__init__(task, settings)

    def iterate_scores(self, codes: np.ndarray, settings: Sequence[Candidate]) -> Iterator[np.ndarray]:
        graph = self.task.graph
        groups = itertools.groupby(settings, lambda setting: (setting["alpha"], _is_two_step(setting["method"])))
        for (alpha, two_step), group in groups:
            solve_system = functools.partial(
                propagate_class_codes, graph, codes, self.task.class_count, alpha, two_step
            )
            solution, _ = solve_and_choose_classes(graph, codes, solve_system)
            self._record_convergence(solution.converged, solution.iterations)
            for setting in group:
                yield solution.values * self._compute_class_scales(codes, setting)

    def score_held_out(self, run_codes: Sequence[np.ndarray], nodes: np.ndarray) -> np.ndarray:
        class_count = self.task.class_count
        hop_weights = np.array(
            [
                compute_geometric_weights(setting["alpha"], self._hop_count, _is_two_step(setting["method"]))
                for setting in self.settings
            ],
            np.float32,
        )
        # There is a column for each class of each run.
        scores = np.empty((len(self.settings), len(nodes), len(run_codes) * class_count), np.float32)
        for columns in split_column_blocks(scores.shape[2]):
            averages = iterate_neighbor_averages(self.task.graph, self._build_label_columns(run_codes, columns))
            series = [values[nodes] for values in itertools.islice(averages, self._hop_count + 1)]
            scores[:, :, columns] = np.tensordot(hop_weights, series, 1) * self._sqrt_strengths[nodes, None]

        by_run = scores.reshape(len(self.settings), len(nodes), len(run_codes), class_count).transpose(2, 0, 1, 3)
        scales = [[self._compute_class_scales(codes, setting) for setting in self.settings] for codes in run_codes]
        by_run *= np.array(scales)[:, :, None]
        return by_run

    def _build_label_columns(self, run_codes: Sequence[np.ndarray], columns: slice) -> np.ndarray:
        """Return the given `columns` of `D^-1/2 Y`, with the runs side by side."""
        labels = np.zeros((self.task.graph.n_nodes, columns.stop - columns.start), np.float32)
        for column in range(columns.start, columns.stop):
            run, code = divmod(column, self.task.class_count)
            class_nodes = np.flatnonzero(run_codes[run] == code)
            labels[class_nodes, column - columns.start] = 1 / self._sqrt_strengths[class_nodes]
        return labels

    def _compute_class_scales(self, codes: np.ndarray, setting: Candidate) -> np.ndarray:
        """Return a factor for each class's scores. Unless the method is balanced, all classes get the same one."""
        known_nodes = np.flatnonzero(codes >= 0)
        class_weights = np.bincount(codes[known_nodes], self._sqrt_strengths[known_nodes], self.task.class_count)
        if not setting["method"].startswith("balanced"):
            class_weights = np.full_like(class_weights, class_weights.mean())
        return divide_or_zero(1.0, class_weights)
