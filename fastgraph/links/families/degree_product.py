"""The product of the two endpoints' degrees, also called preferential attachment."""

from dataclasses import dataclass

import numpy as np

from fastgraph.graph.cache import cache_per_graph
from fastgraph.graph.graph import Graph
from fastgraph.graph.ids.mapping import make_read_only
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.graph.pairs import Pairs
from fastgraph.kernels.links.top_k import rank_by_degree_product
from fastgraph.links.families.base import Ranker, Score, make_kernel_ranker

_NO_COMPONENTS = make_read_only(np.empty(0, np.int64))


@dataclass(frozen=True, eq=False)
class DegreeProduct(Score):
    """The source's outgoing strength times the target's incoming strength.

    If `components` gives each node a number, top-k selects only targets that have the source's number.
    """

    components: np.ndarray | None = None

    def compute_scores(self, pairs: Pairs) -> np.ndarray:
        strengths = get_row_strengths(self.graph)
        incoming_strengths = strengths[self.graph.csr.incoming :]
        return strengths.take(pairs.source) * incoming_strengths.take(pairs.target)

    def make_ranker(self) -> Ranker:
        strengths = get_row_strengths(self.graph)
        order = _sort_targets_by_strength(self.graph)
        components = sorted_components = _NO_COMPONENTS
        if self.components is not None:
            components = make_read_only(self.components.astype(np.int64))
            order = order[np.argsort(components[order], kind="stable")]
            sorted_components = components[order]
        arguments = (strengths, order, components, sorted_components)
        return make_kernel_ranker(self.graph, rank_by_degree_product, 1, *arguments)

    def estimate_work(self, sources: np.ndarray) -> np.ndarray:
        indptr = self.graph.csr.indptr
        return indptr[sources + 1] - indptr[sources]


@cache_per_graph
def _sort_targets_by_strength(graph: Graph) -> np.ndarray:
    """Return the indices of the possible targets, by descending incoming strength."""
    target_strengths = get_row_strengths(graph)[graph.csr.incoming + graph.n_left :]
    return np.argsort(-target_strengths, kind="stable") + graph.n_left
