"""Solve `x = b + row_scale * (A x)`, or its two-step form, to a relative tolerance at every node.

With `row_scale = alpha / degree` this is label propagation on `x = D^-1/2 F`, which needs no factor for each edge.
Conjugate gradients converge on most of the graph. They guarantee nothing at distant nodes, whose scores are too small
to affect any norm, so the nodes that remain unconverged are then solved by pushing residuals.
"""

import math

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.execution.progress import track_progress
from fastgraph.execution.threads import run_ranges, use_shared_pool
from fastgraph.features.aggregation import get_node_ranges
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.kernels.propagation.conjugate_gradient import multiply_adjacency, take_step
from fastgraph.kernels.propagation.convergence import mark_unconverged_nodes
from fastgraph.kernels.propagation.residual_push import PushQueue, push_residuals
from fastgraph.kernels.simd import allocate_padded_block
from fastgraph.labels.solver.products import ClusterSystemRows, SystemRows
from fastgraph.labels.solver.solution import Solution
from fastgraph.protocols import DaskClient

_MAX_SINGLE_THREAD_SIZE = 1 << 17
"""A pass over this many values takes about as long as waking a thread."""
_PUSH_BUDGET_PER_CALL = 1 << 23
"""The number of CSR entries after which `push_residuals` returns to Python, so that it can be interrupted."""

# Pushing takes over when at most 1 node in 32 is unconverged and the relative norm of the residual is within 10
# tolerances, or in any case when that norm is a millionth of the tolerance.
_NODES_PER_UNCONVERGED_NODE = 32
_SQUARED_NORM_SLACK = 1e2
_MIN_RELATIVE_NORM = 1e-6


def _sum_over_ranges(range_results: list[tuple[float, ...]]) -> list[float]:
    """Add up each element of the tuples, as NumPy floats so that a later division by zero does not raise."""
    return [np.float64(sum(terms)) for terms in zip(*range_results, strict=True)]


def _should_switch_to_pushing(
    unconverged_count: float, node_count: int, squared_norm: float, initial_squared_norm: float, tolerance: float
) -> bool:
    if squared_norm <= initial_squared_norm * (tolerance * _MIN_RELATIVE_NORM) ** 2:
        return True
    is_norm_small = squared_norm <= initial_squared_norm * tolerance**2 * _SQUARED_NORM_SLACK
    return is_norm_small and unconverged_count <= node_count // _NODES_PER_UNCONVERGED_NODE


@use_shared_pool()
def solve_linear_system(
    graph: Graph,
    row_scale: np.ndarray,
    right_hand_side: np.ndarray,
    two_step: bool,
    tolerance: float,
    max_iterations: int,
    client: DaskClient | None = None,
) -> Solution:
    """Solve the system on an undirected `graph`, overwriting `right_hand_side`.

    `right_hand_side` must be non-negative and come from `allocate_padded_block`. `row_scale * strength` must be at
    most 1. A node whose `row_scale` is 0 is fixed at its row of `right_hand_side`. With `two_step`, the system is
    `x = b + row_scale * (A (row_scale * (A x)))`. A node has converged when its residual is under `tolerance` times
    the sum of its scores.
    """
    node_count, width = right_hand_side.shape
    lanes = (0,) * width
    ranges = get_node_ranges(graph)
    # The system is symmetric under this inner product, provided that it excludes the fixed nodes.
    inner_product_weights = divide_or_zero(1.0, row_scale)
    residual = right_hand_side
    solution = allocate_padded_block(node_count, width)
    matvec = allocate_padded_block(node_count, width)
    direction = allocate_padded_block(node_count, width, np.float32)
    first_step_product = allocate_padded_block(node_count, width) if two_step else None

    local_rows = SystemRows(graph.csr, row_scale, inner_product_weights, ranges)
    system = local_rows if client is None else ClusterSystemRows(local_rows, client)

    def compute_matvec(values: np.ndarray) -> list[float]:
        """Write the product of the system's matrix and `values` to `matvec`, and return its two inner products."""
        if first_step_product is None:
            return _sum_over_ranges(system.apply(values, values, matvec))
        system.multiply(values, first_step_product)
        return _sum_over_ranges(system.apply(values, first_step_product, matvec))

    def advance_solution(step_size: float, residual_factor: float, direction_factor: float) -> list[float]:
        """Run `take_step` on all nodes, and return the residual's squared norm and the unconverged node count."""
        factors = step_size, residual_factor, direction_factor
        arguments = *factors, inner_product_weights, direction, matvec, solution, residual, tolerance, lanes
        if residual.size <= _MAX_SINGLE_THREAD_SIZE:
            return _sum_over_ranges([take_step(*arguments, 0, node_count)])
        return _sum_over_ranges(run_ranges(take_step, ranges, *arguments))

    # Move the contribution of the fixed nodes to the right-hand side.
    fixed_nodes = np.flatnonzero(row_scale == 0)
    solution[fixed_nodes] = residual[fixed_nodes]
    residual[fixed_nodes] = 0
    connected_fixed_nodes = fixed_nodes[get_row_strengths(graph)[fixed_nodes] > 0]
    if solution[connected_fixed_nodes].any():
        compute_matvec(solution)
        matvec[fixed_nodes] = 0
        residual -= matvec

    squared_norm, unconverged_count = advance_solution(0.0, 1.0, 0.0)  # The first direction is the residual.
    initial_squared_norm = squared_norm
    direction_scale = 1.0  # The direction is stored divided by this, which keeps it within the range of float32.
    iterations = 0
    for _ in track_progress(range(max_iterations), "propagating"):
        if not unconverged_count:
            break
        if _should_switch_to_pushing(unconverged_count, node_count, squared_norm, initial_squared_norm, tolerance):
            break
        curvature, matvec_squared_norm = compute_matvec(direction)
        step_size = squared_norm / direction_scale / curvature
        # The norm of the next residual follows from that of `matvec`, so the same pass can update the direction.
        beta = max(step_size**2 * matvec_squared_norm / squared_norm - 1, 0.0)
        previous_scale = direction_scale
        direction_scale = math.sqrt(squared_norm / initial_squared_norm)
        direction_factor = beta * previous_scale / direction_scale
        squared_norm, unconverged_count = advance_solution(step_size, 1 / direction_scale, direction_factor)
        iterations += 1

    if iterations == max_iterations:
        return Solution(solution, not unconverged_count, iterations)
    if not unconverged_count:
        return Solution(solution, math.isfinite(squared_norm), iterations)
    max_passes = max_iterations - iterations
    refined = _push_until_converged(graph, row_scale, solution, residual, two_step, tolerance, max_passes)
    return refined._replace(iterations=iterations)


def solve_by_pushing(
    graph: Graph,
    row_scale: np.ndarray,
    right_hand_side: np.ndarray,
    two_step: bool,
    tolerance: float,
    max_iterations: int,
) -> Solution:
    """Solve like `solve_linear_system`, but in float64 only: slower, but for a `right_hand_side` of any magnitude."""
    solution = allocate_padded_block(*right_hand_side.shape)
    return _push_until_converged(graph, row_scale, solution, right_hand_side, two_step, tolerance, max_iterations)


def _push_until_converged(
    graph: Graph,
    row_scale: np.ndarray,
    solution: np.ndarray,
    residual: np.ndarray,
    two_step: bool,
    tolerance: float,
    max_passes: int,
) -> Solution:
    """Run `push_residuals` for at most the work of `max_passes` products with the system's matrix."""
    node_count, width = solution.shape
    lanes = (0,) * width
    ranges = get_node_ranges(graph)
    step_count = 2 if two_step else 1
    is_queued = np.zeros(node_count * step_count, bool)
    run_ranges(mark_unconverged_nodes, ranges, solution, residual, tolerance, is_queued, lanes)
    if two_step:
        # The second half of the rows holds the result of the first step, and starts with a zero residual.
        solution = _double_rows(solution)
        run_ranges(
            multiply_adjacency, ranges, graph.csr, row_scale, solution[:node_count], solution[node_count:], lanes
        )
        residual = _double_rows(residual)

    queue = _create_queue(is_queued)
    total_budget = max_passes * (len(graph.csr.indices) + node_count) * step_count
    converged = False
    for used_budget in range(0, total_budget, _PUSH_BUDGET_PER_CALL):
        budget = min(total_budget - used_budget, _PUSH_BUDGET_PER_CALL)
        converged = push_residuals(graph.csr, row_scale, solution, residual, tolerance, queue, budget, lanes)
        if converged:
            break
    levels = queue.levels[:node_count] if queue.levels.any() else None
    return Solution(solution[:node_count], converged, 0, levels)


def _double_rows(block: np.ndarray) -> np.ndarray:
    """Return `block` followed by as many rows of zeros."""
    doubled = allocate_padded_block(2 * len(block), block.shape[1])
    doubled[: len(block)] = block
    return doubled


def _create_queue(is_queued: np.ndarray) -> PushQueue:
    items, deferred, levels = np.zeros((3, len(is_queued)), np.int32)
    size = int(np.count_nonzero(is_queued))
    items[:size] = np.flatnonzero(is_queued)
    return PushQueue(items, deferred, is_queued, levels, counters=np.array([0, size, 0, 0]))
