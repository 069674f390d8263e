"""Pairs with a column that says which are edges, such as a test file with the columns `source,target,label`."""

import contextlib
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from fastgraph.coercion import columns
from fastgraph.coercion.column_names import find_named_pairs, normalize_name
from fastgraph.errors import InputError

EDGE_LABEL_NAMES = {"label", "edgelabel", "linklabel", "class", "y", "ytrue", "truth", "groundtruth"}
EDGE_LABEL_NAMES |= {"edge", "link", "isedge", "islink", "exists", "positive", "ispositive"}
_BOOLEAN_NUMBERS = {1.0: True, 0.0: False, -1.0: False}
_BOOLEAN_WORDS = dict.fromkeys(["true", "t", "yes", "y", "pos", "positive"], True)
_BOOLEAN_WORDS |= dict.fromkeys(["false", "f", "no", "n", "neg", "negative"], False)


class LabeledPairs(np.ndarray):
    """An (m, 2) array of ids, read from a table whose `label_columns` may mark some rows as non-edges.

    An array derived from it, such as a slice, has no label columns, because the caller has then selected the rows.
    """

    label_columns: dict[Any, Any] | None = None

    def copy(self, order: Any = "C") -> Self:
        pairs = super().copy(order)
        pairs.label_columns = self.label_columns
        return pairs


def parse_boolean(text: str) -> bool | None:
    """Return the value of a flag such as "1", "-1", "yes" or "neg", or `None` if `text` is not a flag."""
    with contextlib.suppress(ValueError):
        return _BOOLEAN_NUMBERS.get(float(text))
    return _BOOLEAN_WORDS.get(text.casefold())


def may_be_label_column(name: object, sample: Iterable[Any]) -> bool:
    """Return whether a column has the name of an edge label, or only flags in the `sample` of its values."""
    return normalize_name(name) in EDGE_LABEL_NAMES or all(parse_boolean(str(value)) is not None for value in sample)


def split_by_label(pairs: Any) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the pairs that are labeled as edges and those labeled as non-edges, or `None` if there is no label."""
    if isinstance(pairs, LabeledPairs):
        pair_ids = np.asarray(pairs)
        label_columns = pairs.label_columns or {}
    else:
        table = columns.get_table_columns(pairs)
        if table is None or len(table) <= 2:
            return None
        endpoint_names = _find_endpoint_names(list(table))
        pair_ids = np.stack([columns.as_objects(columns.as_column(table[name])) for name in endpoint_names], axis=1)
        label_columns = {name: column for name, column in table.items() if name not in endpoint_names}
    is_edge = _find_edge_mask(label_columns)
    return None if is_edge is None else (pair_ids[is_edge], pair_ids[~is_edge])


def _find_endpoint_names(names: list[Any]) -> list[Any]:
    """Return the names of the source and the target column, which by default are the first two."""
    named_pairs = find_named_pairs(names)
    if not named_pairs:
        return names[:2]
    return [names[named_pairs[0].source], names[named_pairs[0].target]]


def _find_edge_mask(label_columns: dict[Any, Any]) -> np.ndarray | None:
    """Return the flags of the first column with both the name and the values of an edge label, or `None`.

    If there is no such column, one that resembles an edge label in only one of these respects raises an `InputError`.
    """
    ambiguous_names = []
    for name, column in label_columns.items():
        texts, codes = np.unique(np.asarray(column).astype(str), return_inverse=True)
        flags = [parse_boolean(text) for text in texts]
        has_label_name = normalize_name(name) in EDGE_LABEL_NAMES
        if has_label_name and None not in flags:
            return np.array(flags, bool)[codes]
        may_mark_non_edges = len(flags) == 2 or False in flags
        if (has_label_name and may_mark_non_edges) or set(flags) == {False, True}:
            ambiguous_names.append(name)
    if ambiguous_names:
        raise InputError(
            f"cannot tell whether the column {ambiguous_names[0]!r} marks some pairs as non-edges; if it does, name it "
            "'label' and give it only 1 for an edge and 0 for a non-edge, and otherwise remove it"
        )
    return None
