"""Read GraphML, GEXF, GML and node-link JSON, which NetworkX parses."""

import dataclasses
import io
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any
from xml.etree import ElementTree

from fastgraph.errors import InputError, import_optional
from fastgraph.graph.graph import Graph
from fastgraph.io.formats.graph_request import GraphRequest
from fastgraph.io.interop.networkx_import import from_networkx
from fastgraph.io.parse_errors import translate_parse_errors
from fastgraph.io.sources import Source
from fastgraph.io.tables import values

_ENDPOINT_KEYS = ("source", "target")

type _JsonObject = dict[str, Any]


def _read_with_networkx(
    format_name: str, parse: Callable[[ModuleType, Any], Any], data: Any, request: GraphRequest
) -> Graph:
    """Convert the NetworkX graph that `parse(networkx, data)` returns."""
    networkx = import_optional("networkx", "pip install networkx")
    with translate_parse_errors(format_name):
        network = parse(networkx, data)
    names = list(network)
    ids = names if request.options.text_ids else values.parse_integer_names(names)
    if ids is not names:
        network = networkx.relabel_nodes(network, dict(zip(names, ids, strict=True)))
    # For `from_networkx`, "weight" is used only if it exists, and `True` requires it.
    weight = {"weight": True, None: "weight"}.get(request.weight, request.weight)
    graph = from_networkx(network, weight, request.directed, request.bipartite)
    if request.weight is None and not graph.weighted and _has_edge_attribute(network, "value"):
        note = {"edge attribute ignored (weight='value' reads it as weights)": 1}
        return dataclasses.replace(graph, cleaning={**graph.cleaning, **note})
    return graph


def _has_edge_attribute(network: Any, name: str) -> bool:
    return any(name in attributes for *_, attributes in network.edges(data=True))


def _relabel_by_attribute(networkx: ModuleType, network: Any, *attributes: str) -> Any:
    """Return `network` with its nodes named by the first of `attributes` that is distinct for all of them."""
    for attribute in attributes:
        names = networkx.get_node_attributes(network, attribute)
        if len(set(names.values())) == len(network):
            return networkx.relabel_nodes(network, names)
    return network


def _parse_gml(networkx: ModuleType, text: str) -> Any:
    text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)  # Repeated edges are merged later.
    return _relabel_by_attribute(networkx, networkx.parse_gml(text, label="id"), "label", "name")


def _trim_boolean_values(root: ElementTree.Element) -> bool:
    """Remove the whitespace around boolean values, and return whether there was any."""
    boolean_keys = {key.get("id") for key in root.findall("{*}key") if key.get("attr.type") == "boolean"}
    if not boolean_keys:
        return False
    is_modified = False
    for element in root.iterfind(".//{*}data"):
        trimmed_text = (element.text or "").strip()
        if element.get("key") in boolean_keys and element.text != trimmed_text:
            element.text = trimmed_text
            is_modified = True
    return is_modified


def _direct_mixed_edges(graph: ElementTree.Element) -> bool:
    """If an edge overrides the default direction, make all edges directed. Return whether one does."""
    default_direction = "true" if graph.get("edgedefault") == "directed" else "false"
    edges = graph.findall("{*}edge")
    if all(edge.get("directed", default_direction) == default_direction for edge in edges):
        return False
    graph.set("edgedefault", "directed")
    for edge in edges:
        if edge.attrib.pop("directed", default_direction) == "false":  # An undirected edge needs its reverse too.
            reverse_endpoints = {"source": edge.attrib["target"], "target": edge.attrib["source"]}
            ElementTree.SubElement(graph, edge.tag, reverse_endpoints).extend(edge)
    return True


def _normalize_graphml(data: bytes) -> bytes:
    """Rewrite valid GraphML that NetworkX rejects: padded booleans, and directed edges beside undirected ones."""
    root = ElementTree.fromstring(data)
    graphs = root.findall("{*}graph")
    if len(graphs) > 1:
        raise InputError(f"this file holds {len(graphs)} graphs; save each to its own file")
    has_padded_values = _trim_boolean_values(root)
    has_mixed_edges = bool(graphs) and _direct_mixed_edges(graphs[0])
    return ElementTree.tostring(root) if has_padded_values or has_mixed_edges else data


def _parse_graphml(networkx: ModuleType, data: bytes) -> Any:
    graph_count = len(re.findall(rb"<(?:\w+:)?graph[\s>]", data))
    if graph_count > 1 or re.search(rb"boolean|\sdirected\s*=", data):  # Any other file is parsed only once.
        data = _normalize_graphml(data)
    network = networkx.read_graphml(io.BytesIO(data))
    for *_, attributes in network.edges(data=True):
        attributes |= network.graph["edge_default"] | attributes
    if list(network) != [f"n{index}" for index in range(len(network))]:
        return network
    # igraph and graph-tool generate these ids, and keep names and sides in attributes.
    sides = networkx.get_node_attributes(network, "type")
    if set(sides.values()) == {False, True} and all(sides.get(u) != sides.get(v) for u, v in network.edges()):
        networkx.set_node_attributes(network, sides, "bipartite")
    return _relabel_by_attribute(networkx, network, "name")


def _parse_gexf(networkx: ModuleType, data: bytes) -> Any:
    """Parse GEXF 1.3 under either namespace: Gephi has written it with and without "www"."""
    return networkx.read_gexf(io.BytesIO(data.replace(b"http://www.gexf.net/1.3", b"http://gexf.net/1.3")))


def _normalize_node(node: Any) -> _JsonObject:
    """Accept a bare id, and "key" in place of "id"."""
    if not isinstance(node, dict):
        return {"id": node}
    return {"id": node["key"]} | node if "key" in node else node


def _normalize_link(link: Any) -> _JsonObject:
    """Accept an array of a source, a target and a weight, and "from" and "to" in place of "source" and "target"."""
    if not isinstance(link, dict):
        return dict(zip((*_ENDPOINT_KEYS, "weight"), link, strict=False))
    return {"source": link["from"], "target": link["to"]} | link if "from" in link else link


def _resolve_d3_indices(
    nodes: list[_JsonObject], links: list[_JsonObject]
) -> tuple[list[_JsonObject], list[_JsonObject]]:
    """Make `links` refer to node ids, where D3 has named nodes and gives endpoints by their index in `nodes`."""
    ids = [node.get("id", node.get("name")) for node in nodes]
    if not nodes or not all(isinstance(node_id, str) for node_id in ids):
        return nodes, links
    has_index_links = bool(links) and all(type(link[key]) is int for link in links for key in _ENDPOINT_KEYS)
    if has_index_links and len(set(ids)) < len(ids):
        ids = list(range(len(nodes)))  # Repeated names cannot be ids.
    elif has_index_links and not all(str(node_id).isdecimal() for node_id in ids):
        links = [link | {key: ids[link[key]] for key in _ENDPOINT_KEYS} for link in links]
    return [node | {"id": node_id} for node, node_id in zip(nodes, ids, strict=True)], links


def _parse_node_link(networkx: ModuleType, document: _JsonObject) -> Any:
    """Parse the node-link JSON of NetworkX and of D3."""
    links = list(map(_normalize_link, document["edges" if "edges" in document else "links"]))
    nodes = list(map(_normalize_node, document.get("nodes", [])))
    if not all("source" in link and "target" in link for link in links):
        raise InputError("each link of node-link JSON needs 'source' and 'target', or 'from' and 'to'")
    nodes, links = _resolve_d3_indices(nodes, links)
    normalized = {"directed": bool(document.get("directed")), "multigraph": True, "nodes": nodes, "edges": links}
    network = networkx.node_link_graph(normalized, edges="edges")
    if nodes and len(network) > len(nodes):
        raise InputError(f"a link names the node {list(network)[-1]!r}, which is not in the list of nodes")
    return network


def read_gml(source: Source, request: GraphRequest) -> Graph:
    return _read_with_networkx("GML", _parse_gml, source.read_text(), request)


def read_graphml(source: Source, request: GraphRequest) -> Graph:
    return _read_with_networkx("GraphML", _parse_graphml, source.stream.read(), request)


def read_gexf(source: Source, request: GraphRequest) -> Graph:
    return _read_with_networkx("GEXF", _parse_gexf, source.stream.read(), request)


def read_node_link(document: _JsonObject, request: GraphRequest) -> Graph:
    return _read_with_networkx("node-link JSON", _parse_node_link, document, request)
