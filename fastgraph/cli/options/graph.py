"""The GRAPH argument, and the options that control how it is read."""

import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import fastgraph as fg
from fastgraph.cli.diagnostics import logger
from fastgraph.cli.options.common import get_provided_options, reject_options
from fastgraph.cli.output import format_counts
from fastgraph.evaluation import split_directory

if TYPE_CHECKING:
    from fastgraph.io.tables.schema import TableSchema

_EDGE_OPTIONS = ("source", "target", "weight", "time", "edge_label", "directed", "bipartite")
_TEXT_OPTIONS = (
    "sheet",
    "sep",
    "header",
    "footer",
    "encoding",
    "comment",
    "quote",
    "decimal",
    "time_format",
    "text_ids",
)
_NETZSCHLEUDER_PREFIX = "netzschleuder:"


def add_graph_options(parser: ArgumentParser, format_flags: Sequence[str]) -> None:
    parser.add_argument(
        "graph",
        metavar="GRAPH",
        help="a file, a directory of partitions, a quoted glob pattern, a split directory, - for standard input, "
        "or the name of a data set",
    )
    add_option = parser.add_argument_group("reading the graph (a column is a name, or a position from 0)").add_argument
    add_option("--source", metavar="COLUMN", help="default: the first column, or one named like source or user")
    add_option("--target", metavar="COLUMN", help="the other endpoint of each edge")
    add_option("--weight", metavar="COLUMN", help="edge weights; without this option, a table is unweighted")
    add_option("--unweighted", dest="weight", action="store_const", const=False, help="ignore the file's weights")
    add_option("--time", metavar="COLUMN", help="Unix times or dates, for a split by time")
    add_option("--directed", action="store_const", const=True, help="edges run from source to target")
    add_option("--undirected", dest="directed", action="store_const", const=False, help="ignore the file's direction")
    add_option(
        "--bipartite",
        action=BooleanOptionalAction,
        help="sources and targets have separate ids, so that user 1 is not item 1",
    )
    add_option("--largest-component", action="store_true", help="keep only the largest connected component")
    add_option("--edge-label", metavar="COLUMN", help="a column with 1 for an edge and 0 for a row to skip")
    add_option("--no-edge-label", dest="edge_label", action="store_const", const=False, help="every row is an edge")
    add_option(
        *format_flags, dest="input_format", metavar="FORMAT", help="such as csv, jsonl or adjlist; overrides the suffix"
    )
    add_option("--sheet", metavar="NAME", help="a sheet of a workbook, or a file in a zip archive")
    add_option("--sep", help="the field separator: one character, ::, tab or space")
    add_option("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    add_option("--footer", action=BooleanOptionalAction, help="whether the last row is a total, to be skipped")
    add_option("--encoding", help="such as cp1252 or utf-16 (default utf-8)")
    add_option("--comment", metavar="CHARACTERS", help="the characters that start a comment line; '' for none")
    add_option("--quote", metavar="CHARACTER", help="'' if double quotes are plain text")
    add_option("--decimal", choices=".,", metavar="MARK", help="the decimal mark, . or ,")
    add_option("--time-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add_option("--text-ids", action="store_const", const=True, help="keep ids as text even if all are integers")


def build_read_options(args: Namespace) -> dict[str, Any]:
    """Return the keyword arguments of `read_graph`."""
    options = get_provided_options(args, _EDGE_OPTIONS + _TEXT_OPTIONS)
    if args.input_format:
        options["format"] = args.input_format
    if args.bipartite is None and args.directed is None:
        options |= _infer_kind_from_split_directory(args.graph)
    return options


def _infer_kind_from_split_directory(path: str) -> dict[str, bool]:
    """For a split directory's training table, return the options that match the stored graph beside it."""
    stored_path = split_directory.find_sibling_training_graph(path)
    if stored_path is None:
        return {}
    stored_graph = fg.read_graph(stored_path)
    options = {}
    for kind in "bipartite", "directed":
        if getattr(stored_graph, kind):
            logger.info("%s is read as %s, like the %s beside it", path, kind, stored_path.name)
            options[kind] = True
    return options


def is_dataset_name(text: str) -> bool:
    """Return whether GRAPH names a data set.

    A file with the same name takes precedence. A directory does not, because a download may have created it.
    """
    if os.path.isfile(text):
        return False
    return text == "openflights" or text in fg.datasets.BLOCK_MODELS or text.startswith(_NETZSCHLEUDER_PREFIX)


def load_graph(args: Namespace, log_cleaning: bool = True) -> fg.Graph:
    """Return the graph. With `log_cleaning`, log the counts of what was skipped or merged while it was read."""
    graph, _ = load_graph_and_schema(args, log_cleaning)
    return graph


def load_graph_and_schema(args: Namespace, log_cleaning: bool) -> tuple[fg.Graph, TableSchema | None]:
    """Return the graph, and how its file was read. A data set has no schema."""
    options = build_read_options(args)
    schema = None
    if is_dataset_name(args.graph):
        graph = _load_dataset(args, options)
    else:
        from fastgraph.io.read import read_graph_and_schema
        from fastgraph.io.tables.edges import EdgeReader

        graph, schema = read_graph_and_schema(args.graph, EdgeReader.from_options(options))
    if log_cleaning and graph.cleaning and not graph.origin:  # A stored graph was cleaned when it was converted.
        logger.info("%s: %s", args.graph, "; ".join(format_counts(graph.cleaning)))
    if args.largest_component:
        graph = graph.largest_component()
    return graph, schema


def _load_dataset(args: Namespace, read_options: dict[str, Any]) -> fg.Graph:
    if args.graph.startswith(_NETZSCHLEUDER_PREFIX):
        return fg.datasets.netzschleuder(args.graph.removeprefix(_NETZSCHLEUDER_PREFIX), **read_options)
    if args.graph == "openflights":
        reject_options(args, [name for name in read_options if name != "directed"], "with a data set")
        return fg.datasets.openflights(directed=bool(args.directed))
    reject_options(args, read_options, "with a data set")
    return fg.datasets.block_model(args.graph, args.seed).graph
