"""Convert a graph to the types of other libraries. The `to_*` methods of `Graph` document the results."""

from typing import Any

import numpy as np

from fastgraph.errors import import_optional
from fastgraph.graph.base import GraphData
from fastgraph.graph.indexing import list_edge_pairs, list_edge_weights
from fastgraph.graph.structure import get_entry_rows


def to_networkx(graph: GraphData) -> Any:
    networkx = import_optional("networkx", "pip install networkx")
    network = networkx.DiGraph() if graph.directed else networkx.Graph()
    nodes = graph.nodes.tolist()
    if len(set(nodes)) < len(nodes):  # An id occurs on both sides, and NetworkX has one namespace for all nodes.
        nodes = [("left" if index < graph.n_left else "right", node) for index, node in enumerate(nodes)]
    network.add_nodes_from(nodes)
    for name, values in _collect_node_attributes(graph, side_attribute="bipartite").items():
        networkx.set_node_attributes(network, dict(zip(nodes, values.tolist(), strict=True)), name)

    pairs = list_edge_pairs(graph)
    sources = map(nodes.__getitem__, pairs.source.tolist())
    targets = map(nodes.__getitem__, pairs.target.tolist())
    if graph.weighted:
        network.add_weighted_edges_from(zip(sources, targets, list_edge_weights(graph).tolist(), strict=True))
    else:
        network.add_edges_from(zip(sources, targets, strict=True))
    return network


def to_scipy(graph: GraphData) -> Any:
    from scipy import sparse

    csr = graph.csr
    row_count = graph.n_left or graph.n_nodes
    column_count = graph.n_nodes - graph.n_left
    entry_count = csr.indptr[row_count]
    data = csr.weights[:entry_count].copy() if graph.weighted else np.ones(entry_count)
    indices = csr.indices[:entry_count] - graph.n_left
    indptr = csr.indptr[: row_count + 1].astype(np.int32 if entry_count < 2**31 else np.int64)
    return sparse.csr_array((data, indices, indptr), (row_count, column_count))


def to_graph_tool(graph: GraphData) -> Any:
    graph_tool = import_optional("graph_tool", "conda install -c conda-forge graph-tool-base")
    network = graph_tool.Graph(graph.n_nodes, directed=graph.directed)
    network.add_edge_list(np.transpose(list_edge_pairs(graph)))
    properties = {"id": graph.nodes, **_collect_node_attributes(graph, side_attribute="bipartite")}
    for name, values in properties.items():
        network.vp[name] = network.new_vp(_get_graph_tool_value_type(values), vals=values)
    if graph.weighted:
        network.ep["weight"] = network.new_ep("double", vals=list_edge_weights(graph))
    return network


def _get_graph_tool_value_type(values: np.ndarray) -> str:
    if values.dtype != object:
        return "int64_t"
    return "string" if set(map(type, values)) == {str} else "object"


def to_igraph(graph: GraphData) -> Any:
    igraph = import_optional("igraph", "pip install igraph")
    attributes = {**_collect_node_attributes(graph, side_attribute="type"), "name": graph.nodes}
    pairs = list_edge_pairs(graph)
    return igraph.Graph(
        graph.n_nodes,
        zip(pairs.source.tolist(), pairs.target.tolist(), strict=True),
        graph.directed,
        vertex_attrs={name: values.tolist() for name, values in attributes.items()},
        edge_attrs={"weight": list_edge_weights(graph).tolist()} if graph.weighted else {},
    )


def to_edge_index(graph: GraphData) -> tuple[Any, Any]:
    torch = import_optional("torch", "pip install torch")
    csr = graph.csr
    entry_count = csr.indptr[graph.n_nodes]  # The later rows of a directed graph repeat its edges as incoming ones.
    edge_index = np.stack([get_entry_rows(csr)[:entry_count], csr.indices[:entry_count]], dtype=np.int64)
    edge_weight = torch.tensor(csr.weights[:entry_count], dtype=torch.float32) if graph.weighted else None
    return torch.from_numpy(edge_index), edge_weight


def _collect_node_attributes(graph: GraphData, side_attribute: str) -> dict[str, np.ndarray]:
    """Return `graph.attributes`. For a bipartite graph, add `side_attribute`: 0 on the left and 1 on the right."""
    attributes = dict(graph.attributes)
    if graph.bipartite:
        attributes[side_attribute] = (np.arange(graph.n_nodes) >= graph.n_left).astype(np.int64)
    return attributes
