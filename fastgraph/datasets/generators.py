"""Random graph generators, whose cost grows with the number of edges, not with the number of node pairs."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastgraph.errors import InputError, check_count, check_positive
from fastgraph.execution.memory import require_memory
from fastgraph.graph.graph import Graph
from fastgraph.graph.pair_sampling import sample_distinct_integers
from fastgraph.seeds import make_generator

BLOCK_MODELS: dict[str, dict[str, Any]] = {
    "assortative": {"sizes": [250, 250], "probabilities": [[0.10, 0.01], [0.01, 0.10]]},
    "disassortative": {"sizes": [250, 250], "probabilities": [[0.01, 0.10], [0.10, 0.01]]},
    "mixed": {
        "sizes": [150, 150, 150, 150],
        "probabilities": [
            [0.08, 0.05, 0.03, 0.05],
            [0.05, 0.08, 0.05, 0.03],
            [0.03, 0.05, 0.08, 0.05],
            [0.05, 0.03, 0.05, 0.08],
        ],
        "classes": [0, 1, 0, 1],
    },
}
"""The keyword arguments of `block_model` for each named model."""

_BYTES_PER_NODE = 32
_BYTES_PER_EDGE = 40


class LabeledGraph(NamedTuple):
    """A graph with a class for each node, as returned by `block_model`.

    Attributes
    ----------
    graph : Graph
        The graph.
    labels : numpy.ndarray
        The class of each of `graph.nodes`.
    """

    graph: Graph
    labels: np.ndarray


def block_model(
    name: str | None = None,
    seed: int = 0,
    *,
    sizes: Iterable[int] | None = None,
    probabilities: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> LabeledGraph:
    """Generate an undirected graph from a stochastic block model.

    Two nodes in the blocks `r` and `s` are joined with the probability `probabilities[r][s]`, independently of all
    other pairs. Pass either `name`, or `sizes` and `probabilities`.

    Parameters
    ----------
    name : {"assortative", "disassortative", "mixed"}, optional
        A model in `BLOCK_MODELS`.
    seed : int, default 0
        The random seed.
    sizes : sequence of int, optional
        The number of nodes in each block.
    probabilities : array_like, optional
        A symmetric matrix with the edge probability of each pair of blocks.
    classes : array_like, optional
        The class of each block. The default is its index.

    Returns
    -------
    LabeledGraph
        The tuple `(graph, labels)`. The nodes are numbered from 0, block by block.

    Raises
    ------
    InputError
        If `name` is unknown or is combined with the other arguments, or if those are invalid or differ in length.
    MemoryError
        If the graph would not fit in memory.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph, labels = fg.datasets.block_model("mixed", seed=0)
    >>> graph.n_nodes, int(labels.sum())
    (600, 300)
    >>> graph, labels = fg.datasets.block_model(sizes=[3, 2], probabilities=[[1, 0], [0, 1]])
    >>> graph.n_edges, labels.tolist()
    (4, [0, 0, 0, 1, 1])
    """
    if name is not None and any(argument is not None for argument in (sizes, probabilities, classes)):
        raise InputError("pass either the name of a block model or its sizes and probabilities, not both")
    if sizes is None:
        if not isinstance(name, str) or name not in BLOCK_MODELS:
            raise InputError(f"unknown block model {name!r}; choose from {', '.join(BLOCK_MODELS)}")
        return block_model(None, seed, **BLOCK_MODELS[name])
    block_sizes, edge_probabilities, block_classes = _validate_blocks(sizes, probabilities, classes)
    _require_memory_to_generate(sum(block_sizes), block_sizes @ edge_probabilities @ block_sizes / 2)

    rng = make_generator(seed, "block model")
    block_starts = np.cumsum([0, *block_sizes])
    edge_chunks = []
    for first, second in itertools.combinations_with_replacement(range(len(block_sizes)), 2):
        # Sample cells of this submatrix of the adjacency matrix, and keep those above the diagonal.
        cell_count = block_sizes[first] * block_sizes[second]
        cells = sample_distinct_integers(cell_count, rng.binomial(cell_count, edge_probabilities[first, second]), rng)
        endpoints = np.divmod(cells, block_sizes[second]) + block_starts[[first, second], None]
        edge_chunks.append(endpoints.compress(endpoints[0] < endpoints[1], axis=1))
    graph = Graph.from_edges(np.concatenate(edge_chunks, axis=1).T, int(block_starts[-1]))
    return LabeledGraph(graph, np.repeat(block_classes, block_sizes))


def _validate_blocks(
    sizes: Iterable[int], probabilities: ArrayLike | None, classes: ArrayLike | None
) -> tuple[list[int], np.ndarray, np.ndarray]:
    """Return the arguments of `block_model` as a list, a matrix and a vector."""
    try:
        block_sizes = list(sizes)
        matrix = np.asarray(probabilities, float)
    except TypeError, ValueError:
        raise InputError(f"expected a list of sizes and a matrix, not {sizes!r} and {probabilities!r}") from None
    block_count = check_count("the number of blocks", len(block_sizes))
    block_sizes = [check_count("a block's size", size) for size in block_sizes]
    block_classes = np.arange(block_count) if classes is None else np.asarray(classes)
    is_symmetric = matrix.shape == (block_count, block_count) and np.array_equal(matrix, matrix.T)
    is_in_range = ((matrix >= 0) & (matrix <= 1)).all()
    if not (is_symmetric and is_in_range and block_classes.shape == (block_count,)):
        raise InputError(
            f"{block_count} blocks need as many classes and a symmetric matrix of probabilities, not {probabilities!s}"
        )
    return block_sizes, matrix, block_classes


def chung_lu(n_nodes: int, n_edges: int, exponent: float = 2.5, seed: int = 0) -> Graph:
    r"""Generate an undirected Chung-Lu graph, which has a power-law degree distribution.

    Each endpoint of each edge is drawn independently. The node of rank :math:`i` has the probability

    .. math:: p_i \propto i^{-1 / (\gamma - 1)},

    where :math:`\gamma` is `exponent`. The ranks are assigned to the node ids in random order.

    Parameters
    ----------
    n_nodes : int
        The number of nodes, at least 2.
    n_edges : int
        The number of edges to draw. Self-loops and duplicates are removed, so the graph has slightly fewer.
    exponent : float, default 2.5
        The exponent of the degree distribution, above 1. A smaller one gives larger hubs.
    seed : int, default 0
        The random seed.

    Returns
    -------
    Graph
        A graph on the nodes `range(n_nodes)`, some of which may be isolated.

    Raises
    ------
    InputError
        If an argument is out of range.
    MemoryError
        If the graph would not fit in memory.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.datasets.chung_lu(1000, 5000)
    >>> graph.n_nodes, graph.n_edges <= 5000
    (1000, True)
    """
    _require_memory_to_generate(check_count("n_nodes", n_nodes, 2), check_count("n_edges", n_edges))
    endpoints = _sample_power_law_nodes(n_nodes, 2 * n_edges, exponent, make_generator(seed, "chung-lu"))
    return Graph.from_edges(endpoints.reshape(-1, 2), n_nodes)


def clustered(n_nodes: int, n_groups: int, group_size: int = 4, exponent: float = 2.5, seed: int = 0) -> Graph:
    """Generate an undirected graph with hubs and triangles, as a union of random cliques.

    The members of each clique are drawn with replacement, with the node probabilities of `chung_lu`.

    Parameters
    ----------
    n_nodes : int
        The number of nodes, at least 2.
    n_groups : int
        The number of cliques.
    group_size : int, default 4
        The number of nodes drawn for each clique, at least 2.
    exponent : float, default 2.5
        The exponent of the degree distribution, above 1. A smaller one gives larger hubs.
    seed : int, default 0
        The random seed.

    Returns
    -------
    Graph
        A graph on the nodes `range(n_nodes)`, some of which may be isolated.

    Raises
    ------
    InputError
        If an argument is out of range.
    MemoryError
        If the graph would not fit in memory.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.datasets.clustered(1000, 500)
    >>> graph.n_nodes, graph.n_edges <= 500 * 6
    (1000, True)
    """
    member_count = check_count("n_groups", n_groups) * check_count("group_size", group_size, 2)
    _require_memory_to_generate(check_count("n_nodes", n_nodes, 2), member_count * (group_size - 1) / 2)
    members = _sample_power_law_nodes(n_nodes, member_count, exponent, make_generator(seed, "clustered"))
    groups = members.reshape(-1, group_size)
    member_pairs = np.transpose(np.triu_indices(group_size, 1))
    return Graph.from_edges(groups[:, member_pairs].reshape(-1, 2), n_nodes)


def _require_memory_to_generate(node_count: int, edge_count: float) -> None:
    description = f"generating {node_count:,} nodes and {edge_count:,.0f} edges"
    require_memory(_BYTES_PER_NODE * node_count + _BYTES_PER_EDGE * edge_count, description, "generate a smaller graph")


def _sample_power_law_nodes(node_count: int, sample_size: int, exponent: float, rng: np.random.Generator) -> np.ndarray:
    """Draw nodes with replacement, with the probabilities that `chung_lu` describes."""
    if check_positive("exponent", exponent) <= 1:
        raise InputError(f"exponent must be above 1, not {exponent!r}")
    weights = np.arange(1, node_count + 1) ** (-1 / (exponent - 1))
    nodes_by_rank = rng.permutation(node_count)
    draw_counts = rng.multinomial(sample_size, weights / weights.sum())
    return rng.permutation(np.repeat(nodes_by_rank, draw_counts))
