"""Belief propagation on a degree-corrected block model, with a SIMD lane for each block.

A row stores only its incoming messages. The outgoing message of an edge follows from the node's belief and the
incoming one, so a sweep reads the messages sequentially and gathers only beliefs. The fixed points are those of
ordinary belief propagation.
"""

import math

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, get_row_bounds
from fastgraph.kernels.jit import Array, Lanes, Out, inline_kernel, kernel
from fastgraph.kernels.propagation.small_matrices import add_outer_product, multiply_vector_matrix
from fastgraph.kernels.simd import (
    Vector,
    as_float64_vector,
    load_vector,
    make_zero_vector,
    prefetch,
    select_lanes,
    store_vector,
    sum_lanes,
)

_PREFETCH_DISTANCE = 32
_MAX_FACTOR_COUNT = 48
"""The product of this many messages stays within the range of float64."""
_MIN_BELIEF = 1e-18
"""Smaller beliefs become 0, which keeps subnormal numbers out of the float32 products."""


@inline_kernel
def _compute_message(csr: Csr, entry: int, cavity: Vector, affinity: Array) -> Vector:
    """Return the message of a node whose belief, without the edge `entry`, is proportional to `cavity`."""
    message = multiply_vector_matrix(cavity, affinity)
    if len(csr.weights):
        edge_probability = csr.weights[as_unsigned(entry)]
        return message * edge_probability + sum_lanes(cavity) * (1 - edge_probability)
    return message


@inline_kernel
def _accumulate_logarithm(product: Vector, scratch: Out, lanes: Lanes) -> None:
    """Add `log(product)` to the first half of `scratch`, overwriting the second half."""
    store_vector(scratch, len(lanes), product)
    for block in range(len(lanes)):
        scratch[block] += math.log(scratch[len(lanes) + block])


@kernel
def update_beliefs(
    csr: Csr,
    degree_fractions: Array,
    prior_indices: Array,
    log_priors: Array,
    affinity: Array,
    degree_sum: float,
    concurrent_range_count: int,
    beliefs: Array,
    new_beliefs: Out,
    messages: Out,
    block_fractions: Out,
    edge_counts: Out,
    scratch: Out,
    lanes: Lanes,
    start: int,
    stop: int,
) -> float:
    """Update the messages and beliefs of the nodes `start:stop`, and return the squared change of the beliefs.

    The cost is O(entries * blocks^2), where the number of blocks is `len(lanes)`.

    - `csr.weights` is empty, or holds the probability that each edge exists.
    - `degree_fractions` is each node's fraction of `degree_sum`.
    - `log_priors[prior_indices[node]]` is the logarithm of a node's prior over the blocks.
    - `new_beliefs` may be `beliefs` itself.
    - `block_fractions` is each block's fraction of `degree_sum`, which models the absent edges. It is updated as if
      the beliefs of all `concurrent_range_count` ranges changed equally.
    - `edge_counts * affinity` increases by the expected number of edges between each pair of blocks.
    - `scratch` is float64 and two vectors long.
    """
    width = len(lanes)
    squared_change = 0.0
    for node in range(start, stop):
        old_belief = load_vector(beliefs, node * width, lanes)
        # The new belief is proportional to `exp(scratch[:width]) * message_product`.
        message_product = make_zero_vector(lanes) + 1.0
        mean_affinity = as_float64_vector(multiply_vector_matrix(load_vector(block_fractions, 0, lanes), affinity))
        absent_edge_term = mean_affinity * (degree_fractions[node] * degree_sum)
        store_vector(scratch, 0, load_vector(log_priors, prior_indices[node] * width, lanes) - absent_edge_term)

        row_start, row_stop = get_row_bounds(csr, node)
        for entry in range(row_start, row_stop):
            prefetched_entry = min(entry + _PREFETCH_DISTANCE, len(csr.indices) - 1)
            prefetch(beliefs, csr.indices[as_unsigned(prefetched_entry)] * width)
            node_cavity = old_belief / load_vector(messages, entry * width, lanes)
            neighbor_belief = load_vector(beliefs, csr.indices[as_unsigned(entry)] * width, lanes)
            neighbor_cavity = neighbor_belief / _compute_message(csr, entry, node_cavity, affinity)
            neighbor_cavity = neighbor_cavity / sum_lanes(neighbor_cavity)
            message = _compute_message(csr, entry, neighbor_cavity, affinity)
            store_vector(messages, entry * width, message)

            node_factor = node_cavity / sum_lanes(node_cavity * message)
            weighted_factor = node_factor * csr.weights[as_unsigned(entry)] if len(csr.weights) else node_factor
            add_outer_product(edge_counts, neighbor_cavity, weighted_factor)

            message_product = message_product * message
            if (entry - row_start) % _MAX_FACTOR_COUNT == _MAX_FACTOR_COUNT - 1:
                _accumulate_logarithm(message_product, scratch, lanes)
                message_product = make_zero_vector(lanes) + 1.0

        max_logarithm = scratch[0]
        for block in range(width):
            max_logarithm = max(max_logarithm, scratch[block])
        for block in range(width):
            scratch[block] = math.exp(scratch[block] - max_logarithm)
        belief = load_vector(scratch, 0, lanes) * message_product
        belief = belief / sum_lanes(belief)
        belief = select_lanes(belief < _MIN_BELIEF, make_zero_vector(lanes), belief)

        change = belief - old_belief
        store_vector(new_beliefs, node * width, belief)
        fraction_change = change * (degree_fractions[node] * concurrent_range_count)
        store_vector(block_fractions, 0, load_vector(block_fractions, 0, lanes) + fraction_change)
        squared_change += sum_lanes(change * change)
    return squared_change
