"""Convert and validate a matrix with a row of features for each node. File readers and feature alignment share this."""

from typing import Any

import numpy as np

from fastgraph.coercion import columns
from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph


def convert_to_matrix(features: Any) -> Any:
    """Return `features` as float32: SciPy CSR if it is sparse, or else an array. A vector becomes one column."""
    from scipy import sparse

    try:
        is_sparse = sparse.issparse(features)
        matrix = sparse.csr_array(features, dtype=np.float32) if is_sparse else np.asarray(features, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"features must be rows of numbers of one length: {error}") from None
    return matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix


def check_matrix_shape(graph: Graph, matrix: Any, has_ids: bool = False) -> None:
    """Raise an `InputError` unless `matrix` is 2-D with a column and, without `has_ids`, a row for each node."""
    if matrix.ndim != 2 or not matrix.shape[1] or (not has_ids and matrix.shape[0] != graph.n_nodes):
        raise InputError(f"features have the shape {matrix.shape}, but the graph has {graph.n_nodes} nodes")


def check_finite_rows(graph: Graph, matrix: Any, nodes: np.ndarray | None = None) -> None:
    """Raise an `InputError` if `matrix` has a NaN or an infinity. Row `i` belongs to `nodes[i]`, by default to `i`."""
    # A row's product with zeros is NaN if any value is not finite. This needs no mask, and works for sparse rows too.
    is_finite = np.isfinite(matrix @ np.zeros(matrix.shape[1], np.float32))
    if not is_finite.all():
        row = int(is_finite.argmin())
        node = columns.get_value(graph.ids.column, row if nodes is None else nodes[row])
        raise InputError(f"node {node!r} has a NaN or infinite feature")


def check_one_row_each(graph: Graph, row_counts: np.ndarray, nodes: np.ndarray | None = None) -> None:
    """Raise an `InputError` unless each of `nodes`, by default each node, has a count of 1 in `row_counts`."""
    invalid_nodes = np.flatnonzero(row_counts != 1) if nodes is None else nodes[row_counts[nodes] != 1]
    if len(invalid_nodes):
        node = columns.get_value(graph.ids.column, invalid_nodes[0])
        raise InputError(f"node {node!r} has {row_counts[invalid_nodes[0]]} rows of features; it needs one")
