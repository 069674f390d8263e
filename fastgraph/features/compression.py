"""Compress node features to a few standardized columns, as inputs of a neural network."""

from typing import NamedTuple

import numpy as np

from fastgraph.features.matrices import FeatureMatrix

_RELATIVE_TOLERANCE = 1e-9
"""A singular value or a standard deviation below this fraction of the largest value is rounding noise."""


class FeatureCompressor(NamedTuple):
    """An affine map to centered columns of equal variance, scaled so that a row has a length of about 1."""

    projection: np.ndarray
    means: np.ndarray
    scales: np.ndarray

    def compress_features(self, features: FeatureMatrix) -> np.ndarray:
        return (features @ self.projection - self.means) * self.scales


def fit_feature_compressor(
    features: FeatureMatrix, max_column_count: int, rng: np.random.Generator
) -> FeatureCompressor:
    """Fit a compressor. More than `max_column_count` columns are reduced by a truncated SVD that `rng` seeds."""
    row_count, column_count = features.shape
    if column_count > max_column_count:
        from sklearn.utils.extmath import randomized_svd

        component_count = min(max_column_count, row_count)
        random_state = int(rng.integers(2**32))
        _, singular_values, components = randomized_svd(features, component_count, random_state=random_state)
        projection = components.T * (singular_values > _RELATIVE_TOLERANCE * singular_values[0])
    else:
        projection = np.eye(column_count)
    projected = features @ projection
    deviations = projected.std(axis=0)
    has_variance = deviations > _RELATIVE_TOLERANCE * np.abs(projected).max(axis=0)
    scales = has_variance / np.where(has_variance, deviations, 1) / np.sqrt(projected.shape[1])
    return FeatureCompressor(projection, projected.mean(axis=0), scales)
