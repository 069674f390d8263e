"""Shortest-path distances between given pairs, by bidirectional breadth-first search."""

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, get_degree, get_neighbors
from fastgraph.kernels.jit import Array, Out, kernel
from fastgraph.kernels.links.accumulator import Accumulator, accumulate_node, clear_accumulator


@kernel
def search_distances(
    csr: Csr,
    budget: int,
    sources: Array,
    targets: Array,
    distances: Out,
    forward: Accumulator,
    backward: Accumulator,
    start: int,
    stop: int,
) -> None:
    """Write the hop count of each pair, or 0 if no path is found after reading `budget` edges.

    Each of the two searches lists its visited nodes in an accumulator, and its frontier is the end of that list.
    Stored models use the result as a feature, so the order in which the budget is spent must not change.
    """
    for pair in range(start, stop):
        visited = forward
        other_visited = backward
        row_offset = 0
        frontier_start = 0
        count = accumulate_node(visited, 0, sources[pair], 1.0)
        other_frontier_start = 0
        other_count = accumulate_node(other_visited, 0, targets[pair], 1.0)
        hop_count = 0
        remaining_budget = budget
        has_path = False
        while frontier_start < count and remaining_budget > 0 and not has_path:
            hop_count += 1
            frontier = visited.nodes[frontier_start:count]
            frontier_start = count
            for node in frontier:
                for neighbor in get_neighbors(csr, node + row_offset)[:remaining_budget]:
                    has_path |= other_visited.totals[as_unsigned(neighbor)] != 0
                    count = accumulate_node(visited, count, neighbor, 1.0)
                remaining_budget -= get_degree(csr, node + row_offset)
                if has_path or remaining_budget <= 0:
                    break
            # Continue the search that has the smaller frontier.
            if count - frontier_start > other_count - other_frontier_start:
                visited, other_visited = other_visited, visited
                row_offset = csr.incoming - row_offset
                frontier_start, other_frontier_start = other_frontier_start, frontier_start
                count, other_count = other_count, count
        distances[pair] = hop_count * has_path
        clear_accumulator(visited, count)
        clear_accumulator(other_visited, other_count)
