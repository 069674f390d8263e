"""Overlap scores: weighted sums over common neighbors, optionally normalized by the sizes of the two neighborhoods."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastgraph.execution.threads import run_ranges, split_range, use_shared_pool
from fastgraph.graph import structure
from fastgraph.graph.cache import cache_per_graph, is_cached
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.graph.pairs import Pairs
from fastgraph.kernels.csr.arrays import Csr
from fastgraph.kernels.jit import bind_kernel
from fastgraph.kernels.links import overlap as kernels
from fastgraph.kernels.links.hub_index import HubIndex
from fastgraph.kernels.links.normalization import UNNORMALIZED, normalize_pairs
from fastgraph.kernels.links.overlap_top_k import rank_by_overlap
from fastgraph.kernels.links.selection import TopKOutput
from fastgraph.kernels.links.top_k import TopKQuery
from fastgraph.links.families.base import PairScorer, Ranker, Score, borrow_accumulators
from fastgraph.links.families.hubs import (
    EMPTY_HUB_INDEX,
    MAX_HUB_COUNT,
    Geometry,
    build_hub_index,
    choose_geometry,
    find_hubs,
)

_BATCH_PAIR_COUNT = 1 << 24
"""Bounds the scratch memory for deferred pairs."""
_RANGE_PAIR_COUNT = 1 << 14
_MAX_MERGED_ROW_LENGTH = 128
_SMALL_BATCH_PAIR_COUNT = 64
"""A batch of up to this many pairs merges all its rows, because a bitset costs O(nodes) to allocate."""
_MAX_WORK_PER_HUB = 1 << 14
"""The work that a hub is assumed to cost a source after pruning."""
_INDEX_WORK_FACTOR = 16
"""The hub index is built once a query would read this many entries of hub rows for each node of the graph."""


@dataclass(frozen=True, eq=False)
class NodeWeighting:
    """The weight of each node as a common neighbor. Unlike an array it is hashable, by identity, as a cache key."""

    values: np.ndarray


@dataclass(frozen=True, eq=False)
class Overlap(Score):
    """The sum of `weighting` over a pair's common neighbors, normalized by one of `kernels.links.normalization`."""

    weighting: NodeWeighting
    normalizer: int = UNNORMALIZED

    @property
    def node_weights(self) -> np.ndarray:
        return self.weighting.values

    def get_row_sizes(self) -> np.ndarray:
        """Return the size of each CSR row, by which `normalizer` divides."""
        return _get_row_sizes(self.graph)

    def compute_scores(self, pairs: Pairs) -> np.ndarray:
        sums = sum_over_common_neighbors(self.graph.csr, self.weighting.values[:, None], pairs)
        return self.normalize_sums(pairs, sums[:, 0])

    def normalize_sums(self, pairs: Pairs, sums: np.ndarray) -> np.ndarray:
        """Return the scores of `pairs`, given their `sums` over common neighbors."""
        if self.normalizer == UNNORMALIZED:
            return sums
        scores = sums.copy()
        ranges = split_range(pairs.size, 4 * _RANGE_PAIR_COUNT)
        run_ranges(
            normalize_pairs, ranges, self.normalizer, self.get_row_sizes(), self.graph.csr.incoming, *pairs, scores
        )
        return scores

    def make_pair_scorer(self) -> PairScorer:
        return bind_kernel(
            kernels.score_one_pair, *self.graph.csr, self.node_weights, self.normalizer, self.get_row_sizes()
        )

    def make_ranker(self) -> Ranker:
        graph = self.graph

        def rank_sources(query: TopKQuery, output: TopKOutput) -> int:
            hubs = find_hubs(graph)
            hub_index = self._choose_hub_index(query.sources)
            hub_amounts = np.empty(MAX_HUB_COUNT)
            arguments = (self.weighting.values, hubs, hub_index, hub_amounts, self.normalizer, _get_row_sizes(graph))
            with borrow_accumulators(graph, 1) as (candidates,):
                return rank_by_overlap(graph.csr, query, output, candidates, *arguments)

        return rank_sources

    def estimate_pruned_work(self, sources: np.ndarray) -> np.ndarray | int:
        hubs = find_hubs(self.graph)
        indptr = self.graph.csr.indptr
        pruned_work_by_hub = indptr[hubs.nodes + 1] - indptr[hubs.nodes] - _MAX_WORK_PER_HUB
        large_hub_bits = np.flatnonzero(pruned_work_by_hub > 0)
        if not len(large_hub_bits):
            return 0
        masks = hubs.masks[sources]
        return sum(((masks >> bit) & 1) * pruned_work_by_hub[bit] for bit in large_hub_bits)

    def _choose_hub_index(self, sources: np.ndarray) -> HubIndex:
        """Return the hub index, or an empty one while scanning the hubs' rows is cheaper than building it."""
        graph = self.graph
        geometry = choose_geometry(graph, self.normalizer)
        is_built = is_cached(_get_hub_index, graph, geometry)
        if len(sources) <= _INDEX_WORK_FACTOR and not is_built:
            return EMPTY_HUB_INDEX  # No degree reaches n_nodes, so this few sources never meet the threshold below.
        hubs = find_hubs(graph)
        # An unnormalized, unweighted score never scans a source's largest hub, even without the index.
        is_uniform = self.normalizer == UNNORMALIZED and not graph.weighted
        scanned_hubs = hubs.nodes[:-1] if is_uniform else hubs.nodes
        if not len(scanned_hubs):
            return EMPTY_HUB_INDEX
        if not is_built:
            largest_hub = scanned_hubs[-1]
            largest_degree = graph.csr.indptr[largest_hub + 1] - graph.csr.indptr[largest_hub]
            scan_work = np.count_nonzero(hubs.masks[sources]) * largest_degree
            if scan_work < _INDEX_WORK_FACTOR * graph.n_nodes:
                return EMPTY_HUB_INDEX
        return _get_hub_index(graph, geometry)


@cache_per_graph
def _get_row_sizes(graph: Graph) -> np.ndarray:
    """Return the sum of the squared weights of each CSR row, which is its degree if there are no weights."""
    return structure.sum_by_row(graph.csr, graph.csr.weights**2) if graph.weighted else get_row_strengths(graph)


@cache_per_graph
def _get_hub_index(graph: Graph, geometry: Geometry) -> HubIndex:
    return build_hub_index(graph, find_hubs(graph), _get_row_sizes(graph), geometry)


@cache_per_graph
def _stack_weightings(graph: Graph, *weightings: NodeWeighting) -> np.ndarray:
    return np.stack([weighting.values for weighting in weightings], axis=1)


def compute_overlap_scores(overlaps: Sequence[Overlap], pairs: Pairs) -> list[np.ndarray]:
    """Return the scores of `pairs` under each of `overlaps`, which share one graph, from a single pass."""
    graph = overlaps[0].graph
    weightings = list(dict.fromkeys(overlap.weighting for overlap in overlaps))
    sums = sum_over_common_neighbors(graph.csr, _stack_weightings(graph, *weightings), pairs)
    return [overlap.normalize_sums(pairs, sums[:, weightings.index(overlap.weighting)]) for overlap in overlaps]


@use_shared_pool()
def sum_over_common_neighbors(csr: Csr, node_weights: np.ndarray, pairs: Pairs) -> np.ndarray:
    """Return for each pair the sum of the rows of the (n, k) array `node_weights` over its common neighbors."""
    sums = np.zeros((pairs.size, node_weights.shape[1]))
    for start, stop in split_range(pairs.size, _BATCH_PAIR_COUNT):
        _sum_batch(csr, node_weights, pairs.select(slice(start, stop)), sums[start:stop])
    return sums


def _sum_batch(csr: Csr, node_weights: np.ndarray, pairs: Pairs, sums: np.ndarray) -> None:
    """Fill the zeroed `sums`: first for the pairs that have two short rows, and then for the deferred ones."""
    node_count = len(node_weights)
    max_row_length = _MAX_MERGED_ROW_LENGTH if pairs.size > _SMALL_BATCH_PAIR_COUNT else node_count
    deferred_keys = np.empty(pairs.size, np.int64)
    shorter_rows = np.empty(pairs.size, np.int32)

    def sum_short_range(start: int, stop: int) -> int:
        buffers = kernels.allocate_merge_buffers()
        return kernels.sum_short_rows(
            csr, node_weights, *pairs, max_row_length, sums, deferred_keys, shorter_rows, buffers, start, stop
        )

    ranges = split_range(pairs.size, _RANGE_PAIR_COUNT)
    deferred_counts = run_ranges(sum_short_range, ranges, label="scoring")
    if not any(deferred_counts):
        return
    deferred_keys = np.concatenate(
        [deferred_keys[start : start + count] for (start, _), count in zip(ranges, deferred_counts, strict=True)]
    )
    deferred_keys.sort()

    def sum_long_range(start: int, stop: int) -> None:
        bitset = kernels.allocate_bitset(node_count)
        buffers = kernels.allocate_merge_buffers()
        kernels.sum_long_rows(csr, node_weights, deferred_keys, shorter_rows, sums, bitset, buffers, start, stop)

    run_ranges(sum_long_range, split_range(len(deferred_keys), _RANGE_PAIR_COUNT // 2), label="scoring hubs")
