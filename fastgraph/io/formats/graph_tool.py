"""Build a graph from graph-tool's `.gt` file."""

import dataclasses

import numpy as np
import pyarrow as pa

from fastgraph.errors import CorruptFileError, InputError
from fastgraph.graph.graph import Graph
from fastgraph.io.formats.graph_request import GraphRequest
from fastgraph.io.formats.gt_parser import Properties, parse_gt
from fastgraph.io.interop.common import add_reverse_edges, build_imported_graph, resolve_weight_attribute
from fastgraph.io.sources import Source


def _get_filter_mask(properties: Properties, name: str, count: int) -> np.ndarray:
    """Return which of `count` vertices or edges the saved filter `name` keeps: all, if there is no such filter."""
    mask = properties.get(name, np.ones(count))
    if not isinstance(mask, np.ndarray):
        raise CorruptFileError(f"damaged: {name} is not a mask")
    return mask != 0


def read_gt(source: Source, request: GraphRequest) -> Graph:
    """Read a graph whose ids are vertex indices. A vertex property "name" or "label" becomes an attribute."""
    network = parse_gt(source.stream.read())
    node_properties = network.node_properties
    edge_properties = network.edge_properties
    node_mask = _get_filter_mask(node_properties, "_Graph__save__vfilter", network.n_nodes)
    edge_mask = _get_filter_mask(edge_properties, "_Graph__save__efilter", len(network.source))
    edge_mask &= node_mask[network.source] & node_mask[network.target]
    edges = np.stack([network.source[edge_mask], network.target[edge_mask]], axis=1)
    weight_name = resolve_weight_attribute(request.weight, edge_properties)
    if weight_name and not isinstance(edge_properties[weight_name], np.ndarray):
        raise InputError(f"the edge property {weight_name!r} does not hold plain numbers")
    if "_Graph__reversed" in network.graph_properties:
        edges = edges[:, ::-1]
    weights = edge_properties[weight_name][edge_mask] if weight_name else None
    if request.directed and not network.directed and not request.bipartite:
        edges, weights = add_reverse_edges(edges, weights)
    directed = network.directed if request.directed is None else request.directed
    graph = build_imported_graph(edges.T, np.flatnonzero(node_mask), weights, directed, request.bipartite)
    names = node_properties.get("name", node_properties.get("label"))
    if not isinstance(names, pa.Array):
        return graph
    encoded_names = names.view(pa.large_binary()).take(graph.nodes).to_pylist()  # They may not be valid UTF-8.
    decoded_names = [name.decode(errors="replace") for name in encoded_names]
    return dataclasses.replace(graph, attributes={"name": np.array(decoded_names, object)})
