"""Validate edge weights, and sum those of repeated edges."""

import numpy as np
from numpy.typing import ArrayLike

from fastgraph.coercion.edge_values import as_finite_floats
from fastgraph.errors import InputError
from fastgraph.graph.structure import find_entries, make_csr
from fastgraph.kernels.csr.arrays import Csr


def as_weights(values: ArrayLike, edge_count: int) -> np.ndarray:
    """Return `values` as one non-negative float64 per edge with a finite total, or raise an `InputError`."""
    weights = as_finite_floats(values, edge_count, "weight")
    if edge_count and weights.min() < 0:
        raise InputError(
            f"the weight at position {weights.argmin()} is negative: {weights.min()}; "
            "to read a file without its weights, pass weight=False"
        )
    with np.errstate(over="ignore"):
        if np.isinf(2 * weights.sum()):  # The CSR arrays hold each weight twice.
            raise InputError(f"the sum of the weights (up to {weights.max()} each) overflows float64; scale them down")
    return weights


def attach_weights(
    csr: Csr, source: np.ndarray, target: np.ndarray, weights: np.ndarray, merge_mirrors: bool
) -> tuple[Csr, bool]:
    """Return `csr` with the summed `weights` of each edge's input rows, and whether the rows were merged as mirrored.

    An undirected list is mirrored if it has every edge in both directions with equal weights, as the export of a
    symmetric matrix does. With `merge_mirrors`, such a list counts each weight once.
    """
    rows = np.flatnonzero(source != target)
    has_repeats = 2 * len(rows) > len(csr.indices)
    if has_repeats:
        rows = rows[np.argsort(weights[rows])]  # Floating-point sums must not depend on the input order.
    source = source[rows]
    target = target[rows]
    weights = weights[rows]

    def sum_by_entry(entry_rows: np.ndarray, entry_columns: np.ndarray) -> np.ndarray:
        entries = find_entries(csr, entry_rows, entry_columns)
        return np.bincount(entries, weights, len(csr.indices)).astype(np.float64, copy=False)

    forward_sums = sum_by_entry(source, target)
    backward_sums = sum_by_entry(target + csr.incoming, source)
    is_mirrored = (
        merge_mirrors and not csr.incoming and bool(forward_sums.any()) and np.array_equal(forward_sums, backward_sums)
    )
    entry_weights = forward_sums if is_mirrored else forward_sums + backward_sums
    return make_csr(csr.indptr, csr.indices, entry_weights, csr.incoming), is_mirrored
