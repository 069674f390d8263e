"""The definitions of the built-in link methods.

A definition is a function of a graph and keyword settings that returns one of the score families. To add a method,
write such a function and list it in `registry.METHODS`. Its parameters after `graph` become the method's settings.
"""

from collections.abc import Callable, Sequence

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.errors import InputError, UnsupportedGraphKindError, check_count, check_fraction, check_number
from fastgraph.graph import structure
from fastgraph.graph.cache import cache_per_graph
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.graph.node_classes import encode_node_classes
from fastgraph.graph.pairs import Pairs
from fastgraph.kernels.links.normalization import UNNORMALIZED
from fastgraph.links.families.base import PairFormula, Score
from fastgraph.links.families.degree_product import DegreeProduct
from fastgraph.links.families.distances import compute_distances
from fastgraph.links.families.overlap import NodeWeighting, Overlap, sum_over_common_neighbors
from fastgraph.links.families.pagerank import ApproximatePageRank, ExactPageRank
from fastgraph.links.families.walks import Walks
from fastgraph.protocols import LabelsLike

type WeightFunction = Callable[[Graph], np.ndarray]
"""Returns the weight of each node as a common neighbor."""

_NO_DAMPING = np.empty((0, 0))
_MAX_DAMPING_EXPONENT = 4
_MAX_KATZ_LENGTH = 20
_MIN_DELTA = 1e-300


def _zero_hub_weights(graph: Graph, node_weights: np.ndarray, max_degree: int | None) -> np.ndarray:
    """Return `node_weights` with 0 for each node whose degree exceeds `max_degree`."""
    return node_weights if max_degree is None else node_weights * (graph.degree() <= max_degree)


# Overlap scores


def _make_unit_weights(graph: Graph) -> np.ndarray:
    return np.ones(graph.n_nodes)


def _compute_inverse_log_degrees(graph: Graph) -> np.ndarray:
    return divide_or_zero(1.0, np.log(np.maximum(graph.degree(), 1)))


def _compute_inverse_strengths(graph: Graph) -> np.ndarray:
    return divide_or_zero(1.0, get_row_strengths(graph)[: graph.n_nodes])


@cache_per_graph
def _get_node_weighting(graph: Graph, compute_weights: WeightFunction, max_degree: int | None) -> NodeWeighting:
    return NodeWeighting(_zero_hub_weights(graph, compute_weights(graph), max_degree))


def define_overlap(
    compute_weights: WeightFunction = _make_unit_weights, normalizer: int = UNNORMALIZED
) -> Callable[..., Overlap]:
    """Return the definition of a method that sums `compute_weights(graph)` over common neighbors."""

    def prepare_overlap(graph: Graph, max_degree: int | None = None) -> Overlap:
        if max_degree is not None:
            max_degree = check_count("max_degree", max_degree)
        return Overlap(graph, _get_node_weighting(graph, compute_weights, max_degree), normalizer)

    return prepare_overlap


prepare_common_neighbors = define_overlap()
prepare_adamic_adar = define_overlap(_compute_inverse_log_degrees)
prepare_resource_allocation = define_overlap(_compute_inverse_strengths)


# Sums of walks


@cache_per_graph
def _get_damping(graph: Graph, exponents: tuple[float, ...], max_degree: int | None) -> np.ndarray:
    """Return `Walks.damping`, with a row for the source and then one for each of `exponents`."""
    inverse_strengths = divide_or_zero(1.0, graph.degree(weighted=True))
    source_row = np.ones(graph.n_nodes)
    inner_rows = [_zero_hub_weights(graph, inverse_strengths**exponent, max_degree) for exponent in exponents[:-1]]
    target_row = inverse_strengths ** exponents[-1]
    return np.stack([source_row, *inner_rows, target_row])


def _prepare_walks(
    graph: Graph, coefficients: Sequence[float], max_degree: int | None, exponents: tuple[float, ...] | None = None
) -> Walks:
    """Return a sum of walks, in which each node after the source divides by its strength to one of `exponents`."""
    exponents = exponents or (0,) * len(coefficients)
    if max_degree is not None:
        max_degree = check_count("max_degree", max_degree)
    is_damped = any(exponents) or max_degree is not None
    damping = _get_damping(graph, exponents, max_degree) if is_damped else _NO_DAMPING
    return Walks(graph, np.array(coefficients, float), damping)


def prepare_l3(
    graph: Graph, first: float = 0.5, second: float = 0.5, target: float = 0.0, max_degree: int | None = None
) -> Walks:
    exponents = (
        check_number("first", first, high=_MAX_DAMPING_EXPONENT),
        check_number("second", second, high=_MAX_DAMPING_EXPONENT),
        check_number("target", target, high=_MAX_DAMPING_EXPONENT),
    )
    return _prepare_walks(graph, [0, 0, 1], max_degree, exponents)


def prepare_local_path(graph: Graph, epsilon: float = 0.01, max_degree: int | None = None) -> Walks:
    return _prepare_walks(graph, [0, 1, check_number("epsilon", epsilon)], max_degree)


def prepare_katz(graph: Graph, beta: float = 0.005, max_length: int = 3, max_degree: int | None = None) -> Walks:
    if check_count("max_length", max_length, minimum=2) > _MAX_KATZ_LENGTH:
        raise InputError(f"max_length must be at most {_MAX_KATZ_LENGTH}, not {max_length}")
    coefficients = check_fraction("beta", beta) ** np.arange(1, max_length + 1)
    return _prepare_walks(graph, list(coefficients), max_degree)


# Scores that use communities


def _make_within_community_formula(overlap: Overlap, communities: LabelsLike) -> Callable[[Pairs], np.ndarray]:
    """Return a function that sums the weights of `overlap` over the common neighbors in both endpoints' community."""
    graph = overlap.graph
    _, community_codes = encode_node_classes(graph, communities, "communities", exact=True)
    if community_codes.min() < 0:
        (node,) = graph.nodes[[community_codes.argmin()]].tolist()
        raise InputError(f"node {node!r} has no community")
    within_csr = structure.filter_within_groups(graph.csr, community_codes)

    def sum_within_community(pairs: Pairs) -> np.ndarray:
        return sum_over_common_neighbors(within_csr, overlap.node_weights[:, None], pairs)[:, 0]

    return sum_within_community


def prepare_cn_soundarajan_hopcroft(graph: Graph, communities: LabelsLike) -> Score:
    common_neighbors = prepare_common_neighbors(graph)
    count_within_community = _make_within_community_formula(common_neighbors, communities)
    return PairFormula(graph, lambda pairs: common_neighbors.compute_scores(pairs) + count_within_community(pairs))


def prepare_ra_soundarajan_hopcroft(graph: Graph, communities: LabelsLike) -> Score:
    return PairFormula(graph, _make_within_community_formula(prepare_resource_allocation(graph), communities))


def prepare_within_inter_cluster(graph: Graph, communities: LabelsLike, delta: float = 0.001) -> Score:
    common_neighbors = prepare_common_neighbors(graph)
    delta = check_number("delta", delta, low=_MIN_DELTA)
    count_within_community = _make_within_community_formula(common_neighbors, communities)

    def compute_scores(pairs: Pairs) -> np.ndarray:
        within_counts = count_within_community(pairs)
        inter_counts = common_neighbors.compute_scores(pairs) - within_counts
        return within_counts / (inter_counts + delta)

    return PairFormula(graph, compute_scores)


# Other scores


def prepare_degree_product(graph: Graph) -> Score:
    return DegreeProduct(graph)


def prepare_pagerank(graph: Graph, alpha: float = 0.85, epsilon: float | None = None) -> Score:
    alpha = check_fraction("alpha", alpha)
    if epsilon is None:
        return ExactPageRank(graph, alpha)
    return ApproximatePageRank(graph, alpha, check_fraction("epsilon", epsilon))


def prepare_common_neighbor_centrality(graph: Graph, alpha: float = 0.8) -> Score:
    if graph.weighted:
        raise UnsupportedGraphKindError("common_neighbor_centrality counts hops and has no weighted form", "unweighted")
    common_neighbors = prepare_common_neighbors(graph)
    alpha = check_number("alpha", alpha, high=1)

    def compute_scores(pairs: Pairs) -> np.ndarray:
        closeness = graph.n_nodes * divide_or_zero(1.0, compute_distances(graph, pairs))
        return alpha * common_neighbors.compute_scores(pairs) + (1 - alpha) * closeness

    return PairFormula(graph, compute_scores)
