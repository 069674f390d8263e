"""Build a graph from a table in memory."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from fastgraph.coercion import columns
from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph, build_graph_from_columns
from fastgraph.io.sources import Source, add_error_context
from fastgraph.io.tables import values
from fastgraph.io.tables.arrow_columns import decode_column
from fastgraph.io.tables.batch import Batch
from fastgraph.io.tables.edges import EdgeChunks, EdgeReader
from fastgraph.io.tables.options import TableOptions
from fastgraph.io.tables.roles import ENDPOINT_ROLES
from fastgraph.io.tables.schema import Row
from fastgraph.io.tables.typed import TypedTable, sample_rows
from fastgraph.protocols import ColumnKey, NodesLike, TableLike


class _FrameTable(TypedTable):
    """A data frame's columns. Ids bypass Arrow, which cannot hold tuples or mixed types."""

    def __init__(self, frame_columns: Mapping[Any, Any]) -> None:
        self._columns = list(frame_columns.values())
        self.schema = pa.schema([(str(name), pa.null()) for name in frame_columns])
        self.row_count = len(self._columns[0]) if self._columns else 0

    def read_sample(self) -> list[Row]:
        return sample_rows(self._columns)

    def iterate_batches(self, positions: Mapping[str, int], source: Source) -> Iterator[Batch]:
        if self.row_count:
            selected_columns = {role: self._convert_column(role, position) for role, position in positions.items()}
            yield Batch(selected_columns, range(self.row_count), first_line=0)

    def _convert_column(self, role: str, position: int) -> Any:
        column = self._columns[position]
        if role in ENDPOINT_ROLES:
            return columns.as_column(decode_column(column) if isinstance(column, pa.ChunkedArray) else column)
        try:
            return decode_column(pa.chunked_array(column))
        except pa.ArrowException as error:
            raise InputError(f"the column {self.schema.names[position]!r} mixes types: {error}") from None


def from_table(
    table: TableLike,
    source: ColumnKey | None = None,
    target: ColumnKey | None = None,
    weight: ColumnKey | bool | None = None,
    time: ColumnKey | bool | None = None,
    *,
    nodes: int | NodesLike | tuple[int | NodesLike, int | NodesLike] | None = None,
    directed: bool | None = None,
    bipartite: bool | None = None,
    edge_label: ColumnKey | bool | None = None,
    time_format: str | None = None,
) -> Graph:
    """Build a graph from a data frame with a row for each edge.

    The columns and the graph kind are inferred by the same rules as in `read_graph`. Ids keep their type.

    Parameters
    ----------
    table : data frame or Arrow table
        A pandas or polars frame, or any object that exports an Arrow stream, such as a DuckDB relation.
    source, target : str or int, optional
        The endpoint columns, by name in any letter case or by position from 0. By default they are inferred.
    weight : str, int or bool, optional
        The column of weights. By default the graph is unweighted.
    time : str, int or bool, optional
        A column of numbers or dates, for splitting by time.
    nodes : int or sequence, optional
        All nodes, including isolated ones, as for `Graph.from_edges`. For a bipartite graph, a pair of the left and
        the right nodes. By default they are the ids in the table, in sorted order.
    directed : bool, optional
        Whether edges have a direction. The default is `False`, unless Gephi's column `Type` declares one.
    bipartite : bool, optional
        Whether sources and targets are separate id spaces. By default the columns' names and ids decide.
    edge_label : str, int or False, optional
        A column with 1 for an edge and 0 for a row to skip, or `False` if every row is an edge.
    time_format : str, optional
        A `strptime` format for times that are text.

    Returns
    -------
    Graph
        The graph.

    Raises
    ------
    AmbiguousInputError
        If the table can be read in several ways. The message gives the options that select each.
    InputError
        If `table` is not a table, a column does not exist, or a value is missing or invalid.

    Examples
    --------
    >>> import fastgraph as fg
    >>> import pyarrow as pa
    >>> table = pa.table({"km": [5, 7], "To": ["b", "c"], "From": ["a", "b"]})
    >>> fg.from_table(table, weight="km").weights()
    array([5., 7.])
    """
    table_columns = columns.get_table_columns(table)
    if table_columns is None:
        raise InputError(f"expected a data frame or an Arrow table or stream, not {type(table).__name__}")
    options = TableOptions(time_format=time_format)
    reader = EdgeReader(source, target, weight, time, edge_label, directed, bipartite, options)
    chunks = _read_frame(table_columns, reader)
    if reader.schema is None:
        raise InputError("the table has no columns")
    if nodes is not None or not chunks:  # The graph kind is then not inferred from the ids.
        reader.schema = dataclasses.replace(reader.schema, bipartite=bool(reader.schema.bipartite))
    chunks = chunks or {role: [np.empty(0, np.int64)] for role in reader.schema.positions}
    sources = values.concatenate(chunks["source"])
    targets = values.concatenate(chunks["target"])
    if reader.schema.bipartite is None and reader.may_be_bipartite:
        ids, pairs = reader.index_sides(sources, targets, values.concatenate)
        return reader.build_indexed_graph(ids, pairs, chunks)
    schema = reader.resolve_kind()
    weights = chunks["weight"][0] if "weight" in chunks else None
    times = chunks["time"][0] if "time" in chunks else None
    return build_graph_from_columns(
        sources, targets, nodes, weights, bool(schema.directed), bool(schema.bipartite), times
    )


def _read_frame(table_columns: Mapping[Any, Any], reader: EdgeReader) -> EdgeChunks:
    """Return the columns that `reader` selects, or an empty dict if there are no edges."""
    source = Source("the table", None, "arrow")
    try:
        all_chunks = list(reader.iterate_chunks(source, {}, typed_table=_FrameTable(table_columns)))
    except InputError as error:
        add_error_context(error, source.name, source.first_rows)
        raise
    return all_chunks[0] if all_chunks else {}
