"""Belief propagation on a degree-corrected block model, with hidden blocks inside each class.

Nodes in blocks r and s are joined at a rate of the product of their degrees and `affinity[r, s]`, which
expectation-maximization learns between sweeps (Decelle, Krzakala, Moore and Zdeborová, 2011). A known node may be in
any block of its class. So a class can consist of unrelated groups, which no linear method can represent.
"""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from fastgraph.execution.threads import map_in_threads
from fastgraph.graph.graph import Graph
from fastgraph.labels.methods.base import Candidate, ClassificationTask, ClassScorer
from fastgraph.labels.methods.block_model_fit import BlockModelFit, SweepGraph, count_sides, get_vector_width

_MAX_BLOCK_COUNT = 64
_INITIALIZATIONS = ((2, "assortative"), (1, "assortative"), (2, "disassortative"), (3, "assortative"))
"""The number of hidden blocks in each class and their initial affinity, by descending priority."""
_MIN_SWEEPS = 16
_MAX_SWEEPS = 60
_RESUMED_SWEEP_DIVISOR = 4
"""A fit that is resumed with more labels gets a quarter of the sweeps."""
_RUNS_PER_EXTRA_RESTART = 5
_UNVALIDATED_RESTART_COUNT = 4

# Work is measured in updates of one message of four blocks.
_BLOCKS_PER_WORK_UNIT = 4
_WIDTH_COST_EXPONENT = 1.25
_ENTRIES_PER_NODE_UPDATE = 4
_MIN_WORK_BUDGET = 4e8
_WORK_BUDGET_PER_ENTRY = 20

type _SettingKey = tuple[int, str]


def get_max_class_count(graph: Graph) -> int:
    """Return the largest number of classes that the block model supports on `graph`."""
    return _MAX_BLOCK_COUNT // count_sides(graph)


def _get_key(setting: Candidate) -> _SettingKey:
    return setting["blocks"], setting["start"]


def _allocate_sweeps(task: ClassificationTask, fit_count: float, is_required: bool) -> dict[_SettingKey, int]:
    """Return the number of sweeps of each initialization for which `fit_count` fits are within the work budget."""
    entry_count = len(task.graph.csr.indices) + _ENTRIES_PER_NODE_UPDATE * task.graph.n_nodes
    remaining_work = max(_MIN_WORK_BUDGET, _WORK_BUDGET_PER_ENTRY * entry_count)
    sweep_counts: dict[_SettingKey, int] = {}
    for hidden_block_count, initialization in _INITIALIZATIONS:
        block_count = hidden_block_count * count_sides(task.graph) * task.class_count
        message_cost = (get_vector_width(block_count) / _BLOCKS_PER_WORK_UNIT) ** _WIDTH_COST_EXPONENT
        work_per_sweep = entry_count * fit_count * message_cost
        if is_required and not sweep_counts:
            sweep_count = _MAX_SWEEPS
        else:
            sweep_count = min(int(remaining_work / work_per_sweep), _MAX_SWEEPS)
        if block_count <= _MAX_BLOCK_COUNT and sweep_count >= _MIN_SWEEPS:
            sweep_counts[hidden_block_count, initialization] = sweep_count
            remaining_work -= sweep_count * work_per_sweep
    return sweep_counts


class BlockModel(ClassScorer):
    """The block model, with as many initializations as its work budget allows.

    With `is_required`, the first initialization that has few enough blocks is included regardless of its cost.
    """

    def __init__(self, task: ClassificationTask, run_count: int, is_required: bool) -> None:
        self._restart_count = 1 + run_count // _RUNS_PER_EXTRA_RESTART if run_count else _UNVALIDATED_RESTART_COUNT
        # The fit of a single validation run is resumed for the final prediction, which then needs few sweeps.
        self._should_resume = run_count == 1
        self._resumable_fits: dict[_SettingKey, BlockModelFit] = {}
        fit_count = 1 + 1 / _RESUMED_SWEEP_DIVISOR if self._should_resume else run_count + self._restart_count
        self._sweep_counts = _allocate_sweeps(task, fit_count, is_required)
        settings = [{"method": "block_model", "blocks": blocks, "start": start} for blocks, start in self._sweep_counts]
        super().__init__(task, settings)
        if settings:
            self._sweep_graph = SweepGraph.from_graph(task.graph)

    def iterate_scores(self, codes: np.ndarray, settings: Sequence[Candidate]) -> Iterator[np.ndarray]:
        for setting in settings:
            key = _get_key(setting)
            if key in self._resumable_fits:
                sweep_count = self._sweep_counts[key] // _RESUMED_SWEEP_DIVISOR
                probabilities = self._resumable_fits.pop(key).run_sweeps(codes, sweep_count)
            else:
                # A fit can end in a poor local optimum that did not occur in validation, so average several.
                restart_count = 1 if self.task.is_large or setting["blocks"] == 1 else self._restart_count
                run_fit = functools.partial(self._run_fit, codes, setting)
                probabilities = np.mean(map_in_threads(run_fit, range(restart_count)), axis=0)
            yield probabilities * self.task.mark_reachable_nodes(codes)[:, None]

    def score_held_out(self, run_codes: Sequence[np.ndarray], nodes: np.ndarray) -> np.ndarray:
        def score_run(codes: np.ndarray) -> np.ndarray:
            probabilities = np.array([self._run_fit(codes, setting)[nodes] for setting in self.settings])
            return probabilities * self.task.mark_reachable_nodes(codes)[nodes, None]

        return np.array(map_in_threads(score_run, run_codes))

    def _run_fit(self, codes: np.ndarray, setting: Candidate, restart: int = 0) -> np.ndarray:
        is_assortative = setting["start"] == "assortative"
        fit = BlockModelFit(self.task, self._sweep_graph, codes, setting["blocks"], is_assortative, restart)
        if self._should_resume:
            self._resumable_fits[_get_key(setting)] = fit
        return fit.run_sweeps(codes, self._sweep_counts[_get_key(setting)])
