"""Groups of pair features, each computed from the arrays that `PairFeatures` prepares.

docs/link-predictor.md defines each feature. Stored models depend on these names and definitions: a feature may be
added, but an existing one must never change. In a name, `u` is the source of a pair and `v` is its target.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.features.encoding import Content
from fastgraph.features.similarity import (
    compute_cosines,
    compute_dot_products,
    compute_neighbor_cosines,
    estimate_local_density,
)
from fastgraph.graph.cache import cache_per_graph
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import contains_pairs, get_row_strengths
from fastgraph.graph.pairs import Pairs
from fastgraph.kernels.csr.arrays import Csr
from fastgraph.kernels.models.local_walks import (
    CLOSURE_SUM,
    COVERED_NEIGHBOR_COUNT,
    MAX_JACCARD,
    MAX_STEP_COUNT,
    PATH_COUNT,
    SQUARED_JACCARD_SUM,
)
from fastgraph.links.families.overlap import sum_over_common_neighbors
from fastgraph.models.link_predictor.local_walks import (
    MIN_WALK_LENGTH,
    compute_walk_statistics,
    get_arrival_probabilities,
)

type NamedColumns = Iterator[tuple[str, np.ndarray]]
"""The name of each feature, and its value for each pair."""

ENDPOINT_NAMES = ("u", "v")
SMOOTHING_STEP_COUNTS = (1, 3, 8)

_NEIGHBORHOOD_STEP_COUNT = 3
"""The number of smoothing steps after which a node's vector represents its neighborhood."""
_NEIGHBORHOOD_INDEX = SMOOTHING_STEP_COUNTS.index(_NEIGHBORHOOD_STEP_COUNT)
_MAX_WALK_LENGTH = MAX_STEP_COUNT + 1
_PADDED_MAX_COSINE = 1.001
"""Exceeds every cosine, so that a cosine distance in a denominator is positive."""


def compute_ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Return `numerator * (1 / denominator)`, or 0 where `denominator` is not positive.

    This rounds differently from a direct division, which would change the scores of stored models.
    """
    return numerator * divide_or_zero(1.0, denominator)


def compute_overlap_weights(degrees: np.ndarray) -> np.ndarray:
    """Return each node's term in the common neighbor count, Adamic-Adar and resource allocation, as three columns."""
    inverse_log_degrees = divide_or_zero(1.0, np.log(np.maximum(degrees, 1)))
    return np.stack([degrees > 0, inverse_log_degrees, divide_or_zero(1.0, degrees)], axis=1)


def iter_overlap_columns(csr: Csr, degrees: np.ndarray, overlap_weights: np.ndarray, pairs: Pairs) -> NamedColumns:
    """Yield the scores that depend on common neighbors. `csr` must be undirected and unweighted."""
    common_counts, adamic_adar, resource_allocation = sum_over_common_neighbors(csr, overlap_weights, pairs).T
    source_degrees = degrees[pairs.source]
    target_degrees = degrees[pairs.target]
    yield "common_neighbors", common_counts
    yield "adamic_adar", adamic_adar
    yield "resource_allocation", resource_allocation
    yield "jaccard", compute_ratio(common_counts, source_degrees + target_degrees - common_counts)
    yield "hub_promoted", compute_ratio(common_counts, np.minimum(source_degrees, target_degrees))


def iter_walk_columns(graph: Graph, degrees: np.ndarray, budget: int, pairs: Pairs) -> NamedColumns:
    """Yield the statistics of random walks from both endpoints. `graph` must be undirected and unweighted."""
    other_endpoint_statistics, start_statistics = compute_walk_statistics(graph, pairs, _MAX_WALK_LENGTH, budget)
    source_degrees = degrees[pairs.source]
    target_degrees = degrees[pairs.target]
    degree_scale = divide_or_zero(1.0, np.sqrt(source_degrees * target_degrees))
    source_returns, target_returns = get_arrival_probabilities(start_statistics, 4)
    mean_returns = np.sqrt(source_returns * target_returns)

    for length in range(MIN_WALK_LENGTH, _MAX_WALK_LENGTH + 1):
        if graph.bipartite and length % 2 == 0:  # A walk of even length ends on the side where it started.
            continue
        # Degree times probability is equal in both directions, except for the walks that the budget pruned.
        from_source, from_target = get_arrival_probabilities(other_endpoint_statistics, length)
        flow = np.maximum(source_degrees * from_source, target_degrees * from_target)
        normalized_flow = flow * degree_scale
        yield f"walk_{length}", normalized_flow
        if length == 3:
            yield "flow_3", flow
        if length in (3, 4):
            yield f"walk_{length}_relative", compute_ratio(normalized_flow, mean_returns)
    yield "path_density", other_endpoint_statistics[:, :, PATH_COUNT].max(axis=0) * degree_scale**2

    for index, endpoint in enumerate(ENDPOINT_NAMES):
        degree = degrees[pairs[index]]
        returning = start_statistics[index]
        incoming = other_endpoint_statistics[1 - index]
        yield f"return_2_{endpoint}", get_arrival_probabilities(returning, 2)
        yield f"return_4_{endpoint}", get_arrival_probabilities(returning, 4)
        yield f"covered_{endpoint}", compute_ratio(incoming[:, COVERED_NEIGHBOR_COUNT], degree)
        yield f"closest_{endpoint}", incoming[:, MAX_JACCARD]
        yield f"alike_{endpoint}", incoming[:, SQUARED_JACCARD_SUM]
        yield f"mean_alike_{endpoint}", compute_ratio(incoming[:, SQUARED_JACCARD_SUM], degree)
        if not graph.bipartite:  # These need triangles.
            yield f"closed_{endpoint}", incoming[:, CLOSURE_SUM]
            yield f"clustering_{endpoint}", compute_ratio(returning[:, PATH_COUNT], degree * (degree - 1))
            yield f"twin_{endpoint}", returning[:, MAX_JACCARD]


def iter_weight_and_direction_columns(
    graph: Graph, walk_graph: Graph, undirected_degrees: np.ndarray, budget: int, pairs: Pairs
) -> NamedColumns:
    """Yield the features of a weighted or directed `graph`.

    `walk_graph` is an undirected graph with a node for each CSR row of `graph`.
    """
    csr = graph.csr
    strengths = get_row_strengths(graph)
    row_offset_by_prefix = {"out_": 0, "in_": csr.incoming} if graph.directed else {"": 0}
    for prefix, row_offset in row_offset_by_prefix.items():
        for endpoint, nodes in zip(ENDPOINT_NAMES, pairs, strict=True):
            rows = nodes + row_offset
            row_degrees = csr.indptr[rows + 1] - csr.indptr[rows]
            if graph.directed:
                yield f"{prefix}degree_{endpoint}", row_degrees
                yield f"{prefix}share_{endpoint}", compute_ratio(row_degrees, undirected_degrees[nodes])
            if graph.weighted:
                yield f"{prefix}strength_{endpoint}", strengths[rows]
                yield f"{prefix}mean_weight_{endpoint}", compute_ratio(strengths[rows], row_degrees)
        if graph.bipartite:
            continue
        for target_prefix, target_row_offset in row_offset_by_prefix.items():
            # The kernel adds `csr.incoming` to each target to find its row.
            row_pairs = Pairs(pairs.source + row_offset, pairs.target + (target_row_offset - csr.incoming))
            overlaps = sum_over_common_neighbors(csr, _get_inverse_weighted_degrees(graph), row_pairs)
            yield f"{prefix}{target_prefix}overlap", overlaps[:, 0]
    if graph.directed:
        yield "reciprocal", contains_pairs(graph, Pairs(pairs.target, pairs.source))

    walk_pairs = Pairs(pairs.source, pairs.target + csr.incoming)
    other_endpoint_statistics, _ = compute_walk_statistics(walk_graph, walk_pairs, max_walk_length=3, budget=budget)
    for index, endpoint in enumerate(ENDPOINT_NAMES):
        incoming = other_endpoint_statistics[1 - index]
        yield f"arrival_3_{endpoint}", get_arrival_probabilities(incoming, 3)
        if graph.directed:
            yield f"directed_alike_{endpoint}", incoming[:, SQUARED_JACCARD_SUM]


def estimate_densities(content: Content, smoothed_vectors: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """Return the local density at each node in each vector space. The keys are part of job fingerprints."""
    vectors_by_space = {
        "exact": content.sparse_vectors,
        "plain": content.vectors,
        "smoothed": smoothed_vectors[_NEIGHBORHOOD_INDEX],
    }
    return {
        space: estimate_local_density(vectors) for space, vectors in vectors_by_space.items() if vectors is not None
    }


def iter_node_feature_columns(
    csr: Csr,
    content: Content,
    smoothed_vectors: Sequence[np.ndarray],
    node_densities: Mapping[str, np.ndarray],
    pairs: Pairs,
) -> NamedColumns:
    """Yield the similarities of the endpoints' node features, and then their values.

    `smoothed_vectors` has an item for each of `SMOOTHING_STEP_COUNTS`, and `node_densities` is the result of
    `estimate_densities`.
    """
    densities = {space: (values[pairs.source] + values[pairs.target]) / 2 for space, values in node_densities.items()}
    if content.sparse_vectors is not None:
        sparse_cosines = compute_cosines(content, pairs)
        yield "feature_cosine", sparse_cosines
        yield "relative_cosine", compute_ratio(sparse_cosines, densities["exact"])

    cosines = {}
    for step_count, vectors in zip((0, *SMOOTHING_STEP_COUNTS), (content.vectors, *smoothed_vectors), strict=True):
        cosines[step_count] = compute_dot_products(vectors, vectors, pairs)
        yield f"smoothed_cosine_{step_count}", cosines[step_count]
    yield "cosine_margin", cosines[0] - densities["plain"]
    yield "relative_distance", (1 - cosines[_NEIGHBORHOOD_STEP_COUNT]) / (_PADDED_MAX_COSINE - densities["smoothed"])

    neighborhood_vectors = smoothed_vectors[_NEIGHBORHOOD_INDEX]
    for index, endpoint in enumerate(ENDPOINT_NAMES):
        nodes = pairs[index]
        other_nodes = pairs[1 - index]
        for name, compared_nodes in ("fits_around", other_nodes), ("fits_in", nodes):
            products = compute_dot_products(neighborhood_vectors, content.vectors, Pairs(nodes, compared_nodes))
            yield f"{name}_{endpoint}", products
        max_cosines, mean_cosines = compute_neighbor_cosines(csr, content, Pairs(other_nodes, nodes))
        yield f"best_cosine_around_{endpoint}", max_cosines
        yield f"mean_cosine_around_{endpoint}", mean_cosines

    for column, values in enumerate(content.values.T):
        source_values = values[pairs.source]
        target_values = values[pairs.target]
        yield f"feature_{column}_u", source_values
        yield f"feature_{column}_v", target_values
        yield f"feature_{column}_gap", np.abs(source_values.astype(np.float64) - target_values)


@cache_per_graph
def _get_inverse_weighted_degrees(graph: Graph) -> np.ndarray:
    """Return 1 / (the total weight of each node's edges in both directions), as one column."""
    return divide_or_zero(1.0, graph.degree(weighted=True))[:, None]
