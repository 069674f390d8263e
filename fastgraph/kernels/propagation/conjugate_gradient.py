"""The steps of conjugate gradients for `x = b + row_scale * (A x)`, on `len(lanes)` columns at once.

Every matrix is C-contiguous, with a row for each node and exactly `len(lanes)` columns. The product with `A` is bound
by memory latency, so the search direction that it gathers is stored as float32. Everything else is computed in
float64 from that rounded direction, which keeps the residual exact and the solution accurate to float64.
"""

import numpy as np

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, get_row_bounds, get_weight
from fastgraph.kernels.jit import Array, Lanes, Out, inline_kernel, kernel
from fastgraph.kernels.propagation.convergence import is_unconverged
from fastgraph.kernels.simd import (
    Vector,
    as_float64_vector,
    load_vector,
    make_zero_vector,
    prefetch,
    prefetch_to_write,
    store_vector,
    sum_lanes,
)

_PREFETCH_DISTANCE = 128
_WRITE_PREFETCH_DISTANCE = 1024
_GROUP_SIZE = 8
_GROUP_MASK = np.repeat([1.0, 0.0], _GROUP_SIZE)
"""`_GROUP_MASK[k : k + _GROUP_SIZE]` is 1 for the entries of a group, except for the last `k`."""


@inline_kernel
def sum_neighbors(csr: Csr, node: int, values: Array, lanes: Lanes) -> Vector:
    """Return row `node` of `A @ values`, in O(degree). `values` must be finite."""
    width = len(lanes)
    total = make_zero_vector(lanes)
    start, stop = get_row_bounds(csr, node)
    if len(csr.weights) or stop + _PREFETCH_DISTANCE + _GROUP_SIZE > len(csr.indices):
        for entry in range(start, stop):
            prefetched_entry = min(entry + _PREFETCH_DISTANCE, len(csr.indices) - 1)
            prefetch(values, csr.indices[as_unsigned(prefetched_entry)] * width)
            row = as_float64_vector(load_vector(values, csr.indices[as_unsigned(entry)] * width, lanes))
            total = total + row * get_weight(csr, entry)
        return total
    # Read whole groups, and multiply the entries past the end of the row by zero. Most rows then take one iteration
    # of the loop, whose exit branch is otherwise mispredicted for nearly every row.
    for group_start in range(start, stop, _GROUP_SIZE):
        excess_count = max(group_start + _GROUP_SIZE - stop, 0)
        for offset in range(_GROUP_SIZE):
            prefetch(values, csr.indices[as_unsigned(group_start + offset + _PREFETCH_DISTANCE)] * width)
            row = as_float64_vector(load_vector(values, csr.indices[as_unsigned(group_start + offset)] * width, lanes))
            total = total + row * _GROUP_MASK[as_unsigned(excess_count + offset)]
    return total


@kernel
def multiply_adjacency(
    csr: Csr, row_scale: Array, values: Array, product: Out, lanes: Lanes, start: int, stop: int
) -> None:
    """Compute the rows `start:stop` of `product = row_scale * (A @ values)`, in O(entries).

    `product` must not overlap `values`.
    """
    for node in range(start, stop):
        store_vector(product, node * len(lanes), sum_neighbors(csr, node, values, lanes) * row_scale[node])


@kernel
def apply_system(
    csr: Csr,
    row_scale: Array,
    inner_product_weights: Array,
    direction: Array,
    operand: Array,
    matvec: Out,
    lanes: Lanes,
    start: int,
    stop: int,
) -> tuple[float, float]:
    """Compute the rows `start:stop` of `matvec = direction - row_scale * (A @ operand)`, in O(entries).

    Return the weighted inner products of these rows of `matvec` with `direction` and with themselves.
    """
    curvature = make_zero_vector(lanes)
    squared_norm = make_zero_vector(lanes)
    for node in range(start, stop):
        node_direction = as_float64_vector(load_vector(direction, node * len(lanes), lanes))
        row = node_direction - sum_neighbors(csr, node, operand, lanes) * row_scale[node]
        store_vector(matvec, node * len(lanes), row)
        curvature = curvature + row * inner_product_weights[node] * node_direction
        squared_norm = squared_norm + row * inner_product_weights[node] * row
    return sum_lanes(curvature), sum_lanes(squared_norm)


@kernel
def take_step(
    step_size: float,
    residual_factor: float,
    direction_factor: float,
    inner_product_weights: Array,
    direction: Out,
    matvec: Array,
    solution: Out,
    residual: Out,
    tolerance: float,
    lanes: Lanes,
    start: int,
    stop: int,
) -> tuple[float, int]:
    """Move the rows `start:stop` of `solution` along `direction`, and update `residual` and `direction`, in O(nodes).

    `matvec` must be the output of `apply_system` for `direction`. The next direction is
    `residual_factor * residual + direction_factor * direction`. Return the weighted squared norm of the new residual
    and the number of unconverged nodes.
    """
    squared_norm = make_zero_vector(lanes)
    unconverged_count = 0
    for node in range(start, stop):
        offset = node * len(lanes)
        prefetch_to_write(direction, offset + _WRITE_PREFETCH_DISTANCE)  # Other cores have just read these lines.
        old_direction = as_float64_vector(load_vector(direction, offset, lanes))
        new_solution = load_vector(solution, offset, lanes) + old_direction * step_size
        new_residual = load_vector(residual, offset, lanes) - load_vector(matvec, offset, lanes) * step_size
        store_vector(solution, offset, new_solution)
        store_vector(residual, offset, new_residual)
        store_vector(direction, offset, new_residual * residual_factor + old_direction * direction_factor)
        squared_norm = squared_norm + new_residual * new_residual * inner_product_weights[node]
        unconverged_count += is_unconverged(new_residual, new_solution, tolerance)
    return sum_lanes(squared_norm), unconverged_count
