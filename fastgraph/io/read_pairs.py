"""Read pairs of nodes, and another model's scores for them."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from fastgraph.coercion import columns
from fastgraph.coercion.labeled_pairs import LabeledPairs, may_be_label_column
from fastgraph.errors import InputError
from fastgraph.execution.threads import run_ranges, split_range, use_current_thread, use_shared_pool
from fastgraph.graph.graph import Graph
from fastgraph.graph.ids.mapping import CHUNK_SIZE
from fastgraph.graph.indexing import get_side_ids, index_columns
from fastgraph.graph.pairs import Pairs
from fastgraph.io.partitions import Partition, list_partitions
from fastgraph.io.sources import open_source
from fastgraph.io.tables import values
from fastgraph.io.tables.batch import Batch
from fastgraph.io.tables.node_data import concatenate_ids, make_request, match_ids, read_partitions
from fastgraph.io.tables.options import TableOptions, TextOptions
from fastgraph.io.tables.reader import TableReader
from fastgraph.io.tables.schema import TableSchema
from fastgraph.protocols import ColumnKey, FileLike

_TEXT_CHUNK_SIZE = 1 << 12


class PairPartition(NamedTuple):
    """One file of a table of pairs, for a worker to read. `schema` is that of an earlier file, if there is one."""

    partition: Partition
    schema: TableSchema | None


def list_pair_partitions(
    path: FileLike,
    graph: Graph,
    source: ColumnKey | None = None,
    target: ColumnKey | None = None,
    **text_options: Unpack[TextOptions],
) -> list[PairPartition]:
    """Return the files of a table of pairs, with absolute paths and the schema that the first one with rows has."""
    options = TableOptions(**text_options)
    request = make_request(graph, {"source": source, "target": target})
    pair_partitions = []
    schema = None
    for partition in list_partitions(path):
        absolute_partition = partition._replace(path=Path(partition.path).resolve())
        pair_partitions.append(PairPartition(absolute_partition, schema))
        if schema is None:
            with open_source(partition.path, options) as file:
                schema = TableReader(file, request, options, key_values=partition.key_values).schema
    return pair_partitions


class _PairColumns(NamedTuple):
    """The columns of a table of pairs. `scores` is `None` unless it was requested."""

    sources: columns.Column
    targets: columns.Column
    scores: np.ndarray | None


def _read_pair_columns(
    path: FileLike | PairPartition,
    graph: Graph | None,
    roles: Mapping[str, ColumnKey | None],
    text_options: Mapping[str, Any],
    allow_unknown: bool,
    label_chunks: dict[ColumnKey, list[np.ndarray]] | None = None,
) -> _PairColumns:
    """Read the columns in `roles`: "source", "target" and optionally "score".

    `label_chunks` receives the chunks of each other column that may mark which pairs are edges, by column name.
    """

    def add_label_roles(reader: TableReader) -> None:
        if label_chunks is None:
            return
        for position in reader.unread_positions:
            if may_be_label_column(reader.get_column_name(position), reader.sample_column(position)):
                reader.positions[f"label in {position}"] = position

    def convert_partition(reader: TableReader, batches: list[Batch]) -> _PairColumns:
        source_ids, target_ids = (None, None) if graph is None else get_side_ids(graph)
        sources = match_ids(source_ids, reader, batches, "source", allow_unknown)[0]
        targets = match_ids(target_ids, reader, batches, "target", allow_unknown)[0]
        for role, position in reader.positions.items():
            if label_chunks is not None and role not in roles:
                chunks = label_chunks.setdefault(reader.get_column_name(position), [])
                chunks += [batch.columns[role].to_numpy() for batch in batches]
        scores = reader.parse_numbers(batches, "score") if "score" in roles else None
        return _PairColumns(sources, targets, scores)

    table_input, schema = path if isinstance(path, PairPartition) else (path, None)
    request = make_request(graph, roles)
    options = TableOptions(**text_options)
    partitions = read_partitions(table_input, request, options, convert_partition, add_label_roles, schema)
    sources = concatenate_ids([partition.sources for partition in partitions], graph)
    targets = concatenate_ids([partition.targets for partition in partitions], graph)
    if graph is None and not (columns.is_integer(sources) and columns.is_integer(targets)):
        sources = values.as_text(sources)
        targets = values.as_text(targets)
    scores = values.concatenate([partition.scores for partition in partitions]) if "score" in roles else None
    return _PairColumns(sources, targets, scores)


def read_pair_indices(
    path: FileLike | PairPartition,
    graph: Graph,
    source: ColumnKey | None = None,
    target: ColumnKey | None = None,
    **text_options: Unpack[TextOptions],
) -> Pairs:
    """Read pairs as `read_pairs` does, and return them as node indices."""
    table = _read_pair_columns(path, graph, {"source": source, "target": target}, text_options, allow_unknown=False)
    return index_columns(graph, table.sources, table.targets)


def _stack_pairs(sources: columns.Column, targets: columns.Column) -> np.ndarray:
    """Return the (m, 2) array. It is filled in chunks, so that new Python strings are copied while in the CPU cache."""
    is_integer = columns.is_integer(sources) and columns.is_integer(targets)
    pairs = np.empty((len(sources), 2), np.int64 if is_integer else object)

    def copy_rows(start: int, stop: int) -> None:
        for position, column in enumerate((sources[start:stop], targets[start:stop])):
            pairs[start:stop, position] = column if is_integer else columns.as_objects(column)

    with contextlib.nullcontext() if is_integer else use_current_thread():  # Strings are created under the GIL.
        run_ranges(copy_rows, split_range(len(pairs), CHUNK_SIZE if is_integer else _TEXT_CHUNK_SIZE))
    return pairs


@use_shared_pool()
def read_pairs(
    path: FileLike,
    graph: Graph | None = None,
    source: ColumnKey | None = None,
    target: ColumnKey | None = None,
    *,
    new_nodes: bool = False,
    **text_options: Unpack[TextOptions],
) -> np.ndarray:
    r"""Read pairs of node ids from a table, in the order of its rows.

    All rows are returned. If a column such as `label` marks some of them with 0, `Split.from_edges` and `audit_split`
    still treat those as negatives.

    Parameters
    ----------
    path : str, path or file object
        A file, a directory of partitions, a glob pattern, a file object, or "-" for standard input.
    graph : Graph, optional
        If given, ids get the type of the graph's ids, and each must be one of its nodes.
    source, target : str or int, optional
        The endpoint columns, by name in any letter case or by position from 0. By default they are inferred.
    new_nodes : bool, default False
        Whether to accept ids that are not in `graph`.
    **text_options
        How the file is parsed, as for `read_graph`.

    Returns
    -------
    numpy.ndarray
        An (m, 2) array of ids: int64 if all are integers, and otherwise objects.

    Raises
    ------
    AmbiguousInputError
        If the table can be read in several ways.
    InputError
        If a row is invalid, or an id is not in `graph`. The message names its line.

    Examples
    --------
    >>> import fastgraph as fg
    >>> import io
    >>> fg.read_pairs(io.StringIO("source,target\n3,1\n1,2\n")).tolist()
    [[3, 1], [1, 2]]
    """
    label_chunks: dict[ColumnKey, list[np.ndarray]] = {}
    roles = {"source": source, "target": target}
    table = _read_pair_columns(path, graph, roles, text_options, new_nodes, label_chunks)
    pairs = _stack_pairs(table.sources, table.targets)
    if not label_chunks:
        return pairs
    labeled_pairs = pairs.view(LabeledPairs)
    labeled_pairs.label_columns = {name: np.concatenate(chunks) for name, chunks in label_chunks.items()}
    if any(len(column) != len(pairs) for column in labeled_pairs.label_columns.values()):
        raise InputError(
            f"only some partitions of {path} have a column that labels the pairs; give all the same columns"
        )
    return labeled_pairs


@use_shared_pool()
def read_scores(
    path: FileLike,
    graph: Graph | None = None,
    source: ColumnKey | None = None,
    target: ColumnKey | None = None,
    score: ColumnKey | None = None,
    *,
    new_nodes: bool = False,
    **text_options: Unpack[TextOptions],
) -> tuple[np.ndarray, np.ndarray]:
    r"""Read pairs of node ids, and the score that another model gave each.

    Parameters
    ----------
    path : str, path or file object
        A file, a directory of partitions, a glob pattern, a file object, or "-" for standard input.
    graph : Graph, optional
        If given, ids get the type of the graph's ids, and each must be one of its nodes.
    source, target, score : str or int, optional
        The columns, by name in any letter case or by position from 0. By default they are inferred.
    new_nodes : bool, default False
        Whether to accept ids that are not in `graph`.
    **text_options
        How the file is parsed, as for `read_graph`.

    Returns
    -------
    pairs : numpy.ndarray
        An (m, 2) array of ids, in the order of the rows.
    scores : numpy.ndarray
        The float64 score of each pair.

    Raises
    ------
    AmbiguousInputError
        If the table can be read in several ways.
    InputError
        If a score is not a finite number, or an id is not in `graph`. The message names its line.

    Examples
    --------
    >>> import fastgraph as fg
    >>> import io
    >>> pairs, scores = fg.read_scores(io.StringIO("source,target,score\n1,3,0.75\n2,3,0.25\n"))
    >>> pairs.tolist(), scores.tolist()
    ([[1, 3], [2, 3]], [0.75, 0.25])
    """
    roles = {"source": source, "target": target, "score": score}
    table = _read_pair_columns(path, graph, roles, text_options, new_nodes)
    assert table.scores is not None
    return _stack_pairs(table.sources, table.targets), table.scores
