"""Choose the negatives that one trial of `evaluate_links` ranks the test edges against."""

import dataclasses
from typing import NamedTuple, cast

import numpy as np

from fastgraph.counts import count_negatives
from fastgraph.errors import InputError
from fastgraph.evaluation.cold_start import COLD_START_ADVICE
from fastgraph.evaluation.negative_sampling.sampling import SampledKind, sample_negatives
from fastgraph.evaluation.negative_sampling.warm_pairs import WarmPairs
from fastgraph.evaluation.splits.split import Split, get_sampled_kind, make_negative_pool
from fastgraph.graph.pairs import Pairs
from fastgraph.protocols import FeaturesLike
from fastgraph.seeds import make_generator

_MIN_WARM_FRACTION = 0.9
"""Uniform negatives are resampled inside components if less than this fraction of the required count are warm."""


class TrialNegatives(NamedTuple):
    """`positive_indices` has the positive that each pair belongs to, or is `None` if all positives share the pairs."""

    pairs: Pairs
    positive_indices: np.ndarray | None


@dataclasses.dataclass(frozen=True, kw_only=True)
class NegativeSelector:
    """Takes the negatives of one trial from its split, or samples them."""

    ratio: float | None
    seed: int
    repeat: int
    features: FeaturesLike | None
    reuse_split_negatives: bool
    """Keep the split's negatives if they are of the requested kind."""
    has_fixed_scores: bool
    """Never replace negatives, because a method has scores only for the split's pairs."""
    match_test_degrees: bool
    """Sample "degree" negatives to match the degrees of the test edges, even if cold pairs are included."""

    def select_negatives(self, kind: str, split: Split, tested_split: Split) -> TrialNegatives:
        """Return negatives of `kind` for `tested_split`, which is `split` after `apply_cold_start`."""
        split = self._ensure_negatives(split, kind)
        pairs = split.negative_pairs
        positive_indices = np.arange(pairs.size) // split.per_positive if split.per_positive else None
        replacement_kind = None if self.has_fixed_scores else get_sampled_kind(split, kind)
        if tested_split.warm_pairs is None:
            if replacement_kind == "degree" and self.match_test_degrees:
                pairs = self._resample_negatives("degree", tested_split, pairs.size)
            return TrialNegatives(pairs, positive_indices)

        positive_count = tested_split.positive_pairs.size
        if self.ratio is not None and positive_indices is None and kind != "given":
            required_count = count_negatives(positive_count, self.ratio, at_least_one=True)
        else:
            required_count = max(round(pairs.size * positive_count / split.positive_pairs.size), 1)
        pairs, positive_indices = _remove_cold_negatives(split, positive_indices, tested_split.warm_pairs)
        is_undersampled = pairs.size < _MIN_WARM_FRACTION * required_count
        if replacement_kind == "degree" or (replacement_kind == "uniform" and is_undersampled):
            pairs = self._resample_negatives(replacement_kind, tested_split, required_count)
        if not pairs.size:
            raise InputError(f"no negative lies inside one component of the training graph; {COLD_START_ADVICE}")
        return TrialNegatives(pairs, positive_indices)

    def _ensure_negatives(self, split: Split, kind: str) -> Split:
        """Return `split` with negatives of `kind`, which may include cold pairs."""
        has_requested_kind = split.negative_kind == kind and split.negative_pairs.size > 0
        if kind == "given":
            if not has_requested_kind:
                raise InputError('negatives="given" needs a split from Split.from_edges with negatives of its own')
            return split
        ratio = self.ratio
        if has_requested_kind and ratio is None:
            if self.reuse_split_negatives:
                return split
            ratio = split.negative_pairs.size / split.positive_pairs.size
        return split.with_negatives(cast(SampledKind, kind), ratio, self.seed, self.repeat, self.features)

    def _resample_negatives(self, kind: str, tested_split: Split, count: int) -> Pairs:
        rng = make_generator(self.seed, f"warm {kind} negatives", self.repeat)
        pool = make_negative_pool(tested_split)
        return sample_negatives(kind, pool, count, rng, positives=tested_split.positive_pairs)


def _remove_cold_negatives(split: Split, positive_indices: np.ndarray | None, warm_pairs: WarmPairs) -> TrialNegatives:
    """Return the warm negatives of `split`. The row of a cold positive is removed, and later rows are renumbered."""
    is_warm = warm_pairs.is_warm(split.negative_pairs)
    if positive_indices is not None:
        is_warm_positive = warm_pairs.is_warm(split.positive_pairs)
        is_warm &= is_warm_positive[positive_indices]
        new_indices = is_warm_positive.cumsum() - 1
        positive_indices = new_indices[positive_indices[is_warm]]
    return TrialNegatives(split.negative_pairs.select(is_warm), positive_indices)
