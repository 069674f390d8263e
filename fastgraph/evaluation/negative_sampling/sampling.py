"""The entry point of negative sampling."""

from typing import Any, Literal

import numpy as np

from fastgraph.errors import InputError
from fastgraph.evaluation.negative_sampling.degree import sample_degree_matched, sample_degree_proportional
from fastgraph.evaluation.negative_sampling.hard import sample_hard
from fastgraph.evaluation.negative_sampling.pool import NegativePool
from fastgraph.evaluation.negative_sampling.rejection import NO_PAIRS
from fastgraph.evaluation.negative_sampling.uniform import sample_uniform
from fastgraph.graph.pairs import Pairs

type SampledKind = Literal["uniform", "degree", "hard"]
type NegativeKind = SampledKind | Literal["all", "given"]
SAMPLED_KINDS = ("uniform", "degree", "hard")


def sample_negatives(
    kind: str,
    pool: NegativePool,
    count: int,
    rng: np.random.Generator,
    *,
    positives: Pairs | None = None,
    features: Any = None,
) -> Pairs:
    """Return `count` negatives from `pool`.

    - "uniform": distinct pairs, all equally likely.
    - "degree" without `positives`: distinct pairs, with endpoints sampled in proportion to training degree.
    - "degree" with `positives`: distinct pairs, with endpoints that have the training degrees of theirs.
    - "hard": `count // positives.size` consecutive pairs for each of `positives`. `features` is an optional matrix.

    Only "uniform" and "degree" with `positives` support a pool of warm pairs. They return fewer than `count` pairs if
    such a pool has too few, and the latter also if too few pairs match.
    """
    if kind not in SAMPLED_KINDS:
        raise InputError(f"cannot draw negatives of the kind {kind!r}; choose from {', '.join(SAMPLED_KINDS)}")
    if count == 0:
        return NO_PAIRS
    if kind == "uniform":
        return sample_uniform(pool, count, rng)
    if kind == "hard":
        assert positives is not None
        return sample_hard(pool, positives, count // positives.size, rng, features)
    if positives is None:
        return sample_degree_proportional(pool, count, rng)
    return sample_degree_matched(pool, positives, count, rng)
