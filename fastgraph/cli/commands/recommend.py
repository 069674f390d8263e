"""`fastgraph recommend`: find the best new links of each node, or of the whole graph."""

from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import fastgraph as fg
from fastgraph.cli import output
from fastgraph.cli.diagnostics import logger
from fastgraph.cli.options.command import Subparsers, add_command, add_parts_option, add_scheduler_option
from fastgraph.cli.options.common import reject_options
from fastgraph.cli.options.graph import load_graph
from fastgraph.cli.options.methods import DEFAULT_METHOD_HELP, add_method_options, load_scoring_methods
from fastgraph.cli.options.nodes import SOURCE_SIDE, find_node
from fastgraph.cli.options.tables import read_table
from fastgraph.errors import InputError
from fastgraph.evaluation import default_policy

if TYPE_CHECKING:
    from fastgraph.links.model import AdaptedMethod
    from fastgraph.links.result import Links

_MAX_LISTED_CONTRIBUTIONS = 3


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "recommend GRAPH",
        run_command,
        description="Find each node's best new links.",
        examples=["openflights --node LHR", "edges.csv -k 20 -o top.csv", "ratings.csv --bipartite --tune"],
    )
    add_option = parser.add_argument
    add_option("-k", type=int, default=10, help="the number of links per node (default 10)")
    add_option("--node", action="append", help="only this node, by id, code or name; repeatable")
    add_option("--best-pairs", action="store_true", help="find the best k pairs of the whole graph instead")
    add_option("--exclude", metavar="FILE", help="pairs never to recommend")
    add_option(
        "--explain",
        action=BooleanOptionalAction,
        help="add the nodes that contribute most to each score (default: with --node)",
    )
    add_option("--max-degree", type=int, metavar="N", help="approximate: skip paths through nodes of higher degree")
    add_option("--tune", action="store_true", help="first choose the method's settings on a split of the graph")
    add_method_options(parser, DEFAULT_METHOD_HELP)
    add_scheduler_option(parser)
    add_parts_option(parser)


def run_command(args: Namespace) -> None:
    from fastgraph.links.explanation import can_explain

    if args.parts:
        reject_options(args, ["output", "spreadsheet", "explain", "best_pairs"], "with --parts")
    graph = load_graph(args)
    method = _load_method(args, graph)
    nodes = [find_node(graph, text, SOURCE_SIDE) for text in args.node] if args.node else None
    excluded_pairs = None if args.exclude is None else read_table(args, fg.read_pairs, args.exclude, graph)
    options = {"exclude": excluded_pairs, "client": args.client}
    if args.parts:
        paths = fg.recommend_parts(graph, args.parts, args.k, method, nodes, **options)
        output.report_written_partitions(args, paths)
        return

    batches: Iterable[Links]
    if args.best_pairs:
        reject_options(args, ["node"], "with --best-pairs")
        batches = [fg.best_pairs(graph, args.k, method, **options)]
    else:
        batches = fg.recommend_batches(graph, args.k, method, nodes, **options)
    should_explain = args.explain
    if should_explain is None:
        should_explain = bool(nodes) and can_explain(graph, method)
    explained_method = method if should_explain else None
    output.write_rows(args, (_make_columns(links, explained_method) for links in _skip_empty_batches(graph, batches)))


def _load_method(args: Namespace, graph: fg.Graph) -> AdaptedMethod:
    """Return the requested method, with `--max-degree` and `--tune` applied."""
    method, *other_methods = load_scoring_methods(args, graph)
    if other_methods:
        raise InputError("recommend takes one method")
    if not isinstance(method, fg.Method):
        reject_options(args, ["max_degree", "tune", "explain"], "with a model")
        return method
    if args.max_degree is not None:
        settings = method.settings | {"max_degree": args.max_degree}
        method = fg.Method(method.name, **settings)
    if args.tune:
        method = fg.tune_method(graph, method, k=args.k, sample=default_policy.TUNING_SAMPLE_SIZE, seed=args.seed).best
        logger.info("chose %s on held-out edges", method)
    return method


def _skip_empty_batches(graph: fg.Graph, batches: Iterable[Links]) -> Iterator[Links]:
    """Return the non-empty batches. If there are none, return one empty batch, from which the header is written."""
    from fastgraph.links.result import concatenate_links

    non_empty_batches = filter(len, batches)
    first_batch = next(non_empty_batches, None)
    if first_batch is None:
        logger.info("no new link scores above 0")
        first_batch = concatenate_links(graph, [])
    return chain([first_batch], non_empty_batches)


def _make_columns(links: Links, explained_method: AdaptedMethod | None) -> dict[str, Any]:
    """Return the ids and scores, then the node attributes, then an explanation if there is an `explained_method`."""
    attributes = links.graph.attributes
    columns = links._to_arrow_columns()
    name_attribute = next(iter(attributes), None)  # The first attribute is the shortest name, such as a code.
    if name_attribute:
        columns[f"source_{name_attribute}"] = attributes[name_attribute][links.pairs.source]
        columns |= {f"target_{name}": values[links.pairs.target] for name, values in attributes.items()}
    if explained_method is not None:
        columns["because"] = [
            _describe_contributions(links, index, explained_method, name_attribute) for index in range(len(links))
        ]
    return columns


def _describe_contributions(links: Links, link_index: int, method: AdaptedMethod, name_attribute: str | None) -> str:
    """Return the largest contributions to a link's score, as text such as "via GIB 0.2, JER 0.1 and 5 more"."""
    import numpy as np

    from fastgraph.links.explanation import explain_indices

    graph = links.graph
    explanation = explain_indices(graph, links.pairs.select(np.array([link_index])), method)
    listed_indices = explanation.indices[:_MAX_LISTED_CONTRIBUTIONS]
    names = graph.attributes[name_attribute][listed_indices] if name_attribute else graph.ids.take(listed_indices)
    terms = [f"{name} {contribution:.3g}" for name, contribution in zip(names, explanation.contribution, strict=False)]
    description = f"via {', '.join(terms)}"
    omitted_count = len(explanation.indices) - len(listed_indices)
    return f"{description} and {omitted_count} more" if omitted_count else description
