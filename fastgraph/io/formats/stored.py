"""Open a stored graph under the options of `read_graph`."""

from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph
from fastgraph.graph.unpacking import open_graph
from fastgraph.io.formats.graph_request import GraphRequest
from fastgraph.io.sources import Source


def read_stored_graph(source: Source, request: GraphRequest) -> Graph:
    """Map the file into memory. `request` may drop weights and direction, but cannot add them."""
    if source.path is None:
        raise InputError("a stored graph is mapped into memory, so it must be a plain, uncompressed file")
    graph = open_graph(source.path)
    requested_kind = {"directed": request.directed, "bipartite": request.bipartite, "weighted": request.weight}
    for kind, is_requested in requested_kind.items():
        if is_requested and not getattr(graph, kind):
            raise InputError(f"the stored graph is not {kind}; convert its source again with that option")
    if request.bipartite is False and graph.bipartite:
        raise InputError("the stored graph is bipartite, and its two sides cannot be merged")
    if request.weight is False and graph.weighted:
        graph = graph.unweighted()
    return graph.undirected() if request.directed is False else graph
