"""The steps that the importers of other libraries' graphs and the readers of graph files share."""

import dataclasses
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from fastgraph.coercion.columns import as_column, as_list
from fastgraph.errors import InputError
from fastgraph.graph.construction import SELF_LOOPS_DROPPED, GraphNodes
from fastgraph.graph.graph import Graph, build_graph_from_columns
from fastgraph.graph.ids.mapping import BipartiteIds
from fastgraph.graph.ids.numbering import make_ordered_ids


def resolve_weight_attribute(weight: Hashable, attribute_names: Collection[Hashable]) -> Any:
    """Return the element of `attribute_names` that holds the weights, or `None`. Names match in any letter case.

    `weight` follows the convention of `read_graph`: a name or `True` (meaning "weight") requires the attribute, `None`
    selects "weight" if it exists, and `False` selects nothing.
    """
    if weight is False:
        return None
    requested_name = "weight" if weight is None or weight is True else weight
    matches = [name for name in attribute_names if str(name).casefold() == str(requested_name).casefold()]
    if requested_name in matches:
        return requested_name
    if matches:
        return matches[0]
    if weight is None:
        return None
    listed_names = ", ".join(map(repr, attribute_names)) or "none"
    raise InputError(f"the edges have no attribute {requested_name!r}; they have {listed_names}")


def resolve_library_weight_attribute(weight: Hashable, attribute_names: Collection[Hashable]) -> Any:
    """Apply `resolve_weight_attribute` in NetworkX's convention: `None` selects nothing, and "weight" is optional."""
    if weight is None:
        return None
    return resolve_weight_attribute(None if weight == "weight" else weight, attribute_names)


def build_without_unit_weights(build_graph: Callable[[Any], Graph], weights: Any) -> Graph:
    """Return `build_graph(weights)`, or `build_graph(None)` if every input row and every merged edge has weight 1."""
    if weights is None or not np.all(np.asarray(weights) == 1):
        return build_graph(weights)
    unweighted_graph = build_graph(None)
    has_repeats = len(weights) - unweighted_graph.cleaning.get(SELF_LOOPS_DROPPED, 0) != unweighted_graph.n_edges
    if not has_repeats:
        return unweighted_graph
    weighted_graph = build_graph(weights)
    return unweighted_graph if np.all(weighted_graph.csr.weights == 1) else weighted_graph


def add_reverse_edges(edges: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    """Convert undirected (m, 2) `edges`, whose endpoint order is arbitrary, to directed edges in both directions."""
    is_not_loop = edges[:, 0] != edges[:, 1]
    directed_edges = np.concatenate([edges, edges[is_not_loop, ::-1]])
    return directed_edges, None if weights is None else np.append(weights, weights[is_not_loop])


def build_imported_graph(
    endpoints: Iterable[Any],
    nodes: GraphNodes | None,
    weights: Any,
    directed: bool,
    bipartite: bool | None,
    merge_mirrors: bool = False,
) -> Graph:
    """Build a graph from `endpoints`, which is a (sources, targets) pair. Weights that are all 1 are dropped.

    With `bipartite`, the sources are the left side and the targets the right, and `nodes` and `directed` are ignored.
    """
    sources, targets = map(as_column, endpoints)
    if bipartite:
        ambiguous_nodes = set(as_list(sources)) & set(as_list(targets))
        if ambiguous_nodes:
            raise InputError(
                f"cannot tell the sides: node {min(ambiguous_nodes, key=str)!s} is the source of one edge and the "
                "target of another; give each node the attribute 'bipartite', or list each edge from left to right"
            )
        nodes = None
        directed = False

    def build_graph(edge_weights: Any) -> Graph:
        return build_graph_from_columns(
            sources, targets, nodes, edge_weights, directed, bool(bipartite), merge_mirrors=merge_mirrors
        )

    return build_without_unit_weights(build_graph, weights)


def build_bipartite_graph(edges: list[Any], is_right: Mapping[Any, bool], weights: Any) -> Graph:
    """Build a bipartite graph from `edges` in either orientation. `is_right` gives the side of every node."""
    for source, target in edges:
        if is_right[source] == is_right[target]:
            raise InputError(
                f"the edge ({source!r}, {target!r}) lies inside one side; pass bipartite=False to ignore the sides"
            )
    left_nodes = [node for node in is_right if not is_right[node]]
    right_nodes = [node for node in is_right if is_right[node]]
    oriented_edges = [(target, source) if is_right[source] else (source, target) for source, target in edges]

    def build_graph(edge_weights: Any) -> Graph:
        return Graph.from_edges(oriented_edges, (left_nodes, right_nodes), edge_weights, bipartite=True)

    return build_without_unit_weights(build_graph, weights)


def replace_ids(graph: Graph, nodes: Any) -> Graph:
    """Return `graph` with the ids `nodes`, in index order. For a bipartite graph, `nodes` is a (left, right) pair."""
    expected_sizes = (graph.n_left, graph.n_nodes - graph.n_left) if graph.bipartite else (graph.n_nodes,)
    sides = [make_ordered_ids(side) for side in (nodes if graph.bipartite else [nodes])]
    actual_sizes = tuple(map(len, sides))
    if actual_sizes != expected_sizes:
        raise InputError(f"nodes has {actual_sizes} ids where {expected_sizes} are needed")
    return dataclasses.replace(graph, ids=BipartiteIds(*sides) if graph.bipartite else sides[0])
