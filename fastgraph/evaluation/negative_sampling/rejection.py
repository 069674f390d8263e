"""The steps of rejection sampling that the samplers share."""

from collections.abc import Iterator

import numpy as np

from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import contains_pairs, orient_pairs
from fastgraph.graph.pairs import Pairs, concatenate_pairs
from fastgraph.sorting import mark_repeats

NO_PAIRS = Pairs(np.empty(0, np.int32), np.empty(0, np.int32))
EXTRA_PROPOSAL_COUNT = 16
"""Added to the size of each batch of proposals, so that a small request rarely needs a second batch."""


def select_non_edges(graph: Graph, pairs: Pairs) -> Pairs:
    """Return `pairs` without self-loops and edges of `graph`."""
    return pairs.select((pairs.source != pairs.target) & ~contains_pairs(graph, pairs))


def deduplicate_pairs(pairs: Pairs) -> Pairs:
    """Return the first occurrence of each pair, in the input order."""
    return pairs.select(~mark_repeats(pairs.to_keys()))


def collect_non_edges(graph: Graph, proposals: Iterator[Pairs], count: int) -> Pairs:
    """Return the first `count` distinct non-edges of `graph` in the batches of `proposals`, sorted.

    The result is smaller if `proposals` ends first. No batch is requested once `count` is reached.
    """
    non_edges = NO_PAIRS
    while non_edges.size < count:
        batch = next(proposals, None)
        if batch is None:
            break
        accepted = orient_pairs(graph, select_non_edges(graph, batch))
        non_edges = deduplicate_pairs(concatenate_pairs(non_edges, accepted))
    return non_edges.select(np.argsort(non_edges.to_keys()[:count]))
