"""Assign a column to each role by rules 4, 5 and 8, or raise an error that lists the possible readings."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastgraph.coercion.column_names import NamedPair, find_column, find_named_pairs
from fastgraph.errors import AmbiguousInputError, InputError
from fastgraph.io.tables.inference.endpoints import PositionPair, find_endpoint_pairs
from fastgraph.io.tables.inference.evidence import TableEvidence
from fastgraph.io.tables.inference.graph_kind import is_kind_ambiguous
from fastgraph.io.tables.inference.node_columns import find_node_columns, find_value_columns
from fastgraph.io.tables.roles import ENDPOINT_ROLES
from fastgraph.io.tables.schema import TableRequest, TableSchema

_MAX_SUGGESTION_COUNT = 10

type _Reading = Mapping[str, int]
"""A possible position for each of some roles."""


class ColumnChooser:
    """Assigns the roles of `request` to the columns of one table. It reads values only if the names do not decide."""

    def __init__(self, table: TableEvidence, request: TableRequest) -> None:
        self._table = table
        self._request = request
        self._positions: dict[str, int] = {}

    def choose_positions(self) -> dict[str, int]:
        roles = self._request.roles
        self._assign_requested_columns()
        if "source" in roles and not self._positions.keys() >= set(ENDPOINT_ROLES):
            readings = [{"source": source, "target": target} for source, target in self._find_endpoint_pairs()]
            self._select_reading("two columns hold the endpoints", readings)
        if "node" in roles and "node" not in self._positions:
            positions = find_node_columns(self._table, self._list_free_positions(), self._request)
            self._select_reading("column holds the nodes", [{"node": position} for position in positions])
        for role in roles.keys() - self._positions.keys():
            positions = find_value_columns(self._table, self._list_free_positions(), role)
            del positions[_MAX_SUGGESTION_COUNT - 1 : -1]  # The last column stays, because it often holds the label.
            self._select_reading(f"column holds the {role}", [{role: position} for position in positions])
        return {role: self._positions[role] for role in roles}

    def _assign_requested_columns(self) -> None:
        roles = self._request.roles
        column_count = self._table.column_count
        for role, column in roles.items():
            if column is not None:
                self._positions[role] = find_column(self._table.names, column_count, role, column)
        if len(set(self._positions.values())) < len(self._positions):
            raise InputError(f"one column is given for two of {', '.join(self._positions)}")
        if column_count < len(roles):
            raise InputError(f"expected {len(roles)} columns ({', '.join(roles)}), but found {column_count}")

    def _list_free_positions(self) -> list[int]:
        return [position for position in range(self._table.column_count) if position not in self._positions.values()]

    def _find_endpoint_pairs(self) -> list[PositionPair]:
        free_positions = self._list_free_positions()
        named_pairs = [pair for pair in find_named_pairs(self._table.names or ()) if self._is_available(pair)]
        has_requested_endpoint = not self._positions.keys().isdisjoint(ENDPOINT_ROLES)
        if named_pairs:
            best_pair = named_pairs[0]
            is_obvious = best_pair.rank == 0 and {best_pair.source, best_pair.target} == {0, 1}
            if is_obvious or has_requested_endpoint:
                return [(best_pair.source, best_pair.target)]
        if not has_requested_endpoint:
            return find_endpoint_pairs(self._table, free_positions, named_pairs, bool(self._request.bipartite))
        id_positions = (position for position in free_positions if self._table.get_column(position).can_hold_ids)
        other_position = next(id_positions, free_positions[0])
        return [(self._positions.get("source", other_position), self._positions.get("target", other_position))]

    def _is_available(self, pair: NamedPair) -> bool:
        """Return whether `pair` agrees with the columns that the caller requested."""
        return all(
            self._positions[role] == position if role in self._positions else position not in self._positions.values()
            for role, position in [("source", pair.source), ("target", pair.target)]
        )

    def _select_reading(self, problem: str, readings: Sequence[_Reading]) -> None:
        """Apply the only one of `readings`, or raise an error that lists them with the options for each."""
        if len(readings) == 1:
            self._positions |= readings[0]
            return
        suggestions = {}
        for reading in readings:
            options = self._make_options(reading)
            noun = "columns" if len(reading) > 1 else "column"
            description = f"{noun} {' and '.join(map(str, reading.values()))}"
            if "source" in reading and self._request.bipartite is None and self._is_kind_ambiguous(reading):
                suggestions[f"{description}, with one kind of node"] = options | {"bipartite": False}
                suggestions[f"{description}, with two kinds of node"] = options | {"bipartite": True}
            else:
                suggestions[description] = options
        raise AmbiguousInputError(f"cannot tell which {problem}", suggestions)

    def _make_options(self, reading: _Reading) -> dict[str, Any]:
        """Return the options that select `reading`. Each gives a column's name if that is unique, else its position."""
        names = self._table.names or ()
        positions = self._positions | dict(reading)
        options = {}
        for role in self._request.roles:
            if role in positions:
                name = names[positions[role]] if names else ""
                options[role] = name if name and names.count(name) == 1 else positions[role]
        return options

    def _is_kind_ambiguous(self, reading: _Reading) -> bool:
        names = tuple(self._table.names) if self._table.names else None
        return is_kind_ambiguous(TableSchema("text", None, names, reading), self._table.rows)
