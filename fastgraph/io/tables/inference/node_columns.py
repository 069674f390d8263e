"""Rule 8: the columns that may hold the node, the label and the score."""

from fastgraph.coercion import column_names
from fastgraph.io.tables.inference.evidence import (
    BINARY_VALUES,
    MAX_CATEGORY_COUNT,
    MIN_LONG_ROW_COUNT,
    ColumnEvidence,
    TableEvidence,
)
from fastgraph.io.tables.schema import TableRequest

_NODE_LOOKUP_COUNT = 9


def _find_named_columns(table: TableEvidence, free_positions: list[int], role: str) -> list[int]:
    """Return the free columns with a conventional name for `role`, best first."""
    positions = column_names.find_role_columns(table.names or (), role)
    return [position for position in positions if position in free_positions]


def find_node_columns(table: TableEvidence, free_positions: list[int], request: TableRequest) -> list[int]:
    """Return the column with a conventional name, or else one that lists the graph's nodes. Two are ambiguous."""
    if not table.names:
        return free_positions[:1]
    positions = _find_named_columns(table, free_positions, "node")[:1]
    positions = positions or _find_leading_node_columns(table, free_positions, request)
    other_id_positions = [
        position
        for position in free_positions
        if position != positions[0] and column_names.is_id_name(table.names[position])
    ]
    if not other_id_positions or _has_graph_nodes(table.get_column(positions[0]), request):
        return positions
    # The graph may use another column of ids, such as "new_id" beside "id".
    node_positions = [
        position for position in other_id_positions if _has_graph_nodes(table.get_column(position), request)
    ]
    return node_positions or positions


def _has_graph_nodes(column: ColumnEvidence, request: TableRequest) -> bool:
    """Return whether the first values are distinct, and most of them are nodes."""
    values = column.values[:_NODE_LOOKUP_COUNT]
    return len(set(values)) == len(values) and 2 * sum(map(request.is_node, values)) > len(values)


def _find_leading_node_columns(table: TableEvidence, free_positions: list[int], request: TableRequest) -> list[int]:
    """Select among the first two columns, of which one may be a data frame's index or a row counter."""
    columns = list(map(table.get_column, free_positions[:2]))
    node_columns = [
        column for column in columns if column.position != table.index_position and _has_graph_nodes(column, request)
    ]
    has_extra_column = table.stored_column_count > 2
    if table.index_position is not None:
        return [node_columns[0].position if node_columns and has_extra_column else table.index_position]
    first = (node_columns or [column for column in columns if column.can_hold_ids] or columns)[0]
    may_be_counter = first.is_row_number and len(first.values) > MAX_CATEGORY_COUNT and has_extra_column
    if may_be_counter and len(node_columns) == 2 and first.values != node_columns[1].values:
        return [column.position for column in node_columns]
    return [first.position]


def find_value_columns(table: TableEvidence, free_positions: list[int], role: str) -> list[int]:
    """Return the candidates for the label or the score: those with a conventional name, or else those that are left."""
    positions = _find_named_columns(table, free_positions, role)
    if len(free_positions) > 1:
        positions = _select_fitting_columns(table, positions, role)
    return positions or _find_remaining_columns(table, free_positions, role) or free_positions


def _select_fitting_columns(table: TableEvidence, positions: list[int], role: str) -> list[int]:
    """Return the `positions` whose values fit `role`. Among them, the names "label", "class" and "score" come first."""
    names = table.names or ()
    has_alternative = len(positions) > 1
    positions = [
        position
        for position in positions
        if position >= table.stored_column_count  # A partition key is constant in the sample.
        or _has_fitting_values(table.get_column(position), role, has_alternative)
    ]
    preferred = [position for position in positions if column_names.normalize_name(names[position]) in (role, "class")]
    return preferred or positions


def _has_fitting_values(column: ColumnEvidence, role: str, has_alternative: bool) -> bool:
    """Return False for a constant column, and beside an alternative for distinct labels or scores of only 0 and 1."""
    if len(column.distinct) == 1 and len(column.values) >= MIN_LONG_ROW_COUNT:
        return False
    if not has_alternative:
        return True
    if role == "score":
        return not column.distinct <= BINARY_VALUES
    return not len(column.distinct) == len(column.values) > 2


def _find_remaining_columns(table: TableEvidence, free_positions: list[int], role: str) -> list[int]:
    """Return the stored columns other than an index, and for a label other than a measure such as "weight"."""
    if not table.names:
        return []
    return [
        position
        for position in free_positions
        if position < table.stored_column_count
        and not column_names.is_index_name(table.names[position])
        and (role == "score" or not column_names.is_measure_name(table.names[position]))
    ]
