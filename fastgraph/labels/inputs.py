"""Checks on the graph, the known labels and the memory, which every way of classifying nodes shares."""

import numpy as np

from fastgraph.errors import InputError, UnsupportedGraphKindError
from fastgraph.execution.memory import require_memory
from fastgraph.features.aggregation import MAX_WIDTH
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.graph.ids.mapping import NodeIds
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.graph.node_classes import encode_node_classes
from fastgraph.protocols import LabelsLike

_MIN_STRENGTH = 1e-305
"""The reciprocal of a smaller strength is too close to the largest float64."""

_BYTES_PER_SCORE = 8
_SOLVER_BYTES_PER_VALUE = 36
_SOLVER_BYTES_PER_NODE = 48


def require_label_memory(graph: Graph, class_count: int, matrix_count: int) -> None:
    """Raise `MemoryError` unless `matrix_count` score matrices fit in memory together with the solver's vectors."""
    score_bytes = _BYTES_PER_SCORE * class_count * matrix_count
    solver_bytes = _SOLVER_BYTES_PER_VALUE * min(class_count, MAX_WIDTH) + _SOLVER_BYTES_PER_NODE
    require_memory(
        graph.n_nodes * (score_bytes + solver_bytes),
        f"spreading {class_count:,} classes over {graph.n_nodes:,} nodes",
        "merge rare classes, or label a part of the graph",
    )


def encode_known_labels(graph: Graph, known: LabelsLike, exact: bool = False) -> tuple[NodeIds, np.ndarray]:
    """Return the classes and codes of `encode_node_classes`.

    Raise `InputError` if labels cannot be propagated on `graph`, or if no node has one.
    """
    if check_graph(graph).directed:
        raise UnsupportedGraphKindError(
            "labels propagate in both directions, so the graph must be undirected", "undirected"
        )
    if graph.weighted:
        strengths = get_row_strengths(graph)
        is_too_small = (strengths > 0) & (strengths < _MIN_STRENGTH)
        if is_too_small.any():
            node = graph.nodes[is_too_small].tolist()[0]
            raise InputError(f"the weights of node {node!r} sum to less than {_MIN_STRENGTH}; scale them up or use 0")
    classes, codes = encode_node_classes(graph, known, "the known labels", exact)
    if not len(classes):
        raise InputError("no node has a known label")
    return classes, codes
