"""Sample negatives whose endpoints have a degree distribution like that of edges."""

from collections.abc import Iterator

import numpy as np

from fastgraph.errors import TooFewNegativesError
from fastgraph.evaluation.negative_sampling.pool import NegativePool
from fastgraph.evaluation.negative_sampling.rejection import EXTRA_PROPOSAL_COUNT, collect_non_edges
from fastgraph.execution.memory import require_memory
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import list_edge_pairs
from fastgraph.graph.pair_sampling import get_non_edges_by_rank
from fastgraph.graph.pairs import Pairs, concatenate_pairs

_BYTES_PER_PROPORTIONAL_NEGATIVE = 96
_BYTES_PER_MATCHED_NEGATIVE = 160
_MAX_LISTED_NON_EDGES = 1 << 16
_MAX_PROPOSAL_BATCH_SIZE = 1 << 22
_MAX_MATCHING_ROUNDS = 32
_DEGREE_BITS = 31


def sample_degree_proportional(pool: NegativePool, count: int, rng: np.random.Generator) -> Pairs:
    """Return `count` distinct non-edges, each endpoint sampled in proportion to training degree (Aiyappa et al., 2024).

    `pool.warm_pairs` is ignored.
    """
    out_degrees = pool.train.degree("out")
    in_degrees = pool.train.degree("in")
    max_count = _count_possible_negatives(pool.full, out_degrees, in_degrees)
    if count > max_count:
        raise TooFewNegativesError(f"cannot draw {count} degree-matched negatives: there are at most {max_count}")
    _require_sample_memory(count, _BYTES_PER_PROPORTIONAL_NEGATIVE)
    if pool.full.n_non_edges > max(4 * count, _MAX_LISTED_NON_EDGES):
        return collect_non_edges(pool.full, _iterate_proportional_proposals(pool.train, count, rng), count)
    # Rejection sampling would be slow here. The largest values of weight / Exp(1) have the same distribution.
    non_edges = get_non_edges_by_rank(pool.full, np.arange(pool.full.n_non_edges))
    keys = out_degrees[non_edges.source] * in_degrees[non_edges.target] / rng.exponential(size=non_edges.size)
    return non_edges.select(np.sort(np.argsort(-keys)[:count]))


def _require_sample_memory(count: int, bytes_per_negative: int) -> None:
    require_memory(bytes_per_negative * count, f"drawing {count:,} degree-matched negatives", "draw fewer")


def _count_possible_negatives(full: Graph, out_degrees: np.ndarray, in_degrees: np.ndarray) -> int:
    """Return the number of non-edges of `full` whose source and target both have a positive degree."""
    if full.bipartite:
        pair_count = np.count_nonzero(out_degrees[: full.n_left]) * np.count_nonzero(in_degrees[full.n_left :])
    else:
        loop_count = np.count_nonzero(out_degrees * in_degrees)
        ordered_pair_count = np.count_nonzero(out_degrees) * np.count_nonzero(in_degrees) - loop_count
        pair_count = ordered_pair_count if full.directed else ordered_pair_count // 2
    edges = list_edge_pairs(full)
    return int(pair_count - np.count_nonzero(out_degrees[edges.source] * in_degrees[edges.target]))


def _iterate_proportional_proposals(train: Graph, count: int, rng: np.random.Generator) -> Iterator[Pairs]:
    # The column of a uniformly random CSR entry is a node sampled by degree. Directed and bipartite graphs store the
    # entries that point to targets in the first half, and those that point to sources in the second.
    source_entries = target_entries = train.csr.indices
    if train.directed or train.bipartite:
        source_entries = train.csr.indices[train.n_edges :]
        target_entries = train.csr.indices[: train.n_edges]
    batch_size = count + count // 4 + EXTRA_PROPOSAL_COUNT
    while True:
        sources = source_entries[rng.integers(len(source_entries), size=batch_size)]
        targets = target_entries[rng.integers(len(target_entries), size=batch_size)]
        yield Pairs(sources, targets)
        batch_size = min(2 * batch_size, max(count, _MAX_PROPOSAL_BATCH_SIZE))


def sample_degree_matched(pool: NegativePool, positives: Pairs, count: int, rng: np.random.Generator) -> Pairs:
    """Return up to `count` distinct pairs of `pool` whose endpoints have the training degrees of those of `positives`.

    Each endpoint is a random node with the component, side and degree of a random positive's endpoint. Sampling
    in proportion to training degree would give higher degrees than test edges have, which a model can exploit.
    """
    _require_sample_memory(count, _BYTES_PER_MATCHED_NEGATIVE)
    negatives = collect_non_edges(pool.full, _iterate_matched_proposals(pool, positives, count, rng), count)
    if not negatives.size:
        raise TooFewNegativesError("cannot draw degree-matched negatives: no non-edge has the degrees of a test edge")
    return negatives


def _iterate_matched_proposals(
    pool: NegativePool, positives: Pairs, count: int, rng: np.random.Generator
) -> Iterator[Pairs]:
    train = pool.train
    components = np.zeros(train.n_nodes, np.int64) if pool.warm_pairs is None else pool.warm_pairs.components
    if not (train.directed or train.bipartite):
        positives = concatenate_pairs(positives, Pairs(positives.target, positives.source))
    positive_groups = _KeyGroups(components[positives.source])
    is_left = np.arange(train.n_nodes) < train.n_left
    component_and_side = (2 * components.astype(np.int64) + is_left) << _DEGREE_BITS
    source_groups = _KeyGroups(component_and_side | train.degree("out"))
    target_groups = _KeyGroups(component_and_side | train.degree("in"))
    for _ in range(_MAX_MATCHING_ROUNDS):
        source_rows = rng.integers(positives.size, size=count + EXTRA_PROPOSAL_COUNT)
        target_rows = positive_groups.sample_from_same_group(source_rows, rng)
        sources = source_groups.sample_from_same_group(positives.source[source_rows], rng)
        targets = target_groups.sample_from_same_group(positives.target[target_rows], rng)
        yield Pairs(sources, targets)


class _KeyGroups:
    """The indices of an array of keys, grouped by equal keys."""

    def __init__(self, keys: np.ndarray) -> None:
        self._keys = keys
        self._sorted_indices = np.argsort(keys, kind="stable").astype(np.int32)
        self._sorted_keys = keys[self._sorted_indices]

    def sample_from_same_group(self, indices: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return a uniformly random index from the group of each of `indices`."""
        keys = self._keys[indices]
        starts = self._sorted_keys.searchsorted(keys, "left")
        stops = self._sorted_keys.searchsorted(keys, "right")
        return self._sorted_indices[rng.integers(starts, stops)]
