"""Transfer a model's encoded node features from its training graph to another graph."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastgraph.coercion import columns
from fastgraph.errors import InputError
from fastgraph.features.alignment import FeatureTable, align_features, validate_features
from fastgraph.features.matrices import FeatureMatrix, stack_rows
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import get_side_ids
from fastgraph.protocols import FeaturesLike


class FeatureSchema(NamedTuple):
    """The columns of the features that a model was fitted with. `names` is `None` unless the input was a table."""

    column_count: int
    names: list[str] | None


def read_training_features(graph: Graph, features: FeaturesLike) -> tuple[FeatureMatrix, FeatureSchema]:
    """Return the validated feature matrix of `graph`, and the schema that later features must match."""
    table = align_features(graph, features)
    return validate_features(graph, table), _get_schema(table)


def transfer_node_arrays(
    training_graph: Graph,
    arrays: Sequence[FeatureMatrix | None],
    graph: Graph,
    features: FeaturesLike | None,
    schema: FeatureSchema | None,
    encode_features: Callable[[FeatureMatrix], Sequence[FeatureMatrix | None]] | None,
) -> list[Any]:
    """Reindex `arrays` from the nodes of `training_graph` to the nodes of `graph`. An item that is `None` stays `None`.

    A node that has a row in `features` gets its rows from `encode_features`, which returns one item for each of
    `arrays`. Every node that `training_graph` lacks must have such a row.
    """
    rows = _find_training_indices(training_graph, graph)
    new_nodes = np.flatnonzero(rows < 0)
    if features is None:
        if len(new_nodes):
            node = columns.get_value(graph.ids.column, new_nodes[0])
            raise InputError(
                f"the model was fitted with node features, and has none for {len(new_nodes):,} new nodes such as "
                f"{node!r}; pass features= with a row for each of them"
            )
        return [None if array is None else array[rows] for array in arrays]

    if schema is None or encode_features is None:
        raise InputError("this stored model has no feature encoder, so it cannot encode new features; fit it again")
    table = align_features(graph, features, new_nodes)
    if not len(table.nodes):
        raise InputError("the features have no row for any node of the graph")
    table = _match_schema(table, schema)
    new_arrays = encode_features(validate_features(graph, table))
    rows[table.nodes] = training_graph.n_nodes + np.arange(len(table.nodes))  # They are stacked below the old rows.
    return [
        None if array is None or new_array is None else stack_rows(array, new_array)[rows]
        for array, new_array in zip(arrays, new_arrays, strict=True)
    ]


def _get_schema(table: FeatureTable) -> FeatureSchema:
    names = None if table.names is None else [str(name) for name in table.names]
    return FeatureSchema(table.matrix.shape[1], names)


def _match_schema(table: FeatureTable, schema: FeatureSchema) -> FeatureTable:
    """Return `table` with the columns of `schema`, which are matched by name if both have names."""
    names = _get_schema(table).names
    if names is not None and schema.names is not None and names != schema.names:
        missing_names = [name for name in schema.names if name not in names]
        if missing_names:
            raise InputError(f"the features lack the column {missing_names[0]!r}, which the model was fitted with")
        table = table.select_columns([names.index(name) for name in schema.names])
    if table.matrix.shape[1] != schema.column_count:
        raise InputError(f"the model was fitted with {schema.column_count} features, not {table.matrix.shape[1]}")
    return table


def _find_training_indices(training_graph: Graph, graph: Graph) -> np.ndarray:
    """Return the index in `training_graph` of each node of `graph`, or -1."""
    training_left_ids, training_right_ids = get_side_ids(training_graph)
    left_ids, right_ids = get_side_ids(graph)
    left_indices = training_left_ids.find(left_ids.column)
    if not graph.bipartite:
        return left_indices
    right_indices = training_right_ids.find(right_ids.column)
    right_indices = np.where(right_indices < 0, -1, right_indices + training_graph.n_left)
    return np.concatenate([left_indices, right_indices])
