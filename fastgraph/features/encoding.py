"""Encode node features as unit vectors for cosine similarity.

The encoder is fitted once, so nodes that are added later get the same encoding. Stored models depend on its arithmetic,
and job fingerprints on the class names and the field order.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from fastgraph.features.matrices import FeatureMatrix, is_mostly_zero, normalize_rows, to_dense
from fastgraph.kernels.models.node_vectors import LANES

VECTOR_WIDTH_MULTIPLE = len(LANES)
"""`Content.vectors` is padded with zeros to a multiple of this width, as the SIMD kernels require."""

_MAX_UNPROJECTED_COLUMN_COUNT = 16
_MAX_COMPONENT_COUNT = 128
_LEADING_COMPONENT_COUNT = 4
_SVD_ITERATION_COUNT = 4


class Content(NamedTuple):
    """Encoded node features, with a float32 row for each node.

    Attributes:
        values: the inputs of a classifier: the original columns if there are at most 16, or else the four leading
            principal components.
        vectors: dense rows of unit length.
        sparse_vectors: TF-IDF rows of unit length over all columns, if the features are wide and mostly zero.
    """

    values: np.ndarray
    vectors: np.ndarray
    sparse_vectors: sparse.csr_array | None


class FeatureEncoder(NamedTuple):
    """Scales each column, and then projects wide features onto their principal components.

    The field names are keys in stored models.

    Attributes:
        scales: the inverse document frequencies if `means` is empty, or else the standard deviations.
        means: the column means, or empty if the features are wide and mostly zero.
        projection: a column for each component, or no columns if the features are not projected.
        projected_means: the mean of each component.
    """

    scales: np.ndarray
    means: np.ndarray
    projection: np.ndarray
    projected_means: np.ndarray

    def scale_columns(self, features: FeatureMatrix) -> FeatureMatrix:
        """Return dense standardized columns, or sparse TF-IDF rows of unit length."""
        if len(self.means):
            return ((to_dense(features) - self.means) / self.scales).astype(np.float32)
        from sklearn.preprocessing import normalize

        weighted = _convert_to_canonical_csr(features)
        weighted.data *= self.scales[weighted.indices]
        return normalize(weighted).astype(np.float32)

    def encode_features(self, features: FeatureMatrix) -> Content:
        """Encode each row of `features`, which must have the columns that the encoder was fitted with."""
        vectors = self.scale_columns(features)
        sparse_vectors = vectors if sparse.issparse(vectors) else None
        if self.projection.size:
            vectors = vectors @ self.projection - self.projected_means
            values = vectors[:, :_LEADING_COMPONENT_COUNT]
        else:
            values = to_dense(features)
        padding_width = -vectors.shape[1] % VECTOR_WIDTH_MULTIPLE
        padded_vectors = np.pad(vectors, [(0, 0), (0, padding_width)])
        return Content(np.array(values, np.float32, order="C"), normalize_rows(padded_vectors), sparse_vectors)


def fit_feature_encoder(features: FeatureMatrix, rng: np.random.Generator) -> FeatureEncoder:
    """Fit an encoder to `features`. `rng` seeds the randomized SVD of wide features."""
    from sklearn.utils.extmath import randomized_svd

    row_count, column_count = features.shape
    is_wide = column_count > _MAX_UNPROJECTED_COLUMN_COUNT
    if is_mostly_zero(features) and is_wide:
        document_counts = np.bincount(_convert_to_canonical_csr(features).indices, minlength=column_count)
        scales = np.log((1 + row_count) / np.maximum(document_counts, 1))
        means = np.empty(0)
    else:
        dense_features = to_dense(features)
        deviations = dense_features.std(axis=0, dtype=np.float64)
        scales = np.where(deviations, deviations, 1)
        means = dense_features.mean(axis=0, dtype=np.float64)
    encoder = FeatureEncoder(scales, means, np.empty((column_count, 0), np.float32), np.empty(0, np.float32))
    if not is_wide:
        return encoder

    scaled = encoder.scale_columns(features)
    component_count = min(_MAX_COMPONENT_COUNT, row_count, column_count)
    random_state = int(rng.integers(2**31))
    _, _, components = randomized_svd(scaled, component_count, n_iter=_SVD_ITERATION_COUNT, random_state=random_state)
    projection = np.ascontiguousarray(components.T)
    return encoder._replace(projection=projection, projected_means=(scaled @ projection).mean(axis=0))


def _convert_to_canonical_csr(features: FeatureMatrix) -> sparse.csr_array:
    """Return a float64 copy with sorted column indices, no duplicate entries and no explicit zeros."""
    matrix = sparse.csr_array(features, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix
