"""The options that `evaluate` and `sweep` share. `evaluation.default_policy` supplies the defaults."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import fastgraph as fg
from fastgraph.cli import output
from fastgraph.cli.diagnostics import logger
from fastgraph.cli.options.command import add_scheduler_option
from fastgraph.cli.options.common import get_provided_options, list_method_names, reject_options
from fastgraph.cli.options.features import load_features
from fastgraph.cli.options.graph import is_dataset_name
from fastgraph.cli.options.labels import add_label_options, load_labels
from fastgraph.cli.options.methods import add_method_options, load_requested_methods
from fastgraph.errors import InputError
from fastgraph.evaluation import default_policy

if TYPE_CHECKING:
    from fastgraph.evaluation.reports.result import Result
    from fastgraph.protocols import LabelsLike

type EvaluationCall = tuple[Callable[..., Result], dict[str, Any]]
"""An evaluation function and its keyword arguments, except `seed` and `client`."""

LABEL_SETTINGS = ("alpha", "two_step", "labelled_fraction")
"""Each of these selects an evaluation of labels."""
_TOP_K_OPTIONS = ("candidates", "n_candidates", "sample")
_LINK_OPTIONS = (
    "negatives",
    "negative_ratio",
    "k",
    "top_k",
    "model",
    "test_fraction",
    "connected",
    "cut",
    "folds",
    "test",
    "scores",
    "communities",
    "test_negatives",
    "validation",
    "random_split",
    "cold_start",
    *_TOP_K_OPTIONS,
)


def add_evaluation_options(parser: ArgumentParser) -> None:
    add_method_options(parser, "repeatable; by default the standard scores")
    add_option = parser.add_argument
    add_option("--negatives", action="append", metavar="KIND", help="uniform, degree, hard or all; repeatable")
    add_option("--repeats", type=int, metavar="N", help="default 10, or fewer on large graphs and for models")
    add_option("-k", type=int, action="append", help="the cutoff of Hits@K, precision and recall (default 20)")
    add_option("--top-k", action="store_true", help="evaluate each node's k best links by precision, recall and NDCG")
    add_option(
        "--cold-start",
        choices=["auto", "include", "exclude"],
        help="pairs across components of the training graph; auto excludes them for a model on a random split",
    )
    add_option("--candidates", metavar="METHOD", help="with --top-k, a model re-ranks only this method's best targets")
    add_option("--n-candidates", type=int, metavar="N", help="the number of candidates per node (default 100)")
    add_option("--sample", type=int, metavar="N", help="with --top-k, test only this many random nodes")
    add_option("--report", metavar="FILE.html", help="also write a page with tables and plots")
    add_scheduler_option(parser)

    group = parser.add_argument_group("evaluating node classification instead of links")
    group.add_argument("--labels", metavar="FILE", help="a table of node and true class")
    group.add_argument(
        "--labelled-fraction", type=float, metavar="F", help="the fraction of labels to train on (default 0.2)"
    )
    add_label_options(group)


def prepare_label_evaluation(args: Namespace, graph: fg.Graph, swept_names: Collection[str] = ()) -> EvaluationCall:
    """Return the call of `evaluate_labels`. `swept_names` are the settings that a sweep varies."""
    reject_options(args, _LINK_OPTIONS, "when evaluating labels")
    options = {"labels": _load_true_labels(args, graph), **get_provided_options(args, LABEL_SETTINGS)}
    is_plain_propagation = (
        default_policy.is_plain_propagation(args.alpha, args.two_step, args.method)
        or "alpha" in swept_names
        or "two_step" in swept_names
    )
    if is_plain_propagation:
        reject_options(args, ["method", "features"], "with plain propagation")
    else:
        method_names = list_method_names(args) or [default_policy.DEFAULT_LABEL_METHOD]
        if len(method_names) > 1:
            raise InputError("labels are evaluated for one method at a time")
        options["method"] = method_names[0]
        options["features"] = load_features(args, graph)
    options["repeats"] = _get_repeat_count(args, graph, is_slow=not is_plain_propagation)
    return fg.evaluate_labels, options


def _load_true_labels(args: Namespace, graph: fg.Graph) -> LabelsLike:
    if args.labels:
        return load_labels(args, graph)
    if is_dataset_name(args.graph) and args.graph in fg.datasets.BLOCK_MODELS:
        return dict(enumerate(fg.datasets.block_model(args.graph, args.seed).labels.tolist()))
    raise InputError("these settings are for node classification; give the true labels with --labels")


def prepare_link_evaluation(args: Namespace, graph: fg.Graph) -> EvaluationCall:
    """Return the call of `evaluate_links`, or with `--top-k` that of `evaluate_recommendations`."""
    reject_options(args, ["label_side", "missing", "case_sensitive"], "without --labels")
    methods = default_policy.choose_compared_methods(graph, load_requested_methods(args, graph, fit_models=False))
    negative_kinds = [kind for text in args.negatives or () for kind in text.split(",")]
    if not (default_policy.has_model(methods) or "hard" in negative_kinds):
        reject_options(args, ["features"], "without -m learned, -m edge2node or --negatives hard")
    is_slow = default_policy.is_slow_link_evaluation(methods, negative_kinds, args.top_k)
    options = {
        "methods": methods,
        "features": load_features(args, graph),
        "k": args.k or default_policy.DEFAULT_K,
        "repeats": _get_repeat_count(args, graph, is_slow),
        **get_provided_options(args, ["cold_start"]),
    }
    if args.top_k:
        reject_options(args, ["negatives", "negative_ratio", "test_negatives", "scores"], "with --top-k")
        return fg.evaluate_recommendations, options | get_provided_options(args, _TOP_K_OPTIONS)
    reject_options(args, _TOP_K_OPTIONS, "without --top-k")
    options["negatives"] = negative_kinds or None
    return fg.evaluate_links, options | get_provided_options(args, ["negative_ratio"])


def _get_repeat_count(args: Namespace, graph: fg.Graph, is_slow: bool) -> int:
    return default_policy.choose_repeat_count(graph, is_slow) if args.repeats is None else args.repeats


def write_evaluation(args: Namespace, graph: fg.Graph, result: Result) -> None:
    """Write the result to standard output, `--output` and `--report`."""
    if args.random_split:
        result = default_policy.add_ignored_times_caution(result, graph)
    if args.report:
        result.save_html(args.report)
        logger.info("wrote %s", args.report)
    text = "" if args.json else output.format_report(args.graph, graph, result)
    json_data = result.to_dict() if output.is_json_output(args) else None
    output.write_summary(args, text, json_data, result.to_columns())
