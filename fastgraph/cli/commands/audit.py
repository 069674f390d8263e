"""`fastgraph audit`: check an existing split for leaks."""

from argparse import Namespace

import fastgraph as fg
from fastgraph.cli import output
from fastgraph.cli.options.command import Subparsers, add_command
from fastgraph.cli.options.graph import load_graph
from fastgraph.cli.options.splits import add_existing_split_options, has_existing_split, load_held_out_pairs
from fastgraph.cli.options.tables import add_table_options
from fastgraph.errors import InputError


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "audit GRAPH",
        run_command,
        description="Check an existing split for leaks. The exit status is 1 if there is one.",
        examples=["split/train.csv --test split/test.csv --test-negatives split/negatives.csv"],
    )
    add_existing_split_options(parser)
    add_table_options(parser)


def run_command(args: Namespace) -> int:
    from fastgraph.tables import format_table

    if not has_existing_split(args):
        raise InputError("name the test edges with --test")
    graph = load_graph(args)
    audit = fg.audit_split(graph, **load_held_out_pairs(args, graph))
    text = "\n".join([format_table(audit.to_columns()), "", *audit.summary()])
    output.write_summary(args, text, audit.to_dict(), audit.to_columns())
    return 0 if audit.ok else 1
