"""Sample negatives uniformly."""

import numpy as np

from fastgraph.evaluation.negative_sampling.pool import NegativePool
from fastgraph.evaluation.negative_sampling.rejection import EXTRA_PROPOSAL_COUNT
from fastgraph.evaluation.negative_sampling.warm_pairs import WarmPairs
from fastgraph.execution.memory import require_memory
from fastgraph.graph.pair_sampling import sample_distinct_integers, sample_non_edges
from fastgraph.graph.pairs import Pairs

_BYTES_PER_WARM_NEGATIVE = 96


def sample_uniform(pool: NegativePool, count: int, rng: np.random.Generator) -> Pairs:
    """Return `count` distinct pairs of `pool`, all equally likely. A smaller pool of warm pairs is returned whole."""
    if pool.warm_pairs is None:
        return sample_non_edges(pool.full, count, rng)
    return _sample_warm_non_edges(pool.warm_pairs, count, rng)


def _sample_warm_non_edges(warm_pairs: WarmPairs, count: int, rng: np.random.Generator) -> Pairs:
    advice = 'draw fewer, or evaluate with negatives="all"'
    require_memory(_BYTES_PER_WARM_NEGATIVE * count, f"drawing {count:,} negatives", advice)
    rank_count = count + count // 8 + EXTRA_PROPOSAL_COUNT  # Some ranks belong to edges.
    while True:
        ranks = sample_distinct_integers(warm_pairs.pair_count, min(rank_count, warm_pairs.pair_count), rng)
        non_edges = warm_pairs.list_non_edges(ranks)
        if non_edges.size >= count or rank_count >= warm_pairs.pair_count:
            return non_edges.select(sample_distinct_integers(non_edges.size, min(count, non_edges.size), rng))
        rank_count *= 2
