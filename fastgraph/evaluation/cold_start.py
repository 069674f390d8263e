"""The policy for cold pairs, whose endpoints are in different components of the training graph."""

import dataclasses
from collections.abc import Sequence
from typing import Literal

from fastgraph.errors import InputError
from fastgraph.evaluation.methods import are_all_built_in
from fastgraph.evaluation.negative_sampling.warm_pairs import WarmPairs
from fastgraph.evaluation.splits.split import Split
from fastgraph.links.model import LinkMethod

type ColdStartPolicy = Literal["auto", "include", "exclude"]

COLD_START_ADVICE = "pass cold_start='include' to evaluate all pairs, which favors models that learn from the split"
_POLICIES = ("auto", "include", "exclude")
_RANDOM_SPLITS = ("random", "connected", "k-fold", "per source")


def check_cold_start(cold_start: ColdStartPolicy) -> ColdStartPolicy:
    if not isinstance(cold_start, str) or cold_start not in _POLICIES:
        raise InputError(f"cold_start must be one of {', '.join(map(repr, _POLICIES))}, not {cold_start!r}")
    return cold_start


def apply_cold_start(split: Split, cold_start: ColdStartPolicy, methods: Sequence[LinkMethod]) -> Split:
    """Return `split`, without its cold test edges and with `warm_pairs` set if the policy excludes cold pairs.

    The negatives of the result are not yet restricted.
    """
    if split.warm_pairs is not None:
        return split
    can_leak = split.settings.get("split") in _RANDOM_SPLITS and not are_all_built_in(methods)
    if cold_start != "exclude" and not can_leak:
        return split
    if cold_start == "include":
        return dataclasses.replace(split, settings={**split.settings, "cold_start": "include"})
    warm_pairs = WarmPairs(split.train, split.graph)
    warm_positives = warm_pairs.filter_pairs(split.positive_pairs)
    cold_count = split.positive_pairs.size - warm_positives.size
    if not warm_positives.size:
        raise InputError(
            f"all {cold_count:,} test edges are cold: each joins two components of the training graph, which reveals "
            f"it; {COLD_START_ADVICE}"
        )
    settings = {**split.settings, "cold_start": "exclude", "cold_test_edges": cold_count}
    return dataclasses.replace(split, positive_pairs=warm_positives, warm_pairs=warm_pairs, settings=settings)


def describe_cold_start(split: Split, is_only_split: bool) -> list[str]:
    """Return the summary's sentence on cold pairs, or an empty list if the policy had no effect."""
    if split.settings.get("cold_start") == "include":
        return ["Cold pairs are included: a node or component that the split cut off reveals its test edge to a model."]
    if split.warm_pairs is None:
        return []
    cold_count = split.settings["cold_test_edges"]
    return [
        f"Cold pairs, which join two components of the training graph, are left out for every method: "
        f"{cold_count:,} of the {cold_count + split.positive_pairs.size:,} test edges"
        f"{'' if is_only_split else ' of the first split'}, and all such non-edges."
    ]
