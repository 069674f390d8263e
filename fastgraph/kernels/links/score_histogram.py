"""Count the scores of all non-edges that the sources `start` to `stop` reach. Every other non-edge scores 0.

An undirected pair is counted at its smaller endpoint. Only edges are excluded, so the graph also serves as `blocked`.
The accumulators must be empty, and `histogram.bits` must be a view of `candidates.values`. A source costs as much as
listing its scores, plus a short binary search for each.
"""

from typing import NamedTuple

import numpy as np

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, find_lower_bound, get_row_bounds, get_weight
from fastgraph.kernels.csr.pair_numbering import get_first_column
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel
from fastgraph.kernels.links.accumulator import Accumulator, accumulate_node, drain_accumulator
from fastgraph.kernels.links.forward_push import PushSettings
from fastgraph.kernels.links.normalization import UNNORMALIZED
from fastgraph.kernels.links.source_scores import (
    list_dense_scores,
    list_push_scores,
    list_walk_scores,
    normalize_candidates,
    set_excluded_totals,
)
from fastgraph.kernels.links.walks import WalkSettings


class Histogram(NamedTuple):
    """The `counts` of scores by bin. The bin of a score is the number of `limits` that are at most that score.

    Positive floats sort like their bit patterns, so `limits` is an int64 view, and so is `bits`, the buffer of scores.
    `guide` is a lookup table that narrows the binary search to a step or two: `guide[bucket]` limits are below
    `low + (bucket << shift)`.
    """

    limits: Array
    guide: Array
    low: int
    shift: int
    bits: Out
    counts: Out


class EndpointGroups(NamedTuple):
    """The distinct (group, strength) values on one side of a pair, sorted, and the number of nodes that have each."""

    groups: Array
    strengths: Array
    sizes: Array


@inline_kernel
def _find_bin(histogram: Histogram, index: int) -> int:
    """Return the bin of the score at `index` in the buffer."""
    score_bits = histogram.bits[as_unsigned(index)]
    bucket = min(max(score_bits - histogram.low, 0) >> histogram.shift, len(histogram.guide) - 2)
    search_start = histogram.guide[as_unsigned(bucket)]
    search_stop = histogram.guide[as_unsigned(bucket + 1)]
    return find_lower_bound(histogram.limits, search_start, search_stop, score_bits + 1)


@inline_kernel
def _count_candidates(histogram: Histogram, candidates: Accumulator, count: int, first_target: int) -> None:
    """Count the scores of the drained candidates that are at least `first_target`."""
    for index in range(count):
        bin_index = as_unsigned(_find_bin(histogram, index))
        histogram.counts[bin_index] += candidates.nodes[as_unsigned(index)] >= first_target


@kernel
def count_products(
    histogram: Histogram,
    products: Out,
    sources: EndpointGroups,
    targets: EndpointGroups,
    is_symmetric: bool,
    start: int,
    stop: int,
) -> None:
    """Count the strength products of all ordered pairs of nodes in one group, including edges and loops.

    `histogram.bits` must be a view of `products`, which has an element for each of `targets`. The cost is quadratic in
    a group's distinct strengths. If `is_symmetric`, `sources` equals `targets` and the cost is halved.
    """
    for source in range(start, stop):
        group = sources.groups[source]
        target_start = source if is_symmetric else find_lower_bound(targets.groups, 0, len(products), group)
        target_stop = find_lower_bound(targets.groups, target_start, len(products), group + 1)
        for target in range(target_start, target_stop):
            products[as_unsigned(target)] = sources.strengths[source] * targets.strengths[as_unsigned(target)]
        for target in range(target_start, target_stop):
            multiplicity = 2 if is_symmetric and target > source else 1
            bin_index = as_unsigned(_find_bin(histogram, target))
            histogram.counts[bin_index] += multiplicity * sources.sizes[source] * targets.sizes[as_unsigned(target)]


@kernel
def count_overlaps(
    csr: Csr,
    n_left: int,
    histogram: Histogram,
    candidates: Accumulator,
    node_weights: Array,
    normalizer: int,
    sizes: Array,
    start: int,
    stop: int,
) -> None:
    """Count overlap scores. Terms are multiplied and added in the order of pair scoring, so ties are bit-identical."""
    for source in range(start, stop):
        first_target = get_first_column(csr, source, n_left)
        count = 0
        set_excluded_totals(csr, csr, source, candidates, -np.inf)
        row_start, row_stop = get_row_bounds(csr, source)
        for entry in range(row_start, row_stop):
            neighbor = csr.indices[as_unsigned(entry)] + 0
            edge_weight = get_weight(csr, entry)
            node_weight = node_weights[as_unsigned(neighbor)]
            neighbor_start, neighbor_stop = get_row_bounds(csr, neighbor)
            first_entry = find_lower_bound(csr.indices, neighbor_start, neighbor_stop, first_target)
            for neighbor_entry in range(first_entry, neighbor_stop):
                target = csr.indices[as_unsigned(neighbor_entry)]
                term = edge_weight * get_weight(csr, neighbor_entry) * node_weight
                count = accumulate_node(candidates, count, target, term)
        drain_accumulator(candidates, count)
        set_excluded_totals(csr, csr, source, candidates, 0.0)
        if normalizer != UNNORMALIZED:
            normalize_candidates(csr, normalizer, sizes, source, candidates, count)
        _count_candidates(histogram, candidates, count, first_target)


@kernel
def count_walks(
    csr: Csr,
    n_left: int,
    histogram: Histogram,
    candidates: Accumulator,
    longest: Accumulator,
    prefixes: Accumulator,
    settings: WalkSettings,
    start: int,
    stop: int,
) -> None:
    """Count the scores that are sums of walks."""
    for source in range(start, stop):
        count = list_walk_scores(csr, csr, settings, source, candidates, longest, prefixes)
        _count_candidates(histogram, candidates, count, get_first_column(csr, source, n_left))


@kernel
def count_push_scores(
    csr: Csr,
    n_left: int,
    histogram: Histogram,
    candidates: Accumulator,
    residuals: Accumulator,
    frontier: Accumulator,
    settings: PushSettings,
    start: int,
    stop: int,
) -> None:
    """Count the forward-push estimates of personalized PageRank."""
    for source in range(start, stop):
        count = list_push_scores(csr, csr, settings, source, candidates, residuals, frontier)
        _count_candidates(histogram, candidates, count, get_first_column(csr, source, n_left))


@kernel
def count_dense_scores(
    csr: Csr, n_left: int, histogram: Histogram, candidates: Accumulator, scores: Array, source: int
) -> None:
    """Count the positive `scores` of one source, which has a score for every node."""
    count = list_dense_scores(csr, csr, scores, source, candidates)
    _count_candidates(histogram, candidates, count, get_first_column(csr, source, n_left))
