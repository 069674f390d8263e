"""`Graph`, the public immutable graph, and the functions that construct it."""

from __future__ import annotations  # `inspect.signature` must not evaluate the types of optional libraries.

import dataclasses
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fastgraph.coercion.columns import Column, get_pair_columns
from fastgraph.coercion.times import TimesLike, as_times
from fastgraph.errors import InputError
from fastgraph.execution.threads import use_shared_pool
from fastgraph.graph import export, structure
from fastgraph.graph.base import GraphData
from fastgraph.graph.construction import GraphNodes, clean_edges, index_endpoints
from fastgraph.graph.ids.mapping import BipartiteIds, NodeIds
from fastgraph.graph.ids.numbering import check_node_count
from fastgraph.graph.indexing import (
    contains_pairs,
    get_pair_ids,
    get_row_strengths,
    index_pairs,
    induce_subgraph,
    list_edge_pairs,
    list_edge_weights,
    list_input_rows,
)
from fastgraph.graph.pairs import Pairs
from fastgraph.graph.weights import as_weights
from fastgraph.protocols import PairsLike, PathLike
from fastgraph.tables import ColumnarData

if TYPE_CHECKING:
    import graph_tool
    import igraph
    import networkx
    import scipy.sparse
    import torch


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Graph(GraphData, ColumnarData):
    """An immutable sparse graph without repeated edges or self-loops.

    Create one with `Graph.from_edges`, `read_graph` or one of the `from_*` functions. Methods take and return your own
    node ids, and every per-node array is in the order of `nodes`.

    Attributes
    ----------
    directed : bool
        Whether the edge (u, v) differs from (v, u).
    weighted : bool
        Whether the edges have weights.
    cleaning : mapping of str to int
        The number of input rows that were merged, dropped or skipped, for each reason.
    attributes : mapping of str to numpy.ndarray
        Text to display beside the ids. Each value is an array in the order of `nodes`.
    events : named tuple or None
        If the graph was built with times, its input rows sorted by time, including repeats. The fields are the arrays
        `source` and `target` (positions in `nodes`), `time`, and `weight` (empty if the graph is unweighted).

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.Graph.from_edges([("ann", "bo"), ("bo", "cy"), ("cy", "bo")])
    >>> graph
    Graph(3 nodes, 2 edges, undirected)
    >>> graph.cleaning
    {'repeated edges merged': 1}
    """

    @classmethod
    def from_edges(
        cls,
        edges: PairsLike,
        nodes: GraphNodes | None = None,
        weights: ArrayLike | None = None,
        directed: bool = False,
        bipartite: bool = False,
        *,
        times: TimesLike | None = None,
    ) -> Graph:
        """Build a graph from pairs of node ids.

        Self-loops are dropped and repeated edges are merged. The result's `cleaning` counts both.

        Parameters
        ----------
        edges : array of shape (m, 2), two-column table or iterable of pairs
            The edges. An id is an integer, a string or any other hashable value.
        nodes : iterable or int, optional
            All node ids in the order to keep, including isolated nodes, or their count n if the ids are 0 to n - 1.
            For a bipartite graph, pass a (left, right) pair of these. The default is the sorted ids of `edges`.
        weights : array_like of shape (m,), optional
            A finite, non-negative number for each edge. The weights of repeated edges are summed, with one exception:
            if an undirected list has every edge in both directions, with equal weights and times, each counts once.
        directed : bool, default False
            Whether the edge (u, v) differs from (v, u).
        bipartite : bool, default False
            Whether the two columns hold different kinds of node with separate ids, such as users and items.
        times : array_like of shape (m,), optional
            A number or a date for each edge, for `split_by_time`. Dates become Unix seconds, and a date without a
            time zone is in UTC.

        Returns
        -------
        Graph
            The new graph.

        Raises
        ------
        InputError
            If an id, a weight or a time is invalid, the graph has no nodes, or both `directed` and `bipartite` are set.
        UnknownNodeError
            If an endpoint is not in `nodes`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Graph.from_edges([("a", "b"), ("b", "a"), ("b", "c")])
        Graph(3 nodes, 2 edges, undirected)
        >>> fg.Graph.from_edges([(0, 1), (1, 0)], nodes=4, weights=[0.5, 2], directed=True)
        Graph(4 nodes, 2 edges, weighted, directed)
        """
        sources, targets = get_pair_columns(edges)
        return build_graph_from_columns(sources, targets, nodes, weights, directed, bipartite, times)

    @property
    def density(self) -> float:
        """The fraction of the possible edges that exist."""
        return self.n_edges / max(self.n_edges + self.n_non_edges, 1)

    @property
    def kind(self) -> str:
        """The kind of graph in words, such as "undirected", "bipartite" or "weighted, directed"."""
        if self.bipartite:
            kind = "bipartite"
        elif self.directed:
            kind = "directed"
        else:
            kind = "undirected"
        return f"weighted, {kind}" if self.weighted else kind

    def edges(self) -> np.ndarray:
        """List each edge once.

        Returns
        -------
        numpy.ndarray of shape (n_edges, 2)
            The ids of the endpoints. Rows are sorted by source and then by target, in the order of `nodes`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Graph.from_edges([("c", "b"), ("a", "b")]).edges().tolist()
        [['a', 'b'], ['b', 'c']]
        """
        return get_pair_ids(self, list_edge_pairs(self))

    def weights(self) -> np.ndarray:
        """List the weight of each edge.

        Returns
        -------
        numpy.ndarray of shape (n_edges,)
            The weights in the order of `edges()`, or ones if the graph is unweighted.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Graph.from_edges([(1, 2), (2, 3), (1, 2)], weights=[1, 5, 2]).weights()
        array([3., 5.])
        """
        return list_edge_weights(self)

    def degree(self, direction: Literal["all", "out", "in"] = "all", *, weighted: bool = False) -> np.ndarray:
        """Count the edges of each node, or sum their weights.

        Parameters
        ----------
        direction : {"all", "out", "in"}, default "all"
            Which edges of a directed graph to include. In an undirected graph, all three give the same result.
        weighted : bool, default False
            Whether to sum the weights of the edges instead of counting them.

        Returns
        -------
        numpy.ndarray of shape (n_nodes,)
            The degrees in the order of `nodes`: float64 if `weighted` is set, and otherwise int64.

        Raises
        ------
        InputError
            If `direction` is not one of the three values.

        Examples
        --------
        >>> import fastgraph as fg
        >>> graph = fg.Graph.from_edges([(1, 2), (2, 3)], weights=[4, 5], directed=True)
        >>> graph.degree()
        array([1, 2, 1])
        >>> graph.degree("in", weighted=True)
        array([0., 4., 5.])
        """
        if direction not in ("all", "out", "in"):
            raise InputError(f'direction must be "all", "out" or "in", not {direction!r}')
        row_degrees = get_row_strengths(self).copy() if weighted else np.diff(self.csr.indptr)
        out_degrees = row_degrees[: self.n_nodes]
        in_degrees = row_degrees[self.csr.incoming :]
        if direction == "all" and self.directed:
            return out_degrees + in_degrees
        return in_degrees if direction == "in" else out_degrees

    def has_edges(self, pairs: PairsLike) -> np.ndarray:
        """Test whether each pair of nodes is an edge.

        Parameters
        ----------
        pairs : array of shape (m, 2), two-column table or iterable of pairs
            The node ids. In a bipartite graph, each pair is (left, right).

        Returns
        -------
        numpy.ndarray of shape (m,)
            A boolean for each pair, in the order given.

        Raises
        ------
        UnknownNodeError
            If an id is not a node of the graph.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Graph.from_edges([(1, 2), (2, 3)]).has_edges([(2, 1), (1, 3)])
        array([ True, False])
        """
        return contains_pairs(self, index_pairs(self, pairs, loops=True))

    def components(self) -> np.ndarray:
        """Find the connected component of each node, ignoring direction.

        Returns
        -------
        numpy.ndarray of shape (n_nodes,)
            The component of each node. Components are numbered from 0, in the order of their first nodes.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Graph.from_edges([(1, 3), (2, 4), (4, 5)]).components()
        array([0, 1, 0, 1, 1])
        """
        return structure.find_components(self.csr, self.n_nodes)

    def largest_component(self) -> Graph:
        """Extract the connected component with the most nodes, ignoring direction.

        Returns
        -------
        Graph
            The subgraph of that component. A tie goes to the component that comes first in `nodes`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Graph.from_edges([(1, 3), (2, 4), (4, 5)]).largest_component().nodes
        array([2, 4, 5])
        """
        components = self.components()
        largest = np.bincount(components).argmax()
        return induce_subgraph(self, components == largest)

    def unweighted(self) -> Graph:
        """Drop the edge weights.

        Returns
        -------
        Graph
            An unweighted graph with the same nodes and edges.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Graph.from_edges([(1, 2)], weights=[3]).unweighted()
        Graph(2 nodes, 1 edges, undirected)
        """
        events = None if self.events is None else self.events._replace(weight=structure.NO_WEIGHTS)
        csr = self.csr._replace(weights=structure.NO_WEIGHTS)
        return dataclasses.replace(self, csr=csr, weighted=False, events=events)

    def undirected(self) -> Graph:
        """Drop the direction of the edges.

        Returns
        -------
        Graph
            An undirected graph, in which the weights of (u, v) and (v, u) are summed. A graph that is already
            undirected is returned as it is.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Graph.from_edges([(1, 2), (2, 1)], weights=[3, 4], directed=True).undirected().weights()
        array([7.])
        """
        if not self.directed:
            return self
        pairs, weights, times = list_input_rows(self)
        graph = build_graph_from_indices(pairs, self.ids, directed=False, weights=weights, times=times)
        return dataclasses.replace(graph, attributes=self.attributes)

    def reversed(self) -> Graph:
        """Reverse every edge, or swap the two sides of a bipartite graph.

        Returns
        -------
        Graph
            The transposed graph. Any other undirected graph keeps its edges.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Graph.from_edges([("user", "item")], bipartite=True).reversed().edges().tolist()
        [['item', 'user']]
        """
        if isinstance(self.ids, BipartiteIds):
            return _swap_sides(self, self.ids)
        events = None if self.events is None else self.events.reverse()
        csr = structure.transpose_csr(self.csr) if self.directed else self.csr
        return dataclasses.replace(self, csr=csr, cleaning={}, events=events)

    def save(self, path: PathLike) -> None:
        """Write the graph to a file that `read_graph` maps into memory.

        The file is replaced atomically, so it is never left partly written.

        Parameters
        ----------
        path : str or os.PathLike
            The file to write. The conventional suffix is `.fg`.

        Raises
        ------
        InputError
            If an id is not a number, a string or a tuple of these.

        Examples
        --------
        >>> import fastgraph as fg
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     path = pathlib.Path(directory, "graph.fg")
        ...     fg.Graph.from_edges([(1, 2), (2, 3)]).save(path)
        ...     print(fg.read_graph(path))
        Graph(3 nodes, 2 edges, undirected)
        """
        from fastgraph.graph.packing import save_graph

        save_graph(self, path)

    def to_networkx(self) -> networkx.Graph:
        """Convert the graph to NetworkX.

        Returns
        -------
        networkx.Graph or networkx.DiGraph
            The graph, with any weights in the edge attribute "weight". The nodes of a bipartite graph have the
            attribute "bipartite", which is 0 on the left and 1 on the right. If an id occurs on both sides, all nodes
            are renamed to `("left", id)` and `("right", id)`.

        Raises
        ------
        ImportError
            If NetworkX is not installed.

        Examples
        --------
        >>> import fastgraph as fg
        >>> list(fg.Graph.from_edges([("a", "b")], weights=[2]).to_networkx().edges(data=True))
        [('a', 'b', {'weight': 2.0})]
        """
        return export.to_networkx(self)

    def to_scipy(self) -> scipy.sparse.csr_array:
        """Convert the graph to a SciPy adjacency matrix.

        Returns
        -------
        scipy.sparse.csr_array
            The weights, or ones, with rows and columns in the order of `nodes`. For a bipartite graph, the rows are
            the left nodes and the columns are the right nodes.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Graph.from_edges([("a", "b")], directed=True).to_scipy().toarray()
        array([[0., 1.],
               [0., 0.]])
        """
        return export.to_scipy(self)

    def to_graph_tool(self) -> graph_tool.Graph:
        """Convert the graph to graph-tool.

        Returns
        -------
        graph_tool.Graph
            The graph, with the ids in the vertex property "id" and any weights in the edge property "weight". A
            bipartite graph has the vertex property "bipartite", which is 0 on the left and 1 on the right.

        Raises
        ------
        ImportError
            If graph-tool is not installed.

        Examples
        --------
        >>> import fastgraph as fg
        >>> network = fg.Graph.from_edges([("a", "b")]).to_graph_tool()  # doctest: +SKIP
        >>> list(network.vp["id"])  # doctest: +SKIP
        ['a', 'b']
        """
        return export.to_graph_tool(self)

    def to_igraph(self) -> igraph.Graph:
        """Convert the graph to igraph.

        Returns
        -------
        igraph.Graph
            The graph, with the ids in the vertex attribute "name" and any weights in the edge attribute "weight". A
            bipartite graph has the vertex attribute "type", which is 0 on the left and 1 on the right.

        Raises
        ------
        ImportError
            If igraph is not installed.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Graph.from_edges([("a", "b")]).to_igraph().vs["name"]
        ['a', 'b']
        """
        return export.to_igraph(self)

    def to_edge_index(self) -> tuple[torch.Tensor, torch.Tensor | None]:
        """Convert the graph to the tensors of PyTorch Geometric.

        Returns
        -------
        edge_index : torch.Tensor of shape (2, m)
            The int64 positions in `nodes` of the sources and the targets. An undirected edge occurs in both directions.
        edge_weight : torch.Tensor of shape (m,) or None
            The float32 weights, or `None` if the graph is unweighted.

        Raises
        ------
        ImportError
            If PyTorch is not installed.

        Examples
        --------
        >>> import fastgraph as fg
        >>> edge_index, edge_weight = fg.Graph.from_edges([("a", "b")]).to_edge_index()
        >>> edge_index.tolist()
        [[0, 1], [1, 0]]
        """
        return export.to_edge_index(self)

    def to_columns(self) -> dict[str, Any]:
        """Return the edges as NumPy columns.

        Returns
        -------
        dict of ndarray
            The columns "source", "target" and, if the graph is weighted, "weight".

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Graph.from_edges([(1, 2)]).to_columns()
        {'source': array([1]), 'target': array([2])}
        """
        pairs = list_edge_pairs(self)
        columns = {"source": self.ids.take(pairs.source), "target": self.ids.take(pairs.target)}
        if self.weighted:
            columns["weight"] = self.weights()
        return columns

    def _get_fingerprint_parts(self) -> tuple[Any, ...]:
        """Return the values on which results depend, for `compute_fingerprint`."""
        return self.csr, self.nodes, self.n_left

    def __repr__(self) -> str:
        return f"Graph({self.n_nodes:,} nodes, {self.n_edges:,} edges, {self.kind})"


@use_shared_pool()
def build_graph_from_columns(
    sources: Column,
    targets: Column,
    nodes: GraphNodes | None = None,
    weights: ArrayLike | None = None,
    directed: bool = False,
    bipartite: bool = False,
    times: TimesLike | None = None,
    merge_mirrors: bool = True,
) -> Graph:
    """Do the work of `Graph.from_edges` on two columns of ids. See `build_graph_from_indices` for `merge_mirrors`."""
    check_kind(directed, bipartite)
    weight_array = None if weights is None else as_weights(weights, len(sources))
    time_array = None if times is None else as_times(times, len(sources))
    pairs, ids = index_endpoints(sources, targets, nodes, bipartite)
    return build_graph_from_indices(pairs, ids, directed, weight_array, time_array, merge_mirrors)


def build_graph_from_indices(
    pairs: Pairs,
    ids: NodeIds,
    directed: bool = False,
    weights: np.ndarray | None = None,
    times: np.ndarray | None = None,
    merge_mirrors: bool = False,
) -> Graph:
    """Build a graph from node indices, weights and times that are already validated.

    With `merge_mirrors`, an undirected list that has every edge in both directions counts each weight once. Set it for
    a user's list, which may be the export of a symmetric matrix. Leave it unset for the rows of an existing graph,
    which are distinct observations, so that their weights are always summed.
    """
    node_count = check_node_count(len(ids))
    if node_count == 0:
        raise InputError("the graph is empty: it has no edges and no nodes")
    csr, cleaning, events = clean_edges(pairs, node_count, bool(directed), weights, times, merge_mirrors)
    return Graph(csr, ids, directed=bool(directed), weighted=weights is not None, cleaning=cleaning, events=events)


def _swap_sides(graph: Graph, ids: BipartiteIds) -> Graph:
    """Return the bipartite `graph`, whose node ids are `ids`, with its right side as the left side."""
    left_count = len(ids.left)
    right_count = len(ids.right)
    pairs, weights, times = list_input_rows(graph)
    swapped_pairs = Pairs(source=pairs.target - left_count, target=pairs.source + right_count)
    swapped_graph = build_graph_from_indices(
        swapped_pairs, BipartiteIds(ids.right, ids.left), weights=weights, times=times
    )
    attributes = {name: np.roll(values, right_count) for name, values in graph.attributes.items()}
    return dataclasses.replace(swapped_graph, attributes=attributes)


def check_kind(directed: bool, bipartite: bool) -> None:
    """Raise an `InputError` if both flags are set."""
    if directed and bipartite:
        raise InputError("a bipartite graph has no direction: each edge joins a left node to a right node")


def check_graph(graph: object) -> Graph:
    """Return `graph` if it is a `Graph` whose mapped file, if any, is unmodified. Otherwise raise an `InputError`."""
    if not isinstance(graph, Graph):
        raise InputError(
            f"expected a fastgraph Graph, not {type(graph).__name__}; make one with Graph.from_edges, "
            "read_graph or one of the from_* functions"
        )
    if graph._mapped_file is not None:
        graph._mapped_file.check_unmodified()
    return graph
