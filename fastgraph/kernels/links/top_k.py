"""Find the best new links of each source, for each family of scores.

Every kernel fills a `TopKOutput` for the sources of a `TopKQuery`, and returns the number of links in the output. The
accumulators must be empty, and their totals are zero again afterward. `overlap_top_k` has the kernel for overlaps.
"""

from typing import NamedTuple

import numpy as np

from fastgraph.kernels.csr.arrays import Csr, find_lower_bound
from fastgraph.kernels.jit import Array, inline_kernel, kernel
from fastgraph.kernels.links.accumulator import Accumulator, accumulate_node, drain_accumulator
from fastgraph.kernels.links.forward_push import PushSettings
from fastgraph.kernels.links.selection import TopKOutput, write_top_k
from fastgraph.kernels.links.source_scores import (
    list_dense_scores,
    list_push_scores,
    list_walk_scores,
    set_excluded_totals,
)
from fastgraph.kernels.links.walks import WalkSettings


class TopKQuery(NamedTuple):
    """Asks for the best `k` targets of each of `sources`, among the nodes from `first_target` on.

    The edges of `blocked` are never selected. It has no rows if nothing is blocked.
    """

    sources: Array
    k: int
    blocked: Csr
    first_target: int


@inline_kernel
def append_top_links(
    query: TopKQuery, source_index: int, candidates: Accumulator, count: int, output: TopKOutput, link_count: int
) -> int:
    """Append the best drained candidates of `query.sources[source_index]` to `output`. Return the new `link_count`."""
    if query.first_target:
        for index in range(count):
            candidates.values[index] *= candidates.nodes[index] >= query.first_target
    selected_count = write_top_k(candidates.nodes, candidates.values, count, query.k, output, link_count)
    output.counts[source_index] = selected_count
    return link_count + selected_count


@kernel
def rank_dense_scores(
    csr: Csr,
    query: TopKQuery,
    output: TopKOutput,
    candidates: Accumulator,
    scores: Array,
    source_index: int,
    link_count: int,
) -> int:
    """Append the links of one source, given its `scores` for all nodes, in time linear in the node count."""
    count = list_dense_scores(csr, query.blocked, scores, query.sources[source_index] + 0, candidates)
    return append_top_links(query, source_index, candidates, count, output, link_count)


@kernel
def rank_by_walks(
    csr: Csr,
    query: TopKQuery,
    output: TopKOutput,
    candidates: Accumulator,
    longest: Accumulator,
    prefixes: Accumulator,
    settings: WalkSettings,
) -> int:
    """Rank by a sum of walks. Each step from a source reads the row of every node that it has reached."""
    link_count = 0
    for source_index in range(len(query.sources)):
        source = query.sources[source_index] + 0
        count = list_walk_scores(csr, query.blocked, settings, source, candidates, longest, prefixes)
        link_count = append_top_links(query, source_index, candidates, count, output, link_count)
    return link_count


@kernel
def rank_by_push(
    csr: Csr,
    query: TopKQuery,
    output: TopKOutput,
    candidates: Accumulator,
    residuals: Accumulator,
    frontier: Accumulator,
    settings: PushSettings,
) -> int:
    """Rank by approximate personalized PageRank. Each source costs one `push_residuals`."""
    link_count = 0
    for source_index in range(len(query.sources)):
        source = query.sources[source_index] + 0
        count = list_push_scores(csr, query.blocked, settings, source, candidates, residuals, frontier)
        link_count = append_top_links(query, source_index, candidates, count, output, link_count)
    return link_count


@kernel
def rank_by_degree_product(
    csr: Csr,
    query: TopKQuery,
    output: TopKOutput,
    candidates: Accumulator,
    strengths: Array,
    order: Array,
    groups: Array,
    sorted_groups: Array,
) -> int:
    """Rank by the product of the two `strengths`, in O(k + excluded nodes) for each source.

    `order` lists the targets by descending strength, so a source's best are the first `k` that are not excluded. If
    `groups` is not empty, `order` is sorted by group first, `sorted_groups` is `groups[order]`, and a source gets only
    targets of its own group.
    """
    link_count = 0
    for source_index in range(len(query.sources)):
        source = query.sources[source_index] + 0
        set_excluded_totals(csr, query.blocked, source, candidates, -np.inf)
        count = 0
        start = 0
        stop = len(order)
        if len(groups):
            start = find_lower_bound(sorted_groups, 0, stop, groups[source])
            stop = find_lower_bound(sorted_groups, start, stop, groups[source] + 1)
        for target in order[start:stop]:
            score = strengths[source] * strengths[target + csr.incoming]
            if count == query.k or score == 0:
                break
            count = accumulate_node(candidates, count, target, score)
        drain_accumulator(candidates, count)
        set_excluded_totals(csr, query.blocked, source, candidates, 0.0)
        link_count = append_top_links(query, source_index, candidates, count, output, link_count)
    return link_count
