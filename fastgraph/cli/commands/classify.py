"""`fastgraph classify`: predict a class for each node."""

from argparse import Namespace
from typing import TYPE_CHECKING

import fastgraph as fg
from fastgraph.cli import output
from fastgraph.cli.diagnostics import logger
from fastgraph.cli.options.command import Subparsers, add_command, add_scheduler_option
from fastgraph.cli.options.common import get_provided_options, list_method_names, reject_options
from fastgraph.cli.options.features import add_feature_options, load_features
from fastgraph.cli.options.graph import load_graph
from fastgraph.cli.options.labels import add_label_options, load_labels
from fastgraph.cli.options.tables import add_table_options
from fastgraph.evaluation import default_policy

if TYPE_CHECKING:
    from fastgraph.labels.result import NodeLabels
    from fastgraph.protocols import LabelsLike


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "classify GRAPH LABELS",
        run_command,
        description="Predict each node's class from a few known labels. By default, validation selects the method.",
        examples=["edges.csv labels.csv -o classes.csv", "edges.csv labels.csv --alpha 0.1 --two-step"],
    )
    parser.add_argument("labels", metavar="LABELS", help="a table of node and class; an empty class is unknown")
    parser.add_argument(
        "-m",
        "--method",
        action="append",
        default=[],
        help="choose among these only: one_step, two_step, harmonic, block_model, features, ...; repeatable",
    )
    add_feature_options(parser)
    parser.add_argument("--min-confidence", type=float, metavar="P", help="leave nodes of lower confidence undecided")
    add_label_options(parser)
    add_table_options(parser)
    add_scheduler_option(parser)


def run_command(args: Namespace) -> None:
    graph = load_graph(args)
    known_labels = load_labels(args, graph)
    if default_policy.is_plain_propagation(args.alpha, args.two_step, args.method):
        result = _propagate_labels(args, graph, known_labels)
    else:
        result = _classify_nodes(args, graph, known_labels)
    output.write_rows(args, [result.to_columns()])


def _propagate_labels(args: Namespace, graph: fg.Graph, known_labels: LabelsLike) -> NodeLabels:
    reject_options(args, ["method", "features", "min_confidence"], "with plain propagation")
    options = get_provided_options(args, ["alpha", "two_step"])
    result = fg.propagate_labels(graph, known_labels, client=args.client, **options)
    undecided_count = (~result.decided).sum()
    logger.info("%s of %s nodes are undecided", f"{undecided_count:,}", f"{graph.n_nodes:,}")
    return result


def _classify_nodes(args: Namespace, graph: fg.Graph, known_labels: LabelsLike) -> NodeLabels:
    reject_options(args, ["scheduler"], "without --alpha or --two-step: only plain propagation runs on a cluster")
    method_names = list_method_names(args) or [default_policy.DEFAULT_LABEL_METHOD]
    method = method_names[0] if len(method_names) == 1 else method_names
    options = get_provided_options(args, ["alpha", "min_confidence"])
    result = fg.classify_nodes(graph, known_labels, load_features(args, graph), args.seed, method=method, **options)
    logger.info("%s", result.summary())
    return result
