"""Find a graph's largest hubs, and build the index that lets top-k skip their rows."""

from typing import Literal

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.graph.cache import cache_per_graph
from fastgraph.graph.graph import Graph
from fastgraph.graph.ids.mapping import make_read_only
from fastgraph.kernels.links.hub_index import LEAF_SIZE, HubIndex, Hubs
from fastgraph.kernels.links.normalization import COSINE, UNNORMALIZED

type Geometry = Literal["weights", "direction", "direction and length"]
"""What the members of a subtree have in common. A score's bounds are tight if the score depends on just that."""

MAX_HUB_COUNT = 64
_MIN_HUB_DEGREE = 128
_MAX_SORTED_WEIGHTS = 12
"""The number of a node's largest hubs whose weights decide its position in the index."""
EMPTY_HUB_INDEX = HubIndex(
    members=make_read_only(np.empty(0, np.int32)),
    masks=make_read_only(np.empty(0, np.int64)),
    min_sizes=make_read_only(np.empty(0)),
    max_sizes=make_read_only(np.empty(0)),
    min_members=make_read_only(np.empty(0, np.int32)),
    max_weights=make_read_only(np.empty((0, 0))),
    min_cosines=make_read_only(np.empty((0, 0))),
    max_cosines=make_read_only(np.empty((0, 0))),
    max_cosine_norms=make_read_only(np.empty(0)),
)


@cache_per_graph
def find_hubs(graph: Graph) -> Hubs:
    """Return up to `MAX_HUB_COUNT` nodes of the highest out-degree. Nodes of equal degree are all hubs, or none is."""
    csr = graph.csr
    degrees = graph.degree("out")
    nodes = np.flatnonzero(degrees >= _MIN_HUB_DEGREE)
    nodes = nodes[np.argsort(degrees[nodes], kind="stable")]
    min_degree = _MIN_HUB_DEGREE
    if len(nodes) > MAX_HUB_COUNT:
        largest_non_hub = nodes[-MAX_HUB_COUNT - 1]
        min_degree = int(degrees[largest_non_hub]) + 1
    nodes = nodes[degrees[nodes] >= min_degree]
    masks = np.zeros(len(csr.indptr) - 1, np.uint64)
    for bit, hub in enumerate(nodes):
        # A hub is in the incoming rows of its targets and in the outgoing rows of its sources. In an undirected graph
        # the two cases are equal, and the set has one element.
        for row, row_offset in {(hub, csr.incoming), (hub + csr.incoming, 0)}:
            neighbors = csr.indices[csr.indptr[row] : csr.indptr[row + 1]]
            masks[neighbors + row_offset] |= np.uint64(1 << bit)
    return Hubs(make_read_only(nodes), make_read_only(masks.view(np.int64)), min_degree)


def choose_geometry(graph: Graph, normalizer: int) -> Geometry:
    """Return the geometry of the index that gives the tightest bounds for `normalizer`."""
    if graph.weighted and normalizer in (UNNORMALIZED, COSINE):
        return "weights" if normalizer == UNNORMALIZED else "direction"
    return "direction and length"


def build_hub_index(graph: Graph, hubs: Hubs, sizes: np.ndarray, geometry: Geometry) -> HubIndex:
    """Index the nodes that `hubs` point to. `sizes` has the sum of the squared weights of each CSR row."""
    csr = graph.csr
    target_masks = hubs.masks[csr.incoming :]
    target_sizes = sizes[csr.incoming :]
    members = np.flatnonzero(target_masks).astype(np.int32)
    size_keys = [target_sizes[members]] if geometry == "direction and length" else []
    members = members[np.lexsort([*size_keys, target_masks[members]])]
    leaf_starts = np.arange(0, len(members), LEAF_SIZE)
    index = EMPTY_HUB_INDEX
    if graph.weighted:
        coordinates = _compute_coordinates(graph, hubs, target_sizes, geometry)
        members = members[_order_as_kd_tree(coordinates[:, members], target_masks[members])]
        index = _build_weight_bounds(graph, hubs, members, target_sizes)
    return index._replace(
        members=make_read_only(members),
        masks=_build_tree(np.bitwise_or, np.bitwise_or.reduceat(target_masks[members], leaf_starts), 0),
        min_sizes=_build_tree(np.minimum, np.minimum.reduceat(target_sizes[members], leaf_starts), np.inf),
        max_sizes=_build_tree(np.maximum, np.maximum.reduceat(target_sizes[members], leaf_starts), 0),
        min_members=_build_tree(np.minimum, np.minimum.reduceat(members, leaf_starts), graph.n_nodes),
    )


def _get_hub_row(graph: Graph, hub: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the targets and weights of the edges that leave `hub`."""
    row = slice(graph.csr.indptr[hub], graph.csr.indptr[hub + 1])
    return graph.csr.indices[row], graph.csr.weights[row]


def _compute_coordinates(graph: Graph, hubs: Hubs, target_sizes: np.ndarray, geometry: Geometry) -> np.ndarray:
    """Return a column for each node: the logarithm of its length or 0, then a value for each of its largest hubs."""
    weight_count = min(len(hubs.nodes), _MAX_SORTED_WEIGHTS)
    lengths = np.sqrt(target_sizes[: graph.n_nodes])
    coordinates = np.zeros((1 + weight_count, graph.n_nodes), np.float32)
    if geometry == "direction and length":
        np.log(lengths, where=lengths > 0, out=coordinates[0])
    filled_counts = np.zeros(graph.n_nodes, np.int8)
    for hub in hubs.nodes[::-1]:
        targets, weights = _get_hub_row(graph, hub)
        values = weights if geometry == "weights" else divide_or_zero(weights, lengths[targets])
        has_capacity = filled_counts[targets] < weight_count
        targets = targets[has_capacity]
        filled_counts[targets] += 1
        coordinates[filled_counts[targets], targets] = values[has_capacity]
    return coordinates


def _order_as_kd_tree(coordinates: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Return the permutation that sorts each subtree's columns by their widest coordinate, from the root down.

    `masks` is sorted and stays so: a subtree with several masks keeps its order. So do ties.
    """
    member_count = len(masks)
    permutation = np.arange(member_count)
    subtree_size = 1 << (member_count - 1).bit_length()
    while subtree_size > LEAF_SIZE:
        starts = np.arange(0, member_count, subtree_size)
        stops = np.minimum(starts + subtree_size, member_count)
        widths = np.maximum.reduceat(coordinates, starts, axis=1) - np.minimum.reduceat(coordinates, starts, axis=1)
        needs_sorting = (masks[starts] == masks[stops - 1]) & widths.any(axis=0)
        keys = np.full(len(starts) * subtree_size, np.inf, np.float32)
        widest_axes = np.repeat(widths.argmax(axis=0), stops - starts)
        keys[:member_count] = coordinates[widest_axes, np.arange(member_count)]
        order = np.arange(len(keys)).reshape(-1, subtree_size)
        order[needs_sorting] = starts[needs_sorting, None] + keys.reshape(order.shape)[needs_sorting].argsort(
            kind="stable"
        )
        order = order.ravel()[:member_count]
        coordinates = coordinates.take(order, axis=1)
        permutation = permutation[order]
        subtree_size //= 2
    return permutation


def _build_weight_bounds(graph: Graph, hubs: Hubs, members: np.ndarray, target_sizes: np.ndarray) -> HubIndex:
    """Return an index in which only the bounds on weights and cosines are filled."""
    leaf_starts = np.arange(0, len(members), LEAF_SIZE)
    positions = np.empty(graph.n_nodes, np.int32)
    positions[members] = np.arange(len(members))
    inverse_lengths = divide_or_zero(np.ones(len(members)), np.sqrt(target_sizes[members]))
    max_weights, min_cosines, max_cosines = np.empty((3, len(leaf_starts), len(hubs.nodes)))
    squared_norms = np.zeros(len(members))
    for hub_index, hub in enumerate(hubs.nodes):
        targets, edge_weights = _get_hub_row(graph, hub)
        weights = np.zeros(len(members))
        weights[positions[targets]] = edge_weights
        cosines = weights * inverse_lengths
        squared_norms += cosines**2
        max_weights[:, hub_index] = np.maximum.reduceat(weights, leaf_starts)
        min_cosines[:, hub_index] = np.minimum.reduceat(cosines, leaf_starts)
        max_cosines[:, hub_index] = np.maximum.reduceat(cosines, leaf_starts)
    return EMPTY_HUB_INDEX._replace(
        max_weights=_build_tree(np.maximum, max_weights, 0),
        min_cosines=_build_tree(np.minimum, min_cosines, 1),
        max_cosines=_build_tree(np.maximum, max_cosines, 0),
        max_cosine_norms=_build_tree(np.maximum, np.sqrt(np.maximum.reduceat(squared_norms, leaf_starts)), 0),
    )


def _build_tree(combine: np.ufunc, leaves: np.ndarray, identity: float) -> np.ndarray:
    """Return a complete binary tree in heap order, in which each node combines its two children."""
    level_size = 1 << (len(leaves) - 1).bit_length()
    tree = np.full((2 * level_size, *leaves.shape[1:]), identity, leaves.dtype)
    tree[level_size : level_size + len(leaves)] = leaves
    while level_size > 1:
        level = tree[level_size : 2 * level_size]
        tree[level_size // 2 : level_size] = combine(level[::2], level[1::2])
        level_size //= 2
    return make_read_only(tree)
