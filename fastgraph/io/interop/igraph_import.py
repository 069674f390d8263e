"""Import a graph from igraph."""

from __future__ import annotations  # `inspect.signature` must not evaluate the types of optional libraries.

import itertools
from typing import TYPE_CHECKING

import numpy as np

from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph
from fastgraph.io.interop.common import (
    build_bipartite_graph,
    build_imported_graph,
    replace_ids,
    resolve_library_weight_attribute,
)

if TYPE_CHECKING:
    import igraph


def from_igraph(
    network: igraph.Graph,
    weight: str | bool | None = "weight",
    directed: bool | None = None,
    bipartite: bool | None = None,
) -> Graph:
    """Convert an igraph graph, keeping the order of its vertices.

    Parameters
    ----------
    network : igraph.Graph
        The graph. Parallel edges are merged, and their weights are summed.
    weight : str, bool or None, default "weight"
        The edge attribute that holds the weights, in any letter case. The default attribute need not exist. Pass
        `None` or `False` to ignore weights. If all weights are 1 after merging, the graph is unweighted.
    directed : bool, optional
        Whether the graph is directed. The default follows `network`. If true, an undirected edge becomes an edge in
        each direction.
    bipartite : bool, optional
        Whether the graph is bipartite. By default, an undirected graph is bipartite if it has a boolean vertex
        attribute "type", which is true on the right side.

    Returns
    -------
    Graph
        The converted graph. Its ids are the vertex attribute "name" if that exists, and otherwise the vertex indices.

    Raises
    ------
    InputError
        If `weight` names no attribute, a weight is invalid, a name is repeated, or a bipartite graph is directed,
        lacks "type" or has an edge within one side.

    Examples
    --------
    >>> import fastgraph as fg
    >>> import igraph
    >>> fg.from_igraph(igraph.Graph.Ring(5))
    Graph(5 nodes, 5 edges, undirected)
    """
    if directed is None:
        directed = network.is_directed()
    elif directed and not network.is_directed():
        network = network.as_directed("mutual")
    weight_name = resolve_library_weight_attribute(weight, network.es.attributes())
    weights = network.es[weight_name] if weight_name else None
    vertex_attributes = network.vs.attributes()
    nodes = network.vs["name"] if "name" in vertex_attributes else range(network.vcount())

    may_be_bipartite = bipartite is not False and not directed
    if may_be_bipartite and "type" in vertex_attributes and set(network.vs["type"]) == {False, True}:
        is_right = {vertex: bool(side) for vertex, side in enumerate(network.vs["type"])}
        graph = build_bipartite_graph(network.get_edgelist(), is_right, weights)
        ordered_nodes = [nodes[vertex] for vertex in graph.nodes]
        return replace_ids(graph, (ordered_nodes[: graph.n_left], ordered_nodes[graph.n_left :]))
    if bipartite:
        raise InputError("a bipartite igraph graph must be undirected and have a boolean vertex attribute 'type'")

    edges = np.fromiter(itertools.chain.from_iterable(network.get_edgelist()), np.int32).reshape(-1, 2)
    graph = build_imported_graph(edges.T, len(nodes), weights, directed, bipartite=None)
    return replace_ids(graph, nodes)
