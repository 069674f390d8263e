"""Hash and compare string ids in Arrow's layout, where string `i` is the bytes `data[offsets[i]:offsets[i + 1]]`.

Each kernel is at most linear in the bytes of its strings. `offsets[i] + 0` widens an int32 offset to int64.
"""

import numpy as np

from fastgraph.kernels.csr.arrays import PREFETCH_DISTANCE, as_unsigned
from fastgraph.kernels.ids.keys import hash_word
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel
from fastgraph.kernels.simd import load_word, prefetch

_WORD_BYTES = 8
_MAX_EXACT_BYTES = 7
"""The key of a string up to this length holds its bytes and its length. A longer string has a hash as its key."""
_LENGTH_SHIFT = 8 * _MAX_EXACT_BYTES
_OFFSET_PREFETCH_DISTANCE = 12 * PREFETCH_DISTANCE
_DATA_PREFETCH_DISTANCE = 6 * PREFETCH_DISTANCE


@inline_kernel
def load_first_word(data: Array, start: int, stop: int) -> np.uint64:
    """Return the first eight bytes of `data[start:stop]` as a little-endian integer, padded with zeros."""
    size = min(stop - start, _WORD_BYTES)
    if start + _WORD_BYTES <= len(data) and size > 0:
        return load_word(data, start) & (np.uint64(0xFFFFFFFFFFFFFFFF) >> np.uint64(64 - 8 * size))
    word = np.uint64(0)
    for byte in range(size):
        word |= np.uint64(data[start + byte]) << np.uint64(8 * byte)
    return word


@kernel
def compute_text_keys(offsets: Array, data: Array, salt: int, keys: Out) -> None:
    """Store an int64 key for each string. Only hashed keys are negative, depend on `salt`, and can collide."""
    for index in range(len(keys)):
        start = np.int64(offsets[index])
        stop = np.int64(offsets[index + 1])
        key = np.uint64(stop - start) << np.uint64(_LENGTH_SHIFT)
        if stop - start <= _MAX_EXACT_BYTES:
            key |= load_first_word(data, int(start), int(stop))
        else:
            key += np.uint64(salt)
            for position in range(start, stop, _WORD_BYTES):
                key = hash_word(key) ^ load_first_word(data, position, int(stop))
            key = hash_word(key) | np.uint64(1 << 63)
        keys[index] = key


@kernel
def drop_collisions(offsets: Array, data: Array, id_offsets: Array, id_data: Array, codes: Out) -> int:
    """Set `codes[i]` to -1 where string `i` differs from id number `codes[i]`, and return the count of these.

    `codes` must be the result of looking up the keys from `compute_text_keys`.
    """
    collision_count = 0
    last_index = len(codes) - 1
    for index in range(len(codes)):
        start = offsets[index] + 0
        stop = offsets[index + 1] + 0
        if stop - start <= _MAX_EXACT_BYTES or codes[index] < 0:
            continue
        prefetch(id_offsets, codes[min(index + _OFFSET_PREFETCH_DISTANCE, last_index)])
        later_code = max(codes[min(index + _DATA_PREFETCH_DISTANCE, last_index)], 0)
        prefetch(id_data, id_offsets[as_unsigned(later_code)])
        id_start = id_offsets[as_unsigned(codes[index])] + 0
        id_stop = id_offsets[as_unsigned(codes[index] + 1)] + 0
        is_equal = stop - start == id_stop - id_start
        for offset in range(0, stop - start if is_equal else 0, _WORD_BYTES):
            word = load_first_word(data, start + offset, stop)
            is_equal &= word == load_first_word(id_data, id_start + offset, id_stop)
        if not is_equal:
            codes[index] = -1
            collision_count += 1
    return collision_count


@kernel
def load_words_after_prefix(offsets: Array, data: Array, prefix_length: int, words: Out) -> None:
    """Store the eight bytes that follow the first `prefix_length` bytes of each string, padded with zeros."""
    for index in range(len(words)):
        words[index] = load_first_word(data, offsets[index] + prefix_length, offsets[index + 1] + 0)
