"""Fixed pseudorandom node vectors. After smoothing over a graph, their cosines measure how close two nodes are."""

import math

import numpy as np

_WIDTH = 64
_LARGE_GRAPH_WIDTH = 32
_LARGE_GRAPH_NODE_COUNT = 1 << 18

_BITS_PER_WORD = 64
_SPLITMIX64_INCREMENT = 0x9E3779B97F4A7C15
_SPLITMIX64_ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))
"""The right shift and the multiplier of each mixing round."""


def generate_random_vectors(degrees: np.ndarray) -> np.ndarray:
    """Return a float32 row of random signs for each node, divided by the square root of its degree."""
    node_count = len(degrees)
    width = _WIDTH if node_count < _LARGE_GRAPH_NODE_COUNT else _LARGE_GRAPH_WIDTH
    vectors = generate_random_signs(node_count, width)
    vectors /= np.sqrt(np.maximum(degrees, 1), dtype=np.float32)[:, None]
    return vectors


def generate_random_signs(row_count: int, width: int) -> np.ndarray:
    """Return a float32 matrix of -1 and 1 from the bits of SplitMix64.

    Stored models depend on these values, and the streams of NumPy's generators may change between releases.
    """
    word_count = row_count * math.ceil(width / _BITS_PER_WORD)
    words = np.arange(1, word_count + 1, dtype=np.uint64) * np.uint64(_SPLITMIX64_INCREMENT)
    for shift, multiplier in _SPLITMIX64_ROUNDS:
        words = (words ^ (words >> np.uint64(shift))) * np.uint64(multiplier)
    little_endian_bytes = words.astype("<u8").view(np.uint8).reshape(row_count, -1)
    bits = np.unpackbits(little_endian_bytes, axis=1, count=width)
    return np.where(bits, np.float32(1), np.float32(-1))
