"""The result of schema inference, and the request that is its input."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence

from fastgraph.coercion.column_names import normalize_name
from fastgraph.errors import InputError
from fastgraph.protocols import ColumnKey

type Row = Sequence[str]


@dataclasses.dataclass(frozen=True)
class TableSchema:
    """How a table is read. It is inferred from the first partition and applied to all the others.

    Attributes:
        format: the file format, such as "text" or "parquet".
        separator: the field separator of delimited text, where " " is any run of spaces and tabs; otherwise `None`.
        column_names: the header, or `None` if there is none.
        positions: the column position of each role, such as "source", "target" and "weight".
        directed, bipartite: the graph kind, or `None` while nothing has decided it.
    """

    format: str
    separator: str | None
    column_names: tuple[str, ...] | None
    positions: Mapping[str, int]
    directed: bool | None = None
    bipartite: bool | None = None

    def get_column(self, role: str) -> str | int:
        """Return the name of the column that has `role`, or its position if it has no name."""
        position = self.positions[role]
        name = self.column_names[position] if self.column_names else ""
        return name or position

    def match_by_name(self, column_names: Sequence[str]) -> dict[str, int]:
        """Return the position of each role in a later partition that has other `column_names`."""
        assert self.column_names is not None
        normalized_names = list(map(normalize_name, column_names))
        positions = {}
        for role, first_position in self.positions.items():
            name = self.column_names[first_position]
            if normalize_name(name) not in normalized_names:
                raise InputError(f"it has no column {name!r}, which the first partition has")
            positions[role] = normalized_names.index(normalize_name(name))
        return positions

    def match_by_position(self, column_count: int) -> dict[str, int]:
        """Return the position of each role in a later partition that has the same header or none."""
        if self.column_names and column_count != len(self.column_names):
            raise InputError(f"it has {column_count} columns, but the first partition has {len(self.column_names)}")
        if max(self.positions.values()) >= column_count:
            raise InputError(f"it has {column_count} columns, fewer than the first partition")
        return dict(self.positions)


@dataclasses.dataclass(frozen=True)
class TableRequest:
    """What a reader looks for in a table.

    Attributes:
        roles: the name or position of each role's column, or `None` to infer it.
        is_node: whether a field is a node of the graph that the table refers to.
        bipartite: whether there are two id spaces, or `None` if the reader has to infer it.
    """

    roles: Mapping[str, ColumnKey | None]
    is_node: Callable[[str], bool] = lambda text: False
    bipartite: bool | None = False
