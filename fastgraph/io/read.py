"""Read a graph from any supported file."""

import importlib
import os
from typing import Any, Unpack

from fastgraph.errors import AmbiguousInputError, InputError
from fastgraph.graph.graph import Graph
from fastgraph.io.ambiguity import verify_readings
from fastgraph.io.format_detection import TABLE_FORMATS
from fastgraph.io.formats.graph_request import GraphRequest
from fastgraph.io.memory_estimates import require_memory_to_read
from fastgraph.io.partitions import Partition, is_file, list_partitions
from fastgraph.io.sources import Source, open_source
from fastgraph.io.tables.edges import EdgeChunks, EdgeReader
from fastgraph.io.tables.json_tables import convert_json, parse_json
from fastgraph.io.tables.options import TableOptions, TextOptions, is_column_requested
from fastgraph.io.tables.schema import TableSchema
from fastgraph.io.tables.typed import wrap_arrow_table
from fastgraph.protocols import ColumnKey, FileLike

_MAX_TRIAL_BYTES = 16_000_000
"""Up to this file size, each suggested reading is tried before an error lists it."""
_GRAPH_READERS = {
    "stored": ("stored", "read_stored_graph"),
    "npz": ("matrices", "read_npz"),
    "mtx": ("matrices", "read_matrix_market"),
    "gt": ("graph_tool", "read_gt"),
    "pajek": ("pajek", "read_pajek"),
    "graphml": ("networkx_formats", "read_graphml"),
    "gexf": ("networkx_formats", "read_gexf"),
    "gml": ("networkx_formats", "read_gml"),
    "node_link": ("networkx_formats", "read_node_link"),
    "adjlist": ("adjacency", "read_adjacency_list"),
    "sif": ("adjacency", "read_sif"),
    "metis": ("adjacency", "read_metis"),
    "edge_index": ("adjacency", "read_edge_index"),
}
"""The module in `formats` and the function for each format that is not a table. Each is imported at first use."""
_TABLE_LIKE_FORMATS = ("sif", "adjlist", "metis")
"""A file with the suffix of one of these formats may really be a text table."""


def read_graph(
    path: FileLike,
    source: ColumnKey | None = None,
    target: ColumnKey | None = None,
    weight: ColumnKey | bool | None = None,
    time: ColumnKey | bool | None = None,
    *,
    directed: bool | None = None,
    bipartite: bool | None = None,
    edge_label: ColumnKey | bool | None = None,
    **text_options: Unpack[TextOptions],
) -> Graph:
    r"""Read a graph from a table of edges or a graph file.

    The manual's page on files lists the formats, and the rules that infer a table's separator, header, columns and
    graph kind. An option that is passed overrides its rule.

    Parameters
    ----------
    path : str, path or file object
        A file, a directory of partitions, a glob pattern, a file object, or "-" for standard input.
    source, target : str or int, optional
        The endpoint columns, by name in any letter case or by position from 0. By default they are inferred.
    weight : str, int or bool, optional
        The column or edge attribute with the weights; `True` stands for "weight". A table has no weights unless this
        names a column, or fastgraph recorded one in the file. Other formats keep the weights that they declare.
        `False` drops weights.
    time : str, int or bool, optional
        A column of Unix times or dates, for splitting by time. `False` drops the times that fastgraph recorded.
    directed : bool, optional
        Whether edges have a direction. The default is what the file declares, and otherwise `False`.
    bipartite : bool, optional
        Whether sources and targets are separate id spaces, as users and items are. The default is what the file
        declares, or what its endpoint columns show.
    edge_label : str, int or False, optional
        A column with 1 for an edge and 0 for a row to skip, or `False` if every row is an edge.
    **text_options
        How the file is parsed. Each option is inferred unless it has a default here.

        - `format`: the name of a format, or a suffix such as "csv". It overrides the file's suffix.
        - `sheet`: the name of a worksheet, or of a member of a zip archive.
        - `sep`: one character or "::". A space stands for any run of spaces and tabs.
        - `header`: whether the first row names the columns.
        - `footer`: whether the last row is a total, to be skipped.
        - `encoding`: any of Python's codecs. The default is "utf-8".
        - `comment`: the characters that start a comment line, or "" for none.
        - `quote`: '"' if double quotes enclose fields, or "" if they are ordinary characters.
        - `decimal`: "." or ",", the decimal mark of numbers.
        - `time_format`: a `strptime` format for times.
        - `text_ids`: whether ids stay text even if all are integers. The default is `False`.

    Returns
    -------
    Graph
        The graph. Its `cleaning` counts every line that was skipped and every edge that was dropped or merged.

    Raises
    ------
    AmbiguousInputError
        If a table can be read in several ways. The message gives the options that select each.
    InputError
        If the format is unsupported, the content is invalid, or an option does not apply.
    MemoryError
        If the file is too large to read into memory. `convert` handles such files.

    Examples
    --------
    >>> import fastgraph as fg
    >>> import io
    >>> graph = fg.read_graph(io.StringIO("From;To;Km\nalice;bob;5\nbob;carol;7\n"), weight="km")
    >>> graph.nodes
    array(['alice', 'bob', 'carol'], dtype=object)
    >>> graph.weights()
    array([5., 7.])
    """
    reader = EdgeReader(source, target, weight, time, edge_label, directed, bipartite, TableOptions(**text_options))
    graph, _ = read_graph_and_schema(path, reader)
    return graph


def read_graph_and_schema(path: FileLike, reader: EdgeReader) -> tuple[Graph, TableSchema]:
    """Return the graph and the schema that it was read with. The schema of a graph file has no columns."""
    partitions = list_partitions(path)
    require_memory_to_read(path, partitions, reader.options, "store it first with convert, which uses the disk")
    try:
        return _read_partitions(partitions, reader)
    except AmbiguousInputError as error:
        files = [partition.path for partition in partitions]
        can_try_readings = all(map(is_file, files)) and sum(map(os.path.getsize, files)) <= _MAX_TRIAL_BYTES
        if not can_try_readings:
            raise
        raise verify_readings(
            error, lambda options: _read_partitions(partitions, reader.make_trial_reader(options))
        ) from None


def _read_partitions(partitions: list[Partition], reader: EdgeReader) -> tuple[Graph, TableSchema]:
    chunks: EdgeChunks = {}
    for partition in partitions:
        with open_source(partition.path, reader.options) as source:
            # Only its content shows whether a JSON file is a table or a node-link graph.
            document = parse_json(source.read_text()) if source.format == "json" else None
            if _is_node_link_document(document):
                source.format = "node_link"
            if source.format not in TABLE_FORMATS and len(partitions) == 1:
                graph = _read_graph_file(source, document, reader)
                return graph, TableSchema(source.format, None, None, {}, graph.directed, graph.bipartite)
            typed_table = wrap_arrow_table(convert_json(document)) if source.format == "json" else None
            for chunk in reader.iterate_chunks(source, partition.key_values, typed_table=typed_table):
                for role, role_chunks in chunk.items():
                    chunks.setdefault(role, []).extend(role_chunks)
    if not chunks:
        raise InputError(f"{source.name} holds no edges")
    graph = reader.build_graph(chunks)
    assert reader.schema is not None
    return graph, reader.schema


def _is_node_link_document(document: Any) -> bool:
    return isinstance(document, dict) and any(isinstance(document.get(key), list) for key in ("edges", "links"))


def _read_graph_file(source: Source, document: Any, reader: EdgeReader) -> Graph:
    """Read a format that is not a table. `document` is the parsed content of a JSON file, and otherwise `None`."""
    if source.format not in _GRAPH_READERS:
        raise InputError(
            f"a {source.format} file is not read as a graph; load it and use Graph.from_edges or from_scipy"
        )
    for option in ("source", "target", "time", "edge_label"):
        if is_column_requested(getattr(reader, option)):
            advice = "; to read it as a table, pass format='text'" if source.format in _TABLE_LIKE_FORMATS else ""
            raise InputError(f"{option}= names a column, and a {source.format} file has none{advice}")
    module_name, function_name = _GRAPH_READERS[source.format]
    read_format = getattr(importlib.import_module(f"fastgraph.io.formats.{module_name}"), function_name)
    request = GraphRequest(reader.weight, reader.directed, reader.bipartite, reader.options)
    graph: Graph = read_format(document or source, request)
    return graph
