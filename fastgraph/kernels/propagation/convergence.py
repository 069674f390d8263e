"""The per-node convergence test that conjugate gradients and residual pushing share."""

from fastgraph.kernels.jit import Array, Lanes, Out, inline_kernel, kernel
from fastgraph.kernels.simd import Vector, load_vector, select_lanes, sum_lanes

_UNDERFLOW_THRESHOLD = 1e-307


@inline_kernel
def sum_magnitudes(values: Vector) -> float:
    """Return the L1 norm of `values`."""
    return sum_lanes(select_lanes(values < 0, values * -1.0, values))


@inline_kernel
def is_unconverged(residual: Vector, solution: Vector, tolerance: float) -> bool:
    """Return whether a node's residual exceeds `tolerance` relative to its scores, however small those are."""
    return sum_magnitudes(residual) > tolerance * abs(sum_lanes(solution)) + _UNDERFLOW_THRESHOLD


@kernel
def mark_unconverged_nodes(
    solution: Array, residual: Array, tolerance: float, mask: Out, lanes: Lanes, start: int, stop: int
) -> None:
    """Write `is_unconverged` to `mask[start:stop]`, in O(nodes). The matrices have `len(lanes)` columns."""
    for node in range(start, stop):
        offset = node * len(lanes)
        node_residual = load_vector(residual, offset, lanes)
        mask[node] = is_unconverged(node_residual, load_vector(solution, offset, lanes), tolerance)
