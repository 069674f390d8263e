"""Pairs of node indices."""

from typing import NamedTuple

import numpy as np


class Pairs(NamedTuple):
    """Two contiguous int32 arrays of node indices, of equal length."""

    source: np.ndarray
    target: np.ndarray

    @property
    def size(self) -> int:
        """The number of pairs. `len` counts the two fields instead."""
        return len(self.source)

    def to_keys(self) -> np.ndarray:
        """Return the int64 `source << 32 | target` of each pair, which sorts by source and then by target."""
        return self.source.astype(np.int64) << 32 | self.target

    def select(self, rows: np.ndarray | slice) -> Pairs:
        """Return the pairs at `rows`, which is a mask, an array of row numbers or a slice."""
        return Pairs(self.source[rows], self.target[rows])


def concatenate_pairs(*chunks: Pairs) -> Pairs:
    return Pairs(*(np.concatenate(endpoints) for endpoints in zip(*chunks, strict=True)))
