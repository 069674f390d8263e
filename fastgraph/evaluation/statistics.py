"""Confidence intervals, paired tests, and grouping by degree."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

_UPPER_QUANTILE = 0.975
"""The quantile of the upper bound of a two-sided 95% interval."""
_SIGNIFICANCE_LEVEL = 0.005
"""The level at which a method counts as better than a random score."""

INSIGNIFICANT_GAIN_MESSAGE = "That is little or no better than chance, or the test is too small to show otherwise."


class Comparison(NamedTuple):
    """The result of a paired test of two methods on the same test cases. `str()` states it in a sentence.

    Attributes
    ----------
    first, second : str
        The names of the methods.
    metric : str
        The name of the metric.
    difference : float
        The mean of the metric for `first` minus that for `second`.
    low, high : float
        The bounds of the 95% interval of `difference`.
    p_value : float
        The two-sided p-value.
    test : str
        A description of the test.
    """

    first: str
    second: str
    metric: str
    difference: float
    low: float
    high: float
    p_value: float
    test: str

    def __str__(self) -> str:
        if self.low > 0:
            verdict = "is ahead of"
        elif self.high < 0:
            verdict = "is behind"
        else:
            verdict = "cannot be told apart from"
        return (
            f"{self.first} {verdict} {self.second}: the difference in {self.metric} is {self.difference:+.4f} "
            f"(95% interval {self.low:+.4f} to {self.high:+.4f}, {self.test})."
        )


def _compute_margin(standard_error: float, degrees_of_freedom: float) -> float:
    """Return the half-width of the 95% t interval."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, _UPPER_QUANTILE)) * standard_error


def summarize_repeats(repeat_metrics: Sequence[Mapping[str, float]]) -> dict[str, float | None]:
    """Return the mean of each metric, its standard deviation ("_std") and the 95% t interval ("_low" and "_high").

    With one repeat, all but the mean are `None`. If the metric is NaN (undefined) in any repeat, all four are `None`.
    """
    summary: dict[str, float | None] = {}
    for name in repeat_metrics[0]:
        values = np.array([metrics[name] for metrics in repeat_metrics])
        summary |= dict.fromkeys([name, f"{name}_std", f"{name}_low", f"{name}_high"])
        if np.isnan(values).any():
            continue
        if len(values) == 1:
            summary[name] = repeat_metrics[0][name]
            continue
        mean = float(values.mean())
        deviation = float(values.std(ddof=1))
        margin = _compute_margin(deviation / math.sqrt(len(values)), len(values) - 1)
        summary |= {name: mean, f"{name}_std": deviation, f"{name}_low": mean - margin, f"{name}_high": mean + margin}
    return summary


def run_paired_test(first: str, second: str, metric: str, test: str, *differences: np.ndarray) -> Comparison:
    """Run a t test of the mean of `differences[0]`. Each further sample adds the variance of its own mean."""
    from scipy.special import stdtr

    mean = float(differences[0].mean())
    degrees_of_freedom = min(map(len, differences)) - 1
    if degrees_of_freedom < 1:
        return Comparison(first, second, metric, mean, -math.inf, math.inf, 1.0, test)
    standard_error = math.sqrt(sum(sample.var(ddof=1) / len(sample) for sample in differences))
    if standard_error:
        p_value = float(2 * stdtr(degrees_of_freedom, -abs(mean) / standard_error))
    else:
        p_value = 1.0 if mean == 0 else 0.0
    margin = _compute_margin(standard_error, degrees_of_freedom)
    return Comparison(first, second, metric, mean, mean - margin, mean + margin, p_value, test)


def compare_over_splits(first: str, second: str, metric: str, differences: np.ndarray) -> Comparison:
    """Run a paired t test of one difference per split."""
    return run_paired_test(first, second, metric, f"paired over {len(differences)} splits", differences)


def compare_over_nodes(first: str, second: str, metric: str, differences: np.ndarray) -> Comparison:
    """Run a paired t test of one difference per node."""
    return run_paired_test(first, second, metric, f"paired over {len(differences):,} nodes", differences)


def find_inconclusive_comparison(comparisons: Iterable[Comparison]) -> Comparison | None:
    """Return the first comparison whose interval does not show that `first` is better."""
    return next((comparison for comparison in comparisons if not comparison.low > 0), None)


def aggregate_clusters(values: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Return a value for each cluster, such that a t test of them is the cluster-robust test of `values`."""
    _, cluster_indices = np.unique(clusters, return_inverse=True)
    deviation_sums = np.bincount(cluster_indices, values - values.mean())
    return values.mean() + deviation_sums * len(deviation_sums) / len(values)


def is_significant_gain(gain: float, standard_error: float, method_count: int) -> bool:
    """Return whether the best of `method_count` gains over a random score is significant, by Bonferroni correction."""
    return gain > NormalDist().inv_cdf(1 - _SIGNIFICANCE_LEVEL / method_count) * standard_error


def compute_standard_error(values: np.ndarray) -> float:
    return math.sqrt(values.var(ddof=1) / len(values)) if len(values) > 1 else math.inf


def group_by_degree(degrees: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """Return a name and a mask for each non-empty range of degrees: 0, 1, 2-3, 4-7 and so on."""
    _, bit_lengths = np.frexp(degrees)
    groups = []
    for bit_length in np.unique(bit_lengths).tolist():
        name = str(bit_length) if bit_length < 2 else f"{2 ** (bit_length - 1)}-{2**bit_length - 1}"
        groups.append((name, bit_lengths == bit_length))
    return groups
