"""Build the augmented graph H of Edge2Node, in which a dummy node represents each node pair.

See Rahmati, "Edge2Node: Reducing Edge Prediction to Node Classification", arXiv 2311.02921.
"""

import dataclasses
from typing import TYPE_CHECKING

import numpy as np

from fastgraph.counts import count_negatives
from fastgraph.errors import InputError, UnsupportedGraphKindError, check_positive, import_optional
from fastgraph.features.alignment import as_feature_matrix
from fastgraph.features.matrices import to_dense
from fastgraph.graph.graph import Graph, build_graph_from_indices, check_graph
from fastgraph.graph.ids.numbering import make_ordered_ids
from fastgraph.graph.indexing import contains_pairs, get_pair_ids, index_pairs, list_edge_pairs, orient_pairs
from fastgraph.graph.pair_sampling import sample_non_edges
from fastgraph.graph.pairs import Pairs, concatenate_pairs
from fastgraph.graph.structure import NO_WEIGHTS, make_csr
from fastgraph.kernels.models.dummy_nodes import fill_rows_with_dummies
from fastgraph.protocols import FeaturesLike, PairsLike
from fastgraph.seeds import make_generator

if TYPE_CHECKING:
    from torch_geometric.data import Data

ORIGINAL_CLASS = 0
EDGE_CLASS = 1
NEGATIVE_CLASS = 2
CLASS_COUNT = 3
QUERY_CLASS = -1
"""Marks a node whose class is unknown."""

DEFAULT_NEGATIVE_RATIO = 1 / 3


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Edge2NodeGraph:
    """The augmented graph H that `edge2node_graph` returns, with the class of each of its nodes.

    Attributes
    ----------
    graph : Graph
        H. Its nodes are numbered from 0: first `original.nodes`, and then a dummy node for each row of `pairs`.
    classes : numpy.ndarray
        The class of each node of H: 0 for an original node, 1 for the dummy node of an edge, 2 for that of a negative,
        and -1 for that of a query.
    original : Graph
        The graph that H was built from.
    pair_indices : tuple of numpy.ndarray
        The sources and the targets of `pairs`, as indices into `original.nodes`.
    """

    graph: Graph
    classes: np.ndarray
    original: Graph
    pair_indices: Pairs

    @property
    def n_nodes(self) -> int:
        """The number of nodes of H, including the dummy nodes."""
        return self.graph.n_nodes

    @property
    def n_edges(self) -> int:
        """The number of edges of H, which is three for each dummy node."""
        return self.graph.n_edges

    @property
    def pairs(self) -> np.ndarray:
        """The pair of original ids that each dummy node represents: the edges, the negatives, and then the queries."""
        return get_pair_ids(self.original, self.pair_indices)

    def to_pyg(self, features: FeaturesLike | None = None) -> "Data":  # noqa: UP037  # Not imported at run time.
        """Convert H to a PyTorch Geometric `Data` object.

        Parameters
        ----------
        features : mapping, table, array_like or sparse matrix, optional
            A row of numbers for each node of `original`.

        Returns
        -------
        torch_geometric.data.Data
            An object with these attributes:

            - `edge_index`: the edges of H. An undirected edge is listed in both directions.
            - `x`: a column that is 1 for dummy nodes, a column of log(1 + degree in H), and then `features`, which
              are 0 for dummy nodes.
            - `y`: `classes`.
            - `dummy_mask`, `query_mask` and `train_mask`: the masks of all dummy nodes, of the dummy nodes of queries,
              and of all nodes that have a class.

        Raises
        ------
        ImportError
            If PyTorch or PyTorch Geometric is not installed.
        InputError
            If a node does not have exactly one row of finite numbers in `features`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> augmented = fg.edge2node_graph(fg.Graph.from_edges([(0, 1), (1, 2)]))
        >>> augmented.to_pyg().y.tolist()  # doctest: +SKIP
        [0, 0, 0, 1, 1, 2]
        """
        edge_index, _ = self.graph.to_edge_index()
        torch = import_optional("torch", "pip install torch")
        pyg_data = import_optional("torch_geometric.data", "pip install torch-geometric")
        is_dummy = self.classes != ORIGINAL_CLASS
        node_inputs = np.stack([is_dummy, np.log1p(self.graph.degree())], axis=1, dtype=np.float32)
        if features is not None:
            original_features = to_dense(as_feature_matrix(self.original, features))
            padded_features = np.pad(original_features, [(0, self.pair_indices.size), (0, 0)])
            node_inputs = np.hstack([node_inputs, padded_features])
        arrays = {
            "x": node_inputs,
            "y": self.classes.astype(np.int64),
            "dummy_mask": is_dummy,
            "query_mask": self.classes == QUERY_CLASS,
            "train_mask": self.classes != QUERY_CLASS,
        }
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        return pyg_data.Data(edge_index=edge_index, **tensors)

    def __repr__(self) -> str:
        dummy_count = self.pair_indices.size
        return f"Edge2NodeGraph({self.n_nodes:,} nodes, {dummy_count:,} of them dummies, {self.n_edges:,} edges)"


def edge2node_graph(
    graph: Graph,
    negatives: PairsLike | None = None,
    seed: int = 0,
    *,
    negative_ratio: float = DEFAULT_NEGATIVE_RATIO,
    queries: PairsLike | None = None,
) -> Edge2NodeGraph:
    """Reduce link prediction on `graph` to node classification on an augmented graph H.

    Each edge, negative and query (u, v) becomes an edge of H, and gets a dummy node that is adjacent to u and v. In a
    directed graph the three edges are u -> v, u -> dummy and dummy -> v.

    Parameters
    ----------
    graph : Graph
        An unweighted graph.
    negatives : array_like, table or iterable of pairs, optional
        Distinct non-edges, as pairs of ids. The default is a uniform sample of the non-edges that are not queries.
    seed : int, default 0
        The seed of that sample.
    negative_ratio : float, default 1/3
        The size of that sample divided by the number of edges. The size is rounded down, and is at least 1.
    queries : array_like, table or iterable of pairs, optional
        Further distinct non-edges, whose dummy nodes have no class.

    Returns
    -------
    Edge2NodeGraph
        H, with the class of each node and the pair of each dummy node.

    Raises
    ------
    UnknownNodeError
        If an id in `negatives` or `queries` is not a node of `graph`.
    InputError
        If `graph` is weighted or has too few non-edges to sample, `negative_ratio` is not positive, or a negative or a
        query is an edge or a duplicate.

    References
    ----------
    - Rahmati, "Edge2Node: Reducing Edge Prediction to Node Classification", arXiv 2311.02921.

    Examples
    --------
    >>> import fastgraph as fg
    >>> augmented = fg.edge2node_graph(fg.Graph.from_edges([(0, 1), (1, 2)]), negatives=[(0, 2)])
    >>> augmented.n_nodes, augmented.n_edges
    (6, 9)
    >>> augmented.classes.tolist()
    [0, 0, 0, 1, 1, 2]
    """
    if check_graph(graph).weighted:
        raise UnsupportedGraphKindError(
            "a negative has no weight, so weights in H would reveal each dummy's class",
            "unweighted",
            "Edge2Node with its default settings, which supports weights",
        )
    edges = list_edge_pairs(graph)
    query_pairs = edges.select(slice(0)) if queries is None else index_pairs(graph, queries)
    if negatives is None:
        excluded_graph = graph
        if query_pairs.size:
            excluded_graph = build_graph_from_indices(concatenate_pairs(edges, query_pairs), graph.ids, graph.directed)
        negative_count = count_negatives(
            graph.n_edges, check_positive("negative_ratio", negative_ratio), at_least_one=True
        )
        negative_pairs = sample_non_edges(excluded_graph, negative_count, make_generator(seed, "edge2node negatives"))
    else:
        negative_pairs = index_pairs(graph, negatives)

    pairs = concatenate_pairs(edges, negative_pairs, query_pairs)
    classes = np.repeat(
        [ORIGINAL_CLASS, EDGE_CLASS, NEGATIVE_CLASS, QUERY_CLASS],
        [graph.n_nodes, edges.size, negative_pairs.size, query_pairs.size],
    )
    pair_graph = build_graph_from_indices(pairs, graph.ids, graph.directed)
    if pair_graph.n_edges < pairs.size:
        raise _make_duplicate_pair_error(graph, pairs, classes[graph.n_nodes :])
    return Edge2NodeGraph(_add_dummy_nodes(pair_graph, pairs), classes, graph, pairs)


def _add_dummy_nodes(graph: Graph, edges: Pairs) -> Graph:
    """Return `graph` with a dummy node for each of `edges`, which must list each edge of `graph` once."""
    node_count = graph.n_nodes + edges.size
    relation_count = 2 if graph.directed else 1
    # A dummy node has two neighbors in total. An original node gains a dummy neighbor for each of its edges.
    row_lengths = np.full((relation_count, node_count), 2 // relation_count)
    row_lengths[:, : graph.n_nodes] = 2 * np.diff(graph.csr.indptr).reshape(relation_count, -1)
    indptr = np.concatenate([[0], row_lengths.cumsum()])
    indices = np.empty(indptr[-1], np.int32)
    fill_rows_with_dummies(graph.csr, edges.source, edges.target, indptr.copy(), indices)
    csr = make_csr(indptr, indices, NO_WEIGHTS, node_count if graph.directed else 0)
    return Graph(csr, make_ordered_ids(node_count), graph.directed)


def _make_duplicate_pair_error(graph: Graph, pairs: Pairs, pair_classes: np.ndarray) -> InputError:
    """Return an error that names the first of `pairs` that equals an earlier one."""
    _, first_occurrences = np.unique(orient_pairs(graph, pairs).to_keys(), return_index=True)
    index = np.setdiff1d(np.arange(pairs.size), first_occurrences)[0]
    duplicate = pairs.select(slice(index, index + 1))
    role = "query" if pair_classes[index] == QUERY_CLASS else "negative"
    reason = "is an edge of the graph" if contains_pairs(graph, duplicate)[0] else "is given twice"
    pair_ids = tuple(get_pair_ids(graph, duplicate)[0].tolist())
    return InputError(f"the {role} {pair_ids} {reason}")
