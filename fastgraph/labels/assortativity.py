"""The tendency of edges to join nodes of the same class."""

import numpy as np

from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.graph.node_classes import encode_node_classes
from fastgraph.graph.structure import sum_within_group_weights
from fastgraph.protocols import LabelsLike

_ROUNDING_MARGIN = 1e-12


def label_assortativity(graph: Graph, labels: LabelsLike) -> float:
    r"""Compute Newman's assortativity of the node classes.

    .. math:: r = \frac{\sum_c e_{cc} - \sum_c a_c b_c}{1 - \sum_c a_c b_c}

    Here :math:`e_{cd}` is the fraction of the edge weight that runs from class :math:`c` to class :math:`d`, and
    :math:`a` and :math:`b` are its row and column sums. Only edges with two labeled endpoints count. An undirected
    edge counts in both directions.

    Parameters
    ----------
    graph : Graph
        A graph of any kind.
    labels : mapping, pandas.Series, table or array_like
        The classes of some or all nodes, in any form that `classify_nodes` accepts for `known`.

    Returns
    -------
    float
        1 if every edge stays within a class, near 0 if edges are independent of the classes, and negative if edges
        tend to join different classes.

    Raises
    ------
    InputError
        If no edge has two labeled endpoints, or if all such edges are within one class.
    UnknownNodeError
        If `labels` has an id that is not in `graph`.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.Graph.from_edges([(0, 1), (2, 3)])
    >>> fg.label_assortativity(graph, ["a", "b", "a", "b"])
    -1.0
    """
    classes, codes = encode_node_classes(check_graph(graph), labels)
    if codes.min() >= 0:
        strengths = get_row_strengths(graph)
    else:  # With all labeled nodes in group 0, only edges between labeled nodes count for them.
        strengths = sum_within_group_weights(graph.csr, np.minimum(codes, 0))
    out_strengths = strengths[: graph.n_nodes]
    in_strengths = strengths[graph.csr.incoming :]
    total_weight = out_strengths.sum()
    if not total_weight:
        raise InputError("assortativity is undefined: no edge joins two labeled nodes")

    def compute_class_fractions(node_strengths: np.ndarray) -> np.ndarray:
        return np.bincount(codes + 1, node_strengths, len(classes) + 1)[1:] / total_weight

    expected_fraction = compute_class_fractions(out_strengths) @ compute_class_fractions(in_strengths)
    if expected_fraction > 1 - _ROUNDING_MARGIN:
        raise InputError("assortativity is undefined: all edges between labeled nodes are within one class")
    within_class_fraction = sum_within_group_weights(graph.csr, codes)[: graph.n_nodes].sum() / total_weight
    return float((within_class_fraction - expected_fraction) / (1 - expected_fraction))
