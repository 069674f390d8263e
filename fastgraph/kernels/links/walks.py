"""Scores that are weighted sums of the walks between two nodes: L3, local path and truncated Katz."""

from typing import NamedTuple

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, get_row_bounds, get_weight
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel
from fastgraph.kernels.links.accumulator import (
    Accumulator,
    accumulate_node,
    accumulate_row,
    clear_accumulator,
    drain_accumulator,
)


class WalkSettings(NamedTuple):
    """A walk of length `l` contributes `coefficients[l - 1]` times the product of its edge weights.

    `damping[p, z]` multiplies the walks that have node `z` at position `p`, where the source is at position 0. The
    array has no rows if there is no damping. A step reads row `node + row_offset`, so an offset of `csr.incoming`
    follows the edges backward.
    """

    coefficients: Array
    damping: Array
    row_offset: int


@inline_kernel
def get_damping(settings: WalkSettings, position: int, node: int) -> float:
    return settings.damping[position, as_unsigned(node)] if len(settings.damping) else 1.0


@inline_kernel
def sum_walk_prefixes(
    csr: Csr, settings: WalkSettings, source: int, shorter: Accumulator, scratch: Accumulator, longest: Accumulator
) -> tuple[int, int]:
    """Sum the walks from `source` without their last step, by the node that they have reached.

    The prefixes of the longest walks stay in `longest`, without their coefficient and their last damping factor,
    because they are by far the most numerous and a pair needs only a few of them. All other prefixes are added to
    `shorter`. The accumulators must be empty. Return the lengths of the lists of `shorter` and `longest`.
    """
    step_count = len(settings.coefficients) - 1
    # The two frontiers alternate, so the parity decides which one receives the last step.
    frontier, next_frontier = (scratch, longest) if step_count % 2 else (longest, scratch)
    frontier_size = accumulate_node(frontier, 0, source, 1.0)
    shorter_count = 0
    for position in range(step_count):
        drain_accumulator(frontier, frontier_size)
        next_size = 0
        for index in range(frontier_size):
            node = frontier.nodes[index]
            amount = frontier.values[index] * get_damping(settings, position, node)
            shorter_count = accumulate_node(shorter, shorter_count, node, settings.coefficients[position] * amount)
            next_size = accumulate_row(csr, node + settings.row_offset, amount, next_frontier, next_size)
        frontier, next_frontier = next_frontier, frontier
        frontier_size = next_size
    return shorter_count, frontier_size


@inline_kernel
def compute_longest_term(settings: WalkSettings, longest: Accumulator, node: int) -> float:
    """Return the total of `node` in `longest`, with the factors that `sum_walk_prefixes` omitted."""
    position = len(settings.coefficients) - 1
    return settings.coefficients[position] * (longest.totals[as_unsigned(node)] * get_damping(settings, position, node))


@kernel
def score_walk_pairs(
    csr: Csr,
    settings: WalkSettings,
    sources: Array,
    targets: Array,
    order: Array,
    scores: Out,
    scratch: Accumulator,
    longest: Accumulator,
    shorter: Accumulator,
    start: int,
    stop: int,
) -> None:
    """Score the pairs `order[start:stop]`, which must be grouped by source.

    The prefixes of the walks are summed once for each source. A pair then costs the degree of its target.
    """
    max_length = len(settings.coefficients)
    shorter_count = 0
    longest_count = 0
    for index in range(start, stop):
        pair = order[index]
        if index == start or sources[pair] != sources[order[index - 1]]:
            clear_accumulator(shorter, shorter_count)
            clear_accumulator(longest, longest_count)
            shorter_count, longest_count = sum_walk_prefixes(csr, settings, sources[pair], shorter, scratch, longest)
        row_start, row_stop = get_row_bounds(csr, targets[pair] + csr.incoming - settings.row_offset)
        total = 0.0
        for entry in range(row_start, row_stop):
            node = csr.indices[as_unsigned(entry)]
            edge_weight = get_weight(csr, entry)
            prefix_total = shorter.totals[as_unsigned(node)] + compute_longest_term(settings, longest, node)
            total += edge_weight * prefix_total
        scores[pair] = total * get_damping(settings, max_length, targets[pair])
    clear_accumulator(shorter, shorter_count)
    clear_accumulator(longest, longest_count)
