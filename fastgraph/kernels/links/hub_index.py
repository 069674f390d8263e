"""Branch and bound over the nodes that hubs point to, so that top-k need not scan a hub's whole row.

These nodes are sorted so that similar ones are adjacent, and grouped into the leaves of a complete binary tree in
heap order. Each tree node bounds the overlap score of any source with the members below it.
"""

from typing import NamedTuple

import numpy as np

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, find_entry, get_weight
from fastgraph.kernels.jit import Array, inline_kernel
from fastgraph.kernels.links.accumulator import Accumulator
from fastgraph.kernels.links.normalization import (
    HUB_PROMOTED,
    JACCARD,
    LEICHT_HOLME_NEWMAN,
    UNNORMALIZED,
    normalize_overlap,
)
from fastgraph.kernels.links.selection import is_worse, sift_down
from fastgraph.kernels.simd import find_lowest_bit, prefetch

LEAF_SIZE = 16
BOUND_SLACK = 1 + 1e-12
"""Covers the rounding of a bound that is computed in another order than the score."""


class Hubs(NamedTuple):
    """The nodes whose degree is at least `min_degree`, at most 64, by ascending degree.

    Bit `i` of `masks[row]` is set if that CSR row contains `nodes[i]`.
    """

    nodes: Array
    masks: Array
    min_degree: int


class HubIndex(NamedTuple):
    """The sorted `members`, and for each tree node the bounds over its members. All are empty if there is no index.

    `masks` has a bit for each hub that points to any of them. `max_weights` has a column for each hub, or no rows if
    the graph has no weights. A member's cosine with a hub is their edge's weight over the square root of the member's
    size. `min_cosines` and `max_cosines` bound each cosine, and `max_cosine_norms` the Euclidean norm of a member's
    cosines. The root is tree node 1.
    """

    members: Array
    masks: Array
    min_sizes: Array
    max_sizes: Array
    min_members: Array
    max_weights: Array
    min_cosines: Array
    max_cosines: Array
    max_cosine_norms: Array


class HubQuery(NamedTuple):
    """One source's `mask` of hubs, and its `size` for `normalizer`.

    `amounts[i]` is the weight of the edge from the source to hub `i`, times that hub's node weight.
    """

    mask: int
    size: float
    amounts: Array
    normalizer: int


@inline_kernel
def add_hub_terms(csr: Csr, hubs: Hubs, query: HubQuery, target: int, total: float) -> float:
    """Return `total` plus the term of each hub that the source shares with `target`, by ascending degree."""
    mask = query.mask & hubs.masks[as_unsigned(target + csr.incoming)]
    while mask:
        hub_index = find_lowest_bit(mask)
        mask &= mask - 1
        edge_weight = 1.0
        if len(csr.weights):
            edge_weight = get_weight(csr, find_entry(csr, target + csr.incoming, hubs.nodes[hub_index]))
        total += query.amounts[hub_index] * edge_weight
    return total


@inline_kernel
def normalize_total(query: HubQuery, total: float, target_size: float) -> float:
    """Return the score of a target whose overlap with the source is `total`."""
    if query.normalizer == UNNORMALIZED or total == 0:
        return total
    return normalize_overlap(query.normalizer, total, query.size, target_size)


@inline_kernel
def _bound_total(index: HubIndex, query: HubQuery, tree_node: int, max_factors: Array) -> float:
    """Return the sum of `query.amounts` times `max_factors` over the hubs of `tree_node`. Empty factors are 1."""
    total = 0.0
    mask = query.mask & index.masks[tree_node]
    while mask:
        hub_index = find_lowest_bit(mask)
        mask &= mask - 1
        total += query.amounts[hub_index] * (max_factors[tree_node, hub_index] if len(max_factors) else 1.0)
    return total


@inline_kernel
def _bound_projection(index: HubIndex, query: HubQuery, tree_node: int) -> float:
    """Return an upper bound on the dot product of `query.amounts` and any member's cosines.

    The cosines y lie in a box and in a ball of radius r. With x scaled to length r, x.y <= r^2 - |x - y|^2 / 2. The
    error of this bound is quadratic in the box's width, which separates members that point almost the same way.
    """
    squared_length = 0.0
    mask = query.mask
    while mask:
        squared_length += query.amounts[find_lowest_bit(mask)] ** 2
        mask &= mask - 1
    length = np.sqrt(squared_length)
    radius = index.max_cosine_norms[tree_node]
    if length == 0 or radius == 0:
        return np.inf
    scale = radius / length
    squared_distance = 0.0
    mask = query.mask
    while mask:
        hub_index = find_lowest_bit(mask)
        mask &= mask - 1
        coordinate = query.amounts[hub_index] * scale
        gap_below = index.min_cosines[tree_node, hub_index] - coordinate
        gap_above = coordinate - index.max_cosines[tree_node, hub_index]
        squared_distance += max(gap_below, gap_above, 0.0) ** 2
    return length * (radius * BOUND_SLACK - squared_distance / (2 * radius))


@inline_kernel
def _normalize_bound(query: HubQuery, total: float, target_size: float) -> float:
    """Normalize an upper bound, which unlike a true overlap can make the Jaccard denominator non-positive."""
    if query.normalizer == JACCARD and total >= query.size + target_size:
        return np.inf
    return normalize_total(query, total, target_size)


@inline_kernel
def _bound_score(index: HubIndex, query: HubQuery, tree_node: int) -> float:
    """Return an upper bound on the members' scores."""
    # This bound is computed like a score, so rounding cannot invalidate it.
    total = _bound_total(index, query, tree_node, index.max_weights)
    bound = _normalize_bound(query, total, index.min_sizes[tree_node])
    normalizer = query.normalizer
    if (
        not len(index.max_cosines)
        or normalizer == UNNORMALIZED
        or normalizer == HUB_PROMOTED
        or normalizer == LEICHT_HOLME_NEWMAN
    ):
        return bound
    # A large weight implies a large size. The other scores peak where the target's size equals the source's.
    size = min(max(query.size, index.min_sizes[tree_node]), index.max_sizes[tree_node])
    projection = _bound_total(index, query, tree_node, index.max_cosines)
    total = min(projection, _bound_projection(index, query, tree_node)) * np.sqrt(size)
    return min(bound, _normalize_bound(query, total, size) * BOUND_SLACK)


@inline_kernel
def offer_candidate(heap: Accumulator, k: int, target: int, score: float) -> None:
    """Put a candidate into a heap of `k` entries if it beats the worst one."""
    if is_worse(heap.values[0], heap.nodes[0], score, target):
        sift_down(heap.nodes, heap.values, k, 0, target, score)


@inline_kernel
def search_index(
    csr: Csr,
    hubs: Hubs,
    index: HubIndex,
    query: HubQuery,
    sizes: Array,
    scanned_totals: Array,
    heap: Accumulator,
    k: int,
    budget: int,
) -> bool:
    """Offer the heap every member that could enter it, except those with a nonzero entry in `scanned_totals`.

    Return False, with an incomplete heap, once `budget` bounds and scores have been computed.
    The depth-first search visits the child with the higher bound first. Instead of a stack, it keeps
    `pending_mask`, in which bit d is set if the sibling of the ancestor d levels up has yet to be visited.
    """
    first_leaf = len(index.masks) // 2
    tree_node = 1
    pending_mask = 0
    while budget > 0:
        budget -= 1
        bound = _bound_score(index, query, tree_node)
        if bound > 0 and is_worse(heap.values[0], heap.nodes[0], bound, index.min_members[tree_node]):
            if tree_node < first_leaf:
                left = 2 * tree_node
                left_bound = _bound_score(index, query, left)
                right_bound = _bound_score(index, query, left + 1)
                prefers_right = is_worse(left_bound, index.min_members[left], right_bound, index.min_members[left + 1])
                tree_node = left + prefers_right
                pending_mask = 2 * pending_mask + 1
                budget -= 2
                continue
            budget -= LEAF_SIZE
            start = (tree_node - first_leaf) * LEAF_SIZE
            for target in index.members[start : start + LEAF_SIZE]:
                prefetch(scanned_totals, target)
                prefetch(hubs.masks, target + csr.incoming)
                prefetch(sizes, target + csr.incoming)
                prefetch(csr.indptr, target + csr.incoming)
            for target in index.members[start : start + LEAF_SIZE]:
                if len(csr.weights):
                    prefetch(csr.indices, csr.indptr[as_unsigned(target + csr.incoming)])
                    prefetch(csr.weights, csr.indptr[as_unsigned(target + csr.incoming)])
            for target in index.members[start : start + LEAF_SIZE]:
                if scanned_totals[as_unsigned(target)] == 0:
                    total = add_hub_terms(csr, hubs, query, target, 0.0)
                    score = normalize_total(query, total, sizes[as_unsigned(target + csr.incoming)])
                    offer_candidate(heap, k, target, score)
        if not pending_mask:
            return True
        level_count = find_lowest_bit(pending_mask)
        tree_node = (tree_node >> level_count) ^ 1
        pending_mask = (pending_mask >> level_count) ^ 1
    return False
