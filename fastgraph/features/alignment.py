"""Convert node features from any container to a matrix in the order of `graph.nodes`."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastgraph.coercion import columns
from fastgraph.errors import InputError
from fastgraph.features.matrices import FeatureMatrix
from fastgraph.graph.feature_rows import check_finite_rows, check_matrix_shape, check_one_row_each, convert_to_matrix
from fastgraph.graph.graph import Graph
from fastgraph.graph.node_tables import is_table, split_node_table
from fastgraph.protocols import FeaturesLike


class FeatureTable(NamedTuple):
    """Features that are aligned but not yet validated.

    Attributes:
        matrix: float32, with a row for each of `nodes`. It may hold NaN.
        nodes: the node index of each row, in ascending order.
        names: the column names, if the input was a table.
        text_columns: the positions of the columns that were not numeric. They hold category codes.
    """

    matrix: FeatureMatrix
    nodes: np.ndarray
    names: list[Hashable] | None = None
    text_columns: tuple[int, ...] = ()

    def get_column_name(self, position: int) -> Hashable:
        """Return the name of a column, or `position` if the columns have no names."""
        return position if self.names is None else self.names[position]

    def select_columns(self, positions: list[int]) -> FeatureTable:
        """Return a table with the columns at `positions`, in that order."""
        names = None if self.names is None else [self.names[position] for position in positions]
        text_columns = tuple(index for index, position in enumerate(positions) if position in self.text_columns)
        return FeatureTable(self.matrix[:, positions], self.nodes, names, text_columns)


def as_feature_matrix(graph: Graph, features: FeaturesLike) -> FeatureMatrix:
    """Return a finite float32 row for each of `graph.nodes`: a dense array, or SciPy CSR if `features` is sparse."""
    return validate_features(graph, align_features(graph, features))


def align_features(graph: Graph, features: FeaturesLike, required_nodes: np.ndarray | None = None) -> FeatureTable:
    """Return the rows of `features` that belong to nodes of `graph`, in node order.

    A mapping, a pandas object or a table with a column of ids is matched by id, and rows with unknown ids are ignored.
    Any other input must have a row for each of `graph.nodes`, in that order. Each node index in `required_nodes`, which
    by default is every node, must have a row.
    """
    ids = None
    names = None
    text_columns: tuple[int, ...] = ()
    container = columns.collect_table(features)
    if isinstance(container, Mapping):
        ids = columns.as_column(container.keys())
        matrix = convert_to_matrix(list(container.values()))
    elif is_table(container):
        ids, names, feature_columns = split_node_table(graph, container)
        matrix, text_columns = _stack_columns(feature_columns, len(container))
    else:
        if hasattr(container, "iloc"):  # A pandas Series, detected without importing pandas.
            ids = columns.as_column(container.index.tolist())
        matrix = convert_to_matrix(container)

    check_matrix_shape(graph, matrix, has_ids=ids is not None)
    if ids is None:
        return FeatureTable(matrix, np.arange(graph.n_nodes), names, text_columns)

    node_by_row = graph.ids.find(ids)
    unknown_id_count = np.count_nonzero(node_by_row < 0)
    rows = np.argsort(node_by_row)[unknown_id_count:]  # An unknown id has the index -1, so it sorts first.
    nodes = node_by_row[rows]
    checked_nodes = None if required_nodes is None else np.union1d(required_nodes, nodes)
    check_one_row_each(graph, np.bincount(nodes, minlength=graph.n_nodes), checked_nodes)
    return FeatureTable(matrix[rows], nodes, names, text_columns)


def validate_features(graph: Graph, table: FeatureTable) -> FeatureMatrix:
    """Return the matrix of `table`, or raise an `InputError` that names a text column or a non-finite value."""
    if table.text_columns:
        name = table.get_column_name(table.text_columns[0])
        raise InputError(f"features must be rows of numbers, but the column {name!r} is not numeric; encode or drop it")
    check_finite_rows(graph, table.matrix, table.nodes)
    return table.matrix


def _stack_columns(feature_columns: list[Any], row_count: int) -> tuple[np.ndarray, tuple[int, ...]]:
    """Return the columns as a matrix, and the positions of those that were replaced by category codes."""
    transposed = np.empty((len(feature_columns), row_count), np.float32)
    text_columns = []
    for position, column in enumerate(map(np.asarray, feature_columns)):
        # NumPy would silently cast dates and durations to numbers, so they are treated as text.
        is_temporal = column.dtype.kind in "Mm"
        try:
            transposed[position] = column.astype(str) if is_temporal else column
        except TypeError, ValueError:
            _, category_codes = np.unique([str(value) for value in column], return_inverse=True)
            transposed[position] = category_codes
            text_columns.append(position)
    return np.ascontiguousarray(transposed.T), tuple(text_columns)
