"""Approximate personalized PageRank by forward push (Andersen, Chung and Lang)."""

from typing import NamedTuple

from fastgraph.kernels.csr.arrays import Csr, as_unsigned
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel
from fastgraph.kernels.links.accumulator import Accumulator, accumulate_node, accumulate_row, clear_accumulator

_DANGLING_NODE_THRESHOLD = 1e-15
"""The smallest residual that is pushed from a node without outgoing edges."""


class PushSettings(NamedTuple):
    """A walk continues with probability `alpha`. A residual under `threshold * strengths[node]` is not pushed."""

    strengths: Array
    alpha: float
    threshold: float


@inline_kernel
def push_residuals(
    csr: Csr, settings: PushSettings, source: int, residuals: Accumulator, frontier: Accumulator, estimates: Accumulator
) -> int:
    """Add a lower bound on the personalized PageRank of `source` to `estimates`, and return the length of its list.

    The accumulators must be empty. A walk at a node without outgoing edges returns to `source`.
    """
    residual_count = accumulate_node(residuals, 0, source, 1.0)
    estimate_count = 0
    frontier_size = 1
    while frontier_size:
        frontier_size = 0
        kept_count = 0
        for node in residuals.nodes[:residual_count]:
            residual = residuals.totals[as_unsigned(node)]
            strength = settings.strengths[as_unsigned(node)]
            threshold = settings.threshold * strength if strength else _DANGLING_NODE_THRESHOLD
            if residual >= threshold or residual == 1:  # The initial residual is always pushed.
                frontier.nodes[frontier_size] = node
                frontier.values[frontier_size] = residual
                residuals.totals[as_unsigned(node)] = 0
                frontier_size += 1
            else:
                residuals.nodes[kept_count] = node
                kept_count += 1
        residual_count = kept_count
        for index in range(frontier_size):
            node = frontier.nodes[index]
            residual = frontier.values[index]
            estimate_count = accumulate_node(estimates, estimate_count, node, (1 - settings.alpha) * residual)
            strength = settings.strengths[as_unsigned(node)]
            if strength > 0:
                amount = settings.alpha * residual / strength
                residual_count = accumulate_row(csr, node, amount, residuals, residual_count)
            else:
                residual_count = accumulate_node(residuals, residual_count, source, settings.alpha * residual)
    clear_accumulator(residuals, residual_count)
    return estimate_count


@kernel
def score_push_pairs(
    csr: Csr,
    settings: PushSettings,
    sources: Array,
    targets: Array,
    order: Array,
    scores: Out,
    residuals: Accumulator,
    frontier: Accumulator,
    estimates: Accumulator,
    start: int,
    stop: int,
) -> None:
    """Score the pairs `order[start:stop]`, which must be grouped by source. Each source costs one `push_residuals`."""
    estimate_count = 0
    for index in range(start, stop):
        pair = order[index]
        if index == start or sources[pair] != sources[order[index - 1]]:
            clear_accumulator(estimates, estimate_count)
            estimate_count = push_residuals(csr, settings, sources[pair], residuals, frontier, estimates)
        scores[pair] = estimates.totals[targets[pair]]
    clear_accumulator(estimates, estimate_count)
