"""`fastgraph evaluate`: measure the accuracy of methods on held-out edges or labels."""

import functools
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import fastgraph as fg
from fastgraph.cli.options.command import Subparsers, add_command
from fastgraph.cli.options.common import get_provided_options, reject_options
from fastgraph.cli.options.evaluation import (
    LABEL_SETTINGS,
    add_evaluation_options,
    prepare_label_evaluation,
    prepare_link_evaluation,
    write_evaluation,
)
from fastgraph.cli.options.graph import load_graph
from fastgraph.cli.options.splits import (
    add_existing_split_options,
    add_split_options,
    has_existing_split,
    is_time_split,
    load_existing_split,
)
from fastgraph.cli.options.tables import read_table
from fastgraph.errors import InputError
from fastgraph.evaluation import default_policy

if TYPE_CHECKING:
    from fastgraph.evaluation.reports.result import Result


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "evaluate GRAPH",
        run_command,
        description="Evaluate methods on held-out edges or labels. "
        "By default, test edges are ranked against uniform and degree-matched negatives.",
        examples=[
            "openflights --report report.html",
            "messages.csv --time date --cut 2024-06-01",
            "split --scores mine.csv",
            "edges.csv --labels labels.csv",
        ],
    )
    add_evaluation_options(parser)
    split_group = add_split_options(parser)
    split_group.add_argument("--folds", type=int, metavar="K", help="test every edge once, in this many folds")
    existing_group = add_existing_split_options(parser)
    existing_group.add_argument("--scores", metavar="FILE", help="source, target and score from an external model")


def run_command(args: Namespace) -> None:
    if not has_existing_split(args):
        hint = "`fastgraph split GRAPH -o DIRECTORY` makes one to train and score on"
        reject_options(args, ["scores"], f"without --test or a split directory; {hint}")
    graph = load_graph(args)
    if args.labels or get_provided_options(args, LABEL_SETTINGS):
        evaluate, options = prepare_label_evaluation(args, graph)
        result = evaluate(graph, seed=args.seed, client=args.client, **options)
    else:
        result = _evaluate_links(args, graph)
    write_evaluation(args, graph, result)


def _evaluate_links(args: Namespace, graph: fg.Graph) -> Result:
    """Evaluate on an existing split, a split by time, folds, or random splits, whichever the options select."""
    evaluate, options = prepare_link_evaluation(args, graph)
    if has_existing_split(args):
        new_split_options = ["test_fraction", "connected", "cut", "folds", "random_split"]
        reject_options(args, new_split_options, "with --test or a split directory")
        split = load_existing_split(args, graph)
        options |= _get_fixed_split_defaults(args, split)
        if args.scores:
            return _evaluate_external_scores(args, split, options)
        return _run_evaluation(args, evaluate, split, options)

    reject_options(args, ["test_negatives", "validation"], "without --test")
    if is_time_split(args, graph):
        from fastgraph.evaluation.experiments import select_training_features

        split = fg.split_by_time(graph, args.cut, args.seed, test_fraction=args.test_fraction, negatives=None)
        options["features"] = select_training_features(graph, split, options["features"])
        return _run_evaluation(args, evaluate, split, options | _get_fixed_split_defaults(args, split))
    if args.folds is not None:
        reject_options(args, ["test_fraction", "connected", "repeats"], "with --folds")
        folds = fg.kfold_splits(graph, args.folds, args.seed, negatives=None)
        return _run_evaluation(args, evaluate, folds, options | _get_fixed_split_defaults(args, folds))
    options |= get_provided_options(args, ["test_fraction", "connected"])
    return _run_evaluation(args, evaluate, default_policy.remove_times(graph), options)


def _get_fixed_split_defaults(args: Namespace, splits: fg.Split | Sequence[fg.Split]) -> dict[str, Any]:
    """Return the defaults for `splits` that no option overrides."""
    defaults = default_policy.choose_fixed_split_defaults(splits, args.top_k)
    return {name: value for name, value in defaults.items() if getattr(args, name) is None}


def _run_evaluation(
    args: Namespace,
    evaluate: Callable[..., Result],
    graph_or_splits: fg.Graph | fg.Split | Sequence[fg.Split],
    options: dict[str, Any],
) -> Result:
    bound_evaluate = functools.partial(evaluate, graph_or_splits, seed=args.seed, client=args.client)
    return default_policy.evaluate_with_default_negatives(bound_evaluate, options)


def _evaluate_external_scores(args: Namespace, split: fg.Split, options: dict[str, Any]) -> Result:
    reject_options(args, ["repeats", "negative_ratio", "features", "scheduler"], "with --scores")
    if not options["negatives"]:
        raise InputError("--scores needs the non-edges that the model scored; give them with --test-negatives")
    read_scores = functools.partial(fg.read_scores, new_nodes=True)
    pairs, scores = read_table(args, read_scores, args.scores, split.train, column_count=3)
    return fg.evaluate_scores(
        split,
        pairs,
        scores,
        name=Path(args.scores).stem,
        methods=options["methods"],
        negatives=options["negatives"],
        k=options["k"],
        seed=args.seed,
        **get_provided_options(args, ["cold_start"]),
    )
