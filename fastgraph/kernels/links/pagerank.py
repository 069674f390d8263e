"""Exact personalized PageRank for several sources at once, one in each vector lane.

Sweeps of successive over-relaxation solve `x = alpha P^T x + e_source`, and the scores are `x / sum(x)`. That equals
PageRank in which a walk at a node without outgoing edges returns to the source. A lane is frozen once the relative
change at every node is within the tolerance, which makes its result independent of the other lanes.
"""

from typing import NamedTuple

from fastgraph.kernels.csr.arrays import Csr, as_unsigned
from fastgraph.kernels.jit import Array, Lanes, Out, inline_kernel, kernel
from fastgraph.kernels.propagation.conjugate_gradient import sum_neighbors
from fastgraph.kernels.simd import as_float64_vector, load_vector, make_zero_vector, select_lanes, store_vector


class PageRankSystem(NamedTuple):
    """The constants of the linear system.

    A node's stored value is its mass `x` times `inverse_strengths[node]`, and `edge_factor` times that value is the
    mass that it sends along an edge of weight 1. Values below `underflow_threshold` become 0. Only the first
    `relaxed_sweep_count` sweeps use `relaxation`, because it amplifies rounding errors at distant nodes.
    """

    inverse_strengths: Array
    edge_factor: float
    relaxation: float
    relaxed_sweep_count: int
    tolerance: float
    underflow_threshold: float


@inline_kernel
def _sweep_nodes(
    csr: Csr,
    system: PageRankSystem,
    relaxation: float,
    sources: Array,
    values: Out,
    total_masses: Out,
    active_mask: int,
    lanes: Lanes,
) -> int:
    """Update every node once in the lanes of `active_mask`, and return the mask of the lanes that changed."""
    source_lanes = load_vector(sources, 0, lanes)
    mass_sums = make_zero_vector(lanes)
    changed_mask = 0
    for node in range(len(system.inverse_strengths)):
        masses = sum_neighbors(csr, node + csr.incoming, values, lanes) * system.edge_factor
        masses = select_lanes(source_lanes == node, masses + 1.0, masses)
        mass_sums = mass_sums + masses
        previous = as_float64_vector(load_vector(values, node * len(lanes), lanes))
        change = masses * system.inverse_strengths[as_unsigned(node)] - previous
        updated = previous + change * relaxation
        updated = select_lanes(updated > system.underflow_threshold, updated, make_zero_vector(lanes))
        margin = updated * system.tolerance + system.underflow_threshold / system.tolerance
        changed_mask |= (change > margin) | (change * -1.0 > margin)
        store_vector(values, node * len(lanes), select_lanes(active_mask, updated, previous))
    store_vector(total_masses, 0, select_lanes(active_mask, mass_sums, load_vector(total_masses, 0, lanes)))
    return changed_mask


@kernel
def run_sweeps(
    csr: Csr,
    system: PageRankSystem,
    sources: Array,
    values: Out,
    total_masses: Out,
    active_mask: int,
    lanes: Lanes,
    start: int,
    stop: int,
) -> int:
    """Run the sweeps numbered `start` to `stop`, and return the bit mask of the lanes that have not converged.

    `values` has a row for each node and a column for each lane. A sweep is linear in the size of the graph.
    """
    for sweep_index in range(start, stop):
        relaxation = system.relaxation if sweep_index < system.relaxed_sweep_count else 1.0
        active_mask &= _sweep_nodes(csr, system, relaxation, sources, values, total_masses, active_mask, lanes)
        if not active_mask:
            break
    return active_mask
