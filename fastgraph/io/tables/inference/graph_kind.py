"""Rule 7: whether the ids of the two endpoint columns are one id space or two."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from fastgraph.coercion import columns
from fastgraph.coercion.column_names import compare_entities
from fastgraph.errors import AmbiguousInputError
from fastgraph.graph.ids.mapping import NodeIds
from fastgraph.graph.ids.numbering import factorize_ids
from fastgraph.io.tables import values
from fastgraph.io.tables.inference.declarations import apply_declarations
from fastgraph.io.tables.inference.endpoint_statistics import EndpointStatistics
from fastgraph.io.tables.roles import ENDPOINT_ROLES
from fastgraph.io.tables.schema import Row, TableSchema

_MIN_SHARED_TEXT_FRACTION = 0.1


def _compare_endpoint_names(schema: TableSchema) -> str:
    """Return "unnamed", or whether the names denote the "same", "related" or "different" kinds of node."""
    names = [str(schema.get_column(role)) for role in ENDPOINT_ROLES]
    return "unnamed" if any(map(str.isdecimal, names)) else compare_entities(*names)


def may_be_bipartite(schema: TableSchema) -> bool:
    """Return whether the graph is bipartite, or whether that depends on each endpoint column's distinct ids."""
    if schema.bipartite is None:
        return not schema.directed and _compare_endpoint_names(schema) == "different"
    return schema.bipartite


def _make_kind_error(problem: str, directed: bool | None) -> AmbiguousInputError:
    bipartite_options = {"bipartite": True, "directed": False} if directed else {"bipartite": True}
    readings = {
        "if they are two kinds of node, such as users and items": bipartite_options,
        "if an id means the same node in both": {"bipartite": False},
    }
    return AmbiguousInputError(problem, readings)


def validate_single_id_space(statistics: EndpointStatistics, directed: bool | None, requires_loops: bool) -> None:
    """Raise an error if columns with related names, or without names, look like independent numberings."""
    if statistics.has_two_id_spaces(requires_loops):
        raise _make_kind_error("the two columns seem to number different things with the same ids", directed)


def resolve_kind(
    schema: TableSchema, statistics: EndpointStatistics, sides: Sequence[NodeIds], has_further_columns: bool
) -> TableSchema:
    """Fill in the rest of the graph kind. If `may_be_bipartite`, `sides` has each endpoint column's distinct ids."""
    bipartite = schema.bipartite
    if bipartite is None and may_be_bipartite(schema):
        sources, targets = sides
        bipartite = _infer_bipartite(sources, targets, statistics)
    elif bipartite is None:
        # Without self-loops, the start of a sorted edge list looks like two numberings too.
        requires_loops = schema.directed or not has_further_columns or _compare_endpoint_names(schema) == "same"
        validate_single_id_space(statistics, schema.directed, requires_loops)
    return dataclasses.replace(schema, directed=bool(schema.directed), bipartite=bool(bipartite))


def is_kind_ambiguous(schema: TableSchema, sample: Sequence[Row]) -> bool:
    """Return whether reading the rows of `sample` with `schema` would raise an error about their id spaces."""
    rows = [row for row in sample if len(row) > max(schema.positions.values())]
    if not rows:
        return False
    endpoints = [
        values.as_integers(columns.as_column([row[schema.positions[role]] for row in rows])) for role in ENDPOINT_ROLES
    ]
    statistics = EndpointStatistics()
    statistics.add_rows(*endpoints)
    sides = [factorize_ids(column)[0] for column in endpoints]
    try:
        resolve_kind(apply_declarations(schema), statistics, sides, has_further_columns=True)
    except AmbiguousInputError:
        return True
    return False


def _infer_bipartite(sources: NodeIds, targets: NodeIds, statistics: EndpointStatistics) -> bool:
    """Return whether two columns that have unrelated names, with these distinct ids, are two sides."""
    smaller, larger = sorted([sources, targets], key=len)
    shared_count = np.count_nonzero(larger.find(values.match_id_notation(larger, smaller.column, exact=True)) >= 0)
    if not shared_count:
        return True
    if statistics.is_integer:
        is_one_space = statistics.has_one_id_space()
    else:
        is_one_space = bool(shared_count >= _MIN_SHARED_TEXT_FRACTION * len(smaller))
    if not is_one_space:
        problem = f"the two columns have different names, but {shared_count:,} of their ids are equal"
        raise _make_kind_error(problem, directed=False)
    return False
