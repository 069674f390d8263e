"""Compute the features that describe a node pair to a classifier.

docs/link-predictor.md defines each feature. Stored models depend on these names and definitions: a feature may be
added, but an existing one must never change.
"""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from fastgraph.features.encoding import Content
from fastgraph.features.similarity import compute_dot_products
from fastgraph.features.smoothing import smooth_vectors
from fastgraph.graph import structure
from fastgraph.graph.graph import Graph
from fastgraph.graph.ids.mapping import make_read_only
from fastgraph.graph.ids.numbering import make_ordered_ids
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.graph.pairs import Pairs
from fastgraph.links.families.distances import compute_distances
from fastgraph.models.link_predictor.feature_columns import (
    ENDPOINT_NAMES,
    SMOOTHING_STEP_COUNTS,
    NamedColumns,
    compute_overlap_weights,
    compute_ratio,
    estimate_densities,
    iter_node_feature_columns,
    iter_overlap_columns,
    iter_walk_columns,
    iter_weight_and_direction_columns,
)
from fastgraph.models.link_predictor.random_vectors import generate_random_vectors

_DIFFUSION_STEP_COUNTS = (2, 8, 32)
_DISTANCE_SEARCH_BUDGET = 1024
_DISTANCE_BEYOND_BUDGET = 1000
_DISTANCE_BETWEEN_COMPONENTS = 2000
_MAX_COMPONENT_SIZE = 64
"""The exact size of a giant component would only identify the training fold."""
_MAX_WEIGHT_RATIO = 1e12
_MAX_FLOAT32 = np.finfo(np.float32).max


class PairFeatures:
    """Computes the features of node pairs in one graph.

    Construction takes linear time. A pair then costs the degrees of its endpoints plus a multiple of `budget`.

    The names and the assignment order of the attributes are part of job fingerprints, and must not change.

    Attributes:
        graph: the input graph, with its weights divided by their median.
        content: the encoded node features, if there are any.
        budget: the number of edges that one step of a walk may read.
        skeleton: `graph` without weights and direction.
    """

    def __init__(self, graph: Graph, content: Content | None, budget: int) -> None:
        self.graph = _rescale_weights(graph)
        self.content = content
        self.budget = budget
        self.skeleton = self.graph.unweighted().undirected()
        # The undirected graph for the walks that use weights and direction.
        self._detailed = _split_directed_nodes(self.graph) if graph.directed else self.graph

        csr = self.skeleton.csr
        self._degrees = get_row_strengths(self.skeleton)
        self._overlap_weights = compute_overlap_weights(self._degrees)
        self._component = self.skeleton.components()
        self._component_size = np.bincount(self._component)[self._component]
        neighbor_degree_sums = structure.count_two_hop_paths(csr, np.arange(graph.n_nodes, dtype=np.int32))
        self._neighbor_degree = compute_ratio(neighbor_degree_sums, self._degrees)
        # Each node's position in the order by degree, then by mean neighbor degree, and then by index.
        self._rank = np.argsort(np.lexsort((self._neighbor_degree, self._degrees)))
        self._diffused = smooth_vectors(csr, generate_random_vectors(self._degrees), _DIFFUSION_STEP_COUNTS)

        # The node features after each of `SMOOTHING_STEP_COUNTS`, and the local densities of the feature vectors.
        self._smoothed = [] if content is None else smooth_vectors(csr, content.vectors, SMOOTHING_STEP_COUNTS)
        self._crowding = {} if content is None else estimate_densities(content, self._smoothed)

    def compute_columns(self, pairs: Pairs) -> dict[str, np.ndarray]:
        """Return each feature as a float32 vector. In an undirected graph, u is the endpoint of lower degree."""
        graph = self.graph
        csr = self.skeleton.csr
        if not (graph.directed or graph.bipartite):
            pairs = self._order_endpoints_by_rank(pairs)
        groups = [self._iter_position_columns(pairs)]
        if not graph.bipartite:  # Nodes on opposite sides have no common neighbor.
            groups.append(iter_overlap_columns(csr, self._degrees, self._overlap_weights, pairs))
        groups.append(iter_walk_columns(self.skeleton, self._degrees, self.budget, pairs))
        if graph.directed or graph.weighted:
            groups.append(iter_weight_and_direction_columns(graph, self._detailed, self._degrees, self.budget, pairs))
        if self.content is not None:
            groups.append(iter_node_feature_columns(csr, self.content, self._smoothed, self._crowding, pairs))
        return {
            name: np.clip(values, -_MAX_FLOAT32, _MAX_FLOAT32).astype(np.float32)
            for name, values in itertools.chain.from_iterable(groups)
        }

    def _order_endpoints_by_rank(self, pairs: Pairs) -> Pairs:
        """Put the endpoint of lower rank first, so that (u, v) and (v, u) have the same features."""
        should_swap = self._rank[pairs.source] > self._rank[pairs.target]
        return Pairs(
            source=np.where(should_swap, pairs.target, pairs.source),
            target=np.where(should_swap, pairs.source, pairs.target),
        )

    def _iter_position_columns(self, pairs: Pairs) -> NamedColumns:
        """Yield the degrees, the distance, the component sizes and the cosines of the diffused random vectors."""
        for endpoint, nodes in zip(ENDPOINT_NAMES, pairs, strict=True):
            yield f"degree_{endpoint}", self._degrees[nodes]
            yield f"neighbor_degree_{endpoint}", self._neighbor_degree[nodes]
        yield "degree_product", self._degrees[pairs.source] * self._degrees[pairs.target]

        is_connected = self._component[pairs.source] == self._component[pairs.target]
        hop_counts = compute_distances(self.skeleton, pairs.select(is_connected), _DISTANCE_SEARCH_BUDGET)
        distances = np.full(pairs.size, _DISTANCE_BETWEEN_COMPONENTS)
        distances[is_connected] = np.where(hop_counts, hop_counts, _DISTANCE_BEYOND_BUDGET)
        yield "distance", distances

        source_sizes = np.minimum(self._component_size[pairs.source], _MAX_COMPONENT_SIZE)
        target_sizes = np.minimum(self._component_size[pairs.target], _MAX_COMPONENT_SIZE)
        yield "smaller_component", np.minimum(source_sizes, target_sizes)
        yield "larger_component", np.maximum(source_sizes, target_sizes)

        for step_count, vectors in zip(_DIFFUSION_STEP_COUNTS, self._diffused, strict=True):
            yield f"diffusion_{step_count}", compute_dot_products(vectors, vectors, pairs)


def stack_columns(columns: Mapping[str, np.ndarray], names: Sequence[str]) -> np.ndarray:
    """Return a matrix with a row for each pair and a column for each of `names`."""
    return np.stack([columns[name] for name in names]).T


def list_feature_names(graph: Graph, content: Content | None) -> list[str]:
    """Return the names of the features of `graph` and `content`, in a time that does not depend on the graph's size."""
    weights = [1] if graph.weighted else None
    one_edge_graph = Graph.from_edges([(0, 1)], None, weights, graph.directed, graph.bipartite)
    if content is not None:
        rows = [0, 0]  # One for each node of `one_edge_graph`.
        sparse_vectors = None if content.sparse_vectors is None else content.sparse_vectors[rows]
        content = Content(content.values[rows], content.vectors[rows], sparse_vectors)
    no_pairs = Pairs(np.empty(0, np.int32), np.empty(0, np.int32))
    return list(PairFeatures(one_edge_graph, content, budget=1).compute_columns(no_pairs))


def _rescale_weights(graph: Graph) -> Graph:
    """Divide the weights by their median and clip them, so that the features are scale-invariant and finite."""
    weights = graph.csr.weights
    positive_weights = weights[weights > 0]
    median_weight = np.median(positive_weights) if len(positive_weights) else 1.0
    with np.errstate(over="ignore"):
        weights = make_read_only(np.clip(weights / median_weight, 1 / _MAX_WEIGHT_RATIO, _MAX_WEIGHT_RATIO))
    return Graph(graph.csr._replace(weights=weights), graph.ids, graph.directed, graph.weighted)


def _split_directed_nodes(graph: Graph) -> Graph:
    """Return an undirected graph on 2n nodes that has the edge (u, v + n) for each directed edge (u, v) of `graph`."""
    csr = graph.csr
    node_count = graph.n_nodes
    outgoing_entry_count = csr.indptr[node_count]
    successors = csr.indices[:outgoing_entry_count] + np.int32(node_count)
    predecessors = csr.indices[outgoing_entry_count:]
    undirected_csr = structure.make_csr(csr.indptr, np.concatenate([successors, predecessors]), csr.weights, 0)
    return Graph(undirected_csr, make_ordered_ids(2 * node_count), weighted=graph.weighted)
