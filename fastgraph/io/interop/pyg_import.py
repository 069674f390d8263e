"""Import a graph from PyTorch Geometric (PyG)."""

from __future__ import annotations  # `inspect.signature` must not evaluate the types of optional libraries.

import dataclasses
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from fastgraph.errors import InputError
from fastgraph.graph.construction import GraphNodes
from fastgraph.graph.graph import Graph
from fastgraph.graph.ids.numbering import NodesOrCount, make_ordered_ids
from fastgraph.graph.structure import make_csr
from fastgraph.io.interop.common import build_imported_graph, build_without_unit_weights, replace_ids

if TYPE_CHECKING:
    from torch_geometric.data import Data, HeteroData

_DEFAULT_WEIGHT_ATTRIBUTES = ("edge_weight", "weight", "edge_attr")


def from_edge_index(
    edge_index: ArrayLike | Data | HeteroData,
    nodes: GraphNodes | None = None,
    weights: ArrayLike | Literal[False] | None = None,
    directed: bool | None = None,
    *,
    weight: str | bool | None = None,
) -> Graph:
    """Convert an `edge_index` tensor, or a `Data` or `HeteroData` object, of PyTorch Geometric.

    Parameters
    ----------
    edge_index : tensor or array of shape (2, m), Data or HeteroData
        The node indices of the sources and the targets, or an object that holds them. A `HeteroData` must have one
        edge type, apart from its `rev_` reverse. The graph is bipartite if that type joins two node types.
    nodes : iterable or int, optional
        The node ids in index order, or the number of nodes. For a bipartite graph, pass a (left, right) pair of these.
        The default is the object's number of nodes, or else the largest index plus 1.
    weights : tensor or array of shape (m,), optional
        The weight of each edge, which overrides an object's own weights. If all weights are 1 after merging, the
        graph is unweighted.
    directed : bool, optional
        Whether the graph is directed. By default it is, unless every edge occurs in both directions with equal weight.
    weight : str or bool, optional
        The attribute of a `Data` or `HeteroData` object that holds the weights, or `False` to ignore weights. The
        default is the first of `edge_weight`, `weight` and `edge_attr` that has one number per edge.

    Returns
    -------
    Graph
        The converted graph.

    Raises
    ------
    InputError
        If `edge_index` has the wrong shape, a `HeteroData` has several edge types, `weight` names no suitable
        attribute, or a weight is invalid.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.from_edge_index([[0, 1, 1, 2], [1, 0, 2, 1]], nodes=["a", "b", "c"])
    >>> graph.kind, graph.edges().tolist()
    ('undirected', [['a', 'b'], ['b', 'c']])
    """
    if weight is False or weights is False:
        weight = False
        weights = None
    data: Any = edge_index
    node_counts = None  # One count for each node type.
    if hasattr(data, "edge_types"):
        data, node_counts = _select_edge_store(data)
    if hasattr(data, "edge_index"):
        if data.edge_index is None:
            raise InputError("the data has no edge_index")
        node_counts = node_counts or [data.num_nodes]
        if weights is None:
            weights = _find_weights(data, weight)
        edge_index = data.edge_index
    elif weight is not None and weight is not False:
        raise InputError(f"weight={weight!r} names an attribute of a Data object; give a tensor's values as weights=")

    endpoints = _convert_tensor(edge_index)
    weights = _convert_tensor(weights)
    if np.ndim(endpoints) != 2 or len(endpoints) != 2:
        raise InputError(f"edge_index must have the shape (2, m), not {np.shape(endpoints)}")

    if node_counts is not None and len(node_counts) == 2:
        graph = build_without_unit_weights(
            lambda values: Graph.from_edges(endpoints.T, node_counts, values, bool(directed), bipartite=True), weights
        )
        return graph if nodes is None else replace_ids(graph, nodes)

    if nodes is None:
        nodes = node_counts[0] if node_counts else int(np.max(endpoints, initial=-1)) + 1
    ids = make_ordered_ids(cast(NodesOrCount, nodes))
    graph = build_imported_graph(
        endpoints, len(ids), weights, directed=directed is not False, bipartite=None, merge_mirrors=True
    )
    if directed is None:
        graph = _drop_direction_if_symmetric(graph)
    return dataclasses.replace(graph, ids=ids)


def _convert_tensor(value: Any) -> Any:
    """Return a PyTorch tensor as a NumPy array, and any other value unchanged."""
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value


def _select_edge_store(data: Any) -> tuple[Any, list[int]]:
    """Return the one edge store of a `HeteroData`, and the node count of each node type that it joins."""
    forward_types = [edge_type for edge_type in data.edge_types if not edge_type[1].startswith("rev_")]
    edge_types = forward_types or data.edge_types
    if len(edge_types) != 1:
        raise InputError(
            f"a graph has one edge type, and this HeteroData has {edge_types}; select one with data.edge_type_subgraph"
        )
    source_type, _, target_type = edge_types[0]
    store = data[edge_types[0]]

    def count_nodes(node_type: str, indices: Any) -> int:
        declared_count = data[node_type].num_nodes if node_type in data.node_types else None
        return declared_count or int(indices.max()) + 1

    if source_type == target_type:
        return store, [count_nodes(source_type, store.edge_index)]
    sources, targets = store.edge_index
    return store, [count_nodes(source_type, sources), count_nodes(target_type, targets)]


def _find_weights(store: Any, weight: str | bool | None) -> Any:
    """Return the vector of weights that the option `weight` selects from a `Data` or an edge store, or `None`."""
    if weight is False:
        return None
    edge_count = store.edge_index.shape[-1]
    names = _DEFAULT_WEIGHT_ATTRIBUTES if weight is None or weight is True else (weight,)
    for name in names:
        values = getattr(store, name, None)
        if values is not None and tuple(np.shape(values)) in ((edge_count,), (edge_count, 1)):
            if edge_count and values.min() < 0:
                raise InputError(f"the edge attribute {name!r} has negative values; pass weight=False to ignore it")
            return values.reshape(edge_count)
    if weight is not None:
        raise InputError(f"the data has no edge attribute for weight={weight!r} with one number for each edge")
    return None


def _drop_direction_if_symmetric(graph: Graph) -> Graph:
    """If the outgoing rows of a directed `graph` equal its incoming rows, return the undirected graph of those rows."""
    csr = graph.csr
    out_indptr = csr.indptr[: graph.n_nodes + 1]
    in_indptr = csr.indptr[graph.n_nodes :] - graph.n_edges
    out_indices, in_indices = np.split(csr.indices, 2)
    out_weights, in_weights = np.split(csr.weights, 2)
    is_symmetric = (
        np.array_equal(out_indptr, in_indptr)
        and np.array_equal(out_indices, in_indices)
        and np.array_equal(out_weights, in_weights)
    )
    if not is_symmetric:
        return graph
    undirected_csr = make_csr(out_indptr.copy(), out_indices.copy(), out_weights.copy(), incoming=0)
    return dataclasses.replace(graph, csr=undirected_csr, directed=False)
