"""Find the best new links of each source under an overlap score.

The rows of a source's ordinary neighbors are always scanned. Its hubs are added last, in one of three ways:

- `_search_hubs` runs branch and bound in the hub index, if that is likely to be cheaper than a scan.
- `_add_hubs_with_pruning` stops early, if the score is uniform: it gives all nodes in a hub's row the same term.
- `_scan_hubs` reads every hub's whole row.

All three add the hubs by ascending degree, so they give bit-identical scores.
"""

import numpy as np

from fastgraph.kernels.csr.arrays import (
    Csr,
    as_unsigned,
    find_entry,
    get_degree,
    get_neighbors,
    get_row_bounds,
    get_weight,
    prefetch_bounds,
    prefetch_row,
)
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel
from fastgraph.kernels.links.accumulator import Accumulator, accumulate_row, clear_accumulator, drain_accumulator
from fastgraph.kernels.links.hub_index import (
    BOUND_SLACK,
    LEAF_SIZE,
    HubIndex,
    HubQuery,
    Hubs,
    add_hub_terms,
    normalize_total,
    offer_candidate,
    search_index,
)
from fastgraph.kernels.links.normalization import UNNORMALIZED
from fastgraph.kernels.links.selection import TopKOutput, find_kth_lower_bound, keep_better_candidates
from fastgraph.kernels.links.source_scores import normalize_candidates, set_excluded_totals
from fastgraph.kernels.links.top_k import TopKQuery, append_top_links
from fastgraph.kernels.simd import count_bits, find_lowest_bit, prefetch

# The cost model that compares a search of the hub index, in steps, with a scan of the hubs' rows, in entries.
_ENTRIES_PER_STEP = 6
_ENTRIES_PER_WEIGHTED_TERM = 12
_STEPS_PER_LINK = 8
_UNIFORM_SEARCH_PENALTY = 4

_BOUNDS_PREFETCH_DISTANCE = 24
_ROW_PREFETCH_DISTANCE = 12


@inline_kernel
def _add_hubs_with_pruning(
    csr: Csr,
    query: TopKQuery,
    node_weights: Array,
    hubs: Hubs,
    source: int,
    candidates: Accumulator,
    count: int,
    output: TopKOutput,
) -> int:
    """Add the source's hubs under a uniform score, drain `candidates`, and return their new `count`.

    Hubs have the longest rows and, under most scores, the smallest weights. Once the weights of the remaining hubs sum
    to less than the k-th best total so far, no new candidate can be selected, and the known candidates get their
    remaining terms from the bit masks.
    """
    remaining_mask = hubs.masks[as_unsigned(source)]
    for index in range(count):
        candidates.values[index] = candidates.totals[as_unsigned(candidates.nodes[index])]
    _, threshold = find_kth_lower_bound(candidates.nodes, candidates.values, count, query.k, output)
    excluded_count = (
        1 + get_degree(csr, source) + (get_degree(query.blocked, source) if len(query.blocked.indptr) else 0)
    )
    while True:
        remaining_upper_bound = 0.0
        mask = remaining_mask
        while mask:
            remaining_upper_bound += node_weights[hubs.nodes[find_lowest_bit(mask)]]
            mask &= mask - 1
        if remaining_mask == 0 or remaining_upper_bound * BOUND_SLACK < threshold:
            break
        hub = hubs.nodes[find_lowest_bit(remaining_mask)]
        is_last_hub = remaining_mask & (remaining_mask - 1) == 0
        if is_last_hub:
            # The nodes that only this hub reaches all tie, so only the start of its row can be selected.
            for node in get_neighbors(csr, hub)[: query.k + excluded_count]:
                candidates.nodes[as_unsigned(count)] = node
                count += candidates.totals[as_unsigned(node)] == 0
            break
        count = accumulate_row(csr, hub, node_weights[hub], candidates, count)
        if get_degree(csr, hub) >= query.k + excluded_count:
            threshold = max(threshold, node_weights[hub])
        remaining_mask &= remaining_mask - 1
    drain_accumulator(candidates, count)
    min_total = threshold / BOUND_SLACK - remaining_upper_bound
    node_count = len(candidates.totals)  # Greater than every node, so candidates that tie with `min_total` are kept.
    count = keep_better_candidates(candidates.nodes, candidates.values, count, node_count, min_total)
    for index in range(count):
        mask = remaining_mask & hubs.masks[as_unsigned(candidates.nodes[index] + csr.incoming)]
        while mask:
            candidates.values[index] += node_weights[hubs.nodes[find_lowest_bit(mask)]]
            mask &= mask - 1
    return count


@inline_kernel
def _compute_search_budget(csr: Csr, hubs: Hubs, mask: int, candidate_count: int, k: int, is_uniform: bool) -> int:
    """Return the number of search steps that cost as much as scanning the hubs in `mask`, or 0 if that is too few."""
    hub_count = count_bits(mask)
    scanned_count = 0
    largest_degree = 0
    while mask:
        largest_degree = get_degree(csr, hubs.nodes[find_lowest_bit(mask)])
        scanned_count += largest_degree
        mask &= mask - 1
    if is_uniform:  # `_add_hubs_with_pruning` never scans the last hub, and its bound usually skips the others.
        scanned_count = (scanned_count - largest_degree) // _UNIFORM_SEARCH_PENALTY
    entries_per_step = _ENTRIES_PER_WEIGHTED_TERM * (hub_count + 1) if len(csr.weights) else _ENTRIES_PER_STEP
    budget = scanned_count // entries_per_step
    return budget if budget > candidate_count // 2 + _STEPS_PER_LINK * (k + LEAF_SIZE) else 0


@inline_kernel
def _search_hubs(
    csr: Csr,
    hubs: Hubs,
    index: HubIndex,
    query: HubQuery,
    sizes: Array,
    candidates: Accumulator,
    count: int,
    k: int,
    budget: int,
) -> bool:
    """Add the source's hubs by searching `index`, and leave the best `k` scores as the drained list of `candidates`.

    Return False, with `candidates` unchanged, if `budget` runs out. The heap is stored after the `count` scanned
    candidates, so `count + k` must not exceed the node count.
    """
    heap = Accumulator(candidates.totals, candidates.nodes[count:], candidates.values[count:])
    for heap_index in range(k):
        heap.nodes[heap_index] = -1  # With score 0, this loses to every positive score and beats every other.
        heap.values[heap_index] = 0.0
    for target in candidates.nodes[:count]:
        total = add_hub_terms(csr, hubs, query, target, candidates.totals[as_unsigned(target)])
        offer_candidate(heap, k, target, normalize_total(query, total, sizes[as_unsigned(target + csr.incoming)]))
    if not search_index(csr, hubs, index, query, sizes, candidates.totals, heap, k, budget):
        return False
    clear_accumulator(candidates, count)
    for heap_index in range(k):
        candidates.nodes[heap_index] = max(heap.nodes[heap_index], 0)
        candidates.values[heap_index] = heap.values[heap_index]
    return True


@inline_kernel
def _scan_hubs(csr: Csr, hubs: Hubs, query: HubQuery, candidates: Accumulator, count: int) -> int:
    """Add the whole row of each of the source's hubs, and return the new `count`."""
    mask = query.mask
    while mask:
        hub_index = find_lowest_bit(mask)
        count = accumulate_row(csr, hubs.nodes[hub_index], query.amounts[hub_index], candidates, count)
        mask &= mask - 1
    return count


@inline_kernel
def _fill_hub_amounts(csr: Csr, hubs: Hubs, node_weights: Array, source: int, amounts: Out) -> None:
    """Write the `HubQuery.amounts` of `source`."""
    mask = hubs.masks[as_unsigned(source)]
    while mask:
        hub_index = find_lowest_bit(mask)
        hub = hubs.nodes[hub_index]
        edge_weight = csr.weights[find_entry(csr, source, hub)] if len(csr.weights) else 1.0
        amounts[hub_index] = edge_weight * node_weights[hub]
        mask &= mask - 1


@kernel
def rank_by_overlap(
    csr: Csr,
    query: TopKQuery,
    output: TopKOutput,
    candidates: Accumulator,
    node_weights: Array,
    hubs: Hubs,
    index: HubIndex,
    hub_amounts: Out,
    normalizer: int,
    sizes: Array,
) -> int:
    """Fill `output` as the kernels of `top_k` do, in time at most linear in the number of two-hop paths.

    `hub_amounts` is scratch space with an element for each hub. `index` may be empty, and no score depends on it.
    """
    link_count = 0
    last_entry = len(csr.indices) - 1
    is_uniform = normalizer == UNNORMALIZED and not len(csr.weights)
    for source_index in range(len(query.sources)):
        source = query.sources[source_index] + 0
        set_excluded_totals(csr, query.blocked, source, candidates, -np.inf)
        count = 0
        start, stop = get_row_bounds(csr, source)
        for entry in range(start, stop):
            # Sources are usually consecutive, so the entries past this row belong to the next source.
            far_neighbor = csr.indices[as_unsigned(min(entry + _BOUNDS_PREFETCH_DISTANCE, last_entry))]
            prefetch_bounds(csr, far_neighbor)
            prefetch(node_weights, far_neighbor)
            prefetch_row(csr, csr.indices[as_unsigned(min(entry + _ROW_PREFETCH_DISTANCE, last_entry))] + 0)
            neighbor = csr.indices[as_unsigned(entry)] + 0
            if get_degree(csr, neighbor) < hubs.min_degree:
                amount = get_weight(csr, entry) * node_weights[as_unsigned(neighbor)]
                count = accumulate_row(csr, neighbor, amount, candidates, count)
        hub_mask = hubs.masks[as_unsigned(source)] if len(hubs.nodes) else 0
        hub_query = HubQuery(hub_mask, sizes[source], hub_amounts, normalizer)
        budget = 0
        if hub_mask and len(index.members) and count + query.k <= len(candidates.totals):
            budget = _compute_search_budget(csr, hubs, hub_mask, count, query.k, is_uniform)
        if budget or (hub_mask and not is_uniform):
            _fill_hub_amounts(csr, hubs, node_weights, source, hub_amounts)
        if budget and _search_hubs(csr, hubs, index, hub_query, sizes, candidates, count, query.k, budget):
            count = query.k
        elif hub_mask and is_uniform:
            count = _add_hubs_with_pruning(csr, query, node_weights, hubs, source, candidates, count, output)
        else:
            count = _scan_hubs(csr, hubs, hub_query, candidates, count)
            drain_accumulator(candidates, count)
            if normalizer != UNNORMALIZED:
                normalize_candidates(csr, normalizer, sizes, source, candidates, count)
        set_excluded_totals(csr, query.blocked, source, candidates, 0.0)
        link_count = append_top_links(query, source_index, candidates, count, output, link_count)
    return link_count
