"""Select the best k of a list of candidates. The higher score wins, and the smaller node wins a tie.

A heap mispredicts a branch at almost every step. For small k, a cheap lower bound on the k-th score therefore removes
most candidates first, and the rank of each remaining one is computed by counting those that beat it.

The candidates are the first `count` elements of `nodes` and `scores`, which need `VECTOR_WIDTH` spare elements.
"""

from typing import NamedTuple

import numpy as np

from fastgraph.kernels.csr.arrays import as_unsigned
from fastgraph.kernels.jit import Out, inline_kernel
from fastgraph.kernels.simd import (
    BLOCK_LANES,
    VECTOR_WIDTH,
    Vector,
    count_bits,
    load_vector,
    make_zero_vector,
    select_lanes,
    store_masked,
    store_vector,
)

_MAX_BUCKET_COUNT = 8 * VECTOR_WIDTH
_MAX_RANKED_BY_COUNTING = 64
"""A heap selects among more candidates than this."""
_HALF_BLOCK = BLOCK_LANES[: VECTOR_WIDTH // 2]


class TopKOutput(NamedTuple):
    """The selected links of consecutive sources, the number of links of each source, and scratch space.

    `bucket_nodes` and `bucket_scores` hold the best candidate of each bucket in `find_kth_lower_bound`.
    """

    targets: Out
    scores: Out
    counts: Out
    bucket_nodes: Out
    bucket_scores: Out


def allocate_top_k_output(source_count: int, k: int) -> TopKOutput:
    capacity = source_count * k + 1  # `write_top_k` writes rejected candidates one element past the selected ones.
    return TopKOutput(
        targets=np.empty(capacity, np.int32),
        scores=np.empty(capacity),
        counts=np.empty(source_count, np.int64),
        bucket_nodes=np.empty(_MAX_BUCKET_COUNT, np.int32),
        bucket_scores=np.empty(_MAX_BUCKET_COUNT),
    )


@inline_kernel
def _find_better_lanes(nodes: Vector, scores: Vector, node: Vector | int, score: Vector | float) -> int:
    """Return the mask of the lanes in which (`nodes`, `scores`) beats (`node`, `score`)."""
    return (scores > score) | ((scores == score) & (nodes < node))


@inline_kernel
def _pad_scores(scores: Out, count: int) -> None:
    """Write a block of minus infinity after the candidates, so that vector loads need no mask."""
    store_vector(scores, count, make_zero_vector(BLOCK_LANES) - np.inf)


@inline_kernel
def _compute_rank(nodes: Out, scores: Out, count: int, node: int, score: float) -> int:
    """Return the number of candidates that beat (`node`, `score`). `scores` must be padded."""
    rank = count_bits(
        _find_better_lanes(load_vector(nodes, 0, BLOCK_LANES), load_vector(scores, 0, BLOCK_LANES), node, score)
    )
    for start in range(VECTOR_WIDTH, count, VECTOR_WIDTH):
        block_nodes = load_vector(nodes, start, BLOCK_LANES)
        block_scores = load_vector(scores, start, BLOCK_LANES)
        rank += count_bits(_find_better_lanes(block_nodes, block_scores, node, score))
    return rank


@inline_kernel
def find_kth_lower_bound(nodes: Out, scores: Out, count: int, k: int, output: TopKOutput) -> tuple[int, float]:
    """Return the node and score of a candidate that ranks k-th or worse, or (0, 0.0) if none is found.

    One pass splits the candidates into about 1.5 k disjoint buckets. The result is the k-th among the buckets' best.
    """
    bucket_count = (3 * k // 2 + VECTOR_WIDTH - 1) // VECTOR_WIDTH * VECTOR_WIDTH
    if count < k or bucket_count > _MAX_BUCKET_COUNT:
        return 0, 0.0
    _pad_scores(scores, count)
    for first_bucket in range(0, bucket_count, VECTOR_WIDTH):
        best_nodes = load_vector(nodes, 0, BLOCK_LANES)
        best_scores = make_zero_vector(BLOCK_LANES)
        for start in range(first_bucket, count, bucket_count):
            block_nodes = load_vector(nodes, start, BLOCK_LANES)
            block_scores = load_vector(scores, start, BLOCK_LANES)
            better_mask = _find_better_lanes(block_nodes, block_scores, best_nodes, best_scores)
            best_nodes = select_lanes(better_mask, block_nodes, best_nodes)
            best_scores = select_lanes(better_mask, block_scores, best_scores)
        store_vector(output.bucket_nodes, first_bucket, best_nodes)
        store_vector(output.bucket_scores, first_bucket, best_scores)
    kth_bucket_number = 0  # Counts from 1. At most one bucket matches, so a sum finds it without a branch.
    for bucket in range(bucket_count):
        node = output.bucket_nodes[bucket]
        score = output.bucket_scores[bucket]
        rank = _compute_rank(output.bucket_nodes, output.bucket_scores, bucket_count, node, score)
        kth_bucket_number += (bucket + 1) * ((rank == k - 1) & (score > 0))
    if kth_bucket_number:
        return output.bucket_nodes[kth_bucket_number - 1] + 0, output.bucket_scores[kth_bucket_number - 1]
    return 0, 0.0


@inline_kernel
def keep_better_candidates(nodes: Out, scores: Out, count: int, node: int, score: float) -> int:
    """Keep only the candidates that beat (`node`, `score`), in their order, and return their number."""
    kept_count = 0
    _pad_scores(scores, count)
    for start in range(0, count, len(_HALF_BLOCK)):
        block_nodes = load_vector(nodes, start, _HALF_BLOCK)
        block_scores = load_vector(scores, start, _HALF_BLOCK)
        better_mask = _find_better_lanes(block_nodes, block_scores, node, score)
        store_masked(nodes, kept_count, block_nodes, better_mask)
        store_masked(scores, kept_count, block_scores, better_mask)
        kept_count += count_bits(better_mask)
    return kept_count


@inline_kernel
def is_worse(score: float, node: int, other_score: float, other_node: int) -> bool:
    return (score < other_score) | ((score == other_score) & (node > other_node))


@inline_kernel
def _write_candidate(nodes: Out, scores: Out, index: int, node: int, score: float) -> None:
    nodes[index] = node
    scores[index] = score


@inline_kernel
def sift_down(nodes: Out, scores: Out, heap_size: int, index: int, node: int, score: float) -> None:
    """Replace element `index` of a heap whose root is its worst candidate, and restore the heap order below it."""
    child = 2 * index + 1
    while child < heap_size:
        right = as_unsigned(min(child + 1, heap_size - 1))
        child += is_worse(scores[right], nodes[right], scores[as_unsigned(child)], nodes[as_unsigned(child)])
        if not is_worse(scores[as_unsigned(child)], nodes[as_unsigned(child)], score, node):
            break
        _write_candidate(nodes, scores, as_unsigned(index), nodes[as_unsigned(child)], scores[as_unsigned(child)])
        index = child
        child = 2 * child + 1
    _write_candidate(nodes, scores, as_unsigned(index), node, score)


@inline_kernel
def write_top_k(nodes: Out, scores: Out, count: int, k: int, output: TopKOutput, offset: int) -> int:
    """Write the best `k` candidates with a positive score to `output` from `offset` on, and return their number.

    The candidates are overwritten. The cost is O(count log k) at most, and close to linear for small `k`.
    """
    if count > VECTOR_WIDTH:
        node, score = find_kth_lower_bound(nodes, scores, count, k, output)
        # Comparing with the next node keeps the bounding candidate itself.
        count = keep_better_candidates(nodes, scores, count, node + (score > 0), score)
    _pad_scores(scores, count)
    k = min(k, count if count > VECTOR_WIDTH else count_bits(load_vector(scores, 0, BLOCK_LANES) > 0))
    if count <= _MAX_RANKED_BY_COUNTING:
        for index in range(count):
            rank = _compute_rank(nodes, scores, count, nodes[index], scores[index])
            # All rejected candidates go to the spare element after the selected ones.
            output_index = as_unsigned(offset + min(rank, k))
            _write_candidate(output.targets, output.scores, output_index, nodes[index], scores[index])
        return k
    # Build a heap of the first k candidates, offer it the others, and remove its worst candidate k times.
    for index in range(k // 2 - 1, -1, -1):
        sift_down(nodes, scores, k, index, nodes[index], scores[index])
    for index in range(k, count):
        if is_worse(scores[0], nodes[0], scores[index], nodes[index]):
            sift_down(nodes, scores, k, 0, nodes[index], scores[index])
    for heap_size in range(k - 1, -1, -1):
        _write_candidate(output.targets, output.scores, offset + heap_size, nodes[0], scores[0])
        sift_down(nodes, scores, heap_size, 0, nodes[heap_size], scores[heap_size])
    return k
