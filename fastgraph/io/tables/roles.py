"""A role is the purpose for which a column is read, and its key in a `Batch`.

The roles are "source", "target", "node", "weight", "time", "score" and "label". A feature's role is its column position
as text. A role that starts with "label" may have missing values.
"""

from collections.abc import Sequence

ENDPOINT_ROLES = ("source", "target")
ID_ROLES = (*ENDPOINT_ROLES, "node")
INDEX_ROLE = "index"
"""The index column that pandas writes. It is read only to find repeated headers."""


def is_float_role(role: str) -> bool:
    return role in ("weight", "score") or role.isdecimal()


def is_nullable_role(role: str) -> bool:
    return role.startswith("label")


def get_column_name(column_names: Sequence[str] | None, position: int) -> str | int:
    """Return the name of a column, or its position if the table has no header."""
    return column_names[position] if column_names else position


def describe_role(role: str, column_names: Sequence[str] | None) -> str:
    """Return the term for a role's values in error messages."""
    return f"column {get_column_name(column_names, int(role))!r} value" if role.isdecimal() else role
