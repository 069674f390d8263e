"""Read tables that refer to the nodes of a graph: pairs, scores, labels and features."""

import logging
from collections.abc import Callable, Mapping

import numpy as np

from fastgraph.coercion import columns
from fastgraph.errors import InputError, RowError
from fastgraph.execution.threads import use_shared_pool
from fastgraph.graph.graph import Graph
from fastgraph.graph.ids.mapping import NodeIds
from fastgraph.graph.indexing import get_side_ids
from fastgraph.io.memory_estimates import require_memory_to_read
from fastgraph.io.partitions import Partition, list_partitions
from fastgraph.io.sources import open_source
from fastgraph.io.tables import values
from fastgraph.io.tables.batch import Batch
from fastgraph.io.tables.inference.evidence import is_number
from fastgraph.io.tables.options import TableOptions
from fastgraph.io.tables.reader import TableReader
from fastgraph.io.tables.schema import TableRequest, TableSchema
from fastgraph.protocols import ColumnKey, FileLike

_log = logging.getLogger("fastgraph")


def make_request(graph: Graph | None, roles: Mapping[str, ColumnKey | None]) -> TableRequest:
    """Return a request for `roles`, in which inference can test whether a field is a node of `graph`."""
    if graph is None:
        return TableRequest(roles)
    ids = get_side_ids(graph)[0]

    def is_node(text: str) -> bool:
        if columns.is_integer(ids.column) and not is_number(text):
            return False
        indices = ids.find(values.match_id_notation(ids, columns.as_column([text])))
        return bool(indices[0] >= 0)

    return TableRequest(roles, is_node, graph.bipartite)


@use_shared_pool()
def read_partitions[Result](
    path: FileLike | Partition,
    request: TableRequest,
    options: TableOptions,
    convert: Callable[[TableReader, list[Batch]], Result],
    add_roles: Callable[[TableReader], None] | None = None,
    schema: TableSchema | None = None,
) -> list[Result]:
    """Return `convert(reader, batches)` for each partition with rows. `add_roles(reader)` may first add columns."""
    partitions = [path] if isinstance(path, Partition) else list_partitions(path)
    require_memory_to_read(path, partitions, options, "divide it into smaller files")
    results = []
    for partition in partitions:
        with open_source(partition.path, options) as source:
            reader = TableReader(source, request, options, schema, partition.key_values)
            if reader.schema is None:
                continue
            if add_roles is not None:
                add_roles(reader)
            if schema is None:
                schema = reader.schema
                reader.log_columns()
            if batches := list(reader.iterate_batches()):
                with reader.locate_row_errors(batches):
                    results.append(convert(reader, batches))
            _log_skipped_lines(reader)
    if not results:
        raise InputError(f"{source.name} holds no rows")
    return results


def _log_skipped_lines(reader: TableReader) -> None:
    if reader.skipped.total() > reader.skipped["header rows"]:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in reader.skipped.items() if count > 0)
        _log.info("%s: skipped %s", reader.source.name, counts)


def match_ids(
    ids: NodeIds | None, reader: TableReader, batches: list[Batch], role: str, allow_unknown: bool = False
) -> tuple[columns.Column, np.ndarray]:
    """Return a role's column in the type and notation of `ids`, and the index of each value in `ids`.

    An unknown value has the index -1 if `allow_unknown`, and is otherwise an error. Without `ids` there are no indices.
    """
    column = values.join_ids([batch.columns[role] for batch in batches])
    if ids is None:
        if reader.is_text and not reader.options.text_ids:
            column = values.parse_whole_floats(column)
        return column, np.empty(0, np.int32)
    # The exact match is faster, and usually finds every id. The second attempt also matches "2.0" to 2.
    for exact in (True, reader.options.text_ids):
        matched_column = values.match_id_notation(ids, column, exact)
        indices = ids.find(matched_column)
        if indices.min(initial=0) >= 0:
            return matched_column, indices
    if not allow_unknown:
        row = int(indices.argmin())
        raise RowError(row, str(ids.make_unknown_node_error(columns.get_value(matched_column, row), "the graph")))
    return matched_column, indices


def concatenate_ids(chunks: list[columns.Column], graph: Graph | None) -> columns.Column:
    """Return one column for all partitions. Without a graph, text in one of them makes all text."""
    return values.join_ids(chunks) if graph is None and len(chunks) > 1 else values.concatenate(chunks)
