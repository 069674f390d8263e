"""Columns of an edge table that say what a row means: Gephi's `Type`, KONECT's removals, and a label of 0 or 1."""

import dataclasses
from collections import Counter
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from fastgraph.coercion.column_names import find_column, normalize_name
from fastgraph.coercion.labeled_pairs import EDGE_LABEL_NAMES, parse_boolean
from fastgraph.errors import AmbiguousInputError, RowError
from fastgraph.io.tables.batch import Batch
from fastgraph.io.tables.options import is_column_requested
from fastgraph.io.tables.reader import TableReader
from fastgraph.protocols import ColumnKey

FLAG_ROLE = "label of the row"
_KONECT_SIGN_POSITION = 2


class RowFlag(NamedTuple):
    """The `position` and `meaning` of such a column. A "possible label" is one that `edge_label` did not select."""

    position: int
    meaning: Literal["direction", "removal", "label", "possible label"]


def find_row_flag(reader: TableReader, edge_label: ColumnKey | bool | None, use_direction: bool) -> RowFlag | None:
    """Return the table's flag column, if it has one. Gephi's `Type` counts only with `use_direction`."""
    if is_column_requested(edge_label):
        return RowFlag(find_column(reader.column_names, reader.column_count, "edge_label", edge_label), "label")
    unread_positions = reader.unread_positions
    is_dynamic_konect = reader.comments and reader.comments[0].split()[2:3] == ["dynamic"]  # As in "% sym dynamic".
    if is_dynamic_konect and _KONECT_SIGN_POSITION in unread_positions:
        return RowFlag(_KONECT_SIGN_POSITION, "removal")
    if not reader.column_names:
        return None
    # Beside further columns, a label describes an event, such as a fraudulent payment.
    may_have_label = edge_label is None and len(reader.positions) == 2 and len(unread_positions) == 1
    for position in unread_positions:
        name = normalize_name(reader.get_column_name(position))
        if use_direction and name == "type" and _has_gephi_types(reader.sample_column(position)):
            return RowFlag(position, "direction")
        if may_have_label and name in EDGE_LABEL_NAMES and _has_boolean_labels(reader.sample_column(position)):
            return RowFlag(position, "possible label")
    return None


def _has_gephi_types(texts: list[str]) -> bool:
    edge_types = set(map(str.casefold, texts)) - {""}
    return bool(edge_types) and edge_types <= {"directed", "undirected"}


def _has_boolean_labels(texts: list[str]) -> bool:
    """Return whether all `texts` are booleans. A column with -1 holds the signs of edges instead."""
    return all(parse_boolean(text) is not None and not text.startswith("-") for text in texts)


def _match_rows(column: pa.ChunkedArray, predicate: Callable[[str], bool]) -> np.ndarray:
    """Return `predicate` for the text of each row. It is called once for each distinct value."""
    encoded = column.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
    is_match = np.array(list(map(predicate, encoded.dictionary.to_pylist())), bool)
    return is_match[encoded.indices.to_numpy()]


def apply_row_flag(batch: Batch, flag: RowFlag, name: ColumnKey, directed: bool, skipped: Counter[str]) -> list[Batch]:
    """Return the edges that the rows of `batch` denote. `name` is that of the flag's column."""
    column = batch.columns.pop(FLAG_ROLE)
    if flag.meaning == "removal":
        _reject_removals(column)
        return [batch]
    if flag.meaning == "direction":
        return _apply_directions(batch, column, directed)
    is_non_edge = _match_rows(column, lambda text: parse_boolean(text) is False)
    if flag.meaning == "label":
        _reject_invalid_labels(column)
        skipped["rows labeled as non-edges"] += int(is_non_edge.sum())
    elif is_non_edge.any():
        readings: dict[str, dict[str, Any]] = {
            "if only the rows with 1 are edges": {"edge_label": name},
            "if all are": {"edge_label": False},
        }
        raise AmbiguousInputError(f"cannot tell whether the column {name!r} marks some rows as non-edges", readings)
    return [batch.select_rows(~is_non_edge)] if is_non_edge.any() else [batch]


def _reject_removals(column: pa.ChunkedArray) -> None:
    is_removal = _match_rows(column, lambda text: text.startswith("-"))
    if is_removal.any():
        message = "this row of a dynamic KONECT network removes an edge; keep only the edges that remain"
        raise RowError(is_removal.argmax(), message)


def _reject_invalid_labels(column: pa.ChunkedArray) -> None:
    is_invalid = _match_rows(column, lambda text: parse_boolean(text) is None)
    if is_invalid.any():
        row = is_invalid.argmax()
        raise RowError(row, f"the edge label {column[row].as_py()!r} is neither 1 nor 0")


def _apply_directions(batch: Batch, column: pa.ChunkedArray, directed: bool) -> list[Batch]:
    """In a directed graph, add the reverse of each undirected edge. In an undirected one, reject directed edges."""
    if directed:
        undirected_rows = batch.select_rows(_match_rows(column, lambda text: text.casefold() == "undirected"))
        swapped_columns = {"source": undirected_rows.columns["target"], "target": undirected_rows.columns["source"]}
        return [batch, dataclasses.replace(undirected_rows, columns=undirected_rows.columns | swapped_columns)]
    is_directed = _match_rows(column, lambda text: text.casefold() == "directed")
    if is_directed.any():
        message = "this edge is directed, unlike the first ones; pass directed=True or directed=False"
        raise RowError(is_directed.argmax(), message)
    return [batch]
