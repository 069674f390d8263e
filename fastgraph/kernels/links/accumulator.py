"""A sparse accumulator: a dense array of totals, and a list of the nodes whose total is not zero.

The length of the list is not stored. Functions take it as `count` and return its new value, so it stays in a register.
"""

from typing import NamedTuple

import numpy as np

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, get_row_bounds
from fastgraph.kernels.jit import Out, inline_kernel
from fastgraph.kernels.simd import VECTOR_WIDTH


class Accumulator(NamedTuple):
    """`totals` is all zero between uses. After `drain_accumulator`, `values[i]` is the total of `nodes[i]`."""

    totals: Out
    nodes: Out
    values: Out


def allocate_accumulator(node_count: int) -> Accumulator:
    """Return an empty accumulator. Its lists have `VECTOR_WIDTH` spare elements, so no vector access overruns."""
    capacity = node_count + VECTOR_WIDTH
    return Accumulator(totals=np.zeros(node_count), nodes=np.empty(capacity, np.int32), values=np.empty(capacity))


@inline_kernel
def accumulate_node(accumulator: Accumulator, count: int, node: int, amount: float) -> int:
    """Add a non-negative `amount` to the total of `node`, without a branch, and return the new `count`."""
    previous_total = accumulator.totals[as_unsigned(node)]
    accumulator.totals[as_unsigned(node)] = previous_total + amount
    accumulator.nodes[as_unsigned(count)] = node
    return count + ((previous_total == 0) & (amount != 0))


@inline_kernel
def accumulate_row(csr: Csr, row: int, amount: float, accumulator: Accumulator, count: int) -> int:
    """Add `amount` times the edge's weight to each node of `row`, and return the new `count`."""
    start, stop = get_row_bounds(csr, row)
    if len(csr.weights):
        for entry in range(start, stop):
            node = csr.indices[as_unsigned(entry)]
            count = accumulate_node(accumulator, count, node, amount * csr.weights[as_unsigned(entry)])
    elif amount != 0:
        for entry in range(start, stop):
            count = accumulate_node(accumulator, count, csr.indices[as_unsigned(entry)], amount)
    return count


@inline_kernel
def drain_accumulator(accumulator: Accumulator, count: int) -> None:
    """Move the totals of the `count` listed nodes into `values`, leaving `totals` zero."""
    for index in range(count):
        node = as_unsigned(accumulator.nodes[index])
        accumulator.values[index] = accumulator.totals[node]
        accumulator.totals[node] = 0


@inline_kernel
def clear_accumulator(accumulator: Accumulator, count: int) -> None:
    """Reset the totals of the `count` listed nodes to zero."""
    for index in range(count):
        accumulator.totals[as_unsigned(accumulator.nodes[index])] = 0
