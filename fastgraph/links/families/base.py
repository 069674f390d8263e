"""The interface of a score family, and the kernel drivers that several families share."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np

from fastgraph.errors import InputError
from fastgraph.execution.threads import run_ranges, split_by_work
from fastgraph.graph import structure
from fastgraph.graph.cache import borrow_workspaces
from fastgraph.graph.graph import Graph
from fastgraph.graph.pairs import Pairs
from fastgraph.kernels.links.accumulator import Accumulator, allocate_accumulator
from fastgraph.kernels.links.forward_push import PushSettings
from fastgraph.kernels.links.selection import TopKOutput
from fastgraph.kernels.links.top_k import TopKQuery
from fastgraph.kernels.links.walks import WalkSettings

type Ranker = Callable[[TopKQuery, TopKOutput], int]
"""Writes the best links of a query's sources and returns their number. Several threads may call it at once."""
type PairScorer = Callable[[int, int], float]
"""Returns the score of one source index and one target index."""

LONG_JOB_WORK = 5e10
"""A job with more work than this logs a warning. The unit of work is one CSR entry read."""
WALK_ACCUMULATOR_COUNT = 3
"""The number of accumulators that the walk and forward-push kernels take."""
_RANGE_WORK = 1 << 22
_WORK_PER_PAIR = 64


@dataclass(frozen=True, eq=False)
class Score:
    """A link method that has been prepared for one graph. Each family of scores is a subclass."""

    graph: Graph

    def compute_scores(self, pairs: Pairs) -> np.ndarray:
        """Return a float64 score for each of `pairs`."""
        raise NotImplementedError

    def make_pair_scorer(self) -> PairScorer | None:
        """Return a low-latency scorer that holds no reference to the graph, or `None` if this family has none."""
        return None

    def make_ranker(self) -> Ranker:
        """Return the function that runs top-k queries, or raise `InputError` if this family has none."""
        raise InputError("this method scores given pairs only; use score_pairs")

    def estimate_work(self, sources: np.ndarray) -> np.ndarray:
        """Estimate the number of CSR entries that ranking each of `sources` reads, without pruning."""
        return structure.count_two_hop_paths(self.graph.csr, sources)

    def estimate_pruned_work(self, sources: np.ndarray) -> np.ndarray | int:
        """Estimate how much of the work of each of `sources` pruning skips."""
        return 0

    @property
    def source_block_size(self) -> int:
        """The number of sources that are ranked in the time of one."""
        return 1

    def describe_long_job(self, work: float) -> str:
        """Return the warning for a job whose `work` exceeds `LONG_JOB_WORK`."""
        return (
            f"this top-k follows up to {work:.2g} paths, at roughly 1e9 a second on each thread; "
            "max_degree= leaves out those through hubs"
        )


@dataclass(frozen=True, eq=False)
class PairFormula(Score):
    """A score that is defined for given pairs only, and so has no top-k."""

    formula: Callable[[Pairs], np.ndarray]

    def compute_scores(self, pairs: Pairs) -> np.ndarray:
        return self.formula(pairs)


def borrow_accumulators(graph: Graph, count: int) -> AbstractContextManager[list[Accumulator]]:
    """Lend `count` empty accumulators for a `with` block, which must leave their totals zero."""
    return borrow_workspaces(graph, allocate_accumulator, count)


def make_kernel_ranker(graph: Graph, kernel: Callable[..., int], accumulator_count: int, *arguments: object) -> Ranker:
    """Return a ranker that calls `kernel(csr, query, output, *accumulators, *arguments)`."""

    def rank_sources(query: TopKQuery, output: TopKOutput) -> int:
        with borrow_accumulators(graph, accumulator_count) as accumulators:
            return kernel(graph.csr, query, output, *accumulators, *arguments)

    return rank_sources


def score_by_source(
    graph: Graph,
    kernel: Callable[..., None],
    settings: WalkSettings | PushSettings,
    pairs: Pairs,
    source_work: np.ndarray,
) -> np.ndarray:
    """Score `pairs` with a kernel that searches the graph once for each distinct source.

    `source_work` has the estimated work of each pair's source, and balances the threads.
    """
    order = np.argsort(pairs.source)
    scores = np.empty(pairs.size)

    def score_range(start: int, stop: int) -> None:
        with borrow_accumulators(graph, WALK_ACCUMULATOR_COUNT) as accumulators:
            kernel(graph.csr, settings, pairs.source, pairs.target, order, scores, *accumulators, start, stop)

    is_first_of_source = np.diff(pairs.source[order], prepend=-1) != 0
    pair_work = source_work[order] * is_first_of_source + _WORK_PER_PAIR
    cumulative_work = np.concatenate([[0], np.cumsum(pair_work)])
    run_ranges(score_range, split_by_work(cumulative_work, _RANGE_WORK), label="scoring")
    return scores
