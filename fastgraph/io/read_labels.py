"""Read the classes of nodes."""

import functools
import itertools
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np
import pyarrow as pa

from fastgraph.coercion import columns
from fastgraph.coercion.class_values import ExactLabels, resolve_text_classes
from fastgraph.coercion.column_names import normalize_name
from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph
from fastgraph.io.tables import values
from fastgraph.io.tables.batch import Batch
from fastgraph.io.tables.node_data import concatenate_ids, make_request, match_ids, read_partitions
from fastgraph.io.tables.options import TableOptions, TextOptions
from fastgraph.io.tables.reader import TableReader
from fastgraph.protocols import ColumnKey, FileLike, NodeId


class _LabeledRows(NamedTuple):
    """The rows of one partition that have a class. If `is_untyped`, classes such as "7" may become integers."""

    nodes: columns.Column
    classes: columns.Column
    is_untyped: bool


def read_labels(
    path: FileLike,
    graph: Graph | None = None,
    node: ColumnKey | None = None,
    label: ColumnKey | None = None,
    *,
    missing: str | Sequence[str] | None = None,
    case_sensitive: bool | None = None,
    **text_options: Unpack[TextOptions],
) -> dict[NodeId, Hashable]:
    r"""Read the class of each labeled node from a table.

    Parameters
    ----------
    path : str, path or file object
        A file, a directory of partitions, a glob pattern, a file object, or "-" for standard input.
    graph : Graph, optional
        If given, ids get the type of the graph's ids, and each must be one of its nodes.
    node, label : str or int, optional
        The columns of ids and of classes, by name in any letter case or by position from 0. By default they are
        inferred.
    missing : str or sequence of str, optional
        The values, besides an empty field, that mark a node without a class, or "" for none. The default is markers
        such as NA, NULL and #N/A, with an error for a value such as "unknown" that may be a class.
    case_sensitive : bool, optional
        Whether "Spam" and "spam" are two classes. By default they are one, and codes of one or two letters that
        differ only in case are an error.
    **text_options
        How the file is parsed, as for `read_graph`.

    Returns
    -------
    dict
        `{node: class}`, without the rows that have no class.

    Raises
    ------
    AmbiguousInputError
        If the table can be read in several ways.
    InputError
        If an id is not in `graph`, a node has two classes, or a value may be either a class or a missing-value marker.

    Examples
    --------
    >>> import fastgraph as fg
    >>> import io
    >>> fg.read_labels(io.StringIO("node,class\n1,spam\n2,\n3,ham\n"))
    {1: 'spam', 3: 'ham'}
    """
    request = make_request(graph, {"node": node, "label": label})
    convert = functools.partial(_extract_labeled_rows, graph=graph, is_label_inferred=label is None)
    partitions = read_partitions(path, request, TableOptions(**text_options), convert)
    class_chunks = [partition.classes for partition in partitions]
    has_text = any(map(columns.is_text, class_chunks))
    class_column = values.join_ids(class_chunks) if has_text else np.concatenate(class_chunks)
    is_untyped = any(partition.is_untyped for partition in partitions)
    try:
        classes = _resolve_classes(class_column, is_untyped, _parse_markers(missing), case_sensitive)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    nodes = concatenate_ids([partition.nodes for partition in partitions], graph)
    return _build_label_dict(path, nodes, classes, has_explicit_markers=missing is not None)


def _extract_labeled_rows(
    reader: TableReader, batches: list[Batch], graph: Graph | None, is_label_inferred: bool
) -> _LabeledRows:
    nodes, _ = match_ids(None if graph is None else graph.ids, reader, batches, "node")
    chunks = [batch.columns["label"] for batch in batches]
    if any(map(columns.is_integer, chunks)):  # The text parser reads rows of integers directly.
        chunks = [values.join_ids(chunks)]
    if columns.is_integer(chunks[0]) and not reader.unread_positions:
        return _LabeledRows(nodes, chunks[0], is_untyped=True)

    classes = pa.chunked_array([array for chunk in chunks for array in getattr(chunk, "chunks", [chunk])])
    is_float = pa.types.is_floating(classes.type)
    if classes.null_count or is_float:
        labeled_rows = np.flatnonzero(~classes.is_null(nan_is_null=True).to_numpy())
        reader.skipped["rows without a class"] += len(classes) - len(labeled_rows)
        nodes = nodes.take(labeled_rows)
        classes = classes.take(labeled_rows)
    if is_label_inferred:
        _reject_display_names(reader, classes)
    if is_float:
        classes = classes.cast(pa.string())
    is_partition_key = reader.positions["label"] >= reader.stored_column_count
    return _LabeledRows(nodes, columns.as_column(classes), is_untyped=reader.is_text or is_float or is_partition_key)


def _reject_display_names(reader: TableReader, classes: pa.ChunkedArray) -> None:
    """Raise an `InputError` if a column named "label" has a distinct value for each node, beside other columns."""
    is_named_label = normalize_name(reader.get_column_name(reader.positions["label"])) == "label"
    if is_named_label and reader.unread_positions and len(classes.unique()) == len(classes) > 2:
        raise InputError("the column 'Label' gives each node its own name, as in Gephi; pass label= for the class")


def _parse_markers(missing: str | int | Sequence[Any] | None) -> set[str] | None:
    if missing is None:
        return None
    return {str(missing)} if isinstance(missing, str | int) else set(map(str, missing))


def _resolve_classes(
    column: columns.Column, infer_integers: bool, markers: set[str] | None, case_sensitive: bool | None
) -> np.ndarray:
    """Return the class of each row, or `None` where it has a missing-value marker."""
    if not columns.is_text(column):
        if markers:
            is_marker = np.isin(column.astype(str), list(markers))
            column = column.astype(object)
            column[is_marker] = None
        return np.asarray(column)
    encoded = column.combine_chunks().dictionary_encode()
    class_of_text: dict[str, Any] = resolve_text_classes(encoded.dictionary.to_pylist(), True, markers, case_sensitive)
    class_names = [name for name in class_of_text.values() if name is not None]
    if infer_integers and columns.is_integer(values.as_integers(columns.as_column(class_names))):
        class_of_text = {text: None if name is None else int(name) for text, name in class_of_text.items()}
    return np.array(list(class_of_text.values()), object).take(encoded.indices.to_numpy())


def _build_label_dict(
    path: FileLike, nodes: columns.Column, classes: np.ndarray, has_explicit_markers: bool
) -> dict[NodeId, Hashable]:
    """Return `{node: class}` for the rows whose class is not `None`. Two classes for one node are an error."""
    node_list = columns.as_list(nodes)
    class_list = classes.tolist()
    if classes.dtype == object and None in class_list:
        has_class = [value is not None for value in class_list]
        node_list = list(itertools.compress(node_list, has_class))
        class_list = list(itertools.compress(class_list, has_class))
    has_text_classes = bool(class_list) and isinstance(class_list[0], str)
    # `ExactLabels` tells later calls that markers and letter case are already resolved.
    dict_type = ExactLabels if has_explicit_markers or has_text_classes else dict
    labels = dict_type(zip(node_list, class_list, strict=True))
    if len(labels) < len(node_list):
        for node, node_class in zip(node_list, class_list, strict=True):
            if labels[node] != node_class:
                raise InputError(f"{path}: node {node!r} is both {node_class!r} and {labels[node]!r}")
    return labels
