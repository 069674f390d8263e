"""Resolve a node that the user typed: an id, or the value of an attribute such as a code or a name."""

import difflib
from collections.abc import Iterable
from typing import TYPE_CHECKING

import fastgraph as fg
from fastgraph.errors import InputError

if TYPE_CHECKING:
    from fastgraph.graph.ids.mapping import NodeIds
    from fastgraph.protocols import NodeId

SOURCE_SIDE = 0
TARGET_SIDE = 1
_ROLE_NAMES = ("source", "target")
_SIDE_NAMES = ("left", "right")
_MAX_SEARCHED_NAMES = 100_000
_MIN_SIMILARITY = 0.7


def find_node(graph: fg.Graph, text: str, side: int) -> NodeId:
    """Return the id that `text` represents, or else the id of the only node with `text` as an attribute value.

    `side` is `SOURCE_SIDE` or `TARGET_SIDE`, and matters only in a bipartite graph. Attributes ignore letter case.
    """
    import numpy as np

    from fastgraph.coercion import columns
    from fastgraph.graph.indexing import get_side_ids

    ids = get_side_ids(graph)[side]
    node = _parse_node_id(ids, text)
    if node is not None:
        return node

    first_index = graph.n_left if side == TARGET_SIDE else 0
    name_columns = [values[first_index : first_index + len(ids)] for values in graph.attributes.values()]
    for names in name_columns:
        indices = [index for index, name in enumerate(names) if name.casefold() == text.casefold()]
        if len(indices) > 1:
            matching_ids = ids.take(np.array(indices)).tolist()
            raise InputError(f"{len(indices)} nodes are called {text!r}; give one of the ids {matching_ids}")
        if indices:
            return columns.get_value(ids.column, indices[0])

    other_side = 1 - side
    if graph.bipartite and _parse_node_id(get_side_ids(graph)[other_side], text) is not None:
        raise InputError(
            f"node {text!r} is a {_ROLE_NAMES[other_side]}, not a {_ROLE_NAMES[side]}; "
            "--source and --target set the sides"
        )
    if columns.is_text(ids.column):
        name_columns.append(columns.as_objects(ids.column[:_MAX_SEARCHED_NAMES]))
    similar_name = _find_similar_name(text, (name for names in name_columns for name in names[:_MAX_SEARCHED_NAMES]))
    suggestion = "" if similar_name is None else f"; did you mean {similar_name!r}?"
    location = f"the {_SIDE_NAMES[side]} side of the graph" if graph.bipartite else "the graph"
    raise InputError(f"node {text!r} is not in {location}{suggestion}")


def _parse_node_id(ids: NodeIds, text: str) -> NodeId | None:
    """Convert `text` to the type of `ids`, and return it if it is one of them."""
    from fastgraph.coercion import columns
    from fastgraph.io.tables.values import match_id_notation

    column = match_id_notation(ids, columns.as_column([text]))
    return columns.get_value(column, 0) if ids.find(column)[0] >= 0 else None


def _find_similar_name(text: str, names: Iterable[str]) -> str | None:
    """Return the shortest name that contains `text`, or else the most similar one, ignoring letter case."""
    original_names = {name.casefold(): name for name in names}
    folded_text = text.casefold()
    matches = sorted((name for name in original_names if folded_text in name), key=len)
    if not matches:
        matches = difflib.get_close_matches(folded_text, original_names, n=1, cutoff=_MIN_SIMILARITY)
    return original_names[matches[0]] if matches else None
