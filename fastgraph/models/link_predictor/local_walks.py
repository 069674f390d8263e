"""Run the budgeted random walks of `fastgraph.kernels.models.local_walks` from both endpoints of node pairs."""

from typing import NamedTuple

import numpy as np

from fastgraph.execution.threads import run_ranges, split_by_work
from fastgraph.graph.cache import borrow_workspaces
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import get_inverse_strengths
from fastgraph.graph.pairs import Pairs
from fastgraph.kernels.models.local_walks import STATISTIC_COUNT, WalkSettings, create_walk_workspace, run_walks
from fastgraph.links.families.base import borrow_accumulators

MIN_WALK_LENGTH = 2

# Work is estimated in edge reads.
_WORK_PER_TARGET = 64
_WORK_PER_RANGE = 1 << 21


class WalkStatistics(NamedTuple):
    """The statistics of each pair's two walks, as arrays of shape (2, pair count, `STATISTIC_COUNT`).

    Index 0 of the first axis is the walk from the source, and index 1 the walk from the target.

    Attributes:
        other_endpoint: the statistics at the pair's other node.
        start_node: the statistics at the node where the walk started.
    """

    other_endpoint: np.ndarray
    start_node: np.ndarray


def get_arrival_probabilities(statistics: np.ndarray, walk_length: int) -> np.ndarray:
    """Return the column of `statistics` that holds the probability of arriving in exactly `walk_length` steps."""
    return statistics[..., walk_length - MIN_WALK_LENGTH]


def compute_walk_statistics(graph: Graph, pairs: Pairs, max_walk_length: int, budget: int) -> WalkStatistics:
    """Walk up to `max_walk_length` steps from both endpoints of each pair, once for each distinct node."""
    start_nodes = np.concatenate([pairs.source, pairs.target])
    other_endpoints = np.concatenate([pairs.target, pairs.source])

    # Group the queries by start node.
    order = np.argsort(start_nodes)
    group_starts = np.flatnonzero(np.diff(start_nodes[order], prepend=-1))
    target_offsets = np.append(group_starts, len(start_nodes))
    sources = start_nodes[order[group_starts]]
    targets = other_endpoints[order]

    source_statistics = np.zeros((len(sources), STATISTIC_COUNT), np.float32)
    target_statistics = np.zeros((len(targets), STATISTIC_COUNT), np.float32)
    step_count = max_walk_length - 1  # The last step is taken separately for each target.
    settings = WalkSettings(get_inverse_strengths(graph), step_count, budget)
    arguments = graph.csr, settings, sources, target_offsets, targets, source_statistics, target_statistics

    def walk_range(start: int, stop: int) -> None:
        with (
            borrow_workspaces(graph, create_walk_workspace) as (workspace,),
            borrow_accumulators(graph, 2) as (frontier, next_frontier),
        ):
            run_walks(*arguments, workspace, frontier, next_frontier, start, stop)

    cumulative_work = _WORK_PER_TARGET * target_offsets + np.arange(len(target_offsets)) * step_count * budget
    run_ranges(walk_range, split_by_work(cumulative_work, _WORK_PER_RANGE), label="walking")

    # Restore the order of the queries.
    target_rows = np.empty_like(order)
    target_rows[order] = np.arange(len(order))
    source_rows = np.repeat(np.arange(len(sources)), np.diff(target_offsets))[target_rows]
    shape = (2, pairs.size, STATISTIC_COUNT)
    return WalkStatistics(
        other_endpoint=target_statistics.take(target_rows, axis=0).reshape(shape),
        start_node=source_statistics.take(source_rows, axis=0).reshape(shape),
    )
