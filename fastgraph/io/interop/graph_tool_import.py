"""Import a graph from graph-tool."""

from __future__ import annotations  # `inspect.signature` must not evaluate the types of optional libraries.

from typing import TYPE_CHECKING

import numpy as np

from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph
from fastgraph.io.interop.common import (
    add_reverse_edges,
    build_imported_graph,
    replace_ids,
    resolve_library_weight_attribute,
)

if TYPE_CHECKING:
    import graph_tool


def from_graph_tool(
    network: graph_tool.Graph,
    weight: str | bool | None = "weight",
    directed: bool | None = None,
    ids: str | None = None,
) -> Graph:
    """Convert a graph-tool graph or filtered view, keeping the order of its vertices.

    Parameters
    ----------
    network : graph_tool.Graph
        The graph. Parallel edges are merged, and their weights are summed.
    weight : str, bool or None, default "weight"
        The edge property that holds the weights, in any letter case. The default property need not exist. Pass `None`
        or `False` to ignore weights. If all weights are 1 after merging, the graph is unweighted.
    directed : bool, optional
        Whether the graph is directed. The default follows `network`. If true, an undirected edge becomes an edge in
        each direction.
    ids : str, optional
        The vertex property that holds the node ids. By default, the ids are the vertex indices.

    Returns
    -------
    Graph
        The converted graph.

    Raises
    ------
    InputError
        If `weight` or `ids` names no property, a weight is invalid, or an id is repeated.

    Examples
    --------
    >>> import fastgraph as fg
    >>> network = fg.Graph.from_edges([("a", "b"), ("b", "c")]).to_graph_tool()  # doctest: +SKIP
    >>> fg.from_graph_tool(network, ids="id").edges().tolist()  # doctest: +SKIP
    [['a', 'b'], ['b', 'c']]
    """
    weight_name = resolve_library_weight_attribute(weight, list(network.ep))
    edge_rows = network.get_edges([network.ep[weight_name]] if weight_name else [])
    vertices = network.get_vertices().astype(np.int64)
    edges = edge_rows[:, :2].astype(np.int64, copy=False)
    weights = edge_rows[:, 2] if weight_name else None
    if directed is None:
        directed = network.is_directed()
    elif directed and not network.is_directed():
        edges, weights = add_reverse_edges(edges, weights)

    graph = build_imported_graph(edges.T, vertices, weights, directed, bipartite=None)
    if ids is None:
        return graph
    if ids not in network.vp:
        raise InputError(f"the vertices have no property {ids!r}; they have {list(network.vp)}")
    return replace_ids(graph, [network.vp[ids][vertex] for vertex in vertices])
