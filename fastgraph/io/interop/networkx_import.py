"""Import a graph from NetworkX."""

from __future__ import annotations  # `inspect.signature` must not evaluate the types of optional libraries.

import itertools
from collections.abc import Hashable
from typing import TYPE_CHECKING

from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph
from fastgraph.io.interop.common import build_bipartite_graph, build_imported_graph, resolve_library_weight_attribute

if TYPE_CHECKING:
    import networkx


def from_networkx(
    network: networkx.Graph,
    weight: Hashable = "weight",
    directed: bool | None = None,
    bipartite: bool | None = None,
) -> Graph:
    """Convert a NetworkX graph, keeping the order of its nodes.

    Parameters
    ----------
    network : networkx.Graph
        Any NetworkX graph. The parallel edges of a multigraph are merged, and their weights are summed.
    weight : str, bool or None, default "weight"
        The edge attribute that holds the weights, in any letter case. An edge without it has weight 1. The default
        attribute need not exist. Pass `None` or `False` to ignore weights, as NetworkX's link scores do. If all
        weights are 1 after merging, the graph is unweighted.
    directed : bool, optional
        Whether the graph is directed. The default follows `network`. If true, an undirected edge becomes an edge in
        each direction.
    bipartite : bool, optional
        Whether the graph is bipartite. By default, an undirected graph is bipartite if every node has the attribute
        "bipartite". If true and the nodes lack that attribute, the sources are the left side.

    Returns
    -------
    Graph
        The converted graph, whose ids are the nodes of `network`.

    Raises
    ------
    InputError
        If `network` is not a NetworkX graph, `weight` names no attribute, a weight is invalid, or the edges of a
        bipartite graph are inconsistent with its sides.

    Examples
    --------
    >>> import fastgraph as fg
    >>> import networkx as nx
    >>> fg.from_networkx(nx.karate_club_graph())
    Graph(34 nodes, 78 edges, weighted, undirected)
    >>> fg.from_networkx(nx.karate_club_graph(), weight=None)
    Graph(34 nodes, 78 edges, undirected)
    """
    if not hasattr(network, "is_multigraph"):
        raise InputError(f"expected a NetworkX graph, not {type(network).__name__}")
    if directed is None:
        directed = network.is_directed() and not bipartite
    elif directed and not network.is_directed():
        network = network.to_directed(as_view=True)

    # The list is flat, because keeping a tuple for each edge would trigger many garbage collections.
    edge_fields = list(itertools.chain.from_iterable(network.edges(data=True)))
    sources = edge_fields[0::3]
    targets = edge_fields[1::3]
    edge_attributes = edge_fields[2::3]
    attribute_names = dict.fromkeys(itertools.chain.from_iterable(filter(None, edge_attributes)))
    weight_name = resolve_library_weight_attribute(weight, attribute_names)
    weights = None if weight_name is None else [attributes.get(weight_name, 1) for attributes in edge_attributes]

    node_sides = dict(network.nodes(data="bipartite"))
    has_sides = bool(node_sides) and None not in node_sides.values()
    if bipartite is not False and has_sides and not directed:
        left_side = min(node_sides.values(), key=str)
        is_right = {node: side != left_side for node, side in node_sides.items()}
        return build_bipartite_graph(list(zip(sources, targets, strict=True)), is_right, weights)
    return build_imported_graph((sources, targets), list(network), weights, directed, bipartite)
