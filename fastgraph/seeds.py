"""Independent random number generators from one seed."""

import zlib

import numpy as np

from fastgraph.errors import check_count


def make_generator(seed: int, purpose: str, repeat: int = 0) -> np.random.Generator:
    """Return a generator that depends only on `seed`, `purpose` and `repeat`.

    Each combination has a separate stream, so drawing more values for one purpose never changes those of another.
    The text of `purpose` is hashed into the state: rewording it changes the results.
    """
    purpose_hash = zlib.crc32(purpose.encode())
    return np.random.default_rng([purpose_hash, repeat, check_count("seed", seed, minimum=0)])
