"""Connected components by union-find, ignoring direction.

`parent` starts as `arange(node_count)`, and `parent[node] <= node` always holds. Calls that share `parent` must not
run concurrently. `neighbor + 0` widens an int32 to int64.
"""

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, get_neighbors, get_row_node
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel

_SAMPLED_NEIGHBOR_COUNT = 2


@inline_kernel
def find_root(parent: Out, node: int) -> int:
    """Return the root of `node`, halving the path to it. Amortized O(log nodes)."""
    while parent[as_unsigned(node)] != node:
        grandparent = parent[as_unsigned(parent[as_unsigned(node)])]
        parent[as_unsigned(node)] = grandparent
        node = grandparent
    return node


@inline_kernel
def merge_sets(parent: Out, first: int, second: int) -> bool:
    """Merge the sets of two nodes under the smaller root. Return whether they were disjoint."""
    first_root = find_root(parent, first)
    second_root = find_root(parent, second)
    parent[as_unsigned(max(first_root, second_root))] = min(first_root, second_root)
    return first_root != second_root


@kernel
def merge_first_neighbors(csr: Csr, parent: Out) -> None:
    """Merge each node with its first two neighbors, in O(nodes) merges.

    This finds most of a giant component (Sutton et al., Afforest).
    """
    for node in range(len(parent)):
        for neighbor in get_neighbors(csr, node)[:_SAMPLED_NEIGHBOR_COUNT]:
            merge_sets(parent, node, neighbor + 0)


@kernel
def merge_all_neighbors(csr: Csr, parent: Out, is_skipped: Array, start: int, stop: int) -> None:
    """Merge the node of each row with all its neighbors, unless `is_skipped[node]` is set. One merge per entry."""
    for row in range(start, stop):
        node = get_row_node(csr, row)
        if not is_skipped[as_unsigned(node)]:
            for neighbor in get_neighbors(csr, row):
                merge_sets(parent, node, neighbor + 0)


@kernel
def compress_paths(parent: Out) -> None:
    """Point every node at its root, which is the first node of its set. O(nodes)."""
    for node in range(len(parent)):
        parent[node] = parent[as_unsigned(parent[node])]
