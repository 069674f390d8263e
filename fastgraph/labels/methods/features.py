"""A scikit-learn classifier on raw or propagated node features, followed by Correct and Smooth."""

import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.estimators import clone_with_seed
from fastgraph.features.aggregation import average_neighbors, sum_normalized_powers
from fastgraph.features.matrices import is_mostly_zero, to_dense
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.labels.methods.base import Candidate, ClassificationTask, ClassScorer
from fastgraph.labels.methods.correct_and_smooth import DEFAULT_ALPHA, correct_and_smooth
from fastgraph.protocols import Classifier
from fastgraph.seeds import make_generator

_MAX_COLUMN_COUNT = 128
_HOP_WEIGHTS = [0.1, 0.2, 0.2, 0.15, 0.1, 0.1, 0.05, 0.05, 0.05]
_VARIANCE_EXPONENT = 0.25
_ROW_NORM = 3.0
_PROPAGATED_ROW_NORM = 1.0


def _preprocess_features(features: Any, random_state: int) -> np.ndarray:
    """Return at most `_MAX_COLUMN_COUNT` dense columns. Sparse counts get TF-IDF weights; the rest is standardized.

    Sparsity is determined from the values, so that a dense and a SciPy sparse matrix give the same result.
    """
    from scipy import sparse
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import StandardScaler

    row_count, column_count = features.shape
    is_wide = column_count > _MAX_COLUMN_COUNT
    if is_wide and is_mostly_zero(features):
        matrix = sparse.csr_array(features, copy=True)
        matrix.eliminate_zeros()
        scaler = TfidfTransformer() if matrix.min() >= 0 else StandardScaler(with_mean=False)
        matrix = scaler.fit_transform(matrix)
    else:
        matrix = StandardScaler().fit_transform(to_dense(features))
    if is_wide:
        with np.errstate(invalid="ignore", divide="ignore"):  # The explained variance of constant features is 0 / 0.
            matrix = TruncatedSVD(min(_MAX_COLUMN_COUNT, row_count), random_state=random_state).fit_transform(matrix)
    return _center_and_scale(matrix)


def _center_and_scale(matrix: np.ndarray, row_norm: float = _ROW_NORM) -> np.ndarray:
    """Center the columns and fix the root mean square norm of the rows, so that one regularization suits all inputs."""
    matrix = matrix - matrix.mean(axis=0, dtype=np.float64).astype(np.float32)
    current_norm = np.sqrt(np.square(matrix).sum(dtype=np.float64) / len(matrix))
    return (matrix * np.float32(divide_or_zero(row_norm, current_norm))).astype(np.float32, copy=False)


def _propagate_features(graph: Graph, features: np.ndarray) -> np.ndarray:
    """Average `features` over several hops, and amplify the principal directions that keep the most variance."""
    matrix = sum_normalized_powers(graph, features, _HOP_WEIGHTS)
    is_isolated = get_row_strengths(graph) == 0
    matrix[is_isolated] = features[is_isolated]
    matrix = _center_and_scale(matrix)
    variances, directions = np.linalg.eigh(matrix.T @ matrix)
    matrix = matrix @ (directions * np.maximum(variances, 0) ** _VARIANCE_EXPONENT)
    if matrix.shape[1] == _MAX_COLUMN_COUNT:
        # With this many columns, the norm of a row mostly reflects how many nodes were averaged.
        matrix = divide_or_zero(matrix, np.linalg.norm(matrix, axis=1, keepdims=True))
    return _center_and_scale(matrix, _PROPAGATED_ROW_NORM)


class FeatureModel(ClassScorer):
    """A classifier on one of three inputs, with or without Correct and Smooth.

    The setting "inputs" is "own" for a node's features, "propagated" for their average over several hops, or
    "own and neighbors" for a node's features concatenated with the mean of its neighbors'.
    """

    def __init__(
        self, task: ClassificationTask, features: Any, estimator: Classifier | None, alpha: float | None
    ) -> None:
        from sklearn.linear_model import LogisticRegression
        from threadpoolctl import ThreadpoolController

        alpha = alpha or DEFAULT_ALPHA
        variants = [("propagated", alpha), ("propagated", 0.0), ("own", alpha), ("own", 0.0)]
        variants.append(("own and neighbors", 0.0))
        super().__init__(task, [{"method": "features", "inputs": name, "alpha": value} for name, value in variants])

        random_state = int(make_generator(task.seed, "feature model").integers(2**31))
        if estimator is None:
            estimator = LogisticRegression(max_iter=1000, tol=1e-3)
        self._create_model = functools.partial(clone_with_seed, "estimator", estimator, ["predict_proba"], random_state)
        self._create_model()  # Raises for an invalid estimator before any expensive work.

        # The rounding of BLAS depends on its number of threads.
        self._use_one_blas_thread = functools.partial(ThreadpoolController().limit, limits=1, user_api="blas")
        with self._use_one_blas_thread():
            node_features = _preprocess_features(features, random_state)
            propagated_features = _propagate_features(task.graph, node_features)
            neighbor_features = _center_and_scale(average_neighbors(task.graph, node_features))
        self._input_blocks = {
            "own": [node_features],
            "propagated": [propagated_features],
            "own and neighbors": [node_features, neighbor_features],
        }

    def iterate_scores(self, codes: np.ndarray, settings: Sequence[Candidate]) -> Iterator[np.ndarray]:
        for input_name, group in itertools.groupby(settings, operator.itemgetter("inputs")):
            probabilities = self._fit_and_predict(input_name, codes)
            for setting in group:
                yield correct_and_smooth(self.task, probabilities, codes, setting["alpha"])

    def _fit_and_predict(self, input_name: str, codes: np.ndarray) -> np.ndarray:
        is_known = codes >= 0
        known_classes = np.unique(codes[is_known])
        probabilities = np.zeros((len(codes), self.task.class_count), np.float32)
        if len(known_classes) == 1:
            probabilities[:, known_classes] = 1
            return probabilities
        inputs = np.hstack(self._input_blocks[input_name])
        with self._use_one_blas_thread():
            model = self._create_model().fit(inputs[is_known], codes[is_known])
            probabilities[:, known_classes] = model.predict_proba(inputs)
        return probabilities
