"""Convert a fraction or ratio to a whole number of items."""

import math
from fractions import Fraction

from fastgraph.errors import InputError, check_positive

_MAX_DENOMINATOR = 10**9


def floor_fraction(count: int, fraction: float) -> int:
    """Return floor(fraction * count) without binary rounding error: 0.29 of 100 is 29, although 0.29 * 100 < 29."""
    return math.floor(Fraction(fraction).limit_denominator(_MAX_DENOMINATOR) * count)


def count_negatives(positive_count: int, ratio: float | None, *, at_least_one: bool = False) -> int:
    """Return floor(ratio * positive_count), where a `ratio` of `None` means 1.

    A result of 0 becomes 1 if `at_least_one` is set, and is an error otherwise.
    """
    if ratio is None:
        return positive_count
    count = floor_fraction(positive_count, check_positive("negative_ratio", ratio))
    if count == 0 and not at_least_one:
        raise InputError(f"a negative_ratio of {ratio} gives no negatives for {positive_count} positives")
    return max(count, 1)
