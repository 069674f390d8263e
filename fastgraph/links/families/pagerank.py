"""Personalized PageRank, solved exactly or approximated by forward push."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.execution.threads import run_ranges, split_range
from fastgraph.graph.cache import cache_per_graph
from fastgraph.graph.graph import Graph
from fastgraph.graph.ids.mapping import make_read_only
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.graph.pairs import Pairs
from fastgraph.kernels.links.forward_push import PushSettings, score_push_pairs
from fastgraph.kernels.links.pagerank import PageRankSystem, run_sweeps
from fastgraph.kernels.links.selection import TopKOutput
from fastgraph.kernels.links.top_k import TopKQuery, rank_by_push, rank_dense_scores
from fastgraph.kernels.simd import allocate_padded_block
from fastgraph.links.families.base import (
    LONG_JOB_WORK,
    WALK_ACCUMULATOR_COUNT,
    Ranker,
    Score,
    borrow_accumulators,
    make_kernel_ranker,
    score_by_source,
)

_LANE_COUNT = 16
_NARROW_LANE_COUNT = 2
_ENTRIES_PER_KERNEL_CALL = 1 << 24  # Bounds the delay of Ctrl-C.

_MAX_RELATIVE_ERROR = 1e-4
_MIN_TOLERANCE = 1e-14
_MAX_TOLERANCE = 1e-5
_MIN_FLOAT32_TOLERANCE = 1e-6
_MAX_FLOAT32_STRENGTH_RATIO = 1e12
_FLOAT32_UNDERFLOW_THRESHOLD = 1e-36
_FLOAT64_UNDERFLOW_THRESHOLD = 1e-100

_RELAXATION_FRACTION = 0.9
"""The fraction of the optimal over-relaxation that is used. Slightly less than all is faster on irregular graphs."""
_RELAXED_SWEEP_COUNT = 40
"""The number of over-relaxed sweeps at `_REFERENCE_RESTART_PROBABILITY`. Rarer restarts need more."""
_REFERENCE_RESTART_PROBABILITY = 0.15

# The estimate of work, in CSR entries read.
_TYPICAL_SWEEP_COUNT = 30
_SWEEP_WORK_PER_NODE = 8
_LANE_SPEEDUP = 4
_MAX_PUSH_WORK_PER_ENTRY = 50

_log = logging.getLogger("fastgraph")


@dataclass(frozen=True, eq=False)
class ExactPageRank(Score):
    """Personalized PageRank by an iterative solver, for a walk that continues with probability `alpha`.

    Each source costs a few dozen sweeps over the graph, which `_LANE_COUNT` sources share.
    """

    alpha: float

    @cached_property
    def _strength_unit(self) -> float:
        """The largest outgoing strength, or 1 if there is none."""
        return float(get_row_strengths(self.graph)[: self.graph.n_nodes].max()) or 1.0

    @cached_property
    def _relative_strengths(self) -> np.ndarray:
        """Each node's outgoing strength divided by `_strength_unit`, or 1 if it has no outgoing edges."""
        strengths = get_row_strengths(self.graph)[: self.graph.n_nodes]
        return np.where(strengths > 0, strengths / self._strength_unit, 1.0)

    @cached_property
    def _tolerance(self) -> float:
        """The relative change that counts as converged. The remaining error is up to `1 / (1 - alpha)` times it."""
        return max(min(_MAX_TOLERANCE, _MAX_RELATIVE_ERROR * (1 - self.alpha)), _MIN_TOLERANCE)

    @cached_property
    def _dtype(self) -> type:
        """float32, which halves the memory traffic, if its precision and range suffice; otherwise float64."""
        has_range = self._relative_strengths.min() * _MAX_FLOAT32_STRENGTH_RATIO >= 1
        has_precision = self._tolerance >= _MIN_FLOAT32_TOLERANCE
        return np.float32 if has_range and has_precision else np.float64

    @cached_property
    def _system(self) -> PageRankSystem:
        # Young's optimal factor applies to symmetric systems only.
        optimal_relaxation = 2 / (1 + math.sqrt(1 - self.alpha**2))
        relaxation = 1.0 if self.graph.directed else 1 + _RELAXATION_FRACTION * (optimal_relaxation - 1)
        sweep_count_factor = max(math.sqrt(_REFERENCE_RESTART_PROBABILITY / (1 - self.alpha)), 1)
        is_float32 = self._dtype is np.float32
        return PageRankSystem(
            inverse_strengths=make_read_only(divide_or_zero(1.0, self._relative_strengths)),
            edge_factor=self.alpha / self._strength_unit,
            relaxation=relaxation,
            relaxed_sweep_count=int(_RELAXED_SWEEP_COUNT * sweep_count_factor),
            tolerance=self._tolerance,
            underflow_threshold=_FLOAT32_UNDERFLOW_THRESHOLD if is_float32 else _FLOAT64_UNDERFLOW_THRESHOLD,
        )

    def _solve_block(self, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the stored values, with a column for each of up to `_LANE_COUNT` sources, and their total masses."""
        csr = self.graph.csr
        system = self._system
        lane_count = _NARROW_LANE_COUNT if len(sources) <= _NARROW_LANE_COUNT else _LANE_COUNT
        lanes = (0,) * lane_count
        source_lanes = np.full(lane_count, -1, np.int32)
        source_lanes[: len(sources)] = sources
        values = allocate_padded_block(self.graph.n_nodes, lane_count, self._dtype)
        total_masses = np.zeros(lane_count)
        active_mask = (1 << len(sources)) - 1
        sweeps_per_call = _ENTRIES_PER_KERNEL_CALL // (len(csr.indices) + self.graph.n_nodes) + 1
        # Each unrelaxed sweep shrinks the error by a factor of at least alpha, so nothing can change after this many.
        max_sweep_count = system.relaxed_sweep_count + 2 + int(math.log(system.underflow_threshold, self.alpha))
        for start, stop in split_range(max_sweep_count, sweeps_per_call):
            active_mask = run_sweeps(csr, system, source_lanes, values, total_masses, active_mask, lanes, start, stop)
            if not active_mask:
                break
        return values, total_masses

    def iterate_rows(self, sources: np.ndarray) -> Iterator[np.ndarray]:
        """Yield each source's score for every node."""
        for start in range(0, len(sources), _LANE_COUNT):
            block_sources = sources[start : start + _LANE_COUNT]
            values, total_masses = self._solve_block(block_sources)
            for lane in range(len(block_sources)):
                yield values[:, lane] * self._relative_strengths / total_masses[lane]

    def compute_scores(self, pairs: Pairs) -> np.ndarray:
        sources, source_ranks = np.unique(pairs.source, return_inverse=True)
        order = np.argsort(source_ranks)
        sorted_ranks = source_ranks[order]
        scores = np.empty(pairs.size)
        total_work = self.estimate_work(sources).sum()
        if total_work > LONG_JOB_WORK:
            _log.warning(self.describe_long_job(total_work))

        def score_block(start: int, stop: int) -> None:
            values, total_masses = self._solve_block(sources[start:stop])
            order_start, order_stop = sorted_ranks.searchsorted([start, stop])
            pair_indices = order[order_start:order_stop]
            targets = pairs.target[pair_indices]
            lanes = source_ranks[pair_indices] - start
            scores[pair_indices] = values[targets, lanes] * self._relative_strengths[targets] / total_masses[lanes]

        run_ranges(score_block, split_range(len(sources), _LANE_COUNT), label="scoring")
        return scores

    def make_ranker(self) -> Ranker:
        def rank_sources(query: TopKQuery, output: TopKOutput) -> int:
            csr = self.graph.csr
            link_count = 0
            with borrow_accumulators(self.graph, 1) as (candidates,):
                for source_index, scores in enumerate(self.iterate_rows(query.sources)):
                    link_count = rank_dense_scores(csr, query, output, candidates, scores, source_index, link_count)
            return link_count

        return rank_sources

    def estimate_work(self, sources: np.ndarray) -> np.ndarray:
        sweep_work = len(self.graph.csr.indices) + _SWEEP_WORK_PER_NODE * self.graph.n_nodes
        return np.full(len(sources), _TYPICAL_SWEEP_COUNT * sweep_work / _LANE_SPEEDUP)

    @property
    def source_block_size(self) -> int:
        return _LANE_COUNT

    def describe_long_job(self, work: float) -> str:
        return (
            f"exact PageRank from this many sources takes roughly {work / 1e9:,.0f} s divided by the thread count; "
            "a setting such as ppr:epsilon=1e-6 gives a faster, local approximation"
        )


@dataclass(frozen=True, eq=False)
class ApproximatePageRank(Score):
    """A lower bound on personalized PageRank, from pushing until each residual is under `epsilon` times its degree."""

    alpha: float
    epsilon: float

    def make_push_settings(self) -> PushSettings:
        total_strength = _get_total_strength(self.graph)
        # Dividing by the mean weight makes the threshold independent of the unit of the weights.
        threshold = self.epsilon * len(self.graph.csr.indices) / total_strength if total_strength else self.epsilon
        return PushSettings(make_read_only(get_row_strengths(self.graph)), self.alpha, float(threshold))

    def compute_scores(self, pairs: Pairs) -> np.ndarray:
        return score_by_source(
            self.graph, score_push_pairs, self.make_push_settings(), pairs, self.estimate_work(pairs.source)
        )

    def make_ranker(self) -> Ranker:
        return make_kernel_ranker(self.graph, rank_by_push, WALK_ACCUMULATOR_COUNT, self.make_push_settings())

    def estimate_work(self, sources: np.ndarray) -> np.ndarray:
        return np.full(len(sources), min(1 / self.epsilon, _MAX_PUSH_WORK_PER_ENTRY * len(self.graph.csr.indices)))


@cache_per_graph
def _get_total_strength(graph: Graph) -> float:
    return float(get_row_strengths(graph).sum())
