"""`fastgraph convert`: write a graph in the stored format or as a table of edges."""

import os
from argparse import Namespace

import fastgraph as fg
from fastgraph.cli import output
from fastgraph.cli.diagnostics import logger
from fastgraph.cli.options.command import Subparsers, add_command
from fastgraph.cli.options.common import reject_options
from fastgraph.cli.options.graph import build_read_options, is_dataset_name, load_graph
from fastgraph.errors import InputError

_FORMATS_WITH_METADATA = ("parquet", "arrow")


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "convert GRAPH",
        run_command,
        description="Store a graph for fast opening, or write its edges as a table.",
        examples=["edges.csv -o graph.fg", "edges.csv -o graph.fg --memory 2GB", "edges.csv -o edges.parquet"],
        output_help="FILE.fg for a stored graph; .csv, .parquet, .xlsx or another table format for the edges",
        is_table_output=_is_table_output,
    )
    parser.add_argument("--memory", metavar="SIZE", help="use at most this much memory, and the disk for the rest")


def _is_table_output(args: Namespace) -> bool:
    return not (args.output or "").lower().endswith(".fg")


def run_command(args: Namespace) -> None:
    if _is_table_output(args):
        _write_edge_table(args)
    else:
        _write_stored_graph(args)


def _write_edge_table(args: Namespace) -> None:
    from fastgraph.io.tables.edge_export import encode_read_options, iterate_edge_batches
    from fastgraph.io.write import get_table_format

    reject_options(args, ["memory"], "unless the output is a stored graph, -o FILE.fg")
    graph = load_graph(args)
    output.write_rows(args, iterate_edge_batches(graph), encode_read_options(graph))
    isolated_count = (graph.degree() == 0).sum()
    if isolated_count:
        logger.warning("a table of edges cannot hold the %s isolated nodes; a .fg file does", f"{isolated_count:,}")
    if not args.output or get_table_format(args.output) not in _FORMATS_WITH_METADATA:
        output.warn_about_read_options(graph)


def _write_stored_graph(args: Namespace) -> None:
    if args.memory:
        # Arrow's default pool reserves a gigabyte at once. This must be set before Arrow allocates anything.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if not is_dataset_name(args.graph) and not args.largest_component:
        cleaning = fg.convert(args.graph, args.output, memory=args.memory, **build_read_options(args))
    elif args.memory:
        raise InputError("--memory is for files, and cannot be used with --largest-component")
    else:
        graph = load_graph(args, log_cleaning=False)
        graph.save(args.output)
        cleaning = graph.cleaning
    message = "; ".join([f"wrote {args.output}", *output.format_counts(cleaning)])
    output.report_written_files(args, message, {"output": args.output, "cleaning": dict(cleaning)})
