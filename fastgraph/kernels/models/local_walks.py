"""Random-walk probabilities on an undirected graph, computed within a budget of edge reads.

Each step expands only the frontier nodes with the highest probability per edge, until it has read `budget` edges. The
results are exact when the budget covers the graph.
"""

from typing import NamedTuple

import numpy as np

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, get_degree, get_neighbors, get_row_bounds, get_weight
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel
from fastgraph.kernels.links.accumulator import Accumulator, accumulate_row, drain_accumulator

MAX_STEP_COUNT = 6

# The columns of the statistics of a walk at a target. Column k < MAX_STEP_COUNT is the probability of reaching the
# target in k + 2 steps. The others aggregate over the target's neighbors z, except the source. Below, c is the number
# of common neighbors of z and the source, and j is their Jaccard index.
PATH_COUNT = MAX_STEP_COUNT  # The sum of c.
COVERED_NEIGHBOR_COUNT = MAX_STEP_COUNT + 1  # The number of z with c > 0.
MAX_JACCARD = MAX_STEP_COUNT + 2  # The maximum of j.
SQUARED_JACCARD_SUM = MAX_STEP_COUNT + 3  # The sum of j squared.
CLOSURE_SUM = MAX_STEP_COUNT + 4  # The sum of c / degree(z) over the z that are also adjacent to the source.
STATISTIC_COUNT = MAX_STEP_COUNT + 5

# The columns of `WalkWorkspace.table` that follow the probabilities.
_COMMON_NEIGHBOR_COUNT = MAX_STEP_COUNT
_IS_VISITED = MAX_STEP_COUNT + 1
_TABLE_WIDTH = MAX_STEP_COUNT + 2

_BUCKET_COUNT = 128
_FLOAT32_ONE_BITS = 0x3F800000
_BUCKET_SHIFT = 22
"""Keeps the exponent of a float32 and the first of its 23 mantissa bits."""
_SHORT_WALK_BUDGET_FACTOR = 4
"""Multiplies the budget of the second step and the last step. They give the short walks, which matter most."""


class WalkSettings(NamedTuple):
    """The parameters that all walks of a call share.

    Attributes:
        inverse_strengths: 1 / strength for each node, or 0 where the strength is 0.
        step_count: the number of steps before the last step into a target, at most `MAX_STEP_COUNT`.
        budget: the number of edges that one step may read.
    """

    inverse_strengths: Array
    step_count: int
    budget: int


class WalkWorkspace(NamedTuple):
    """The scratch arrays of one walk.

    Attributes:
        table: `table[z, k]` is the probability of being at z after k + 1 steps, divided by the strength of z. Two more
            columns hold the number of common neighbors of z and the source, and whether z is in `visited_nodes`. The
            table is all zero between walks.
        visited_nodes: the nodes whose rows of `table` are not zero.
        bucket_edge_counts: the histogram that `_prune_frontier` uses.
    """

    table: Out
    visited_nodes: Out
    bucket_edge_counts: Out


def create_walk_workspace(node_count: int) -> WalkWorkspace:
    return WalkWorkspace(
        table=np.zeros((node_count, _TABLE_WIDTH), np.float32),
        visited_nodes=np.empty(node_count + 1, np.int32),  # `_mark_visited` writes one item past the list.
        bucket_edge_counts=np.empty(_BUCKET_COUNT, np.int64),
    )


@inline_kernel
def _get_bucket(probability: float) -> int:
    """Return a logarithmic bucket index: 0 for a `probability` of 1, and 2 more each time that it halves."""
    bit_distance_from_one = _FLOAT32_ONE_BITS - int(np.float32(probability).view(np.int32))
    return min(max(bit_distance_from_one >> _BUCKET_SHIFT, 0), _BUCKET_COUNT - 1)


@inline_kernel
def _prune_frontier(csr: Csr, bucket_edge_counts: Out, frontier: Accumulator, frontier_size: int, budget: int) -> int:
    """Reduce `frontier` to the nodes with the highest probability per edge, whose degrees sum to at most `budget`.

    Returns the new size. A histogram replaces a sort, so the cost is O(frontier_size).
    """
    bucket_edge_counts[:] = 0
    for index in range(frontier_size):
        degree = get_degree(csr, frontier.nodes[index])
        bucket_edge_counts[as_unsigned(_get_bucket(frontier.values[index] / degree))] += degree
    cutoff_bucket = 0
    while cutoff_bucket < _BUCKET_COUNT and bucket_edge_counts[cutoff_bucket] <= budget:
        budget -= bucket_edge_counts[cutoff_bucket]
        cutoff_bucket += 1
    if cutoff_bucket == _BUCKET_COUNT:
        return frontier_size
    # Retain every node before the cutoff bucket, and the nodes in that bucket that fit in the remaining budget.
    retained_count = 0
    for index in range(frontier_size):
        node = frontier.nodes[index]
        probability = frontier.values[index]
        degree = get_degree(csr, node)
        bucket = _get_bucket(probability / degree)
        fits_remaining_budget = (bucket == cutoff_bucket) & (degree <= budget)
        budget -= degree * fits_remaining_budget
        frontier.nodes[as_unsigned(retained_count)] = node
        frontier.values[as_unsigned(retained_count)] = probability
        retained_count += (bucket < cutoff_bucket) | fits_remaining_budget
    return retained_count


@inline_kernel
def _mark_visited(workspace: WalkWorkspace, visited_count: int, node: int) -> int:
    """Append `node` to `workspace.visited_nodes` if it is new, without a branch. Returns the new count."""
    workspace.visited_nodes[as_unsigned(visited_count)] = node
    visited_count += workspace.table[as_unsigned(node), _IS_VISITED] == 0
    workspace.table[as_unsigned(node), _IS_VISITED] = 1
    return visited_count


@inline_kernel
def _walk_from_source(
    csr: Csr,
    settings: WalkSettings,
    source: int,
    workspace: WalkWorkspace,
    frontier: Accumulator,
    next_frontier: Accumulator,
) -> int:
    """Fill `workspace` with the walk from `source`, and return the number of visited nodes."""
    frontier.nodes[0] = source
    frontier.values[0] = 1.0
    frontier_size = 1
    visited_count = 0
    for step in range(settings.step_count):
        if step:
            budget = settings.budget * (_SHORT_WALK_BUDGET_FACTOR if step == 1 else 1)
            frontier_size = _prune_frontier(csr, workspace.bucket_edge_counts, frontier, frontier_size, budget)
        next_size = 0
        for index in range(frontier_size):
            node = frontier.nodes[index]
            probability_per_weight = frontier.values[index] * settings.inverse_strengths[as_unsigned(node)]
            next_size = accumulate_row(csr, node, probability_per_weight, next_frontier, next_size)
            if step == 1:  # `node` is adjacent to the source, so it is a common neighbor of the source and `neighbor`.
                for neighbor in get_neighbors(csr, node):
                    visited_count = _mark_visited(workspace, visited_count, neighbor)
                    workspace.table[as_unsigned(neighbor), _COMMON_NEIGHBOR_COUNT] += 1
        drain_accumulator(next_frontier, next_size)
        for index in range(next_size):
            node = next_frontier.nodes[index]
            visited_count = _mark_visited(workspace, visited_count, node)
            probability_per_weight = next_frontier.values[index] * settings.inverse_strengths[as_unsigned(node)]
            workspace.table[as_unsigned(node), step] = probability_per_weight
        frontier, next_frontier = next_frontier, frontier
        frontier_size = next_size
    return visited_count


@inline_kernel
def _collect_statistics(
    csr: Csr, settings: WalkSettings, workspace: WalkWorkspace, source: int, target: int, statistics: Out, row: int
) -> None:
    """Take the last step, from the neighbors of `target` into it, and fill `statistics[row]`.

    If `target` has too many neighbors for the budget, every `stride`-th is read and the sums are scaled by `stride`.
    """
    row_start, row_stop = get_row_bounds(csr, target)
    stride = (row_stop - row_start) // (_SHORT_WALK_BUDGET_FACTOR * settings.budget + 1) + 1
    path_count = 0.0
    covered_neighbor_count = 0.0
    max_jaccard = 0.0
    squared_jaccard_sum = 0.0
    closure_sum = 0.0
    for entry in range(row_start, row_stop, stride):
        neighbor = as_unsigned(csr.indices[as_unsigned(entry)])
        for step in range(MAX_STEP_COUNT):
            statistics[row, step] += workspace.table[neighbor, step] * np.float32(stride * get_weight(csr, entry))
        common_count = workspace.table[neighbor, _COMMON_NEIGHBOR_COUNT]
        if common_count and neighbor != as_unsigned(source):
            degree = get_degree(csr, csr.indices[as_unsigned(entry)])
            jaccard = common_count / (degree + get_degree(csr, source) - common_count)
            path_count += common_count
            covered_neighbor_count += 1
            max_jaccard = max(max_jaccard, jaccard)
            squared_jaccard_sum += jaccard * jaccard
            is_adjacent_to_source = workspace.table[neighbor, 0] > 0
            closure_sum += is_adjacent_to_source * common_count / degree
    statistics[row, PATH_COUNT] = stride * path_count
    statistics[row, COVERED_NEIGHBOR_COUNT] = stride * covered_neighbor_count
    statistics[row, MAX_JACCARD] = max_jaccard
    statistics[row, SQUARED_JACCARD_SUM] = stride * squared_jaccard_sum
    statistics[row, CLOSURE_SUM] = stride * closure_sum


@kernel
def run_walks(
    csr: Csr,
    settings: WalkSettings,
    sources: Array,
    target_offsets: Array,
    targets: Array,
    source_statistics: Out,
    target_statistics: Out,
    workspace: WalkWorkspace,
    frontier: Accumulator,
    next_frontier: Accumulator,
    start: int,
    stop: int,
) -> None:
    """Walk once from each of `sources[start:stop]`, and collect the statistics at that source and at its targets.

    The targets of `sources[i]` are `targets[target_offsets[i] : target_offsets[i + 1]]`. Both outputs must be zero on
    entry, with `STATISTIC_COUNT` columns. A source costs O(degree + step_count * budget), and a target
    O(min(degree, budget)).
    """
    for source_index in range(start, stop):
        source = sources[source_index]
        visited_count = _walk_from_source(csr, settings, source, workspace, frontier, next_frontier)
        _collect_statistics(csr, settings, workspace, source, source, source_statistics, source_index)
        for index in range(target_offsets[source_index], target_offsets[source_index + 1]):
            _collect_statistics(csr, settings, workspace, source, targets[index], target_statistics, index)
        for node in workspace.visited_nodes[:visited_count]:
            for column in range(_TABLE_WIDTH):
                workspace.table[as_unsigned(node), column] = 0
