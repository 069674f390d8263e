"""A hash table that assigns consecutive codes to int64 keys."""

import numpy as np

from fastgraph.kernels.ids import keys as kernels


class KeyTable:
    """A growing set of int64 keys. Each key's int32 code is its rank in the order of first insertion.

    `count` is the number of distinct keys. Lookups may run concurrently with each other, but not with `add`.
    """

    def __init__(self) -> None:
        self.count = 0
        self._key_chunks = [np.empty(0, np.int64)]
        self._slots = np.zeros((2, 2), np.int64)

    def list_keys(self) -> np.ndarray:
        """Return the distinct keys, in the order of their codes."""
        return np.concatenate(self._key_chunks)

    def add(self, keys: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Insert `keys`, write their codes into `codes`, and return the index in `keys` of each new key."""
        self._ensure_capacity(self.count + len(keys))
        new_indices = self._insert(keys, codes, first_code=self.count)
        self._key_chunks.append(keys[new_indices])
        self.count += len(new_indices)
        return new_indices

    def find(self, keys: np.ndarray, codes: np.ndarray) -> None:
        """Write the code of each key into `codes`, or -1 if the key is not in the table."""
        kernels.lookup_hashed(self._slots, keys, codes)

    def find_codes(self, keys: np.ndarray) -> np.ndarray:
        """Return the code of each key, or -1 if the key is not in the table."""
        codes = np.empty(len(keys), np.int32)
        self.find(keys, codes)
        return codes

    def _ensure_capacity(self, key_count: int) -> None:
        """Grow the table if `key_count` keys would fill half of it."""
        if 2 * key_count >= len(self._slots):
            slot_count = 2 << key_count.bit_length()
            self._slots = np.zeros((slot_count, 2), np.int64)
            self._insert(self.list_keys(), np.empty(self.count, np.int32), first_code=0)

    def _insert(self, keys: np.ndarray, codes: np.ndarray, first_code: int) -> np.ndarray:
        new_indices = np.empty(len(keys), np.int64)
        new_count = kernels.insert_keys(self._slots, first_code, keys, codes, new_indices)
        return new_indices[:new_count]
