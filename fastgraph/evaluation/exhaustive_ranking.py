"""Rank test edges against every non-edge, by counting the non-edges between the test edges' scores."""

import functools
import logging
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fastgraph.errors import InputError
from fastgraph.evaluation.negative_sampling.pool import NegativePool
from fastgraph.evaluation.negative_sampling.warm_pairs import WarmPairs
from fastgraph.execution.threads import Range, align_ranges, split_by_work, split_range, stream_in_threads
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import get_row_strengths, list_edge_pairs
from fastgraph.graph.pair_sampling import get_non_edges_by_rank
from fastgraph.io.worker_graphs import map_with_graph
from fastgraph.kernels.links import score_histogram as kernels
from fastgraph.links.families.base import borrow_accumulators
from fastgraph.links.families.degree_product import DegreeProduct
from fastgraph.links.families.overlap import Overlap
from fastgraph.links.families.pagerank import ApproximatePageRank, ExactPageRank
from fastgraph.links.families.walks import Walks
from fastgraph.links.model import AdaptedMethod
from fastgraph.links.registry import Method
from fastgraph.links.scoring import get_method_name, score_indices
from fastgraph.metrics import ScoreHistogram
from fastgraph.protocols import DaskClient

MAX_SCORED_PAIRS = 500_000_000
"""The limit for a method that has to score each pair separately."""
_PAIR_BATCH_SIZE = 1 << 20
_SLOW_PRODUCT_COUNT = 1e10
_WALK_TOLERANCE = 1e-12
"""Pair scoring may sum walks from the other endpoint, so scores within this relative distance count as tied."""
_MAX_GUIDE_BITS = 18

_WORK_PER_SOURCE = 16
_MIN_WORK_PER_BIN = 16
_MIN_RANGE_WORK = 1 << 18
_MAX_RANGE_WORK = 1 << 26
_PREFERRED_RANGE_COUNT = 64

_PROGRESS_LABEL = "counting non-edges"
_log = logging.getLogger("fastgraph")


def rank_exhaustively(
    pool: NegativePool, method: AdaptedMethod, positive_scores: np.ndarray, client: DaskClient | None = None
) -> tuple[ScoreHistogram, np.ndarray]:
    """Return the histogram of `positive_scores` and the scores of all pairs in `pool`, and each positive's bin."""
    if not pool.size:
        subject = "the graph" if pool.warm_pairs is None else "every component"
        raise InputError(f"{subject} is complete: it has at most 0 negatives")
    score = method.prepare(pool.train) if isinstance(method, Method) else None
    limits = _compute_bin_limits(positive_scores, _WALK_TOLERANCE if isinstance(score, Walks) else 0.0)
    if isinstance(score, DegreeProduct):
        components = None if pool.warm_pairs is None else pool.warm_pairs.components
        negative_counts = _bin_degree_products(pool.train, components, limits)
        edges = pool.remove_cold_pairs(list_edge_pairs(pool.full))
        negative_counts -= _bin_scores(limits, score.compute_scores(edges))
    elif isinstance(score, Overlap | Walks | ApproximatePageRank | ExactPageRank):
        assert isinstance(method, Method)
        # The scan covers the non-edges of the training graph, which include the held-out edges.
        held_out_edges = pool.remove_cold_pairs(pool.held_out_edges)
        negative_counts = _bin_by_scanning(pool.train, pool.size + held_out_edges.size, method, limits, client)
        negative_counts -= _bin_scores(limits, score.compute_scores(held_out_edges))
    else:
        negative_counts = _bin_by_scoring_pairs(pool, method, limits, client)
    positive_bins = limits.searchsorted(positive_scores, "right")
    positive_counts = np.bincount(positive_bins, minlength=len(negative_counts))
    return ScoreHistogram(positive_counts, negative_counts), positive_bins


def check_pool_size(pool: NegativePool, method: AdaptedMethod) -> None:
    """Raise `InputError` if `pool` is too large for `method` to score each pair separately."""
    if pool.size > MAX_SCORED_PAIRS:
        raise InputError(
            f"{get_method_name(method)} would have to score all {pool.size:,} non-edges one by one, and the "
            f'limit is {MAX_SCORED_PAIRS:,}; use negatives="uniform" with a larger negative_ratio'
        )


def count_degree_products(graph: Graph) -> int:
    """Return the number of pairs of distinct strengths, which is the cost of ranking by degree product."""
    return math.prod(len(np.unique(strengths)) for strengths in _get_endpoint_strengths(graph))


def _compute_bin_limits(scores: np.ndarray, tolerance: float) -> np.ndarray:
    """Return limits that put each distinct score in a separate bin with an odd index.

    The bin of a score is the number of limits at or below it. Scores within the relative `tolerance` share a bin.
    """
    distinct_scores = np.unique(scores) + 0.0  # The addition turns -0.0 into 0.0.
    lower_limits = distinct_scores * (1 - tolerance)
    upper_limits = np.nextafter(distinct_scores * (1 + tolerance), np.inf)
    has_gap = lower_limits[1:] >= upper_limits[:-1]
    bin_starts = lower_limits[np.append(True, has_gap)]
    bin_stops = upper_limits[np.append(has_gap, True)]
    limits = np.stack([bin_starts, bin_stops], axis=1).ravel()
    return limits[:-1] if distinct_scores[-1] == np.inf else limits


def _bin_scores(limits: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.bincount(limits.searchsorted(np.sort(scores), "right"), minlength=len(limits) + 1)


def _sum_bin_counts(limits: np.ndarray, partial_counts: Iterable[np.ndarray]) -> np.ndarray:
    return sum(partial_counts, np.zeros(len(limits) + 1, np.int64))


class _BinIndex(NamedTuple):
    """Bin limits as int64 bit patterns, with a lookup table for their search. See `kernels.Histogram`."""

    limit_bits: np.ndarray
    guide: np.ndarray
    first_bits: int
    shift: int

    def create_histogram(self, score_buffer: np.ndarray) -> kernels.Histogram:
        """Return an empty histogram for the scores that a kernel will write to `score_buffer`."""
        counts = np.zeros(len(self.limit_bits) + 1, np.int64)
        score_bits = score_buffer.view(np.int64)
        return kernels.Histogram(self.limit_bits, self.guide, self.first_bits, self.shift, score_bits, counts)


def _build_bin_index(limits: np.ndarray) -> _BinIndex:
    limit_bits = limits.view(np.int64)
    # The bit pattern of 0 is far below that of any other score, so the table starts after the two limits of its bin.
    first_index = min(2, len(limits) - 1) if limits[0] == 0 else 0
    first_bits = int(limit_bits[first_index])
    bit_range = int(limit_bits[-1]) - first_bits
    guide_bit_count = min(len(limits).bit_length() + 2, _MAX_GUIDE_BITS)
    shift = max(bit_range.bit_length() - guide_bit_count, 0)
    bucket_starts = first_bits + (np.arange(1, (bit_range >> shift) + 1) << shift)
    guide = np.concatenate([[0], limit_bits.searchsorted(bucket_starts), [len(limits)]])
    return _BinIndex(limit_bits, guide, first_bits, shift)


def _split_sources(work: np.ndarray, limits: np.ndarray) -> list[Range]:
    """Return ranges of sources, each with enough `work` to amortize the allocation of its histogram."""
    cumulative_work = np.concatenate([[0], np.cumsum(work + _WORK_PER_SOURCE)])
    preferred_work = min(cumulative_work[-1] / _PREFERRED_RANGE_COUNT, _MAX_RANGE_WORK)
    return split_by_work(cumulative_work, max(_MIN_RANGE_WORK, _MIN_WORK_PER_BIN * len(limits), preferred_work))


def _bin_by_scanning(
    graph: Graph, non_edge_count: int, method: Method, limits: np.ndarray, client: DaskClient | None
) -> np.ndarray:
    """Bin the non-edges that a scan from each source reaches. The rest of the `non_edge_count` pairs score 0."""
    score = method.prepare(graph)
    sources = np.arange(graph.n_left or graph.n_nodes)
    source_ranges = align_ranges(_split_sources(score.estimate_work(sources), limits), score.source_block_size)
    scan_range = functools.partial(_scan_source_range, method, _build_bin_index(limits))
    if client is None:
        partial_counts = stream_in_threads(functools.partial(scan_range, graph), source_ranges, _PROGRESS_LABEL)
    else:
        partial_counts = map_with_graph(graph, scan_range, source_ranges, client=client, label=_PROGRESS_LABEL)
    counts = _sum_bin_counts(limits, partial_counts)
    counts[limits.searchsorted(0.0, "right")] += non_edge_count - counts.sum()
    return counts


def _scan_source_range(method: Method, bin_index: _BinIndex, graph: Graph, source_range: Range) -> np.ndarray:
    """Bin the non-edges that the sources in `source_range` reach. The counts of disjoint ranges can be summed."""
    score = method.prepare(graph)
    start, stop = source_range
    with borrow_accumulators(graph, 1 if isinstance(score, Overlap) else 3) as accumulators:
        histogram = bin_index.create_histogram(accumulators[0].values)
        arguments = graph.csr, graph.n_left, histogram
        if isinstance(score, ExactPageRank):
            for source, row in enumerate(score.iterate_rows(np.arange(start, stop)), start):
                kernels.count_dense_scores(*arguments, accumulators[0], row, source)
        elif isinstance(score, Overlap):
            kernels.count_overlaps(
                *arguments, accumulators[0], score.node_weights, score.normalizer, score.get_row_sizes(), start, stop
            )
        elif isinstance(score, Walks):
            sums, first_layer, second_layer = accumulators
            kernels.count_walks(*arguments, sums, first_layer, second_layer, score.make_walk_settings(), start, stop)
        else:
            assert isinstance(score, ApproximatePageRank)
            sums, first_layer, second_layer = accumulators
            kernels.count_push_scores(
                *arguments, sums, first_layer, second_layer, score.make_push_settings(), start, stop
            )
    return histogram.counts


def _get_endpoint_strengths(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Return the strength of each node that can be a source, and of each node that can be a target."""
    strengths = get_row_strengths(graph)
    return strengths[: graph.n_left or graph.n_nodes], strengths[graph.csr.incoming + graph.n_left :]


def _group_endpoints(strengths: np.ndarray, components: np.ndarray | None) -> kernels.EndpointGroups:
    """Return the distinct (component, strength) values, and the number of nodes that have each."""
    if components is None:
        distinct_strengths, sizes = np.unique(strengths, return_counts=True)
        return kernels.EndpointGroups(np.zeros(len(sizes), np.int64), distinct_strengths, sizes)
    distinct_strengths, ranks = np.unique(strengths, return_inverse=True)
    keys, sizes = np.unique(components.astype(np.int64) * len(distinct_strengths) + ranks, return_counts=True)
    group_components, group_ranks = np.divmod(keys, len(distinct_strengths))
    return kernels.EndpointGroups(group_components, distinct_strengths[group_ranks], sizes)


def _bin_degree_products(graph: Graph, components: np.ndarray | None, limits: np.ndarray) -> np.ndarray:
    """Bin the degree product of every pair that could be an edge, or only of those inside one of `components`.

    3SUM reduces to an exact count, so the cost stays quadratic in the number of distinct strengths.
    """
    source_strengths, target_strengths = _get_endpoint_strengths(graph)
    sources = _group_endpoints(source_strengths, None if components is None else components[: len(source_strengths)])
    targets = _group_endpoints(target_strengths, None if components is None else components[graph.n_left :])
    is_symmetric = not (graph.directed or graph.bipartite)
    first_targets = np.arange(len(sources.sizes)) if is_symmetric else targets.groups.searchsorted(sources.groups)
    product_counts = targets.groups.searchsorted(sources.groups, "right") - first_targets
    if product_counts.sum() > _SLOW_PRODUCT_COUNT:
        _log.warning(
            "degree product has %.2g distinct scores to count on these weights, at roughly 2e8 a second on each "
            "thread; sampled negatives or an unweighted graph are quick",
            product_counts.sum(),
        )
    bin_index = _build_bin_index(limits)

    def bin_range(source_range: Range) -> np.ndarray:
        products = np.empty(len(targets.sizes))
        histogram = bin_index.create_histogram(products)
        kernels.count_products(histogram, products, sources, targets, is_symmetric, *source_range)
        return histogram.counts

    source_ranges = _split_sources(product_counts, limits)
    counts = _sum_bin_counts(limits, stream_in_threads(bin_range, source_ranges, _PROGRESS_LABEL))
    if graph.bipartite:
        return counts
    # The kernel counts ordered pairs, including self-loops.
    counts -= _bin_scores(limits, source_strengths * target_strengths)
    return counts if graph.directed else counts // 2


def _bin_by_scoring_pairs(
    pool: NegativePool, method: AdaptedMethod, limits: np.ndarray, client: DaskClient | None
) -> np.ndarray:
    """List the pairs of `pool` in batches, and bin their scores."""
    check_pool_size(pool, method)
    rank_count = pool.full.n_non_edges if pool.warm_pairs is None else pool.warm_pairs.pair_count
    bin_batch = functools.partial(_bin_pair_batch, pool.train, pool.warm_pairs, method, limits)
    rank_ranges = split_range(rank_count, _PAIR_BATCH_SIZE)
    partial_counts = map_with_graph(pool.full, bin_batch, rank_ranges, client=client, label="scoring non-edges")
    return _sum_bin_counts(limits, partial_counts)


def _bin_pair_batch(
    train: Graph,
    warm_pairs: WarmPairs | None,
    method: AdaptedMethod,
    limits: np.ndarray,
    full: Graph,
    rank_range: Range,
) -> np.ndarray:
    ranks = np.arange(*rank_range)
    pairs = get_non_edges_by_rank(full, ranks) if warm_pairs is None else warm_pairs.list_non_edges(ranks)
    scores = score_indices(train, pairs, [method])[0] if pairs.size else np.empty(0)
    return _bin_scores(limits, scores)
