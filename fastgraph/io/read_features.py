"""Read the features of nodes."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from fastgraph.coercion.column_names import find_column, normalize_name
from fastgraph.coercion.columns import get_value
from fastgraph.errors import InputError, RowError
from fastgraph.execution.threads import map_in_threads, run_ranges, split_range
from fastgraph.graph.feature_rows import check_finite_rows, check_matrix_shape, check_one_row_each, convert_to_matrix
from fastgraph.graph.graph import Graph
from fastgraph.io.format_detection import get_format_suffix
from fastgraph.io.sources import get_source_name, open_source
from fastgraph.io.tables.batch import Batch
from fastgraph.io.tables.node_data import make_request, match_ids, read_partitions
from fastgraph.io.tables.options import TableOptions, TextOptions
from fastgraph.io.tables.reader import TableReader
from fastgraph.protocols import ColumnKey, FileLike, SparseMatrix
from fastgraph.sorting import mark_repeats

_SCATTER_CHUNK_SIZE = 1 << 15


def read_features(
    path: FileLike,
    graph: Graph,
    node: ColumnKey | None = None,
    *,
    columns: Sequence[ColumnKey] | None = None,
    **text_options: Unpack[TextOptions],
) -> np.ndarray | SparseMatrix:
    r"""Read a row of numeric features for each node of a graph.

    Parameters
    ----------
    path : str, path or file object
        A table with a column of ids and a column for each feature, or a NumPy `.npy` or SciPy `.npz` matrix whose rows
        are in the order of `graph.nodes`. A table's rows for ids that are not in the graph are ignored.
    graph : Graph
        The graph whose nodes the features describe.
    node : str or int, optional
        The column of ids, by name in any letter case or by position from 0. By default it is inferred.
    columns : sequence of str or int, optional
        The features to read, by name or position, in the order of the result. The default is all other columns.
    **text_options
        How the file is parsed, as for `read_graph`.

    Returns
    -------
    numpy.ndarray or scipy.sparse.csr_array
        A float32 row for each of `graph.nodes`. The matrix is sparse only for a `.npz` file.

    Raises
    ------
    AmbiguousInputError
        If the table can be read in several ways.
    InputError
        If a node has no row or two different rows, or a value is not a finite number.

    Examples
    --------
    >>> import fastgraph as fg
    >>> import io
    >>> graph = fg.Graph.from_edges([("a", "b")])
    >>> fg.read_features(io.StringIO("node,age,height\nb,30,1.5\na,40,2\n"), graph).tolist()
    [[40.0, 2.0], [30.0, 1.5]]
    """
    return read_feature_matrix(path, graph, {"node": node}, columns, text_options)


def read_feature_matrix(
    path: FileLike,
    graph: Graph,
    roles: Mapping[str, ColumnKey | None],
    selected_columns: Sequence[ColumnKey] | None,
    text_options: Mapping[str, Any],
    skipped_names: Collection[str] = (),
) -> np.ndarray | SparseMatrix:
    """Implement `read_features`. `roles` gives the columns that are not features: "node", and optionally "label".

    A column whose normalized name is in `skipped_names` is not a feature either, unless it is in `selected_columns`.
    """
    options = TableOptions(**text_options)
    if isinstance(selected_columns, str | int):
        selected_columns = [selected_columns]
    format_name = (options.format or get_format_suffix(str(path))).lstrip(".")
    if format_name in ("npy", "npz"):
        return _read_matrix_file(path, graph, selected_columns, options)
    collector = _FeatureCollector(graph, selected_columns, skipped_names)
    read_partitions(path, make_request(graph, roles), options, collector.add_partition, collector.add_feature_roles)
    try:
        check_one_row_each(graph, collector.has_row)
    except InputError as error:
        raise InputError(f"{get_source_name(path)}: {error}, in the column that node= names") from None
    return _validate_matrix(graph, collector.features)


def _validate_matrix(graph: Graph, matrix: Any) -> Any:
    """Return `matrix` if it has a finite row for each node."""
    check_matrix_shape(graph, matrix)
    check_finite_rows(graph, matrix)
    return matrix


def _read_matrix_file(
    path: FileLike, graph: Graph, selected_columns: Sequence[ColumnKey] | None, options: TableOptions
) -> np.ndarray | SparseMatrix:
    from fastgraph.io.formats.matrices import read_matrix

    with open_source(path, options) as source:
        matrix = _validate_matrix(graph, convert_to_matrix(read_matrix(source)))
        if selected_columns is None:
            return matrix
        positions = [find_column(None, matrix.shape[1], "columns", column) for column in selected_columns]
        return matrix[:, positions]


class _FeatureCollector:
    """Fills a row of `features` for each node, from one partition after another."""

    def __init__(
        self, graph: Graph, selected_columns: Sequence[ColumnKey] | None, skipped_names: Collection[str]
    ) -> None:
        self.features = np.empty((graph.n_nodes, 0), np.float32)
        self.has_row = np.zeros(graph.n_nodes, np.int8)
        self._graph = graph
        self._selected_columns = selected_columns
        self._skipped_names = skipped_names
        self._positions: list[int] = []
        self._first_partition_names: list[Any] = []

    def add_feature_roles(self, reader: TableReader) -> None:
        """Tell `reader` to read the feature columns. The role of each is its position, as text."""
        if self._selected_columns is None:
            names = {position: normalize_name(reader.get_column_name(position)) for position in reader.unread_positions}
            self._positions = [position for position, name in names.items() if name not in self._skipped_names]
        else:
            self._positions = [
                find_column(reader.column_names, reader.column_count, "columns", column)
                for column in self._selected_columns
            ]
        if set(self._positions) & set(reader.positions.values()):
            raise InputError("columns= names the column of nodes or of labels, which is not a feature")
        if not self._positions:
            raise InputError("there is no column of features")
        feature_names = list(map(reader.get_column_name, self._positions))
        self._first_partition_names = self._first_partition_names or feature_names
        if feature_names != self._first_partition_names:
            raise InputError("its columns of features differ from those of the first partition, in name or in order")
        reader.positions |= {str(position): position for position in self._positions}

    def add_partition(self, reader: TableReader, batches: list[Batch]) -> None:
        """Store the rows of the graph's nodes. A node may have several rows if they are equal."""
        matrix = _parse_features(reader, batches, self._positions)
        _, nodes = match_ids(self._graph.ids, reader, batches, "node", allow_unknown=True)
        if not self.features.shape[1]:
            self.features = np.empty((self._graph.n_nodes, matrix.shape[1]), np.float32)
        elif matrix.shape[1] != self.features.shape[1]:
            raise InputError("its vectors differ in length from those of the first partition")
        is_node = nodes >= 0
        is_repeat = is_node & (mark_repeats(nodes) | (self.has_row[nodes] > 0))
        is_new = is_node & ~is_repeat
        new_rows = slice(None) if is_new.all() else is_new  # A slice avoids a copy.
        _scatter_rows(matrix[new_rows], nodes[new_rows], self.features)
        self.has_row[nodes[new_rows]] = 1

        repeated_rows = np.flatnonzero(is_repeat)
        is_conflict = (self.features[nodes[repeated_rows]] != matrix[repeated_rows]).any(axis=1)
        if is_conflict.any():
            row = repeated_rows[is_conflict.argmax()]
            node = get_value(self._graph.ids.column, nodes[row])
            raise RowError(row, f"node {node!r} has other features on an earlier row")


def _scatter_rows(matrix: np.ndarray, indices: np.ndarray, output: np.ndarray) -> None:
    """Assign `output[indices] = matrix` on all threads. `indices` must be distinct."""
    row_type = np.dtype((np.void, output.strides[0]))  # NumPy moves one opaque item much faster than a row.
    rows = np.ascontiguousarray(matrix).view(row_type)
    ranges = split_range(len(indices), _SCATTER_CHUNK_SIZE)
    run_ranges(lambda start, stop: output.view(row_type).put(indices[start:stop], rows[start:stop]), ranges)


def _parse_features(reader: TableReader, batches: list[Batch], positions: list[int]) -> np.ndarray:
    """Return the columns at `positions` as one float32 matrix."""
    roles = list(map(str, positions))
    if all(pa.types.is_floating(batch.columns[role].type) for batch in batches for role in roles):
        offsets = np.cumsum([0, *(len(batch.lines) for batch in batches)])
        matrix = np.empty((offsets[-1], len(roles)), np.float32)

        def copy_batch(index: int) -> bool:
            """Return whether all values are finite. If not, the slower path below reports the line."""
            block = matrix[offsets[index] : offsets[index + 1]]
            np.stack([batches[index].columns[role].to_numpy() for role in roles], axis=1, out=block)
            return bool(np.isfinite(block).all())

        if all(map_in_threads(copy_batch, range(len(batches)))):
            return matrix
    return np.column_stack(map_in_threads(lambda role: _parse_feature(reader, batches, role), roles))


def _parse_feature(reader: TableReader, batches: list[Batch], role: str) -> np.ndarray:
    """Return a column of numbers, or the matrix of a typed column that holds a vector in each row."""
    if not pa.types.is_nested(batches[0].columns[role].type):
        return reader.parse_numbers(batches, role).astype(np.float32)
    try:
        return np.stack([vector for batch in batches for vector in batch.columns[role].to_numpy()], dtype=np.float32)
    except TypeError, ValueError:
        raise InputError(f"column {role} must hold lists of numbers, all of one length") from None
