"""`fastgraph explain`: list each node's contribution to the score of one pair."""

from argparse import Namespace

import fastgraph as fg
from fastgraph.cli import output
from fastgraph.cli.diagnostics import logger
from fastgraph.cli.options.command import Subparsers, add_command
from fastgraph.cli.options.graph import load_graph
from fastgraph.cli.options.methods import DEFAULT_METHOD_HELP
from fastgraph.cli.options.nodes import SOURCE_SIDE, TARGET_SIDE, find_node


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "explain GRAPH NODE NODE",
        run_command,
        description="Show the neighbors that contribute to a pair's score.",
        examples=["openflights LHR SYD"],
    )
    parser.add_argument("pair", nargs=2, metavar="NODE", help="by id, code or name")
    parser.add_argument("-m", "--method", help=DEFAULT_METHOD_HELP)


def run_command(args: Namespace) -> None:
    graph = load_graph(args)
    source_text, target_text = args.pair
    source = find_node(graph, source_text, SOURCE_SIDE)
    target = find_node(graph, target_text, TARGET_SIDE)
    explanation = fg.explain(graph, source, target, args.method)
    logger.info("the score is %.6g", explanation.score)
    output.write_rows(args, [explanation.to_columns()])
