"""Compute the network's inputs: node features for the original nodes, and link scores for the dummy nodes."""

import copy
from typing import NamedTuple

import numpy as np

from fastgraph.errors import InputError
from fastgraph.execution.threads import split_range
from fastgraph.features.compression import fit_feature_compressor
from fastgraph.features.matrices import FeatureMatrix
from fastgraph.features.transfer import read_training_features, transfer_node_arrays
from fastgraph.graph.cache import cache_per_graph
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import contains_pairs
from fastgraph.graph.pairs import Pairs
from fastgraph.links.registry import Method
from fastgraph.links.scoring import score_indices
from fastgraph.protocols import FeaturesLike
from fastgraph.seeds import make_generator

_MAX_FEATURE_COUNT = 32
_PAIRS_PER_COSINE_BATCH = 1 << 12
_COSINE_SCALE = 4
_SCORE_UNIT_QUANTILE = 0.1
_MIN_SCORE_DEVIATION = 0.5

_EDGE_INDEPENDENT_METHODS = [Method("common_neighbors"), Method("adamic_adar"), Method("resource_allocation")]
"""The scores that do not depend on whether the pair is an edge, and so cannot leak its class."""
_OVERLAP_METHODS = [*_EDGE_INDEPENDENT_METHODS, Method("jaccard")]
_PATH_METHODS = [Method("l3"), Method("l3", first=0, second=0)]
_PAGERANK_METHOD = Method("personalized_pagerank", alpha=0.95, epsilon=1e-4)


class NetworkInputs:
    """The inputs of the nodes of `graph`, and of dummy nodes that are inserted into it or into a subgraph.

    Args:
        graph: the training graph.
        features: the user's node features, if any.
        use_pair_features: whether a dummy node gets the link scores and the feature cosine of its pair.
        hold_out: whether the training pairs are absent from the graph that scores them.
        seed: the seed of the truncated SVD of wide features.

    Attributes:
        node_inputs: a float32 row for each node: a flag for the left side of a bipartite graph, and then the
            compressed features.
    """

    def __init__(
        self, graph: Graph, features: FeaturesLike | None, use_pair_features: bool, hold_out: bool, seed: int
    ) -> None:
        if use_pair_features and graph.bipartite and not hold_out:
            raise InputError(
                "on a bipartite graph every link score counts a training pair's own edge; "
                "use hold_out=True or pair_features=False"
            )
        self._use_pair_features = use_pair_features
        self._hold_out = hold_out
        self._score_scaler: _ScoreScaler | None = None
        self._compressed_features: np.ndarray | None = None
        self._unit_features: FeatureMatrix | None = None
        if features is not None:
            matrix, self._schema = read_training_features(graph, features)
            rng = make_generator(seed, "edge2node features")
            self._compressor = fit_feature_compressor(matrix.astype(np.float64), _MAX_FEATURE_COUNT, rng)
            self._compressed_features, self._unit_features = self._encode_features(matrix)
        self.node_inputs = self._build_node_inputs(graph)

    @property
    def has_node_features(self) -> bool:
        return self._compressed_features is not None

    def copy_for_graph(self, training_graph: Graph, graph: Graph, features: FeaturesLike | None) -> NetworkInputs:
        """Return inputs for the nodes of `graph`, with the feature encoding and the score scales of these."""
        inputs = copy.copy(self)
        if self.has_node_features:
            arrays = self._compressed_features, self._unit_features
            inputs._compressed_features, inputs._unit_features = transfer_node_arrays(
                training_graph, arrays, graph, features, self._schema, self._encode_features
            )
        elif features is not None:
            raise InputError("this Edge2Node was fitted without node features; leave out features=")
        inputs.node_inputs = inputs._build_node_inputs(graph)
        return inputs

    def compute_dummy_inputs(self, graph: Graph, pairs: Pairs) -> np.ndarray:
        """Return a float32 row for each pair. The first call, which is on training pairs, fits the score scales."""
        if not self._use_pair_features:
            return np.empty((pairs.size, 0), np.float32)
        scores = np.stack(self._compute_link_scores(graph, pairs), axis=1)
        if self._score_scaler is None:
            self._score_scaler = _fit_score_scaler(scores)
        columns = [self._score_scaler.scale_scores(scores)]
        if self._unit_features is not None:
            columns.append(_COSINE_SCALE * _compute_cosines(self._unit_features, pairs)[:, None])
        return np.hstack(columns, dtype=np.float32)

    def _encode_features(self, features: FeatureMatrix) -> tuple[np.ndarray, FeatureMatrix | None]:
        """Return the compressed features, and the full rows at unit length if their cosines are used."""
        from sklearn.preprocessing import normalize

        features = features.astype(np.float64)
        unit_features = normalize(features) if self._use_pair_features else None
        return self._compressor.compress_features(features), unit_features

    def _build_node_inputs(self, graph: Graph) -> np.ndarray:
        columns: list[np.ndarray] = [np.empty((graph.n_nodes, 0))]
        if graph.bipartite:
            columns.append(np.arange(graph.n_nodes)[:, None] < graph.n_left)
        if self._compressed_features is not None:
            columns.append(self._compressed_features)
        return np.hstack(columns, dtype=np.float32)

    def _compute_link_scores(self, graph: Graph, pairs: Pairs) -> list[np.ndarray]:
        reversed_pairs = Pairs(pairs.target, pairs.source)
        if not self._hold_out:
            scores = score_indices(graph, pairs, _EDGE_INDEPENDENT_METHODS)
            if not graph.directed:
                return scores
            return [*scores, *score_indices(graph, reversed_pairs, _EDGE_INDEPENDENT_METHODS)]

        methods = _PATH_METHODS if graph.bipartite else _OVERLAP_METHODS + _PATH_METHODS
        scores = score_indices(graph, pairs, methods)
        (pagerank,) = score_indices(graph, pairs, [_PAGERANK_METHOD])
        (reversed_pagerank,) = score_indices(graph, reversed_pairs, [_PAGERANK_METHOD])
        if not graph.directed:  # The minimum and the maximum do not depend on the order of the endpoints.
            return [*scores, np.minimum(pagerank, reversed_pagerank), np.maximum(pagerank, reversed_pagerank)]
        undirected_scores = score_indices(_get_undirected_graph(graph), pairs, methods)
        reversed_scores = score_indices(graph, reversed_pairs, methods)
        has_reverse_edge = contains_pairs(graph, reversed_pairs)
        return [*scores, *reversed_scores, *undirected_scores, pagerank, reversed_pagerank, has_reverse_edge]


class _ScoreScaler(NamedTuple):
    """Maps each column of scores to `asinh(score / unit) / deviation`.

    Link scores span many orders of magnitude. `asinh` is logarithmic for large values, and finite at 0.
    """

    units: np.ndarray
    deviations: np.ndarray

    def scale_scores(self, scores: np.ndarray) -> np.ndarray:
        return np.arcsinh(scores / self.units) / self.deviations


def _fit_score_scaler(scores: np.ndarray) -> _ScoreScaler:
    units = np.ones(scores.shape[1])
    for index, column in enumerate(scores.T):
        positive_scores = column[column > 0]
        if len(positive_scores):
            units[index] = np.quantile(positive_scores, _SCORE_UNIT_QUANTILE)
    deviations = np.arcsinh(scores / units).std(axis=0)
    return _ScoreScaler(units, np.maximum(deviations, _MIN_SCORE_DEVIATION))


def _compute_cosines(unit_features: FeatureMatrix, pairs: Pairs) -> np.ndarray:
    """Return each pair's cosine from float64 rows. The kernels of `fastgraph.features.similarity` round to float32."""
    cosines = np.empty(pairs.size)
    for start, stop in split_range(pairs.size, _PAIRS_PER_COSINE_BATCH):
        source_rows = unit_features[pairs.source[start:stop]]
        target_rows = unit_features[pairs.target[start:stop]]
        cosines[start:stop] = (source_rows * target_rows).sum(axis=1)
    return cosines


@cache_per_graph
def _get_undirected_graph(graph: Graph) -> Graph:
    return graph.undirected()
