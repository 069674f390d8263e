"""`fastgraph split`: hold out edges and sample negatives, for training and scoring an external model."""

import os
from argparse import Namespace
from pathlib import Path

import fastgraph as fg
from fastgraph.cli import output
from fastgraph.cli.diagnostics import logger
from fastgraph.cli.options.command import Subparsers, add_command
from fastgraph.cli.options.common import get_provided_options, reject_options
from fastgraph.cli.options.graph import load_graph
from fastgraph.cli.options.splits import add_split_options, is_time_split
from fastgraph.evaluation import split_directory


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "split GRAPH",
        run_command,
        description="Hold out edges and sample negatives. "
        "Train your model on the directory's train.csv, and score its pairs.csv.",
        examples=["edges.csv -o random", "messages.csv --time date -o by-time"],
        output_help="a new directory for one table per set of pairs, or a file for a single table",
        is_table_output=_is_table_output,
        format_flags=["--input-format"],  # Here, --format is the format of the output.
    )
    group = add_split_options(parser)
    group.add_argument("--validation-fraction", type=float, metavar="F", help="a further fraction to hold out")
    group.add_argument("--negatives", choices=["uniform", "degree", "hard"], default="uniform", help="default uniform")
    group.add_argument("--format", choices=split_directory.TABLE_FORMATS, help="of the output tables (default csv)")


def _is_table_output(args: Namespace) -> bool:
    """Return whether the split is written as a single table instead of a directory."""
    if not args.output:
        return True
    is_directory = args.output.endswith("/") or os.path.isdir(args.output) or not Path(args.output).suffix
    return not is_directory


def run_command(args: Namespace) -> None:
    if _is_table_output(args):
        _write_table(args)
    else:
        _write_directory(args)


def _write_table(args: Namespace) -> None:
    reject_options(args, ["format"], "unless the output is a directory; a file's name sets its format")
    graph = load_graph(args)
    split = _split_graph(args, graph)
    output.warn_about_read_options(graph)
    output.write_rows(args, split_directory.iterate_split_batches(split))


def _write_directory(args: Namespace) -> None:
    split_directory.check_new_directory(args.output)
    split = _split_graph(args, load_graph(args))
    file_names = split_directory.write_split_directory(split, args.output, args.format or "csv", args.spreadsheet)
    json_data = {"output": args.output, **split.settings, **split.counts()}
    output.report_written_files(args, f"wrote {', '.join(file_names)} to {args.output}", json_data)


def _split_graph(args: Namespace, graph: fg.Graph) -> fg.Split:
    options = get_provided_options(args, ["seed", "negatives", "test_fraction", "negative_ratio"])
    if is_time_split(args, graph):
        split = fg.split_by_time(graph, args.cut, **options)
    else:
        options |= get_provided_options(args, ["validation_fraction", "connected"])
        split = fg.split_edges(graph, **options)
    logger.info("%s", output.describe_split(split))
    return split
