"""The normalizers that turn a sum over common neighbors into a similarity, such as the Jaccard index.

The size of a row is the sum of its squared weights, which is its degree if the graph has no weights.
"""

import numpy as np

from fastgraph.kernels.csr.arrays import as_unsigned
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel

UNNORMALIZED = 0
JACCARD = 1
COSINE = 2
SORENSEN = 3
HUB_PROMOTED = 4
HUB_DEPRESSED = 5
LEICHT_HOLME_NEWMAN = 6


@inline_kernel
def normalize_overlap(normalizer: int, overlap: float, source_size: float, target_size: float) -> float:
    """Divide a positive `overlap` by a function of the two sizes. `normalizer` must not be `UNNORMALIZED`."""
    if normalizer == JACCARD:
        return overlap / (source_size + target_size - overlap)
    if normalizer == COSINE:
        # The limit of 1 stops rounding from breaking ties between parallel rows.
        return min(overlap / np.sqrt(source_size * target_size), 1.0)
    if normalizer == SORENSEN:
        return 2 * overlap / (source_size + target_size)
    if normalizer == HUB_PROMOTED:
        return overlap / min(source_size, target_size)
    if normalizer == HUB_DEPRESSED:
        return overlap / max(source_size, target_size)
    return overlap / (source_size * target_size)  # LEICHT_HOLME_NEWMAN


@kernel
def normalize_pairs(
    normalizer: int, sizes: Array, incoming: int, sources: Array, targets: Array, scores: Out, start: int, stop: int
) -> None:
    """Normalize `scores[start:stop]` in place, in constant time per pair. `sizes` has an element for each CSR row."""
    for pair in range(start, stop):
        if scores[pair] > 0:
            source_size = sizes[as_unsigned(sources[pair])]
            target_size = sizes[as_unsigned(targets[pair] + incoming)]
            scores[pair] = normalize_overlap(normalizer, scores[pair], source_size, target_size)
