"""Convert the ids of a split that the user provides to node indices."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from fastgraph.coercion import columns
from fastgraph.coercion.labeled_pairs import split_by_label
from fastgraph.errors import InputError, NodeTypeMismatchError
from fastgraph.graph.graph import Graph, build_graph_from_indices
from fastgraph.graph.ids.mapping import BipartiteIds, NodeIds
from fastgraph.graph.ids.numbering import factorize_ids
from fastgraph.graph.indexing import get_pair_ids, get_side_ids, list_edge_pairs
from fastgraph.graph.pairs import Pairs
from fastgraph.protocols import PairsLike

type NegativesLike = PairsLike | Iterable[PairsLike]
"""Pairs that all positives share, or an (m, k, 2) array or nested list with k pairs for each positive."""
type _IdColumns = tuple[Any, Any]
"""A column of source ids and a column of target ids."""


class PairSet(NamedTuple):
    """Identifies one set of pairs in a split. `partition` is "test" or "validation"."""

    partition: str
    role: Literal["edges", "negatives"]

    def __str__(self) -> str:
        return f"{self.partition} {self.role}"


class ProvidedSplit(NamedTuple):
    """A split whose `pairs` are indices into `train.nodes`.

    `row_lengths` has the number of negatives per positive, for each set of negatives that was provided in rows.
    """

    train: Graph
    pairs: dict[PairSet, Pairs]
    row_lengths: dict[PairSet, int]

    def format_first_pair(self, pairs: Pairs, mask: np.ndarray) -> str:
        """Return the ids of the first of `pairs` for which `mask` is true, as text."""
        first_pair = pairs.select(np.flatnonzero(mask)[:1])
        return repr(tuple(get_pair_ids(self.train, first_pair)[0].tolist()))


def find_known_pairs(graph: Graph, pairs: PairsLike) -> tuple[Pairs, np.ndarray]:
    """Return the indices of the pairs whose ids are both nodes of `graph`, and a mask of those pairs."""
    source_ids, target_ids = get_side_ids(graph)
    source_column, target_column = columns.get_pair_columns(pairs)
    sources = source_ids.find(source_column)
    targets = target_ids.find(target_column)
    is_known = (sources >= 0) & (targets >= 0)
    return Pairs(sources[is_known], targets[is_known] + graph.n_left), is_known


def index_provided_split(
    train: Graph | PairsLike,
    positives: PairsLike,
    negatives: NegativesLike | None,
    validation: PairsLike | None,
    validation_negatives: NegativesLike | None,
    graph_options: Mapping[str, Any],
) -> ProvidedSplit:
    """Convert the arguments of `audit_split` to indices. Ids that `train` lacks become isolated nodes."""
    if not isinstance(train, Graph):
        train = Graph.from_edges(train, **graph_options)
    elif graph_options:
        raise InputError(f"{min(graph_options)}= is for a list of training edges; a Graph already has it")
    partitions = {"test": (positives, negatives)}
    if validation is not None:
        partitions["validation"] = validation, validation_negatives
    elif validation_negatives is not None:
        raise InputError("validation_negatives need validation edges")

    id_columns: dict[PairSet, _IdColumns] = {}
    row_lengths = {}
    for partition, tables in partitions.items():
        edges, non_edges = _apply_labels(partition, *tables)
        edge_columns = id_columns[PairSet(partition, "edges")] = columns.get_pair_columns(edges)
        edge_count = len(edge_columns[0])
        if edge_count == 0:
            raise InputError(f"the split has no {partition} edges")
        if non_edges is None:
            continue
        negative_set = PairSet(partition, "negatives")
        non_edges = _convert_nested_rows(train, non_edges)
        if getattr(non_edges, "ndim", 0) == 3:
            shape = tuple(non_edges.shape)
            if (shape[0], shape[2]) != (edge_count, 2):
                raise InputError(f"negatives in rows must have the shape ({edge_count}, k, 2), not {shape}")
            row_lengths[negative_set] = shape[1]
            non_edges = non_edges.reshape(-1, 2)
        id_columns[negative_set] = columns.get_pair_columns(non_edges)

    train = _add_missing_nodes(train, list(id_columns.values()))
    source_ids, target_ids = get_side_ids(train)
    pairs = {
        pair_set: Pairs(source_ids.index(sources), target_ids.index(targets) + train.n_left)
        for pair_set, (sources, targets) in id_columns.items()
    }
    return ProvidedSplit(train, pairs, row_lengths)


def _apply_labels(partition: str, edges: Any, negatives: Any) -> tuple[Any, Any]:
    """Return the edges and the negatives of one partition. Rows labeled 0 are negatives, whichever table has them."""
    labeled_edges = split_by_label(edges)
    labeled_negatives = split_by_label(negatives)
    if labeled_negatives is not None:
        _, negatives = labeled_negatives
    if labeled_edges is None:
        return edges, negatives
    edges, non_edges = labeled_edges
    if len(non_edges) == 0:
        return edges, negatives
    if negatives is not None and not np.array_equal(non_edges, negatives):
        raise InputError(
            f"the {partition} table labels {len(non_edges):,} rows as non-edges; leave out the other negatives"
        )
    return edges, non_edges


def _convert_nested_rows(graph: Graph, negatives: Any) -> Any:
    """Return nested lists of pairs as an (m, k, 2) array, and any other input unchanged.

    Without this, a row of two pairs would be read as one pair of tuple ids.
    """
    is_nested = isinstance(negatives, list | tuple) and _has_items(negatives) and _has_items(negatives[0])
    if not (is_nested and _is_pair(graph, negatives[0][0])):
        return negatives
    row_length = len(negatives[0])
    if not all(_has_items(row) and len(row) == row_length for row in negatives):
        raise InputError(f"every row of negatives must have {row_length} pairs, as the first has")
    id_columns = columns.get_pair_columns(itertools.chain.from_iterable(negatives))
    return np.stack([columns.as_objects(column) for column in id_columns], axis=1).reshape(len(negatives), -1, 2)


def _has_items(value: object) -> bool:
    return isinstance(value, list | tuple | np.ndarray) and len(value) > 0


def _is_pair(graph: Graph, item: object) -> bool:
    """Return whether `item` is a pair of ids and not one id. If ids are tuples, a pair must start with a known id."""
    if not (isinstance(item, tuple) and item and any(isinstance(node, tuple) for node in graph.nodes)):
        return _has_items(item)
    source_ids, _ = get_side_ids(graph)
    item_index, first_element_index = source_ids.find(columns.as_column([item, item[0]]))
    return bool(item_index < 0 and first_element_index >= 0)


def _add_missing_nodes(graph: Graph, id_columns: list[_IdColumns]) -> Graph:
    """Return `graph` with an isolated node for each id in `id_columns` that it lacks."""
    source_ids, target_ids = get_side_ids(graph)
    has_all_ids = True
    for sources, targets in id_columns:
        is_known = np.concatenate([source_ids.find(sources) >= 0, target_ids.find(targets) >= 0])
        has_all_ids &= bool(is_known.all())
        if len(is_known) and not is_known.any():
            # If no id matches, a type mismatch is far likelier than a set of pairs that has only new nodes.
            error = source_ids.make_unknown_node_error(columns.get_value(sources, 0), "the training graph")
            if isinstance(error, NodeTypeMismatchError):
                raise error
    if has_all_ids:
        return graph

    source_columns, target_columns = zip(*id_columns, strict=True)
    if graph.bipartite:
        left_ids, (left_indices, *_) = factorize_ids(source_ids.column, *source_columns)
        right_ids, (right_indices, *_) = factorize_ids(target_ids.column, *target_columns)
        ids: NodeIds = BipartiteIds(left_ids, right_ids)
        new_indices = np.concatenate([left_indices, right_indices + len(left_ids)])
    else:
        ids, (new_indices, *_) = factorize_ids(graph.ids.column, *source_columns, *target_columns)
    old_edges = list_edge_pairs(graph)
    edges = Pairs(new_indices[old_edges.source], new_indices[old_edges.target])
    return build_graph_from_indices(edges, ids, graph.directed, graph.weights() if graph.weighted else None)
