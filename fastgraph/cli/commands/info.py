"""`fastgraph info`: describe a graph and how its file was read."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

import fastgraph as fg
from fastgraph.cli import output
from fastgraph.cli.messages import translate_keywords
from fastgraph.cli.options.command import Subparsers, add_command
from fastgraph.cli.options.graph import load_graph_and_schema

if TYPE_CHECKING:
    from fastgraph.io.tables.schema import TableSchema

_NAME_WIDTH = 19
_SEPARATOR_NAMES = {" ": "spaces", "\t": "tab"}


def add_parser(subparsers: Subparsers) -> None:
    add_command(
        subparsers,
        "info GRAPH",
        run_command,
        description="Describe a graph and how it was read.",
        examples=["edges.csv", "openflights --json"],
    )


def run_command(args: Namespace) -> None:
    graph, schema = load_graph_and_schema(args, log_cleaning=False)
    statistics = _compute_statistics(graph)
    schema_fields = _describe_schema(schema) if schema else {}

    text_rows = [_format_statistic(name, value) for name, value in statistics.items()]
    if schema:
        text_rows += [_format_schema_field(schema, name, value) for name, value in schema_fields.items()]
    text_rows += [("on reading", translate_keywords(phrase)) for phrase in output.format_counts(graph.cleaning)]
    text = "\n".join(f"{name:<{_NAME_WIDTH}}{value}" for name, value in text_rows)

    json_data = {**statistics, "schema": schema_fields, "cleaning": dict(graph.cleaning)}
    output.write_summary(args, text, json_data, {name: [value] for name, value in statistics.items()})


def _compute_statistics(graph: fg.Graph) -> dict[str, Any]:
    import numpy as np

    from fastgraph.coercion import columns

    degrees = graph.degree()
    component_sizes = np.bincount(graph.components())
    statistics = {"nodes": graph.n_nodes, "edges": graph.n_edges, "kind": graph.kind}
    if graph.bipartite:
        statistics |= {"left_nodes": graph.n_left, "right_nodes": graph.n_nodes - graph.n_left}
    return statistics | {
        "ids": "integer" if columns.is_integer(graph.ids.column) else "text",
        "density": graph.density,
        "mean_degree": float(degrees.mean()),
        "max_degree": int(degrees.max()),
        "isolated_nodes": int(np.count_nonzero(degrees == 0)),
        "components": len(component_sizes),
        "largest_component": int(component_sizes.max()),
    }


def _describe_schema(schema: TableSchema) -> dict[str, Any]:
    fields: dict[str, Any] = {"format": schema.format}
    if schema.separator:
        fields["separator"] = schema.separator
    if schema.positions:
        fields["header"] = schema.column_names is not None
    return fields | {role: schema.get_column(role) for role in schema.positions}


def _format_statistic(name: str, value: object) -> tuple[str, str]:
    from fastgraph.tables import format_cell

    return name.replace("_", " "), f"{value:,}" if isinstance(value, int) else format_cell(value)


def _format_schema_field(schema: TableSchema, name: str, value: Any) -> tuple[str, str]:
    if name == "separator":
        return name, _SEPARATOR_NAMES.get(value, repr(value))
    if name == "header":
        return name, "yes" if value else "no"
    if name in schema.positions:
        return f"{name} column", str(value)
    return name, str(value)
