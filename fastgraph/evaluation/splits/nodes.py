"""Partition the labeled nodes into known nodes and held-out nodes."""

import dataclasses
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from fastgraph.coercion import columns
from fastgraph.coercion.class_values import ExactLabels
from fastgraph.counts import floor_fraction
from fastgraph.errors import InputError, check_count, check_fraction
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.graph.ids.mapping import NodeIds
from fastgraph.graph.node_classes import encode_node_classes
from fastgraph.protocols import LabelsLike, NodeId, NodesLike
from fastgraph.seeds import make_generator

DEFAULT_LABELED_FRACTION = 0.2


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class NodeSplit:
    """The result of `split_nodes`: the labeled nodes, partitioned into `known` and `held_out`.

    Both are `{node: class}`. If an id occurs on both sides of a bipartite graph, both are instead arrays in the order
    of `graph.nodes`, with `None` for the other nodes.

    Attributes
    ----------
    graph : Graph
        The graph that has the nodes.
    classes : NodeIds
        The sorted distinct classes.
    codes : numpy.ndarray
        For each of `graph.nodes`, the index of its class in `classes`, or -1 if it has no label.
    is_known : numpy.ndarray
        The mask of the known nodes, in the order of `graph.nodes`.
    """

    graph: Graph
    classes: NodeIds
    codes: np.ndarray
    is_known: np.ndarray

    @property
    def is_held_out(self) -> np.ndarray:
        """The mask of the held-out nodes, in the order of `graph.nodes`."""
        return mask_held_out_nodes(self.codes, self.is_known)

    @property
    def known(self) -> dict[NodeId, Hashable] | np.ndarray:
        """The labels that a method may train on."""
        return self._select_labels(self.is_known)

    @property
    def held_out(self) -> dict[NodeId, Hashable] | np.ndarray:
        """The labels to test a method on."""
        return self._select_labels(self.is_held_out)

    def _select_labels(self, mask: np.ndarray) -> dict[NodeId, Hashable] | np.ndarray:
        nodes = self.graph.nodes
        selected_classes = self.classes.values[self.codes[mask]]
        has_unique_ids = not self.graph.bipartite or len(set(nodes.tolist())) == len(nodes)
        if has_unique_ids:
            return ExactLabels(zip(nodes[mask].tolist(), selected_classes.tolist(), strict=True))
        labels = np.empty(len(nodes), object)
        labels[mask] = selected_classes
        return labels

    def __repr__(self) -> str:
        return f"NodeSplit({self.is_known.sum():,} known nodes, {self.is_held_out.sum():,} held out)"


def split_nodes(
    graph: Graph,
    labels: LabelsLike,
    labelled_fraction: float = DEFAULT_LABELED_FRACTION,
    seed: int = 0,
    *,
    stratify: bool = False,
    repeat: int = 0,
) -> NodeSplit:
    """Keep the labels of random nodes, and hold out the other labels for testing.

    Parameters
    ----------
    graph : Graph
        The graph that has the nodes.
    labels : dict, Series, table or array
        The true classes of all nodes or of some.
    labelled_fraction : float, default 0.2
        The fraction of the labeled nodes that keep their label, rounded down.
    seed : int, default 0
        The random seed.
    stratify : bool, default False
        Apply the fraction to each class separately, and keep at least one node of each class.
    repeat : int, default 0
        Selects one of the seed's independent splits.

    Returns
    -------
    NodeSplit
        The `known` labels and the `held_out` labels.

    Raises
    ------
    InputError
        If the known set or the held-out set would be empty.

    Examples
    --------
    >>> import fastgraph as fg
    >>> path = fg.Graph.from_edges([(0, 1), (1, 2), (2, 3)])
    >>> fg.split_nodes(path, ["a", "a", "b", "b"], labelled_fraction=0.5)
    NodeSplit(2 known nodes, 2 held out)
    """
    classes, codes = encode_node_classes(check_graph(graph), labels)
    return NodeSplit(graph, classes, codes, sample_known_mask(codes, labelled_fraction, stratify, seed, repeat))


def mask_held_out_nodes(codes: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    return (codes >= 0) & ~is_known


def sample_known_mask(codes: np.ndarray, fraction: float, stratify: bool, seed: int, repeat: int) -> np.ndarray:
    """Return a mask of a random `fraction` of the labeled nodes, which are those whose code is not -1."""
    fraction = check_fraction("labelled_fraction", fraction)
    rng = make_generator(seed, "known nodes", check_count("repeat", repeat, 0))
    shuffled_nodes = rng.permutation(np.flatnonzero(codes >= 0))
    labeled_count = len(shuffled_nodes)
    is_known = np.zeros(len(codes), bool)
    if stratify:
        shuffled_codes = codes[shuffled_nodes]
        nodes_by_class = shuffled_nodes[np.argsort(shuffled_codes, kind="stable")]
        for members in np.split(nodes_by_class, np.bincount(shuffled_codes).cumsum()):
            quota = max(floor_fraction(len(members), fraction), 1)
            is_known[members[:quota]] = True
    else:
        is_known[shuffled_nodes[: floor_fraction(labeled_count, fraction)]] = True
    known_count = int(is_known.sum())
    if not 0 < known_count < labeled_count:
        raise InputError(
            f"a labelled_fraction of {fraction} keeps {known_count} of {labeled_count} labels; "
            "at least one must be known and one held out"
        )
    return is_known


def resolve_known_mask(graph: Graph, codes: np.ndarray, known: NodeSplit | NodesLike) -> np.ndarray:
    """Return the argument `known` of `evaluate_labels` as a validated mask."""
    is_known = _as_node_mask(graph, known)
    lacks_label = is_known & (codes < 0)
    if lacks_label.any():
        raise InputError(f"the known node {graph.nodes[lacks_label].tolist()[0]!r} has no label")
    labeled_count = np.count_nonzero(codes >= 0)
    if not 0 < is_known.sum() < labeled_count:
        raise InputError(
            f"known names {is_known.sum()} of {labeled_count} labeled nodes; "
            "at least one must be known and one held out"
        )
    return is_known


def _as_node_mask(graph: Graph, known: Any) -> np.ndarray:
    if isinstance(known, NodeSplit):
        known = known.is_known
    elif isinstance(known, list | tuple) and set(map(type, known)) <= {bool, np.bool_}:
        known = np.array(known, bool)
    elif hasattr(known, "iloc") and known.ndim == 1 and known.dtype.kind == "b":
        known = known.index[known]  # A boolean pandas Series is matched by id.

    if hasattr(known, "__array__") and np.asarray(known).dtype == bool:
        mask = np.array(known)
        if mask.shape != (graph.n_nodes,):
            raise InputError(f"known has the shape {mask.shape}, but the graph has {graph.n_nodes} nodes")
        return mask
    nodes = graph.ids.index(columns.as_column(known.keys() if isinstance(known, Mapping) else known))
    occurrence_counts = np.bincount(nodes, minlength=graph.n_nodes)
    # Without this check, an array of classes or an integer mask would be read as a few ids.
    if occurrence_counts.max() > 1:
        repeated_id = columns.get_value(graph.ids.column, int(occurrence_counts.argmax()))
        raise InputError(
            f"known names the node {repeated_id!r} {occurrence_counts.max()} times; "
            "give distinct ids, such as a Series' index, or a boolean mask"
        )
    return occurrence_counts > 0
