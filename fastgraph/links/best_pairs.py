"""Find the best new links of the whole graph."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from fastgraph.errors import check_count
from fastgraph.execution.memory import has_memory_for, require_memory
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import orient_pairs
from fastgraph.links.model import LinkMethod
from fastgraph.links.recommendations import build_request
from fastgraph.links.result import Links, concatenate_links
from fastgraph.links.top_k import Request
from fastgraph.protocols import DaskClient, PairsLike
from fastgraph.sorting import mark_repeats

_BYTES_PER_PAIR = 200
"""Up to four times `k` links are held at once, and selecting among them copies each."""
_DEPTH_GROWTH = 8
_MAX_COPIES_PER_PAIR = 3
"""A pair can be listed from each of its endpoints, and once more among those already selected."""


def best_pairs(
    graph: Graph,
    k: int = 10,
    method: LinkMethod | None = None,
    *,
    exclude: PairsLike | None = None,
    client: DaskClient | None = None,
    **settings: Any,
) -> Links:
    """Find the best `k` new links of the whole graph.

    The result is exact for a built-in method, and lists each pair once. If the score of an undirected pair depends on
    which endpoint is the source, as with personalized PageRank, the higher score counts.

    Parameters
    ----------
    graph : Graph
        The graph to find links in.
    k : int, default 10
        The maximum number of links.
    method : str, Method, model or callable, optional
        One method, as in `recommend`. A model or function selects the best pairs among the candidates of all nodes.
    exclude : array_like, table or iterable, optional
        Pairs of ids that are never returned. Both orientations are excluded unless the graph is directed.
    client : dask.distributed.Client, optional
        A client whose workers do the ranking.
    **settings : dict
        The settings of `method`, as in `recommend`, except that `n_candidates` is not raised to `k`.

    Returns
    -------
    Links
        At most `k` links, best first.

    Raises
    ------
    UnknownNodeError
        If an id in `exclude` is not a node of `graph`.
    InputError
        If `k`, `method` or a setting is invalid, or `method` scores given pairs only.
    MemoryError
        If selecting `k` pairs is unlikely to fit in memory.

    See Also
    --------
    recommend : Find the best new links of each node.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.Graph.from_edges([(0, 1), (0, 2), (1, 3), (2, 3), (3, 4)])
    >>> list(fg.best_pairs(graph, k=2, method="common_neighbors"))
    [(0, 3, 2.0), (1, 2, 2.0)]
    """
    k = check_count("k", k)
    request = build_request(graph, k=1, method=method, nodes=None, exclude=exclude, settings=settings)
    if not has_memory_for(_BYTES_PER_PAIR * k):
        max_depth = k if request.reranker is None else request.width
        link_count = dataclasses.replace(request, k=max_depth).estimate_link_count(graph)
        require_memory(_BYTES_PER_PAIR * min(k, link_count), f"selecting the best {k:,} pairs", "lower k")
    if request.reranker is not None:
        batches = dataclasses.replace(request, k=min(k, request.width)).iterate_batches(graph, client)
        return _merge_batches(concatenate_links(graph, []), batches, k)
    return _search_by_iterative_deepening(graph, request, k, client)


def _search_by_iterative_deepening(graph: Graph, request: Request, k: int, client: DaskClient | None) -> Links:
    """Request `depth` links for each source, and then longer lists for those whose last link is among the best `k`.

    Such a source's whole list is among the best `k`, so a round produces O(k) links however many sources there are.
    """
    best_links = concatenate_links(graph, [])
    sources = request.sources
    depth = min(2 * k // len(sources) + 2, k)
    while len(sources):
        last_links: list[Links] = []
        batches = dataclasses.replace(request, sources=sources, k=depth, width=depth).iterate_batches(graph, client)
        best_links = _merge_batches(best_links, _record_last_links(batches, depth, last_links), k)
        if depth == k:
            break
        sources = _drop_links_below(concatenate_links(graph, last_links), best_links, k).pairs.source
        depth_to_fill_result = k // max(len(sources), 1)
        depth = min(max(_DEPTH_GROWTH * depth, depth_to_fill_result), k)
    return best_links


def _record_last_links(batches: Iterable[Links], depth: int, last_links: list[Links]) -> Iterator[Links]:
    """Yield `batches`, appending to `last_links` the last link of each source whose list has all `depth` links."""
    for batch in filter(len, batches):
        list_starts = np.flatnonzero(np.diff(batch.pairs.source, prepend=-1))
        list_stops = np.append(list_starts[1:], len(batch))
        is_full = list_stops - list_starts == depth
        last_links.append(batch.select(list_stops[is_full] - 1))
        yield batch


def _merge_batches(best_links: Links, batches: Iterable[Links], k: int) -> Links:
    """Return the best `k` distinct pairs of `best_links` and `batches`. Selection runs once for every `k` new links."""
    graph = best_links.graph
    pending_batches: list[Links] = []
    pending_count = 0
    for batch in batches:
        pending_batches.append(_drop_links_below(batch, best_links, k))
        pending_count += len(pending_batches[-1])
        if pending_count >= k:
            best_links = _select_best_distinct(concatenate_links(graph, [best_links, *pending_batches]), k)
            pending_batches = []
            pending_count = 0
    if pending_count:
        best_links = _select_best_distinct(concatenate_links(graph, [best_links, *pending_batches]), k)
    return best_links


def _drop_links_below(links: Links, best_links: Links, k: int) -> Links:
    """Return the `links` that rank no lower than the last of `best_links`, or all if that has fewer than `k`."""
    if len(best_links) < k:
        return links
    last_score = best_links.score[-1]
    last_key = _compute_pair_keys(best_links.select(slice(-1, None)))
    links = links.select(links.score >= last_score)
    return links.select((links.score > last_score) | (_compute_pair_keys(links) <= last_key))


def _select_best_distinct(links: Links, k: int) -> Links:
    """Return the best `k` distinct pairs of `links`, best first."""
    if len(links) > (_MAX_COPIES_PER_PAIR + 1) * k:
        threshold = np.sort(links.score)[-_MAX_COPIES_PER_PAIR * k]
        links = links.select(links.score >= threshold)
    keys = _compute_pair_keys(links)
    order = np.lexsort((links.pairs.source, keys, -links.score))
    distinct_order = order[~mark_repeats(keys[order])]
    return links.select(distinct_order[:k])


def _compute_pair_keys(links: Links) -> np.ndarray:
    """Return an integer for each link that breaks ties, and is equal for both orientations of an undirected pair."""
    return orient_pairs(links.graph, links.pairs).to_keys()
