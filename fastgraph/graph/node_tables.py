"""Find the node ids in a pandas, polars or Arrow table that has a row for each node."""

import contextlib
from typing import Any, NamedTuple

import numpy as np

from fastgraph.coercion import columns
from fastgraph.coercion.column_names import is_id_name, normalize_name
from fastgraph.errors import InputError
from fastgraph.graph.base import GraphData

_ID_COLUMN_NAMES = {"node", "nodeid", "id", "vertex", "vertexid"}
_MIN_COVERAGE = 0.9
"""The fraction of the graph's nodes that a column must list to be inferred as the ids."""
_SAMPLE_ROW_COUNT = 16


class NodeTable(NamedTuple):
    """A table's `ids`, or `None` if its rows are in the order of `graph.nodes`, and its other columns."""

    ids: columns.Column | None
    names: list[Any]
    values: list[Any]


def is_table(value: object) -> bool:
    """Return whether `value` is an in-memory pandas, polars or Arrow table."""
    return columns.get_column_names(value) is not None


def split_node_table(graph: GraphData, table: Any) -> NodeTable:
    """Separate the ids of `table` from its other columns.

    The ids are in a column named like "node" or "id", or else in a pandas frame's custom index, or else in the column
    that lists the nodes. A pandas frame without any of these is matched by its default index.
    """
    is_pandas = hasattr(table, "iloc")
    names = list(getattr(table, "column_names", table.columns))
    values = [column for _, column in table.items()] if is_pandas else [table[name] for name in names]
    if is_pandas:
        index_ids = columns.as_column(table.index.tolist())
        has_named_index = table.index.name is not None
    elif columns.UNNAMED_INDEX in names:
        index_ids = columns.as_column(values.pop(names.index(columns.UNNAMED_INDEX)))
        has_named_index = False
        names.remove(columns.UNNAMED_INDEX)
    else:
        index_ids = _read_range_index(table)
        has_named_index = True
    # Shuffling or filtering a frame turns its default index into unnamed integers, which need not be ids.
    has_custom_index = index_ids is not None and (has_named_index or not columns.is_integer(index_ids))
    position = _find_id_column(graph, names, values, index_ids, has_custom_index)
    if position is None:
        return NodeTable(index_ids, names, values)
    del names[position]
    return NodeTable(_convert_to_ids(graph, values.pop(position)), names, values)


def _read_range_index(table: Any) -> np.ndarray | None:
    """Return the named range index of a pandas frame that became an Arrow table, which keeps it only as metadata."""
    metadata = getattr(table.schema, "pandas_metadata", None) if hasattr(table, "column_names") else None
    for index in (metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] is not None:
            ids = np.arange(index["start"], index["stop"], index["step"])
            return ids if len(ids) == len(table) else None
    return None


def _find_id_column(
    graph: GraphData, names: list[Any], values: list[Any], index_ids: columns.Column | None, has_custom_index: bool
) -> int | None:
    """Return the position of the column of ids, or `None` if the index or the row order identifies the nodes."""
    if len(names) < 2:
        return None
    named_positions = [position for position, name in enumerate(names) if normalize_name(name) in _ID_COLUMN_NAMES]
    for position in named_positions:
        if _has_most_nodes(graph, values[position]):
            return position
    if has_custom_index and _has_most_nodes(graph, index_ids):
        return None
    candidates = [position for position, column in enumerate(values) if _has_most_nodes(graph, column)]
    if not candidates:
        return named_positions[0] if named_positions else None

    likely_candidates = [position for position in candidates if is_id_name(names[position])]
    # A rank or a row number also lists the integers from 0 or 1, so such a column needs a name as evidence.
    if not likely_candidates and not _has_dense_integer_ids(graph):
        likely_candidates = candidates
    if len(likely_candidates) == 1:
        return likely_candidates[0]

    default_ids = graph.nodes if index_ids is None else columns.as_objects(index_ids)
    candidate_ids = (columns.as_objects(_convert_to_ids(graph, values[position])) for position in candidates)
    if all(np.array_equal(ids, default_ids) for ids in candidate_ids):
        # Every choice matches the rows to the same nodes. It decides only which column is excluded from the values.
        if likely_candidates:
            return likely_candidates[0]
        return 0 if candidates[0] == 0 else None
    listed_names = " or ".join(repr(names[position]) for position in likely_candidates or candidates)
    raise InputError(
        f"cannot tell whether the column {listed_names} holds the node ids; name the column of ids 'node', "
        "or pass an array in the order of graph.nodes"
    )


def _has_dense_integer_ids(graph: GraphData) -> bool:
    """Return whether the ids are integers that fill most of their range, as row numbers do."""
    return columns.is_integer(graph.ids.column) and bool(np.ptp(graph.nodes) < graph.n_nodes / _MIN_COVERAGE)


def _convert_to_ids(graph: GraphData, values: Any) -> columns.Column:
    """Return `values` as a column of ids. If the graph has integer ids, strings of digits become integers."""
    column = columns.as_column(values)
    if columns.is_text(column) and columns.is_integer(graph.ids.column):
        with contextlib.suppress(ValueError):
            return column.cast("int64").to_numpy()
    return column


def _has_most_nodes(graph: GraphData, values: Any) -> bool:
    """Return whether `values` contain at least `_MIN_COVERAGE` of the graph's ids. Repeats count once."""
    required_count = _MIN_COVERAGE * graph.n_nodes
    sample = np.asarray(values[:_SAMPLE_ROW_COUNT])
    if len(values) < required_count or sample.dtype.kind == "b":
        return False
    if sample.dtype.kind == "f" and (len(sample) < _SAMPLE_ROW_COUNT or (sample != np.rint(sample)).any()):
        return False
    with contextlib.suppress(InputError):  # Missing or unhashable values, or ids on both sides of a bipartite graph.
        indices = graph.ids.find(_convert_to_ids(graph, values))
        distinct_count = np.count_nonzero(np.bincount(indices[indices >= 0]))
        return bool(distinct_count >= required_count)
    return False
