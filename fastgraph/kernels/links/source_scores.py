"""Score all new links of one source, as the drained list of the accumulator `candidates`.

Three kinds of node are excluded: the source, its neighbors, and its row of `blocked`, which may have no rows. Their
totals are minus infinity during the summation, so they never enter the list. Top-k selects from the list, and the
exhaustive ranking counts its scores in a histogram. Each `list_*` function needs empty accumulators and returns the
length of the list.
"""

import numpy as np

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, get_neighbors, prefetch_row
from fastgraph.kernels.jit import Array, inline_kernel
from fastgraph.kernels.links.accumulator import (
    Accumulator,
    accumulate_node,
    accumulate_row,
    clear_accumulator,
    drain_accumulator,
)
from fastgraph.kernels.links.forward_push import PushSettings, push_residuals
from fastgraph.kernels.links.normalization import normalize_overlap
from fastgraph.kernels.links.walks import WalkSettings, compute_longest_term, get_damping, sum_walk_prefixes

_ROW_PREFETCH_DISTANCE = 4


@inline_kernel
def set_excluded_totals(csr: Csr, blocked: Csr, source: int, candidates: Accumulator, value: float) -> None:
    """Set the total of each excluded node to `value`: minus infinity before a summation, and 0 after it."""
    candidates.totals[as_unsigned(source)] = value
    for node in get_neighbors(csr, source):
        candidates.totals[as_unsigned(node)] = value
    if len(blocked.indptr):
        for node in get_neighbors(blocked, source):
            candidates.totals[as_unsigned(node)] = value


@inline_kernel
def normalize_candidates(
    csr: Csr, normalizer: int, sizes: Array, source: int, candidates: Accumulator, count: int
) -> None:
    """Normalize the overlaps in a drained list."""
    for index in range(count):
        target_size = sizes[as_unsigned(candidates.nodes[index] + csr.incoming)]
        candidates.values[index] = normalize_overlap(normalizer, candidates.values[index], sizes[source], target_size)


@inline_kernel
def list_walk_scores(
    csr: Csr,
    blocked: Csr,
    settings: WalkSettings,
    source: int,
    candidates: Accumulator,
    longest: Accumulator,
    prefixes: Accumulator,
) -> int:
    """List the sums of walks: sum the walks without their last step, and then take that step from each node."""
    prefix_count, longest_count = sum_walk_prefixes(csr, settings, source, prefixes, candidates, longest)
    for node in longest.nodes[:longest_count]:
        prefix_count = accumulate_node(prefixes, prefix_count, node, compute_longest_term(settings, longest, node))
    clear_accumulator(longest, longest_count)
    drain_accumulator(prefixes, prefix_count)
    count = 0
    set_excluded_totals(csr, blocked, source, candidates, -np.inf)
    for index in range(prefix_count):
        prefetch_row(csr, prefixes.nodes[min(index + _ROW_PREFETCH_DISTANCE, prefix_count - 1)] + 0)
        count = accumulate_row(csr, prefixes.nodes[index] + 0, prefixes.values[index], candidates, count)
    drain_accumulator(candidates, count)
    set_excluded_totals(csr, blocked, source, candidates, 0.0)
    for index in range(count):
        candidates.values[index] *= get_damping(settings, len(settings.coefficients), candidates.nodes[index])
    return count


@inline_kernel
def list_push_scores(
    csr: Csr,
    blocked: Csr,
    settings: PushSettings,
    source: int,
    candidates: Accumulator,
    residuals: Accumulator,
    frontier: Accumulator,
) -> int:
    """List the forward-push estimates of personalized PageRank."""
    set_excluded_totals(csr, blocked, source, candidates, -np.inf)
    count = push_residuals(csr, settings, source, residuals, frontier, candidates)
    drain_accumulator(candidates, count)
    set_excluded_totals(csr, blocked, source, candidates, 0.0)
    return count


@inline_kernel
def list_dense_scores(csr: Csr, blocked: Csr, scores: Array, source: int, candidates: Accumulator) -> int:
    """List the positive elements of `scores`, which has an element for every node."""
    set_excluded_totals(csr, blocked, source, candidates, -np.inf)
    count = 0
    for node in range(len(scores)):
        candidates.nodes[as_unsigned(count)] = node
        candidates.values[as_unsigned(count)] = scores[node]
        count += (scores[node] > 0) & (candidates.totals[node] == 0)
    set_excluded_totals(csr, blocked, source, candidates, 0.0)
    return count
