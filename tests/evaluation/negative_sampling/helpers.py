from fastgraph.evaluation.negative_sampling.pool import NegativePool
from fastgraph.graph.indexing import remove_edge_pairs
from fastgraph.graph.pair_sampling import sample_edges


def hold_out_edges(graph, count, rng):
    """Return the pool of negatives and the positives of a split with `count` random test edges."""
    positives = sample_edges(graph, count, rng)
    return NegativePool(remove_edge_pairs(graph, positives), graph), positives
