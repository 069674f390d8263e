"""Read Pajek's `.net` format. NetworkX's parser misreads neighbor lists, and files with both arcs and edges."""

import dataclasses
import re

import numpy as np

from fastgraph.coercion import columns
from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph
from fastgraph.io.formats.graph_request import GraphRequest, validate_node_count
from fastgraph.io.interop.common import build_bipartite_graph, build_imported_graph, resolve_weight_attribute
from fastgraph.io.sources import Source
from fastgraph.io.tables.values import parse_integer_names

_TOKEN = re.compile(r'"([^"]*)"|(\S+)')
_LINK_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_IGNORED_SECTION = "ignored"
"""Any section that is not part of the network, such as a project's `*Partition` or `*Vector`."""
_DEFAULT_WEIGHT = 1.0
_MAX_QUOTED_LENGTH = 80

type Link = tuple[int, int, float]
"""A source vertex, a target vertex and a weight."""


@dataclasses.dataclass
class PajekNetwork:
    """The content of a Pajek file. Vertices are numbered from 1.

    Attributes:
        node_count: the number of vertices.
        left_count: in a two-mode network, the number of vertices of the first mode, which come first; otherwise 0.
        labels: the label of each vertex that is listed.
        arcs: the directed links.
        edges: the undirected links.
    """

    node_count: int = 0
    left_count: int = 0
    labels: dict[int, str] = dataclasses.field(default_factory=dict)
    arcs: list[Link] = dataclasses.field(default_factory=list)
    edges: list[Link] = dataclasses.field(default_factory=list)


class _PajekParser:
    """Fills `network` from one line at a time. An invalid line raises a `ValueError`."""

    def __init__(self) -> None:
        self.network = PajekNetwork()
        self._section = ""
        self._section_row = 0

    def parse_line(self, tokens: list[str]) -> None:
        self._section_row += 1
        if tokens[0].startswith("*"):
            self._start_section(tokens[0].lower(), tokens[1:])
        elif self._section == "*vertices":
            label = tokens[1] if len(tokens) > 1 else tokens[0]
            self.network.labels[self._parse_vertex(tokens[0])] = label
        elif self._section in _LINK_SECTIONS:
            links = self.network.edges if "edges" in self._section else self.network.arcs
            links.extend(self._parse_links(tokens))
        elif self._section != _IGNORED_SECTION:
            raise ValueError("expected *Vertices; if this is a table of edges, pass format='text'")

    def _start_section(self, keyword: str, arguments: list[str]) -> None:
        network = self.network
        # A partition or a vector has a *Vertices line too.
        declares_vertices = keyword == "*vertices" and self._section != _IGNORED_SECTION
        if network.node_count and (declares_vertices or keyword == "*network"):
            raise ValueError("a second network starts here; save each to its own file")
        if declares_vertices:
            if not arguments:
                raise ValueError("*Vertices needs the number of vertices")
            self._section = keyword
            network.node_count = int(arguments[0])
            network.left_count = int(arguments[1]) if len(arguments) > 1 else 0
        elif keyword in _LINK_SECTIONS:
            self._section = keyword
            self._section_row = 0
        elif network.node_count:
            self._section = _IGNORED_SECTION
        else:
            self._section = "*network"  # A title, such as *Description.

    def _parse_vertex(self, token: str | int) -> int:
        vertex = int(token)
        if not 1 <= vertex <= self.network.node_count:
            raise ValueError(f"there is no vertex {token}")
        return vertex

    def _parse_links(self, tokens: list[str]) -> list[Link]:
        if self._section == "*matrix":
            cells = enumerate(map(float, tokens), start=self.network.left_count + 1)
            return [
                (self._parse_vertex(self._section_row), self._parse_vertex(column), weight)
                for column, weight in cells
                if weight
            ]
        if self._section.endswith("list"):
            return [(self._parse_vertex(tokens[0]), self._parse_vertex(token), _DEFAULT_WEIGHT) for token in tokens[1:]]
        source, target, *attributes = tokens
        has_weight = attributes and not attributes[0].isalpha()  # A word starts a drawing option, such as "c Blue".
        weight = float(attributes[0]) if has_weight else _DEFAULT_WEIGHT
        return [(self._parse_vertex(source), self._parse_vertex(target), weight)]


def parse_pajek(text: str) -> PajekNetwork:
    """Parse a `.net` file, or a project file, whose partitions and vectors are skipped."""
    parser = _PajekParser()
    for line_number, line in enumerate(text.splitlines(), start=1):
        tokens = [quoted or unquoted for quoted, unquoted in _TOKEN.findall(line)]
        if not tokens or tokens[0].startswith(("%", "#")):
            continue
        try:
            parser.parse_line(tokens)
        except ValueError as error:
            excerpt = line[:_MAX_QUOTED_LENGTH]
            raise InputError(f"line {line_number:,} ({excerpt!r}) is not valid Pajek: {error}") from None
    return parser.network


def _extract_weights(links: list[Link], request: GraphRequest) -> list[float] | None:
    if not resolve_weight_attribute(request.weight, ["weight"]):
        return None
    weights = [weight for _, _, weight in links]
    # If every link has the default weight, repeated lines must not add up to weights.
    return None if set(weights) == {_DEFAULT_WEIGHT} else weights


def read_pajek(source: Source, request: GraphRequest) -> Graph:
    """Read a network whose ids are its labels if those are distinct, and otherwise the vertex numbers.

    In a directed graph, an undirected edge becomes an arc in each direction.
    """
    network = parse_pajek(source.read_text())
    links = network.arcs + network.edges
    validate_node_count(network.node_count, len(links) + len(network.labels))
    directed = bool(network.arcs) if request.directed is None else request.directed
    is_two_mode = bool(network.left_count) and request.bipartite is not False
    if directed and not (is_two_mode or request.bipartite):
        links += [(v, u, weight) for u, v, weight in network.edges if u != v]

    vertices = list(range(1, network.node_count + 1))
    labels = [network.labels.get(vertex, str(vertex)) for vertex in vertices]
    has_distinct_labels = len(set(labels)) == len(labels)
    ids = parse_integer_names(labels) if has_distinct_labels else vertices
    edges = [(ids[u - 1], ids[v - 1]) for u, v, _ in links]
    weights = _extract_weights(links, request)
    if is_two_mode:
        is_right_side = {node: index >= network.left_count for index, node in enumerate(ids)}
        graph = build_bipartite_graph(edges, is_right_side, weights)
    else:
        endpoints = columns.get_pair_columns(edges)
        graph = build_imported_graph(endpoints, ids, weights, directed, request.bipartite)
    if has_distinct_labels:
        return graph
    return dataclasses.replace(graph, attributes={"name": np.array(labels, object)[graph.nodes - 1]})
