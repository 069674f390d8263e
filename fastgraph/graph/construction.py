"""The steps from a user's edge list to the fields of a graph: index the endpoints, then merge and drop rows."""

from typing import Any, NamedTuple

import numpy as np

from fastgraph.coercion.columns import Column
from fastgraph.errors import InputError
from fastgraph.graph.events import Events
from fastgraph.graph.ids.mapping import BipartiteIds, NodeIds
from fastgraph.graph.ids.numbering import NodesOrCount, factorize_ids, make_ordered_ids
from fastgraph.graph.pairs import Pairs
from fastgraph.graph.structure import NO_WEIGHTS, build_csr
from fastgraph.graph.weights import attach_weights
from fastgraph.kernels.csr.arrays import Csr

type GraphNodes = NodesOrCount | tuple[NodesOrCount | None, NodesOrCount | None]
"""The ids of all nodes or their count. For a bipartite graph, a (left, right) pair of these."""

SELF_LOOPS_DROPPED = "self-loops dropped"
"""A key of `Graph.cleaning`."""


class CleanEdges(NamedTuple):
    """The fields of a graph that follow from its edge list."""

    csr: Csr
    cleaning: dict[str, int]
    events: Events | None


def index_endpoints(sources: Column, targets: Column, nodes: Any, bipartite: bool) -> tuple[Pairs, NodeIds]:
    """Return the edges as node indices, and the node ids.

    `nodes` is `None` for the sorted ids of the edges, or else the form of `GraphNodes` that matches `bipartite`.
    """
    if not bipartite:
        ids, (source, target) = _index_columns(nodes, sources, targets)
        return Pairs(source, target), ids
    if nodes is None:
        nodes = (None, None)
    if not (isinstance(nodes, tuple | list) and len(nodes) == 2):
        raise InputError("the nodes of a bipartite graph are a pair: (left nodes, right nodes)")
    left_ids, (source,) = _index_columns(nodes[0], sources)
    right_ids, (target,) = _index_columns(nodes[1], targets)
    target += len(left_ids)
    return Pairs(source, target), BipartiteIds(left_ids, right_ids)


def _index_columns(nodes: NodesOrCount | None, *id_columns: Column) -> tuple[NodeIds, list[np.ndarray]]:
    if nodes is None:
        return factorize_ids(*id_columns)
    ids = make_ordered_ids(nodes)
    return ids, [ids.index(column, "the given nodes") for column in id_columns]


def clean_edges(
    pairs: Pairs,
    node_count: int,
    directed: bool,
    weights: np.ndarray | None,
    times: np.ndarray | None,
    merge_mirrors: bool,
) -> CleanEdges:
    """Drop self-loops and merge repeated edges. See `build_graph_from_indices` for `merge_mirrors`."""
    csr, loop_count = build_csr(pairs.source, pairs.target, node_count, directed)
    repeat_count = pairs.size - loop_count - len(csr.indices) // 2

    events = None
    if times is not None:
        events = Events(pairs.source, pairs.target, times, NO_WEIGHTS if weights is None else weights).normalize()

    is_mirrored = False
    if weights is not None:
        may_be_mirrored = merge_mirrors and not directed and (events is None or events.is_mirrored())
        csr, is_mirrored = attach_weights(csr, pairs.source, pairs.target, weights, may_be_mirrored)
    if events is not None and is_mirrored:
        events = events.select(events.source < events.target)

    return CleanEdges(csr, summarize_cleaning(loop_count, repeat_count, weights is not None, is_mirrored), events)


def summarize_cleaning(loop_count: int, repeat_count: int, weighted: bool, is_mirrored: bool) -> dict[str, int]:
    """Return the non-zero counts under their keys in `Graph.cleaning`."""
    if is_mirrored:
        repeat_key = "mirrored edges merged, counting each weight once"
    elif weighted:
        repeat_key = "repeated edges merged, adding weights"
    else:
        repeat_key = "repeated edges merged"
    counts = {SELF_LOOPS_DROPPED: loop_count, repeat_key: repeat_count}
    return {key: count for key, count in counts.items() if count}
