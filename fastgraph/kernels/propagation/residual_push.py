"""Gauss-Seidel in queue order for `x = b + row_scale * (A x)`, which visits only the unconverged nodes.

An item is a row of `solution` and `residual`. Its true values are the stored ones divided by
`LEVEL_SCALE ** levels[item]`, so the scores of distant nodes do not underflow.
"""

from typing import NamedTuple

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, get_row_bounds, get_weight
from fastgraph.kernels.jit import Array, Lanes, Out, inline_kernel, kernel
from fastgraph.kernels.propagation.convergence import is_unconverged, sum_magnitudes
from fastgraph.kernels.simd import load_vector, make_zero_vector, store_vector

LEVEL_SCALE = 2.0**400


class PushQueue(NamedTuple):
    """The state of `push_residuals` between calls. Every array but `counters` has an element for each item."""

    items: Out
    """A ring buffer of the queued items."""
    deferred: Out
    """A stack of the queued items that are deeper than the current level."""
    is_queued: Out
    levels: Out
    counters: Out
    """The head and the size of `items`, the size of `deferred`, and the current level."""


@inline_kernel
def _set_level(solution: Out, residual: Out, levels: Out, item: int, level: int, lanes: Lanes) -> None:
    """Rescale the stored values of `item` to `level`."""
    # Only an all-zero item goes deeper by more than one level, and the cap keeps its factor finite.
    factor = LEVEL_SCALE ** float(min(level - levels[as_unsigned(item)], 1))
    offset = item * len(lanes)
    store_vector(solution, offset, load_vector(solution, offset, lanes) * factor)
    store_vector(residual, offset, load_vector(residual, offset, lanes) * factor)
    levels[as_unsigned(item)] = level


@inline_kernel
def _get_magnitude(solution: Out, residual: Out, item: int, lanes: Lanes) -> float:
    offset = item * len(lanes)
    return sum_magnitudes(load_vector(solution, offset, lanes)) + sum_magnitudes(load_vector(residual, offset, lanes))


@kernel
def push_residuals(
    csr: Csr,
    row_scale: Array,
    solution: Out,
    residual: Out,
    tolerance: float,
    queue: PushQueue,
    budget: int,
    lanes: Lanes,
) -> bool:
    """Push the residuals of queued items to their neighbors, and return whether the queue is empty.

    Every unconverged item must be queued. A call reads about `budget` entries of `csr`, and the next call resumes.
    Finishing each level before the next keeps the work linear in the distance from the labels.

    For the two-step system there are two items for each node, and each half pushes to the other.
    """
    node_count = len(row_scale)
    width = len(lanes)
    capacity = len(queue.items)
    head = queue.counters[0]
    size = queue.counters[1]
    deferred_count = queue.counters[2]
    current_level = queue.counters[3]
    while (size or deferred_count) and budget > 0:
        if not size:  # Start the next level.
            for position in range(deferred_count):
                queue.items[position] = queue.deferred[position]
            head = 0
            size = deferred_count
            deferred_count = 0
            current_level += 1

        item = queue.items[as_unsigned(head)] + 0  # Adding 0 widens int32 to int64.
        head = head + 1 if head + 1 < capacity else 0
        size -= 1
        if 0 < _get_magnitude(solution, residual, item, lanes) < 1 / LEVEL_SCALE:
            _set_level(solution, residual, queue.levels, item, queue.levels[as_unsigned(item)] + 1, lanes)
        level = queue.levels[as_unsigned(item)] + 0
        if level > current_level:
            queue.deferred[deferred_count] = item
            deferred_count += 1
            continue

        queue.is_queued[as_unsigned(item)] = False
        item_residual = load_vector(residual, item * width, lanes)
        item_solution = load_vector(solution, item * width, lanes)
        if not is_unconverged(item_residual, item_solution, tolerance):
            continue
        store_vector(solution, item * width, item_solution + item_residual)
        store_vector(residual, item * width, make_zero_vector(lanes))

        start, stop = get_row_bounds(csr, item if item < node_count else item - node_count)
        target_offset = 0 if item >= node_count else capacity - node_count
        budget -= stop - start + 1
        for entry in range(start, stop):
            neighbor = csr.indices[as_unsigned(entry)]
            target = neighbor + target_offset
            factor = row_scale[as_unsigned(neighbor)] * get_weight(csr, entry)
            if queue.levels[as_unsigned(target)] != level and factor > 0:
                if queue.levels[as_unsigned(target)] > level or _get_magnitude(solution, residual, target, lanes) == 0:
                    _set_level(solution, residual, queue.levels, target, level, lanes)
                factor *= LEVEL_SCALE ** float(queue.levels[as_unsigned(target)] - level)
            target_residual = load_vector(residual, target * width, lanes) + item_residual * factor
            store_vector(residual, target * width, target_residual)
            if queue.is_queued[as_unsigned(target)]:
                continue
            if is_unconverged(target_residual, load_vector(solution, target * width, lanes), tolerance):
                tail = head + size
                queue.items[as_unsigned(tail if tail < capacity else tail - capacity)] = target
                queue.is_queued[as_unsigned(target)] = True
                size += 1

    queue.counters[0] = head
    queue.counters[1] = size
    queue.counters[2] = deferred_count
    queue.counters[3] = current_level
    return not (size or deferred_count)
