"""Encode the classes of nodes from a mapping, a pandas Series, a table, or an array in the order of `graph.nodes`."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from fastgraph.coercion import columns
from fastgraph.coercion.class_values import ExactLabels, is_minus_one_a_marker, resolve_text_classes
from fastgraph.errors import InputError
from fastgraph.graph.base import GraphData
from fastgraph.graph.ids.mapping import NodeIds
from fastgraph.graph.ids.numbering import factorize_ids
from fastgraph.graph.node_tables import is_table, split_node_table


def encode_node_classes(
    graph: GraphData, values: Any, name: str = "labels", exact: bool = False
) -> tuple[NodeIds, np.ndarray]:
    """Return the sorted distinct classes, and each node's index among them as int32, or -1 if it has no class.

    `None`, NaN and a masked entry mean that a node has no class. Unless `exact` is set, the rules of
    `coercion.class_values` also apply. A node with two different classes raises an `InputError`. `name` is the name of
    the parameter `values` in error messages.
    """
    exact = exact or isinstance(values, ExactLabels)
    values = columns.collect_table(values)
    has_ids = isinstance(values, Mapping) or hasattr(values, "iloc") or is_table(values)
    nodes, values = _align_values(graph, values, name)
    nodes, values = _drop_missing_values(nodes, values)
    classes, (value_codes,) = factorize_ids(columns.as_column(values))
    if not exact:
        can_omit_nodes = has_ids or len(nodes) < graph.n_nodes
        classes, value_codes = _resolve_classes(classes, value_codes, can_omit_nodes)
        has_class = value_codes >= 0
        nodes = nodes[has_class]
        value_codes = value_codes[has_class]

    node_codes = np.full(graph.n_nodes, -1, np.int32)
    node_codes[nodes] = value_codes
    conflicting_rows = np.flatnonzero(node_codes[nodes] != value_codes)
    if len(conflicting_rows):
        row = conflicting_rows[0]
        node_id = columns.get_value(graph.ids.column, nodes[row])
        first_class, second_class = classes.values[[value_codes[row], node_codes[nodes[row]]]].tolist()
        raise InputError(f"node {node_id!r} is both {first_class!r} and {second_class!r}")
    return classes, node_codes


def _drop_missing_values(nodes: np.ndarray, values: Any) -> tuple[np.ndarray, Any]:
    """Return `nodes` and `values` without the rows whose value is `None`, NaN or masked."""
    if isinstance(values, np.ndarray) and hasattr(values, "mask"):
        values = values.tolist()  # Masked entries become `None`.
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu":
        return nodes, values
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        is_present = ~np.isnan(values)
        nodes = nodes[is_present]
        values = values[is_present]
    values = np.asarray(values).tolist() if hasattr(values, "__array__") else list(values)
    if set(map(type, values)) <= {int, str}:
        return nodes, values
    present_rows = [row for row, value in enumerate(values) if not columns.is_missing(value)]
    return nodes[present_rows], [values[row] for row in present_rows]


def _align_values(graph: GraphData, values: Any, name: str) -> tuple[np.ndarray, Any]:
    """Return the node index of each value, and the values."""
    if isinstance(values, Mapping):
        return graph.ids.index(columns.as_column(values.keys())), list(values.values())
    if hasattr(values, "iloc") and values.ndim == 1:
        return graph.ids.index(columns.as_column(values.index.tolist())), values.tolist()
    if is_table(values):
        table = split_node_table(graph, values)
        if table.ids is None or len(table.values) != 1:
            raise InputError(f"{name} as a table must have a column 'node' and one other column, not {table.names}")
        return graph.ids.index(table.ids), _convert_to_list(table.values[0])
    if isinstance(values, str | Set) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) != 1:
        raise InputError(f"{name} must be a mapping, a pandas Series or an array, not {type(values).__name__}")
    if len(values) != graph.n_nodes:
        raise InputError(f"{name} has {len(values)} values, but the graph has {graph.n_nodes} nodes")
    return np.arange(graph.n_nodes), _convert_to_list(values)


def _convert_to_list(values: Any) -> Any:
    """Convert a pandas, polars or Arrow column without NumPy, which would turn integers with nulls into floats."""
    if hasattr(values, "to_pylist"):
        return values.to_pylist()
    if hasattr(values, "to_list"):
        return values.to_list()
    return values


def _resolve_classes(classes: NodeIds, codes: np.ndarray, can_omit_nodes: bool) -> tuple[NodeIds, np.ndarray]:
    """Merge the variants of each class, and assign the code -1 to the markers of a missing class."""
    values = classes.values.tolist()
    if columns.is_text(classes.column):
        text_classes = resolve_text_classes(values, strict=False)
        resolved_values = [text_classes[value] for value in values]
    elif is_minus_one_a_marker(values, can_omit_nodes):
        resolved_values = [None if value == -1 else value for value in values]
    else:
        resolved_values = values
    if resolved_values == values:
        return classes, codes
    is_class = np.array([value is not None for value in resolved_values])
    class_values = [value for value in resolved_values if value is not None]
    classes, (class_codes,) = factorize_ids(columns.as_column(class_values))
    new_codes = np.full(len(values), -1, np.int32)
    new_codes[is_class] = class_codes
    return classes, new_codes[codes]
