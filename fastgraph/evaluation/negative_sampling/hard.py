"""Sample HeaRT's hard negatives (Li et al., 2023): non-edges that share an endpoint with a positive and score high."""

from typing import Any

import numpy as np

from fastgraph.errors import InputError, check_count
from fastgraph.evaluation.negative_sampling.pool import NegativePool
from fastgraph.evaluation.negative_sampling.rejection import deduplicate_pairs, select_non_edges
from fastgraph.execution.memory import require_memory
from fastgraph.graph.graph import Graph
from fastgraph.graph.pairs import Pairs, concatenate_pairs
from fastgraph.links.registry import Method, get_default_method
from fastgraph.links.result import concatenate_links
from fastgraph.links.top_k import iterate_top_links

_DEFAULT_ROW_LENGTH = 500
_MAX_DEFAULT_COUNT = 20_000_000
_BYTES_PER_NEGATIVE = 48
_EXTRA_RANDOM_TARGET_COUNT = 8
_COSINE_BATCH_SIZE = 1 << 22


def choose_row_length(full: Graph, positives: Pairs, ratio: float | None) -> int:
    """Return the number of hard negatives for each positive: `ratio`, or a default that the graph can supply."""
    if ratio is not None:
        is_whole_float = isinstance(ratio, float) and ratio.is_integer()
        return check_count("the negative_ratio of hard negatives", int(ratio) if is_whole_float else ratio)
    free_target_counts, free_source_counts = count_free_endpoints(full, positives)
    available_length = int((free_target_counts + free_source_counts).min())
    affordable_length = max(_MAX_DEFAULT_COUNT // positives.size, 2)
    return max(min(_DEFAULT_ROW_LENGTH, available_length, affordable_length), 1)


def count_free_endpoints(graph: Graph, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each pair, the number of non-edges that have its source, and the number that have its target."""
    if graph.bipartite:
        source_count = graph.n_left
        target_count = graph.n_nodes - graph.n_left
    else:
        source_count = target_count = graph.n_nodes - 1
    return target_count - graph.degree("out")[pairs.source], source_count - graph.degree("in")[pairs.target]


def sample_hard(
    pool: NegativePool, positives: Pairs, row_length: int, rng: np.random.Generator, features: Any = None
) -> Pairs:
    """Return `row_length` consecutive negatives for each positive. `pool.warm_pairs` is ignored.

    Half of a row keeps the positive's source, and half its target. The other endpoint is a non-neighbor with the best
    rank under resource allocation (`l3` in a bipartite graph), personalized PageRank or the cosine similarity of the
    rows of the matrix `features`. It is random if those find too few.
    """
    free_target_counts, free_source_counts = count_free_endpoints(pool.full, positives)
    max_length = int((free_target_counts + free_source_counts).min())
    if row_length > max_length:
        raise InputError(f"cannot draw {row_length} hard negatives for every positive: one has at most {max_length}")
    count = row_length * positives.size
    advice = "lower negative_ratio or test_fraction"
    require_memory(_BYTES_PER_NEGATIVE * count, f"drawing {count:,} hard negatives", advice)

    new_target_counts = np.clip((row_length + 1) // 2, row_length - free_source_counts, free_target_counts)
    new_targets = _find_hard_targets(pool, positives.source, new_target_counts, rng, features)
    new_sources = _find_hard_sources(pool, positives.target, row_length - new_target_counts, rng, features)

    negatives = Pairs(np.repeat(positives.source, row_length), np.repeat(positives.target, row_length))
    has_new_target = (np.arange(row_length) < new_target_counts[:, None]).ravel()
    negatives.target[has_new_target] = new_targets
    negatives.source[~has_new_target] = new_sources
    return negatives


def _find_hard_sources(
    pool: NegativePool, targets: np.ndarray, counts: np.ndarray, rng: np.random.Generator, features: Any
) -> np.ndarray:
    """Return the `counts[i]` hardest sources of each `targets[i]`, by searching the reversed graph."""
    train = pool.train
    if not (train.directed or train.bipartite):
        return _find_hard_targets(pool, targets, counts, rng, features)
    # Reversing a bipartite graph moves the right nodes to the first indices.
    right_count = train.n_nodes - train.n_left if train.bipartite else 0
    if features is not None:
        features = features[np.roll(np.arange(train.n_nodes), right_count)]
    reversed_pool = NegativePool(train.reversed(), pool.full.reversed())
    return _find_hard_targets(reversed_pool, targets - train.n_left, counts, rng, features) - right_count


def _find_hard_targets(
    pool: NegativePool, sources: np.ndarray, counts: np.ndarray, rng: np.random.Generator, features: Any
) -> np.ndarray:
    """Return the `counts[i]` hardest targets of each `sources[i]`, concatenated."""
    train = pool.train
    required_counts = np.zeros(train.n_nodes, np.int64)
    np.maximum.at(required_counts, sources, counts)
    distinct_sources = np.flatnonzero(required_counts).astype(np.int32)
    k = max(int(counts.max()), 1)

    rankings = []
    for method in Method(get_default_method(train)), Method("personalized_pagerank", epsilon=1 / (100 * k)):
        batches = iterate_top_links(train, method, distinct_sources, k, pool.held_out_edges)
        rankings.append(concatenate_links(train, batches).pairs)
    if features is not None and len(distinct_sources):
        rankings.append(_find_most_similar(pool.full, features, distinct_sources, k))
    ranks = np.concatenate([_rank_within_groups(ranking.source) for ranking in rankings])
    candidates = concatenate_pairs(*rankings).select(np.argsort(ranks, kind="stable"))
    candidates = _fill_with_random_targets(pool.full, candidates, required_counts, rng)

    candidates = candidates.select(np.argsort(candidates.source, kind="stable"))
    first_candidates = np.searchsorted(candidates.source, sources)
    rows = np.repeat(np.arange(len(sources)), counts)
    return candidates.target[first_candidates[rows] + _rank_within_groups(rows)]


def _rank_within_groups(sorted_groups: np.ndarray) -> np.ndarray:
    """Return the offset of each item in its run of equal values."""
    return np.arange(len(sorted_groups)) - np.searchsorted(sorted_groups, sorted_groups)


def _fill_with_random_targets(
    full: Graph, candidates: Pairs, required_counts: np.ndarray, rng: np.random.Generator
) -> Pairs:
    """Return the distinct `candidates`, then random non-edges until each node is the source of its required count."""
    while True:
        candidates = deduplicate_pairs(candidates)
        missing_counts = np.maximum(required_counts - np.bincount(candidates.source, minlength=full.n_nodes), 0)
        if not missing_counts.any():
            return candidates
        proposal_counts = (missing_counts + _EXTRA_RANDOM_TARGET_COUNT) * (missing_counts > 0)
        sources = np.repeat(np.arange(full.n_nodes, dtype=np.int32), proposal_counts)
        targets = rng.integers(full.n_left, full.n_nodes, len(sources), np.int32)
        candidates = concatenate_pairs(candidates, select_non_edges(full, Pairs(sources, targets)))


def _find_most_similar(graph: Graph, features: Any, nodes: np.ndarray, k: int) -> Pairs:
    """Return the `k` non-neighbors of each node that have the highest positive cosine similarity, best first."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import safe_sparse_dot

    unit_rows = normalize(features)
    batch_count = min(len(nodes), len(nodes) * graph.n_nodes // _COSINE_BATCH_SIZE + 1)
    similar_pairs = []
    for batch in np.array_split(nodes, batch_count):
        cosines = safe_sparse_dot(unit_rows[batch], unit_rows.T, dense_output=True)
        for row, node in zip(cosines, batch, strict=True):
            neighbors = graph.csr.indices[graph.csr.indptr[node] : graph.csr.indptr[node + 1]]
            row[neighbors] = 0
            row[node] = 0
        cosines[:, : graph.n_left] = 0
        best_targets = np.argsort(-cosines, axis=1, kind="stable")[:, :k].astype(np.int32)
        is_similar = np.take_along_axis(cosines, best_targets, axis=1) > 0
        similar_pairs.append(Pairs(np.repeat(batch, is_similar.sum(axis=1)), best_targets[is_similar]))
    return concatenate_pairs(*similar_pairs)
