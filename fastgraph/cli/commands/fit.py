"""`fastgraph fit`: train a `LinkPredictor` and save it."""

from argparse import Namespace

import fastgraph as fg
from fastgraph.cli import output
from fastgraph.cli.options.command import Subparsers, add_command
from fastgraph.cli.options.features import add_feature_options, load_features
from fastgraph.cli.options.graph import load_graph
from fastgraph.cli.options.tables import add_table_options
from fastgraph.errors import InputError


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "fit GRAPH",
        run_command,
        description="Fit a LinkPredictor and save it, for --model.",
        examples=["edges.csv -o model.fgm"],
        output_help="the model's file",
        is_table_output=lambda args: False,
    )
    add_feature_options(parser)
    add_table_options(parser)


def run_command(args: Namespace) -> None:
    if not args.output:
        raise InputError("name the model's file with -o")
    graph = load_graph(args)
    model = fg.LinkPredictor(seed=args.seed).fit(graph, load_features(args, graph))
    model.save(args.output)
    output.report_written_files(args, f"wrote {args.output}", {"output": args.output})
