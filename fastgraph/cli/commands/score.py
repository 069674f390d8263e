"""`fastgraph score`: score the pairs in a table."""

from argparse import Namespace
from typing import TYPE_CHECKING

import fastgraph as fg
from fastgraph.cli import output
from fastgraph.cli.options.command import Subparsers, add_command, add_parts_option, add_scheduler_option
from fastgraph.cli.options.common import reject_options
from fastgraph.cli.options.graph import load_graph
from fastgraph.cli.options.methods import DEFAULT_METHOD_HELP, add_method_options, load_scoring_methods
from fastgraph.cli.options.tables import build_table_options, read_table, translate_table_errors

if TYPE_CHECKING:
    from fastgraph.links.model import AdaptedMethod


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "score GRAPH PAIRS",
        run_command,
        description="Score given pairs. The output keeps their order.",
        examples=["edges.csv pairs.csv", "edges.csv pairs.csv -m aa -m l3 -o out.parquet"],
    )
    parser.add_argument("pairs", metavar="PAIRS", help="a table, a directory of tables, or - for standard input")
    add_method_options(parser, f"repeatable; {DEFAULT_METHOD_HELP}")
    add_scheduler_option(parser)
    add_parts_option(parser)


def run_command(args: Namespace) -> None:
    if args.parts:
        reject_options(args, ["output", "spreadsheet"], "with --parts")
    graph = load_graph(args)
    methods = load_scoring_methods(args, graph)
    if args.parts and args.pairs != "-":
        _write_partitions(args, graph, methods)
    else:
        reject_options(args, ["parts"], "with pairs from standard input")
        _write_table(args, graph, methods)


def _write_partitions(args: Namespace, graph: fg.Graph, methods: list[AdaptedMethod]) -> None:
    column_options = dict(zip(("source", "target"), args.table_columns, strict=False))
    read_options = column_options | build_table_options(args)
    with translate_table_errors():
        paths = fg.score_parts(graph, args.pairs, args.parts, methods, client=args.client, read_options=read_options)
    output.report_written_partitions(args, paths)


def _write_table(args: Namespace, graph: fg.Graph, methods: list[AdaptedMethod]) -> None:
    from fastgraph.io.read_pairs import read_pair_indices
    from fastgraph.links.scoring import make_score_table, score_indices

    pairs = read_table(args, read_pair_indices, args.pairs, graph)
    scores = score_indices(graph, pairs, methods, args.client)
    output.write_rows(args, [make_score_table(graph, pairs, methods, scores)])
