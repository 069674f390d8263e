"""Import a graph from an adjacency matrix."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastgraph.coercion.columns import get_pair_columns
from fastgraph.errors import InputError
from fastgraph.graph.construction import GraphNodes
from fastgraph.graph.graph import Graph, build_graph_from_columns
from fastgraph.io.interop.common import replace_ids
from fastgraph.protocols import SparseMatrix


def from_scipy(
    matrix: SparseMatrix | ArrayLike,
    nodes: GraphNodes | None = None,
    weight: bool | None = None,
    directed: bool | None = None,
    bipartite: bool | None = None,
) -> Graph:
    """Convert an adjacency matrix, in which each non-zero entry is an edge.

    Parameters
    ----------
    matrix : SciPy sparse array or matrix, numpy.ndarray or pandas.DataFrame
        The adjacency matrix. Duplicate entries are summed.
    nodes : iterable, optional
        The ids of the rows, or for a bipartite graph, a (row ids, column ids) pair. The default is the labels of a
        pandas frame, and otherwise the positions from 0.
    weight : bool, optional
        Pass `False` to ignore the values of the entries. By default they are weights, unless they are all 1.
    directed : bool, optional
        Whether the graph is directed. By default it is if the matrix is square and not symmetric. If false, the
        entries (u, v) and (v, u) of an asymmetric matrix are summed.
    bipartite : bool, optional
        Whether the rows and the columns are different nodes. By default they are if the matrix is not square, or if
        it is a pandas frame whose row labels and column labels differ.

    Returns
    -------
    Graph
        The converted graph.

    Raises
    ------
    InputError
        If `matrix` is not a matrix of real numbers, a weight is negative or not finite, or `nodes` or `bipartite` does
        not match the shape.

    Examples
    --------
    >>> import fastgraph as fg
    >>> from scipy import sparse
    >>> graph = fg.from_scipy(sparse.csr_array([[0, 2], [2, 0]]), nodes=["a", "b"])
    >>> graph.kind, graph.edges().tolist()
    ('weighted, undirected', [['a', 'b']])
    """
    if nodes is None and hasattr(matrix, "iloc"):
        matrix, nodes, bipartite = _read_frame_labels(matrix, bipartite)
    entries = _convert_to_canonical_coo(matrix)
    row_count, column_count = entries.shape
    weights = None if weight is False or np.all(entries.data == 1) else entries.data
    edges = np.stack(entries.coords, axis=1)

    if bipartite or (bipartite is None and row_count != column_count):
        graph = Graph.from_edges(edges, entries.shape, weights, bool(directed), bipartite=True)
    elif row_count != column_count:
        raise InputError(f"a matrix of shape {entries.shape} can only be a bipartite graph")
    else:
        is_symmetric = (entries != entries.T).nnz == 0
        if directed is None:
            directed = not is_symmetric
        if is_symmetric and not directed:
            upper_triangle = np.flatnonzero(edges[:, 0] <= edges[:, 1])
            edges = edges.take(upper_triangle, axis=0)
            weights = None if weights is None else weights[upper_triangle]
        sources, targets = get_pair_columns(edges)
        graph = build_graph_from_columns(sources, targets, row_count, weights, directed, merge_mirrors=False)
    return graph if nodes is None else replace_ids(graph, nodes)


def _read_frame_labels(frame: Any, bipartite: bool | None) -> tuple[Any, GraphNodes, bool]:
    """Return a pandas `frame` with its columns aligned to its rows if needed, its node ids, and `bipartite`."""
    row_ids = frame.index.tolist()
    column_ids = frame.columns.tolist()
    has_same_ids = set(row_ids) == set(column_ids)
    if bipartite or (bipartite is None and not has_same_ids):
        return frame, (row_ids, column_ids), True
    return frame.loc[:, row_ids] if has_same_ids else frame, row_ids, False


def _convert_to_canonical_coo(matrix: SparseMatrix | ArrayLike) -> Any:
    """Return a COO copy of `matrix` without duplicate entries or explicit zeros."""
    from scipy import sparse

    entries = sparse.coo_array(matrix, copy=True)
    if entries.ndim != 2 or entries.dtype.kind not in "biuf":
        raise InputError(f"expected a matrix of real numbers, not {entries.dtype} of shape {entries.shape}")
    if not entries.has_canonical_format:
        # CSR sums duplicates much faster than COO. The sums would overflow in a small integer type.
        values = entries.data if entries.dtype == bool else entries.data.astype(np.float64)
        entries = sparse.csr_array((values, entries.coords), entries.shape).tocoo()
    entries.eliminate_zeros()
    return entries
