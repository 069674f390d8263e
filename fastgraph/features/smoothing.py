"""Smooth node vectors over a graph, for cosine similarity.

`fastgraph.features.aggregation` also averages over neighbors, with a different operator and different rounding: it
uses edge weights and gives a node's previous value no weight. Stored models depend on the arithmetic of this module.
"""

from collections.abc import Sequence

import numpy as np

from fastgraph.execution.threads import run_ranges
from fastgraph.features.matrices import normalize_rows
from fastgraph.graph import structure
from fastgraph.kernels.csr.arrays import Csr
from fastgraph.kernels.models.node_vectors import LANES, combine_with_neighbors


def smooth_vectors(csr: Csr, vectors: np.ndarray, step_counts: Sequence[int]) -> list[np.ndarray]:
    """Return `vectors`, at unit length, after each of the ascending `step_counts` of smoothing steps.

    A step replaces each vector by the average of itself and the mean of its neighbors' vectors. The degree-weighted
    mean is subtracted first, because every vector would converge to it. `csr` must be undirected, and `vectors` must be
    float32 with a width that is a multiple of `len(LANES)`.
    """
    degrees = np.diff(csr.indptr)
    self_weights = np.where(degrees, 0.5, 1)
    neighbor_weights = 0.5 / np.maximum(degrees, 1)
    mean_vector = np.einsum("i,ij->j", degrees / max(degrees.sum(), 1), vectors, dtype=np.float64)
    width = vectors.shape[1]
    row_ranges = structure.split_rows(csr)

    current_vectors = vectors - mean_vector.astype(np.float32)
    next_vectors = np.empty(vectors.shape, np.float32)
    smoothed_vectors = []
    for step in range(1, max(step_counts) + 1):
        arguments = csr, self_weights, neighbor_weights, current_vectors.ravel(), next_vectors.ravel(), width, LANES
        run_ranges(combine_with_neighbors, row_ranges, *arguments)
        current_vectors, next_vectors = next_vectors, current_vectors
        if step in step_counts:
            smoothed_vectors.append(normalize_rows(current_vectors))
    return smoothed_vectors
