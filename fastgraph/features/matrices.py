"""Operations on feature matrices, which are either dense or sparse."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type FeatureMatrix = np.ndarray | csr_array
"""A dense array or a SciPy CSR array, with one row for each node."""

_MOSTLY_ZERO_DENSITY = 0.25
_MIN_ROW_NORM = 1e-15


def to_dense(matrix: FeatureMatrix) -> np.ndarray:
    """Return `matrix` as a dense array. A dense `matrix` is not copied."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def is_mostly_zero(matrix: FeatureMatrix) -> bool:
    """Return whether under a quarter of the values are nonzero. Dense and sparse storage give the same result."""
    row_count, column_count = matrix.shape
    nonzero_count = np.count_nonzero(matrix) if isinstance(matrix, np.ndarray) else matrix.count_nonzero()
    return bool(nonzero_count < _MOSTLY_ZERO_DENSITY * row_count * column_count)


def stack_rows(top: FeatureMatrix, bottom: FeatureMatrix) -> FeatureMatrix:
    """Return the rows of `top` and then those of `bottom`. The result is sparse if `top` is."""
    from scipy import sparse

    if sparse.issparse(top):
        return sparse.vstack([top, sparse.csr_array(bottom)], "csr")
    return np.vstack([top, to_dense(bottom)])


def normalize_rows(vectors: np.ndarray) -> np.ndarray:
    """Return the rows of `vectors` at unit length, in float32. A row of length near 0 becomes zero."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return np.divide(vectors, norms, out=np.zeros(vectors.shape, np.float32), where=norms > _MIN_ROW_NORM)
