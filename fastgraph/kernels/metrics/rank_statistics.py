"""Rank statistics from one merge of the positive and the negative scores.

Both vectors must be non-empty, sorted in ascending order, of the same dtype, and free of NaN.
"""

from fastgraph.kernels.csr.arrays import as_unsigned, find_lower_bound
from fastgraph.kernels.jit import Array, Out, kernel


@kernel
def sum_rank_statistics(positive: Array, negative: Array, start: int, stop: int) -> tuple[float, float, float]:
    """Return three sums over `positive[start:stop]`, in time linear in the scores that the range spans.

    They add up the number of lower negatives (a tie counts half), the precision, and the reciprocal rank.
    """
    lower_negative_sum = 0.0
    precision_sum = 0.0
    reciprocal_rank_sum = 0.0
    index = start
    # A run of tied positives may begin before `start`.
    positive_tie_start = find_lower_bound(positive, 0, len(positive), positive[start])
    negative_tie_start = find_lower_bound(negative, 0, len(negative), positive[start])
    while index < stop:
        score = positive[as_unsigned(index)]
        while negative_tie_start < len(negative) and negative[as_unsigned(negative_tie_start)] < score:
            negative_tie_start += 1
        negative_tie_stop = negative_tie_start
        while negative_tie_stop < len(negative) and negative[as_unsigned(negative_tie_stop)] == score:
            negative_tie_stop += 1
        positive_tie_stop = index + 1
        while positive_tie_stop < stop and positive[as_unsigned(positive_tie_stop)] == score:
            positive_tie_stop += 1

        tie_count = positive_tie_stop - index
        true_positive_count = len(positive) - positive_tie_start
        lower_negative_sum += tie_count * (negative_tie_start + negative_tie_stop) / 2
        precision_sum += tie_count * true_positive_count / (true_positive_count + len(negative) - negative_tie_start)
        reciprocal_rank_sum += tie_count / (1 + len(negative) - (negative_tie_start + negative_tie_stop) / 2)

        index = positive_tie_stop
        positive_tie_start = positive_tie_stop
        negative_tie_start = negative_tie_stop
    return lower_negative_sum, precision_sum, reciprocal_rank_sum


@kernel
def count_by_score(positive: Array, negative: Array, positive_counts: Out, negative_counts: Out) -> int:
    """Count the positives and the negatives at each distinct score, lowest first, and return the number of scores.

    The outputs must be zeroed and as long as both inputs together. The merge is branchless and takes linear time.
    """
    positive_index = 0
    negative_index = 0
    distinct_count = 0
    previous_score = positive[0]
    for step in range(len(positive) + len(negative)):
        positive_score = positive[as_unsigned(min(positive_index, len(positive) - 1))]
        negative_score = negative[as_unsigned(min(negative_index, len(negative) - 1))]
        is_positive_lower = (positive_index < len(positive)) & (positive_score <= negative_score)
        is_positive = (negative_index == len(negative)) | is_positive_lower
        score = positive_score if is_positive else negative_score
        distinct_count += (step == 0) | (score != previous_score)
        positive_counts[as_unsigned(distinct_count - 1)] += is_positive
        negative_counts[as_unsigned(distinct_count - 1)] += 1 - is_positive
        positive_index += is_positive
        negative_index += 1 - is_positive
        previous_score = score
    return distinct_count
