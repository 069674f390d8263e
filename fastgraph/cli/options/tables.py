"""The options for tables other than the graph: pairs, scores, labels, features and communities."""

import contextlib
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Iterator
from typing import Any

import fastgraph as fg
from fastgraph.cli.messages import CommandError, describe_error
from fastgraph.cli.options.common import get_provided_options
from fastgraph.errors import InputError

_INHERITED_OPTIONS = ("encoding", "comment", "quote", "decimal")
"""The options of the graph that also apply to the other tables."""
_TABLE_OPTIONS = ("table_format", "table_sheet", "table_sep", "table_header", "table_footer", "table_encoding")


def add_table_options(parser: ArgumentParser) -> None:
    add_option = parser.add_argument_group("reading the other tables").add_argument
    add_option(
        "--table-columns",
        nargs="+",
        metavar="COLUMN",
        default=[],
        help="of pairs: source target; of scores: source target score; of labels: node class",
    )
    add_option("--table-format", metavar="FORMAT", help="as --input-format")
    add_option("--table-sheet", metavar="NAME", help="as --sheet")
    add_option("--table-sep", metavar="SEP", help="as --sep")
    add_option("--table-header", action=BooleanOptionalAction, help="as --header")
    add_option("--table-footer", action=BooleanOptionalAction, help="as --footer")
    add_option("--table-encoding", metavar="ENCODING", help="default: the encoding of the graph")


def build_table_options(args: Namespace) -> dict[str, Any]:
    """Return the keyword arguments for the reader of a table other than the graph, except its columns."""
    options = get_provided_options(args, _INHERITED_OPTIONS)
    for name, value in get_provided_options(args, _TABLE_OPTIONS).items():
        options[name.removeprefix("table_")] = value
    return options


@contextlib.contextmanager
def translate_table_errors(columns_flag: str = "--table-columns") -> Iterator[None]:
    """Write the errors of the block in terms of the `--table-...` flags and `columns_flag`."""
    try:
        yield
    except InputError as error:
        raise CommandError(describe_error(error, columns_flag)) from None


def read_table[Content](
    args: Namespace, reader: Callable[..., Content], path: str, graph: fg.Graph, column_count: int = 2
) -> Content:
    """Return `reader(path, graph, *columns, **options)` for the first `column_count` of `--table-columns`."""
    with translate_table_errors():
        return reader(path, graph, *args.table_columns[:column_count], **build_table_options(args))
