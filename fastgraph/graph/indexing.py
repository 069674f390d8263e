"""Operations on a graph in node indices, for the layers above. `Graph`'s own methods take and return ids."""

import dataclasses

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.coercion.columns import Column, get_pair_columns, get_value
from fastgraph.errors import InputError
from fastgraph.execution.memory import require_memory
from fastgraph.execution.threads import use_shared_pool
from fastgraph.graph import structure
from fastgraph.graph.base import GraphData
from fastgraph.graph.cache import cache_per_graph
from fastgraph.graph.ids.mapping import BipartiteIds, NodeIds, gather_values, make_read_only
from fastgraph.graph.pair_sampling import list_edges
from fastgraph.graph.pairs import Pairs
from fastgraph.protocols import PairsLike

_BYTES_PER_REMOVED_EDGE = 16


def count_bytes(graph: GraphData) -> int:
    """Return the size of the CSR and event arrays."""
    csr = graph.csr
    return sum(array.nbytes for array in (csr.indptr, csr.indices, csr.weights, *(graph.events or ())))


def get_side_ids(graph: GraphData) -> tuple[NodeIds, NodeIds]:
    """Return the ids that a pair's source may have, and those that its target may have."""
    if isinstance(graph.ids, BipartiteIds):
        return graph.ids.left, graph.ids.right
    return graph.ids, graph.ids


def index_pairs(graph: GraphData, pairs: PairsLike, loops: bool = False) -> Pairs:
    """Convert pairs of ids to indices. An unknown id is an error, and so is a self-loop unless `loops` is set."""
    sources, targets = get_pair_columns(pairs)
    return index_columns(graph, sources, targets, loops)


def index_columns(graph: GraphData, sources: Column, targets: Column, loops: bool = False) -> Pairs:
    """Do the work of `index_pairs` on two columns of ids."""
    if isinstance(graph.ids, BipartiteIds):
        source = graph.ids.left.index(sources, "the left side of the graph")
        target = graph.ids.right.index(targets, "the right side of the graph") + graph.n_left
        return Pairs(source, target)
    pairs = Pairs(graph.ids.index(sources), graph.ids.index(targets))
    if not loops:
        is_loop = pairs.source == pairs.target
        if is_loop.any():
            node = get_value(sources, int(is_loop.argmax()))
            raise InputError(f"the pair ({node!r}, {node!r}) joins a node to itself")
    return pairs


def get_pair_ids(graph: GraphData, pairs: Pairs) -> np.ndarray:
    """Convert pairs of indices to an (m, 2) array of ids."""
    return graph.ids.take(np.stack(pairs, axis=1))


def list_edge_pairs(graph: GraphData) -> Pairs:
    """Return each edge once, in the order of `graph.edges()`."""
    pairs, _ = list_edges(graph, include_weights=False)
    return pairs


def list_edge_weights(graph: GraphData) -> np.ndarray:
    """Return the weight of each of `list_edge_pairs(graph)`, or ones if the graph is unweighted."""
    if not graph.weighted:
        return np.ones(graph.n_edges)
    _, weights = list_edges(graph, include_weights=True)
    return weights


def list_input_rows(graph: GraphData) -> tuple[Pairs, np.ndarray | None, np.ndarray | None]:
    """Return the pairs, weights and times that rebuild `graph`: its events if it has times, and otherwise its edges."""
    events = graph.events
    if events is not None:
        return Pairs(events.source, events.target), events.weight if graph.weighted else None, events.time
    pairs, weights = list_edges(graph, include_weights=graph.weighted)
    return pairs, weights if graph.weighted else None, None


def orient_pairs(graph: GraphData, pairs: Pairs) -> Pairs:
    """Return the canonical form of each pair: the smaller index comes first, unless the graph is directed."""
    return pairs if graph.directed else Pairs(np.minimum(*pairs), np.maximum(*pairs))


def contains_pairs(graph: GraphData, pairs: Pairs) -> np.ndarray:
    """Return whether each pair is an edge."""
    return structure.find_entries(graph.csr, pairs.source, pairs.target) >= 0


@cache_per_graph
def get_row_strengths(graph: GraphData) -> np.ndarray:
    """Return the total weight of each CSR row, as float64. In an unweighted graph, this is its degree."""
    if graph.weighted:
        return structure.sum_by_row(graph.csr, graph.csr.weights)
    return np.diff(graph.csr.indptr).astype(np.float64)


@use_shared_pool()
def remove_edge_pairs[GraphType: GraphData](graph: GraphType, edges: Pairs) -> GraphType:
    """Return a copy of `graph` with all its nodes, but without `edges`, each of which must be an edge of `graph`."""
    csr = graph.csr
    require_memory(
        csr.indices.nbytes + csr.weights.nbytes + 3 * csr.indptr.nbytes + _BYTES_PER_REMOVED_EDGE * edges.size,
        "a training copy of the graph",
        "evaluate on a subgraph, or on a machine with more memory",
    )
    removed_csr, _ = structure.build_csr(edges.source, edges.target, graph.n_nodes, graph.directed)
    remaining_csr = structure.remove_entries(csr, removed_csr)
    events = graph.events
    if events is not None:
        events = events.select(structure.find_entries(remaining_csr, events.source, events.target) >= 0)
    return dataclasses.replace(graph, csr=remaining_csr, cleaning={}, events=events)


@use_shared_pool()
def induce_subgraph[GraphType: GraphData](graph: GraphType, node_mask: np.ndarray) -> GraphType:
    """Return the subgraph of the nodes for which `node_mask` is set."""
    if node_mask.all():
        return graph
    nodes = np.flatnonzero(node_mask)
    new_indices = np.cumsum(node_mask, dtype=np.int32) * node_mask - 1  # A removed node gets -1.

    # Put the remaining nodes in group 0 to filter the entries, then delete the rows of the other nodes.
    csr = structure.filter_within_groups(graph.csr, np.minimum(new_indices, 0))
    row_mask = np.tile(node_mask, 2 if graph.directed else 1)
    indptr = np.concatenate([[0], csr.indptr[1:][row_mask]])
    incoming = len(nodes) if graph.directed else 0
    csr = structure.make_csr(indptr, gather_values(new_indices, csr.indices), csr.weights, incoming)

    events = graph.events
    if events is not None:
        source = gather_values(new_indices, events.source)
        target = gather_values(new_indices, events.target)
        events = events._replace(source=source, target=target).select((source >= 0) & (target >= 0))
    attributes = {name: values[nodes] for name, values in graph.attributes.items()}
    return dataclasses.replace(graph, csr=csr, ids=graph.ids.select(nodes), attributes=attributes, events=events)


@cache_per_graph
def get_inverse_strengths(graph: GraphData) -> np.ndarray:
    """Return 1 / the total weight of each CSR row, or 0 where that total is 0."""
    return make_read_only(divide_or_zero(1.0, get_row_strengths(graph)))
