"""Label propagation (Zhou, Bousquet, Lal, Weston and Schölkopf, 2004), in one step or two."""

import math
import warnings

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.errors import check_count, check_fraction
from fastgraph.execution.threads import run_ranges, use_shared_pool
from fastgraph.features.aggregation import (
    MIN_SQRT_STRENGTH,
    compute_sqrt_strengths,
    get_node_ranges,
    split_column_blocks,
)
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.kernels.propagation.class_scores import write_scaled_rows
from fastgraph.kernels.propagation.residual_push import LEVEL_SCALE
from fastgraph.kernels.simd import allocate_padded_block
from fastgraph.labels.decision import solve_and_choose_classes
from fastgraph.labels.inputs import encode_known_labels, require_label_memory
from fastgraph.labels.result import NodeLabels
from fastgraph.labels.solver.linear_system import solve_by_pushing, solve_linear_system
from fastgraph.labels.solver.solution import Solution, add_solutions, find_common_levels
from fastgraph.labels.solver.tolerance import MAX_ITERATIONS
from fastgraph.protocols import DaskClient, LabelsLike

_MIN_FLOAT64_SQRT_STRENGTH = 1e-161
"""About the square root of the smallest float64."""


@use_shared_pool()
def propagate_labels(
    graph: Graph,
    known: LabelsLike,
    alpha: float = 0.1,
    two_step: bool = False,
    *,
    tolerance: float | None = None,
    max_iterations: int = MAX_ITERATIONS,
    client: DaskClient | None = None,
) -> NodeLabels:
    r"""Classify nodes by label propagation, over one step or two.

    The scores :math:`F` solve

    .. math:: F = \alpha S F + (1 - \alpha) Y, \qquad S = D^{-1/2} A D^{-1/2},

    where :math:`A` is the adjacency matrix, :math:`D` is the diagonal matrix of its row sums, and :math:`Y` is
    one-hot on known nodes and zero elsewhere. Each node gets the class of its largest score. Known nodes keep their
    class. A node is undecided if no label reaches it or if its best classes tie.

    Parameters
    ----------
    graph : Graph
        An undirected graph, which may be weighted or bipartite.
    known : mapping, pandas.Series, table or array_like
        The known labels: `{node: class}`, a Series indexed by node, a table of node and class, or an array in the
        order of `graph.nodes` with `None` or NaN for unknown nodes. Classes may be any hashable values.
    alpha : float, default 0.1
        How far labels propagate, strictly between 0 and 1.
    two_step : bool, default False
        Use :math:`S^2` instead of :math:`S`, which suits graphs in which neighbors tend to have different classes.
    tolerance : float, optional
        The residual allowed at each node, relative to the scores of that node. Classes whose scores are closer than
        this are tied. The default is 1e-12 up to 200,000 edges and 1e-6 above. Under the default, near ties trigger
        a second solve to 1e-15: any near tie on a small graph, or more than 1 node in 2,000 on a large one.
    max_iterations : int, default 10000
        The maximum number of solver iterations.
    client : dask.distributed.Client, optional
        Distribute the products with the graph over the workers of this client.

    Returns
    -------
    NodeLabels
        The class of each node. Its `scores` are :math:`F`, not probabilities. A row below about 1e-240 is scaled up
        to avoid underflow, with its ratios unchanged.

    Raises
    ------
    InputError
        If `graph` is directed, no node has a label, a node has two classes, or a setting is out of range.
    UnknownNodeError
        If `known` has an id that is not in `graph`.
    MemoryError
        If the scores would not fit in memory.

    Warns
    -----
    RuntimeWarning
        If the solver does not converge in `max_iterations`.

    References
    ----------
    - Zhou, Bousquet, Lal, Weston and Schölkopf (2004).

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.Graph.from_edges([(0, 1), (1, 2), (2, 3)], nodes=5)
    >>> result = fg.propagate_labels(graph, {0: "a", 3: "b"})
    >>> result.labels.tolist()
    ['a', 'a', 'b', 'b', None]
    """
    classes, codes = encode_known_labels(graph, known)
    if tolerance is not None:
        tolerance = check_fraction("tolerance", tolerance)
    max_iterations = check_count("max_iterations", max_iterations)
    alpha = check_fraction("alpha", alpha)

    def solve_system(tolerance: float) -> Solution:
        return propagate_class_codes(
            graph, codes, len(classes), alpha, bool(two_step), tolerance, max_iterations, client
        )

    solution, predicted_codes = solve_and_choose_classes(graph, codes, solve_system, tolerance)
    if not solution.converged:
        warnings.warn(f"propagation did not converge in {max_iterations} iterations", RuntimeWarning, stacklevel=2)
    return NodeLabels(graph, classes.values, solution.values, predicted_codes, solution.converged, solution.iterations)


def propagate_class_codes(
    graph: Graph,
    codes: np.ndarray,
    class_count: int,
    alpha: float,
    two_step: bool,
    tolerance: float,
    max_iterations: int = MAX_ITERATIONS,
    client: DaskClient | None = None,
) -> Solution:
    """Return the scores `F` of `propagate_labels`, solving for one block of classes at a time."""
    require_label_memory(graph, class_count, matrix_count=1)
    sqrt_strengths = compute_sqrt_strengths(graph, _MIN_FLOAT64_SQRT_STRENGTH)
    alpha_per_step = math.sqrt(alpha) if two_step else alpha
    row_scale = divide_or_zero(alpha_per_step, get_row_strengths(graph))

    def build_right_hand_side(nodes: np.ndarray, columns: slice) -> np.ndarray:
        values = allocate_padded_block(graph.n_nodes, columns.stop - columns.start)
        values[nodes, codes[nodes] - columns.start] = (1 - alpha) / sqrt_strengths[nodes]
        return values

    def solve_columns(columns: slice) -> Solution:
        nodes = np.flatnonzero((codes >= columns.start) & (codes < columns.stop))
        # Conjugate gradients store the direction as float32, which a known node of tiny strength would overflow.
        needs_float64 = sqrt_strengths[nodes] < MIN_SQRT_STRENGTH
        options = two_step, tolerance, max_iterations
        solution = solve_linear_system(
            graph, row_scale, build_right_hand_side(nodes[~needs_float64], columns), *options, client
        )
        if not needs_float64.any():
            return solution
        remainder = solve_by_pushing(graph, row_scale, build_right_hand_side(nodes[needs_float64], columns), *options)
        return add_solutions(solution, remainder)

    scores = np.empty((graph.n_nodes, class_count))
    blocks = []
    for columns in split_column_blocks(class_count):
        block = solve_columns(columns)
        run_ranges(write_scaled_rows, get_node_ranges(graph), block.values, sqrt_strengths, scores, columns.start)
        blocks.append(block._replace(values=scores[:, columns]))
    if any(block.levels is not None for block in blocks):
        _remove_levels(blocks)
    return Solution(scores, all(block.converged for block in blocks), max(block.iterations for block in blocks))


def _remove_levels(blocks: list[Solution]) -> None:
    """Scale each row to one level across all column `blocks`, and then to its true magnitude, in place.

    A row deeper than level 1 could underflow, so it is treated as a row of level 1, with its ratios unchanged.
    """
    levels = find_common_levels(blocks)
    divisors = np.where(levels > 0, LEVEL_SCALE, 1)[:, None]
    for block in blocks:
        block.values[:] = block.scale_to_levels(levels) / divisors
