"""The set of non-edges that can be negatives."""

from functools import cached_property

from fastgraph.evaluation.negative_sampling.warm_pairs import WarmPairs
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import contains_pairs, list_edge_pairs
from fastgraph.graph.pairs import Pairs


class NegativePool:
    """The non-edges of the `full` graph, restricted to `warm_pairs` if that is set.

    `train` has the nodes of `full` and a subset of its edges. Samplers read degrees and scores from `train` only, and
    use `full` only to exclude edges. To sample negatives for training, pass the training graph as both, because
    excluding the test edges would reveal them.
    """

    def __init__(self, train: Graph, full: Graph, warm_pairs: WarmPairs | None = None) -> None:
        self.train = train
        self.full = full
        self.warm_pairs = warm_pairs

    @property
    def size(self) -> int:
        return self.full.n_non_edges if self.warm_pairs is None else self.warm_pairs.non_edge_count

    @cached_property
    def held_out_edges(self) -> Pairs:
        """Each edge of `full` that `train` lacks, once. These are the test edges and the validation edges."""
        edges = list_edge_pairs(self.full)
        return edges.select(~contains_pairs(self.train, edges))

    def remove_cold_pairs(self, pairs: Pairs) -> Pairs:
        """Return the warm pairs among `pairs`, or all of them if the pool is not restricted."""
        return pairs if self.warm_pairs is None else self.warm_pairs.filter_pairs(pairs)
