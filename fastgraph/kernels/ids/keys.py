"""Assign codes to 64-bit keys: by a direct-address table if their range is compact, and otherwise by a hash table.

The hash table `slots` is an int64 array of shape (power of two, 2), with linear probing. An occupied slot holds
(key, code + 1), and a free slot holds zeros. At least one slot must stay free. Each kernel takes O(1) time per key.
"""

import numpy as np

from fastgraph.kernels.csr.arrays import as_unsigned
from fastgraph.kernels.jit import Array, Out, Strided, inline_kernel, kernel
from fastgraph.kernels.simd import prefetch

_PREFETCH_DISTANCE = 32
_KEY_COLUMN = 0
_CODE_COLUMN = 1
_SLOT_WIDTH = 2


@kernel
def find_min_max(values: Strided) -> tuple[int, int]:
    """Return the minimum and the maximum of `values`, which must not be empty."""
    low = values[0]
    high = values[0]
    for index in range(len(values)):
        low = min(low, values[index])
        high = max(high, values[index])
    return low, high


@kernel
def mark_present(values: Strided, low: int, bits: Out) -> None:
    """Set bit `value - low` of the little-endian uint8 bit set `bits` for each of `values`."""
    for index in range(len(values)):
        offset = values[index] - low
        bits[as_unsigned(offset >> 3)] |= 1 << (offset & 7)


@kernel
def lookup_direct(values: Strided, low: int, span: int, table: Array, codes: Out) -> None:
    """Set each code to `table[value - low]`, or to `value - low` if `table` is empty.

    A value outside `range(low, low + span)` gets the code -1. `codes` may be the same array as `values`.
    """
    for index in range(len(values)):
        offset = values[index] - low
        code = -1
        if as_unsigned(offset) < as_unsigned(span):
            code = table[as_unsigned(offset)] if len(table) else offset
        codes[index] = code


@inline_kernel
def hash_word(word: np.uint64) -> np.uint64:
    """Apply an xorshift-multiply bijection, in which every output bit depends on every input bit."""
    word = (word ^ (word >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return word ^ (word >> np.uint64(32))


@inline_kernel
def _get_initial_slot(slots: Array, key: int) -> int:
    return int(np.int64(hash_word(np.uint64(key))) & (len(slots) - 1))


@inline_kernel
def _find_slot(slots: Array, keys: Strided, index: int) -> int:
    """Return the slot that holds `keys[index]`, or else the free slot in which to insert it."""
    later_key = keys[as_unsigned(min(index + _PREFETCH_DISTANCE, len(keys) - 1))]
    prefetch(slots, _SLOT_WIDTH * _get_initial_slot(slots, later_key))
    key = keys[as_unsigned(index)]
    slot = _get_initial_slot(slots, key)
    while slots[as_unsigned(slot), _KEY_COLUMN] != key and slots[as_unsigned(slot), _CODE_COLUMN] != 0:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def insert_keys(slots: Out, first_code: int, keys: Strided, codes: Out, new_indices: Out) -> int:
    """Store the code of each key, numbering new keys from `first_code`, and return the count of new keys.

    `new_indices` receives the index in `keys` of the first occurrence of each new key.
    """
    new_count = 0
    for index in range(len(keys)):
        slot = as_unsigned(_find_slot(slots, keys, index))
        if slots[slot, _CODE_COLUMN] == 0:
            new_indices[new_count] = index
            new_count += 1
            slots[slot, _KEY_COLUMN] = keys[index]
            slots[slot, _CODE_COLUMN] = first_code + new_count
        codes[index] = slots[slot, _CODE_COLUMN] - 1
    return new_count


@kernel
def lookup_hashed(slots: Array, keys: Strided, codes: Out) -> None:
    """Store the code of each key, or -1 if it is not in `slots`."""
    for index in range(len(keys)):
        slot = as_unsigned(_find_slot(slots, keys, index))
        codes[index] = slots[slot, _CODE_COLUMN] - 1
