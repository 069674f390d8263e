"""Split the score of a pair into the contributions of the source's neighbors."""

import dataclasses
from typing import Any

import numpy as np

from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.graph.indexing import index_pairs
from fastgraph.graph.pairs import Pairs
from fastgraph.kernels.links.normalization import UNNORMALIZED
from fastgraph.kernels.links.overlap import list_terms
from fastgraph.links.families.overlap import Overlap
from fastgraph.links.families.walks import Walks
from fastgraph.links.model import AdaptedMethod
from fastgraph.links.registry import Method, get_default_method
from fastgraph.links.scoring import as_methods, get_method_name
from fastgraph.protocols import NodeId
from fastgraph.tables import Table


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Explanation(Table):
    """A table of the neighbors that contribute to a pair's score, the largest contribution first.

    Attributes
    ----------
    graph : Graph
        The graph in which the pair was scored.
    indices : numpy.ndarray
        The index in `graph.nodes` of each contributing neighbor.
    contribution : numpy.ndarray
        The float64 amount that each neighbor adds to the score.

    Examples
    --------
    >>> import fastgraph as fg
    >>> explanation = fg.explain(fg.Graph.from_edges([("a", "x"), ("b", "x")]), "a", "b")
    >>> explanation.score, list(explanation)
    (0.5, [('x', 0.5)])
    """

    graph: Graph
    indices: np.ndarray
    contribution: np.ndarray

    @property
    def via(self) -> np.ndarray:
        """The id of each contributing neighbor."""
        return self.graph.ids.take(self.indices)

    @property
    def score(self) -> float:
        """The score of the pair, which is the sum of the contributions."""
        return float(self.contribution.sum())

    def to_columns(self) -> dict[str, np.ndarray]:
        """Return the columns of the table.

        Returns
        -------
        dict of str to numpy.ndarray
            The array `via`, each node attribute of the graph, and the array `contribution`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.explain(fg.Graph.from_edges([(0, 1), (1, 2)]), 0, 2).to_columns()
        {'via': array([1]), 'contribution': array([0.5])}
        """
        attributes = {name: values[self.indices] for name, values in self.graph.attributes.items()}
        return {"via": self.via, **attributes, "contribution": self.contribution}

    def _format_title(self) -> str:
        return f"Explanation of the score {self.score:.6g}"


def explain(
    graph: Graph, source: NodeId, target: NodeId, method: str | Method | None = None, **settings: Any
) -> Explanation:
    r"""Split the score of a pair among the neighbors of the source through which its paths run.

    .. math:: s(u, v) = \sum_{z \in N(u)} s_z(u, v)

    Here :math:`s_z` is the part of the score from the paths whose first step is :math:`z`. For an overlap score these
    nodes are the common neighbors, and a normalizing divisor applies to each part. For `l3`, `local_path` and `katz`
    on a bipartite graph, they are the items that the user already has.

    Parameters
    ----------
    graph : Graph
        The graph in which the pair is scored.
    source : hashable
        The id of the source, which is on the left side of a bipartite graph.
    target : hashable
        The id of the target.
    method : str or Method, optional
        An overlap score, `"l3"`, `"local_path"` or `"katz"`. The default is `"resource_allocation"`, or `"l3"` on a
        bipartite graph.
    **settings : dict
        The settings of `method`.

    Returns
    -------
    Explanation
        The neighbors with a nonzero contribution, the largest first.

    Raises
    ------
    UnknownNodeError
        If `source` or `target` is not a node of `graph`.
    InputError
        If `source` and `target` are the same node, `method` is not supported, or a setting is invalid.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.Graph.from_edges([("a", "x"), ("b", "x"), ("a", "y"), ("b", "y"), ("c", "y")])
    >>> explanation = fg.explain(graph, "a", "b")
    >>> explanation.via
    array(['x', 'y'], dtype=object)
    >>> explanation.contribution.round(3)
    array([0.5  , 0.333])
    """
    check_graph(graph)
    (adapted_method,) = as_methods([get_default_method(graph) if method is None else method], **settings)
    if not graph.bipartite:
        # This lookup is faster than `index_pairs`, which handles bipartite graphs and rejects loops.
        endpoints = graph.ids.index_requested_nodes([source, target])
        if endpoints[0] != endpoints[1]:
            return explain_indices(graph, Pairs(endpoints[:1], endpoints[1:]), adapted_method)
    return explain_indices(graph, index_pairs(graph, [(source, target)]), adapted_method)


def can_explain(graph: Graph, method: AdaptedMethod) -> bool:
    return isinstance(method, Method) and isinstance(method.prepare(graph), Overlap | Walks)


def explain_indices(graph: Graph, pair: Pairs, method: AdaptedMethod) -> Explanation:
    """Explain the score of one pair of node indices."""
    score = method.prepare(graph) if isinstance(method, Method) else None
    source = pair.source.item()
    source_entries = slice(graph.csr.indptr.item(source), graph.csr.indptr.item(source + 1))
    if isinstance(score, Overlap):
        neighbors, contributions = _list_overlap_contributions(score, pair, source_entries)
    elif isinstance(score, Walks):
        neighbors, contributions = _list_walk_contributions(score, pair, source_entries)
    else:
        raise InputError(
            f"explain() does not support method={get_method_name(method)!r}; "
            "use an overlap score, 'l3', 'local_path' or 'katz'"
        )
    order = (-contributions).argsort(kind="stable")
    return Explanation(graph, neighbors[order], contributions[order])


def _list_overlap_contributions(score: Overlap, pair: Pairs, source_entries: slice) -> tuple[np.ndarray, np.ndarray]:
    """Return the common neighbors of `pair` and their contributions."""
    source_degree = source_entries.stop - source_entries.start
    neighbors = np.empty(source_degree, np.int32)
    terms = np.empty(source_degree)
    node_weights = score.weighting.values
    count = list_terms(score.graph.csr, node_weights, neighbors, terms, pair.source.item(), pair.target.item())
    contributions = terms[:count]
    if count and score.normalizer != UNNORMALIZED:
        contributions *= score.compute_scores(pair)[0] / contributions.sum()  # Applies the divisor to each term.
    return neighbors[:count], contributions


def _list_walk_contributions(score: Walks, pair: Pairs, source_entries: slice) -> tuple[np.ndarray, np.ndarray]:
    """Return the neighbors at which a walk from the source to the target can start, and their contributions."""
    graph = score.graph
    neighbors = graph.csr.indices[source_entries]
    remaining_walks = Walks(graph, score.coefficients[1:], score.damping[1:])
    contributions = remaining_walks.compute_scores(Pairs(neighbors, pair.target.repeat(len(neighbors))))
    contributions += score.coefficients[0] * (neighbors == pair.target)  # The walk of length 1.
    if graph.weighted:
        contributions *= graph.csr.weights[source_entries]
    is_nonzero = contributions != 0
    return neighbors[is_nonzero], contributions[is_nonzero]
