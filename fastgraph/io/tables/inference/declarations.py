"""Rule 6: a graph kind that the file declares."""

import dataclasses
from collections.abc import Sequence

from fastgraph.coercion.column_names import get_neo4j_id_space, is_user_item_pair
from fastgraph.io.tables.schema import TableSchema


def apply_declarations(
    schema: TableSchema, comments: Sequence[str] = (), gephi_types: Sequence[str] = ()
) -> TableSchema:
    """Fill in `directed` and `bipartite` where they are `None` and the file declares them.

    `comments` are the lines above the table, and `gephi_types` is a sample of Gephi's column `Type`, if there is one.
    """
    konect_kind = _parse_konect_kind(comments)
    directed = schema.directed
    if directed is None and not schema.bipartite:
        directed = _get_declared_direction(konect_kind, gephi_types)
    bipartite = schema.bipartite
    if bipartite is None:
        bipartite = _get_declared_sides(konect_kind, schema.get_column("source"), schema.get_column("target"), directed)
    return dataclasses.replace(schema, directed=directed, bipartite=bipartite)


def _parse_konect_kind(comments: Sequence[str]) -> str | None:
    """Return the first word of the first `%` comment, which in KONECT's files is "sym", "asym" or "bip"."""
    words = next((comment[1:].split() for comment in comments if comment.startswith("%")), [])
    return words[0] if words else None


def _get_declared_direction(konect_kind: str | None, gephi_types: Sequence[str]) -> bool | None:
    if gephi_types:
        return "directed" in map(str.casefold, gephi_types)
    return True if konect_kind == "asym" else None


def _get_declared_sides(
    konect_kind: str | None, source: str | int, target: str | int, directed: bool | None
) -> bool | None:
    """Return whether KONECT, Neo4j's id spaces, or the names of a user and an item declare a bipartite graph."""
    if konect_kind == "bip" or get_neo4j_id_space(source) != get_neo4j_id_space(target):
        return True
    if konect_kind in ("sym", "asym") or get_neo4j_id_space(source):
        return False
    has_user_and_item = is_user_item_pair(source, target) or is_user_item_pair(target, source)
    return True if has_user_and_item and not directed else None
