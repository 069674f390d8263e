"""Create the parser of one command, with the options that all commands have."""

import argparse
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence

from fastgraph.cli.options.graph import add_graph_options

type Subparsers = argparse._SubParsersAction[ArgumentParser]

_TABLE_OUTPUT_HELP = "the output file; .csv, .tsv, .parquet, .feather, .json, .jsonl or .xlsx sets the format"


def add_command(
    subparsers: Subparsers,
    usage: str,
    handler: Callable[[Namespace], int | None],
    *,
    description: str,
    examples: Sequence[str],
    output_help: str = _TABLE_OUTPUT_HELP,
    is_table_output: Callable[[Namespace], bool] = lambda args: True,
    format_flags: Sequence[str] = ("--format", "--input-format"),
) -> ArgumentParser:
    """Add a command, and return its parser.

    Parameters
    ----------
    usage
        The command's name and positional arguments. If there are any, the first is GRAPH, which is added here.
    handler
        Runs the command, and returns the exit status or `None` for success.
    description
        The text of the command's help. Its first sentence also appears in the list of commands.
    examples
        The arguments of each example. The tests run them.
    output_help
        The help of `--output`.
    is_table_output
        Returns whether `--output` names a table, whose suffix is then validated before any work.
    format_flags
        The flags that set the format of GRAPH.
    """
    name, *positional_names = usage.split()
    example_lines = [f"  fastgraph {name} {example}".rstrip() for example in examples]
    parser = subparsers.add_parser(
        name,
        help=description.partition(". ")[0].removesuffix("."),
        description=textwrap.fill(description),
        usage=f"fastgraph {usage} [options]",
        epilog="\n".join(["examples:", *example_lines]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(handler=handler, is_table_output=is_table_output)
    parser.set_defaults(graph=None, output=None, scheduler=None, client=None)  # `main` reads these for every command.
    group = parser.add_argument_group("output and execution")
    if positional_names:
        add_graph_options(parser, format_flags)
        group.add_argument("-o", "--output", metavar="PATH", help=output_help)
        group.add_argument("--spreadsheet", action="store_true", help="write CSV for Excel: also escape ids like @name")
    group.add_argument("--json", action="store_true", help="write the result as JSON")
    group.add_argument("--seed", type=int, default=0, help="the seed of every random choice (default 0)")
    group.add_argument("--threads", type=int, help="the number of threads (default: all cores)")
    group.add_argument("-q", "--quiet", action="store_true", help="no log messages or progress on standard error")
    return parser


def add_scheduler_option(parser: ArgumentParser) -> None:
    """Add `--scheduler`. `main` connects to it, and sets `args.client`."""
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on the workers of this Dask scheduler")


def add_parts_option(parser: ArgumentParser) -> None:
    parser.add_argument("--parts", metavar="DIRECTORY", help="write Parquet partitions here; run again to resume")
