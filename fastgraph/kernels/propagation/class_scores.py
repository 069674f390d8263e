"""Row-wise passes over a matrix of scores with a row for each node and a column for each class."""

from fastgraph.kernels.csr.arrays import as_unsigned
from fastgraph.kernels.jit import Array, Out, kernel


@kernel
def write_scaled_rows(block: Array, row_scale: Array, scores: Out, first_column: int, start: int, stop: int) -> None:
    """Write the rows `start:stop` of `max(block * row_scale, 0)` to `scores` from `first_column` on, in O(values).

    Padding columns of `block` that fall outside `scores` are ignored.
    """
    for node in range(start, stop):
        for column in range(min(block.shape[1], scores.shape[1] - first_column)):
            scores[node, as_unsigned(first_column + column)] = max(block[node, column] * row_scale[node], 0.0)


@kernel
def find_best_columns(scores: Array, tie_margin: float, best_columns: Out, start: int, stop: int) -> None:
    """Write the column of each row's largest score to `best_columns[start:stop]`, in O(values).

    Write -1 if that score is not positive, or if the second largest is within the relative `tie_margin` of it.
    """
    for node in range(start, stop):
        best_score = 0.0
        second_score = 0.0
        best_column = -1
        for column in range(scores.shape[1]):
            score = scores[node, column]
            best_column = column if score > best_score else best_column
            second_score = max(second_score, min(best_score, score))
            best_score = max(best_score, score)
        best_columns[node] = best_column if best_score - second_score > tie_margin * best_score else -1
