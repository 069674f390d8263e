"""Recommend the best new links of each node."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fastgraph.errors import InputError, check_count
from fastgraph.execution.memory import has_memory_for, require_memory
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.graph.indexing import get_side_ids, index_pairs
from fastgraph.links.model import LinkMethod
from fastgraph.links.registry import Method, get_default_method
from fastgraph.links.result import Links, concatenate_links
from fastgraph.links.scoring import as_methods, resolve_methods
from fastgraph.links.top_k import Request
from fastgraph.protocols import DaskClient, NodeId, NodesLike, PairsLike

DEFAULT_CANDIDATE_COUNT = 100
_BYTES_PER_LINK = 48


def recommend(
    graph: Graph,
    k: int = 10,
    method: LinkMethod | None = None,
    nodes: NodesLike | NodeId | None = None,
    *,
    exclude: PairsLike | None = None,
    client: DaskClient | None = None,
    **settings: Any,
) -> Links:
    """Find the best `k` new links of each node.

    The result is exact for a built-in method. A node is never linked to itself, to a neighbor, or to a target that
    scores 0, so it may get fewer than `k` links. Ties go to the target that comes first in `graph.nodes`.

    Parameters
    ----------
    graph : Graph
        The graph to recommend links for.
    k : int, default 10
        The maximum number of links for each source.
    method : str, Method, model or callable, optional
        One method, as in `score_pairs`. A model or function re-ranks the best candidates of a built-in method. The
        default is `"resource_allocation"`, or `"l3"` on a bipartite graph.
    nodes : iterable of ids, int or str, optional
        The sources, or a single source. The default is all nodes, or the left side of a bipartite graph.
    exclude : array_like, table or iterable, optional
        Pairs of ids that are never recommended. Both orientations are excluded unless the graph is directed.
    client : dask.distributed.Client, optional
        A client whose workers do the ranking.
    **settings : dict
        The settings of `method`. For example, `max_degree` leaves out the paths through larger hubs. With a model or
        function, `candidates` is the built-in method that selects the candidates, and `n_candidates` is their number
        for each source (100 by default, and at least `k`). A model also takes `features`, as in `score_pairs`.

    Returns
    -------
    Links
        The links, grouped by source in the order of `nodes`, with each source's best link first.

    Raises
    ------
    UnknownNodeError
        If an id in `nodes` or `exclude` is not a node of `graph`.
    InputError
        If `k`, `method` or a setting is invalid, or `method` scores given pairs only.
    MemoryError
        If the result is unlikely to fit in memory.

    See Also
    --------
    recommend_batches : Stream the same links in batches.
    recommend_parts : Write the same links to a directory, as a resumable job.
    best_pairs : Find the best new links of the whole graph.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.Graph.from_edges([(0, 1), (1, 2), (0, 2), (2, 3), (3, 4)])
    >>> links = fg.recommend(graph, k=3, method="common_neighbors", nodes=[0])
    >>> links.target, links.score
    (array([3]), array([1.]))
    """
    request = build_request(graph, k, method, nodes, exclude, settings)
    max_link_count = len(request.sources) * min(request.k, graph.n_nodes)
    if has_memory_for(_BYTES_PER_LINK * max_link_count):
        return concatenate_links(graph, request.iterate_batches(graph, client), capacity=max_link_count)
    require_memory(
        _BYTES_PER_LINK * request.estimate_link_count(graph),
        f"holding {k:,} links for each of {len(request.sources):,} nodes",
        "stream them with recommend_batches or recommend_parts",
    )
    return concatenate_links(graph, request.iterate_batches(graph, client))


def recommend_batches(
    graph: Graph,
    k: int = 10,
    method: LinkMethod | None = None,
    nodes: NodesLike | NodeId | None = None,
    *,
    exclude: PairsLike | None = None,
    client: DaskClient | None = None,
    **settings: Any,
) -> Iterator[Links]:
    """Stream the result of `recommend` in batches of bounded size, for results that do not fit in memory.

    Parameters
    ----------
    graph : Graph
        The graph to recommend links for.
    k : int, default 10
        The maximum number of links for each source.
    method : str, Method, model or callable, optional
        One method, as in `recommend`.
    nodes : iterable of ids, int or str, optional
        The sources, or a single source. The default is all nodes, or the left side of a bipartite graph.
    exclude : array_like, table or iterable, optional
        Pairs of ids that are never recommended. Both orientations are excluded unless the graph is directed.
    client : dask.distributed.Client, optional
        A client whose workers do the ranking.
    **settings : dict
        The settings of `method`, as in `recommend`.

    Returns
    -------
    iterator of Links
        Batches whose concatenation equals the result of `recommend`. A source's list is never split between batches.

    Raises
    ------
    UnknownNodeError
        If an id in `nodes` or `exclude` is not a node of `graph`.
    InputError
        If `k`, `method` or a setting is invalid, or `method` scores given pairs only.

    Examples
    --------
    >>> import fastgraph as fg
    >>> path = fg.Graph.from_edges([(0, 1), (1, 2), (2, 3)])
    >>> for batch in fg.recommend_batches(path, k=1):
    ...     print(batch.source, batch.target)
    [0 1 2 3] [2 3 0 1]
    """
    return build_request(graph, k, method, nodes, exclude, settings).iterate_batches(graph, client)


def build_request(
    graph: Graph,
    k: int,
    method: LinkMethod | None,
    nodes: NodesLike | NodeId | None,
    exclude: PairsLike | None,
    settings: Mapping[str, Any],
) -> Request:
    """Validate the arguments of `recommend`, and translate their ids to indices."""
    if "node" in settings:
        raise InputError("there is no argument node=; give the sources as nodes=")
    k = check_count("k", k)
    check_graph(graph)
    sources = _index_sources(graph, nodes)
    blocked = None if exclude is None else index_pairs(graph, exclude, loops=True)
    if method is None:
        method = get_default_method(graph)
    if isinstance(method, list | tuple):
        raise InputError("recommend takes one method, not a list")
    if isinstance(method, str | Method):
        (built_in_method,) = as_methods(method, **settings)
        return Request(built_in_method, sources, k, width=k, blocked=blocked)
    settings = dict(settings)
    candidate_method = as_candidate_method(settings.pop("candidates", None) or get_default_method(graph))
    candidate_count = check_count("n_candidates", settings.pop("n_candidates", DEFAULT_CANDIDATE_COUNT))
    (reranker,) = resolve_methods(graph, method, settings)
    return Request(candidate_method, sources, k, width=max(k, candidate_count), blocked=blocked, reranker=reranker)


def as_candidate_method(candidates: object) -> Method:
    """Return the argument `candidates` as a `Method`."""
    if not isinstance(candidates, str | Method):
        raise InputError(f"candidates must be a built-in method, not {candidates!r}")
    return candidates if isinstance(candidates, Method) else Method(candidates)


def _index_sources(graph: Graph, nodes: Any) -> np.ndarray:
    if nodes is None:
        return np.arange(graph.n_left or graph.n_nodes, dtype=np.int32)
    if isinstance(nodes, str | int | np.integer):
        nodes = [nodes]
    source_ids, _ = get_side_ids(graph)
    side_name = "the left side of the graph (graph.reversed() swaps the sides)" if graph.bipartite else "the graph"
    return source_ids.index_requested_nodes(nodes, side_name)
