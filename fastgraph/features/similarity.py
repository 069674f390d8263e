"""Dot products and cosines of node vectors. Stored models depend on these definitions."""

import math

import numpy as np

from fastgraph.execution.threads import run_ranges, split_range
from fastgraph.features.encoding import Content
from fastgraph.features.matrices import FeatureMatrix, to_dense
from fastgraph.graph.pairs import Pairs
from fastgraph.kernels.csr.arrays import Csr
from fastgraph.kernels.models.node_vectors import LANES, compute_dense_dot_products, compute_sparse_dot_products

_MAX_SAMPLED_NEIGHBOR_COUNT = 16
_MAX_LANDMARK_COUNT = 1024
_NEAREST_LANDMARK_COUNT = 5
_PAIRS_PER_RANGE = 1 << 15
_ROWS_PER_RANGE = 1024


def compute_dot_products(source_vectors: np.ndarray, target_vectors: np.ndarray, pairs: Pairs) -> np.ndarray:
    """Return the dot product of `source_vectors[source]` and `target_vectors[target]` for each pair."""
    products = np.empty(pairs.size, np.float32)
    width = source_vectors.shape[1]
    arguments = source_vectors.ravel(), target_vectors.ravel(), width, LANES, pairs.source, pairs.target, products
    run_ranges(compute_dense_dot_products, split_range(pairs.size, _PAIRS_PER_RANGE), *arguments)
    return products


def compute_cosines(content: Content, pairs: Pairs) -> np.ndarray:
    """Return each pair's cosine of `content.sparse_vectors` if they exist, or else of `content.vectors`."""
    matrix = content.sparse_vectors
    if matrix is None:
        return compute_dot_products(content.vectors, content.vectors, pairs)
    cosines = np.empty(pairs.size, np.float32)
    arguments = matrix.indptr, matrix.indices, matrix.data, pairs.source, pairs.target, cosines
    run_ranges(compute_sparse_dot_products, split_range(pairs.size, _PAIRS_PER_RANGE), *arguments)
    return cosines


def compute_neighbor_cosines(csr: Csr, content: Content, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """Return the maximum and the mean cosine of each source with an evenly spaced sample of its target's neighbors.

    Both are 0 if the target has no neighbor.
    """
    max_cosines = np.zeros(pairs.size, np.float32)
    mean_cosines = np.zeros(pairs.size, np.float32)
    row_starts = csr.indptr[pairs.target]
    degrees = csr.indptr[pairs.target + 1] - row_starts
    sample_sizes = np.minimum(degrees, _MAX_SAMPLED_NEIGHBOR_COUNT)
    active_pairs = np.arange(pairs.size)
    for sample_index in range(sample_sizes.max(initial=0)):
        active_pairs = active_pairs[sample_sizes[active_pairs] > sample_index]
        entries = row_starts[active_pairs] + sample_index * degrees[active_pairs] // sample_sizes[active_pairs]
        cosines = compute_cosines(content, Pairs(pairs.source[active_pairs], csr.indices[entries]))
        max_cosines[active_pairs] = cosines if sample_index == 0 else np.maximum(max_cosines[active_pairs], cosines)
        mean_cosines[active_pairs] += cosines / sample_sizes[active_pairs]
    return max_cosines, mean_cosines


def estimate_local_density(vectors: FeatureMatrix) -> np.ndarray:
    """Return each row's mean dot product with its nearest landmarks, which are evenly spaced rows other than itself.

    A high cosine is weaker evidence of a link in a dense region of the feature space. The products are computed in
    float64, so that the rounding of BLAS does not affect the float32 result.
    """
    row_count = vectors.shape[0]
    landmark_rows = np.arange(0, row_count, math.ceil(row_count / _MAX_LANDMARK_COUNT))
    landmarks = vectors[landmark_rows].T.astype(np.float64)
    nearest_count = min(_NEAREST_LANDMARK_COUNT, row_count - 1)
    densities = np.empty(row_count, np.float32)

    def estimate_range(start: int, stop: int) -> None:
        products = to_dense(vectors[start:stop] @ landmarks)
        is_same_row = np.arange(start, stop)[:, None] == landmark_rows
        products[is_same_row] = -np.inf
        largest_products = np.partition(products, -nearest_count, axis=1)[:, -nearest_count:]
        densities[start:stop] = largest_products.mean(axis=1)

    run_ranges(estimate_range, split_range(row_count, _ROWS_PER_RANGE))
    return densities
