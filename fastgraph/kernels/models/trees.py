"""Inference for an ensemble of decision trees."""

from typing import NamedTuple

from fastgraph.kernels.csr.arrays import as_unsigned
from fastgraph.kernels.jit import Array, Out, Strided, kernel

ROWS_PER_BLOCK = 128
"""The number of rows that descend a tree together. Their loads are independent, which hides memory latency."""


class Trees(NamedTuple):
    """The nodes of all trees, concatenated. The field names are keys in stored models.

    A row moves from node `i` to `children[i, row[feature[i]] > threshold[i]]`. Both children of a leaf are the leaf
    itself, so every row takes `depths[t]` steps from `roots[t]`, without a branch. The prediction for a row is the sum
    of `value` over the leaves that it reaches.
    """

    roots: Array
    depths: Array
    feature: Array
    threshold: Array
    children: Array
    value: Array


@kernel
def add_leaf_values(trees: Trees, rows: Strided, sums: Out, current_nodes: Out, start: int, stop: int) -> None:
    """Add the prediction for each of `rows[start:stop]` to `sums`.

    `current_nodes` is scratch space of length `ROWS_PER_BLOCK`. All indices in `trees` must be in bounds. The cost
    per row is the sum of `trees.depths`.
    """
    for block_start in range(start, stop, ROWS_PER_BLOCK):
        row_count = min(ROWS_PER_BLOCK, stop - block_start)
        for tree in range(len(trees.roots)):
            current_nodes[:] = trees.roots[tree]
            for _ in range(trees.depths[tree]):
                for offset in range(row_count):
                    node = as_unsigned(current_nodes[as_unsigned(offset)])
                    feature_value = rows[as_unsigned(block_start + offset), as_unsigned(trees.feature[node])]
                    is_above_threshold = feature_value > trees.threshold[node]
                    current_nodes[as_unsigned(offset)] = trees.children[node, as_unsigned(is_above_threshold)]
            for offset in range(row_count):
                sums[as_unsigned(block_start + offset)] += trees.value[as_unsigned(current_nodes[as_unsigned(offset)])]
