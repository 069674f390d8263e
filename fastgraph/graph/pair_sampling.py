"""List and sample the edges and the non-edges of a graph by rank, which is their index in row-major order."""

import numpy as np

from fastgraph.errors import InputError
from fastgraph.execution.memory import require_memory
from fastgraph.execution.threads import run_ranges, split_range
from fastgraph.graph.base import GraphData
from fastgraph.graph.cache import cache_per_graph
from fastgraph.graph.pairs import Pairs
from fastgraph.graph.structure import split_rows
from fastgraph.kernels.csr import pair_numbering as kernels

_RANKS_PER_TASK = 1 << 16
_MASK_LENGTH_PER_TASK = 1 << 20
_MAX_MASK_LENGTH_PER_SAMPLE = 32
_BYTES_PER_LISTED_EDGE = 16
_BYTES_PER_SAMPLED_NON_EDGE = 48


@cache_per_graph
def _get_edge_stops(graph: GraphData) -> np.ndarray:
    """Return, for each node, the number of edges that the rows up to and including its own row own."""
    counts = np.empty(graph.n_nodes, np.int64)
    run_ranges(kernels.count_owned_edges, split_rows(graph.csr, graph.n_nodes), graph.csr, counts)
    return counts.cumsum(out=counts)


def _allocate_pairs(count: int) -> Pairs:
    return Pairs(*np.empty((2, count), np.int32))


def list_edges(graph: GraphData, include_weights: bool) -> tuple[Pairs, np.ndarray]:
    """Return each edge once, in rank order, and the weights. These are empty unless `include_weights` is set."""
    require_memory(
        _BYTES_PER_LISTED_EDGE * graph.n_edges,
        f"listing {graph.n_edges:,} edges",
        "use the graph directly instead of a list of its edges",
    )
    pairs = _allocate_pairs(graph.n_edges)
    weights = np.empty(graph.n_edges if include_weights else 0)
    row_ranges = split_rows(graph.csr, graph.n_nodes)
    run_ranges(kernels.list_edges, row_ranges, graph.csr, _get_edge_stops(graph), *pairs, weights)
    return pairs, weights


def get_edges_by_rank(graph: GraphData, ranks: np.ndarray) -> Pairs:
    """Return the edges at the positions `ranks` of `graph.edges()`. `ranks` must be sorted."""
    pairs = _allocate_pairs(len(ranks))
    ranges = split_range(len(ranks), _RANKS_PER_TASK)
    run_ranges(kernels.select_edges, ranges, graph.csr, _get_edge_stops(graph), ranks, *pairs)
    return pairs


def get_non_edges_by_rank(graph: GraphData, ranks: np.ndarray) -> Pairs:
    """Return the non-edges of the given `ranks`, which must be sorted."""
    first_ranks = np.concatenate([[0], _count_owned_pairs(graph).cumsum() - _get_edge_stops(graph)])
    pairs = _allocate_pairs(len(ranks))
    ranges = split_range(len(ranks), _RANKS_PER_TASK)
    run_ranges(kernels.select_non_edges, ranges, graph.csr, graph.n_left, first_ranks, ranks, *pairs)
    return pairs


def _count_owned_pairs(graph: GraphData) -> np.ndarray:
    """Return the number of possible edges that each node's row owns."""
    node_count = graph.n_nodes
    if graph.bipartite:
        right_count = node_count - graph.n_left
        return np.repeat([right_count, 0], [graph.n_left, right_count])
    if graph.directed:
        return np.full(node_count, node_count - 1)
    return np.arange(node_count - 1, -1, -1)


def sample_distinct_integers(population: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return a sorted uniform sample of `count` distinct integers from `range(population)`."""
    if population <= _MAX_MASK_LENGTH_PER_SAMPLE * count:
        return _sample_with_mask(population, count, rng)
    samples = np.empty(0, np.int64)
    while len(samples) < count:
        samples = np.concatenate([samples, rng.integers(population, size=count - len(samples))])
        samples.sort()
        is_first_occurrence = np.concatenate([[True], samples[1:] != samples[:-1]])
        samples = samples[is_first_occurrence]
    return samples


def _sample_with_mask(population: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Sample a large fraction of `range(population)`. For more than half of it, sample the complement instead."""
    mask = np.zeros(population, bool)
    draw_count = min(count, population - count)
    while missing_count := draw_count - np.count_nonzero(mask):
        mask[rng.integers(population, size=missing_count)] = True
    if draw_count != count:
        mask = ~mask

    def list_selected(start: int, stop: int) -> np.ndarray:
        return mask[start:stop].nonzero()[0] + start

    chunks = run_ranges(list_selected, split_range(population, _MASK_LENGTH_PER_TASK))
    return np.concatenate(chunks or [np.empty(0, np.int64)])


def sample_edges(graph: GraphData, count: int, rng: np.random.Generator) -> Pairs:
    """Return a uniform sample of `count` distinct edges, in rank order."""
    return get_edges_by_rank(graph, sample_distinct_integers(graph.n_edges, count, rng))


def sample_non_edges(graph: GraphData, count: int, rng: np.random.Generator) -> Pairs:
    """Return a uniform sample of `count` distinct non-edges, in rank order."""
    if count > graph.n_non_edges:
        raise InputError(f"cannot draw {count} negatives: the graph has at most {graph.n_non_edges} non-edges")
    require_memory(
        _BYTES_PER_SAMPLED_NON_EDGE * count,
        f"drawing {count:,} negatives",
        'draw fewer, or evaluate with negatives="all"',
    )
    return get_non_edges_by_rank(graph, sample_distinct_integers(graph.n_non_edges, count, rng))
