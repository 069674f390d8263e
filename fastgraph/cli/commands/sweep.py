"""`fastgraph sweep`: repeat an evaluation for each combination of settings."""

import functools
from argparse import Namespace
from pathlib import Path

import fastgraph as fg
from fastgraph.cli.messages import CommandError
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
from fastgraph.cli.options.splits import add_basic_split_options
from fastgraph.errors import InputError
from fastgraph.evaluation import default_policy

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_BOOLEAN_VALUES = {"yes": True, "true": True, "no": False, "false": False}


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "sweep GRAPH",
        run_command,
        description="Repeat an evaluation over a grid of settings.",
        examples=["openflights --over test_fraction=0.05,0.1,0.2", "mixed --over alpha=0.1,0.9 --over two_step=no,yes"],
    )
    parser.add_argument(
        "--over",
        action="append",
        required=True,
        metavar="NAME=V,V",
        help="test_fraction, negative_ratio, alpha, labelled_fraction or two_step; repeatable",
    )
    parser.add_argument("--plot", metavar="FILE", help="also plot the results, as .png, .svg or .pdf")
    add_evaluation_options(parser)
    add_basic_split_options(parser)


def run_command(args: Namespace) -> None:
    from fastgraph.storage.atomic import replace_atomically

    plot_suffix = Path(args.plot or "").suffix.lower()
    if args.plot and plot_suffix not in _PLOT_SUFFIXES:
        raise InputError(f"cannot draw {args.plot}; end the name with .png, .svg or .pdf")
    grid = _parse_grid(args.over)
    graph = load_graph(args)

    if args.labels or any(name in LABEL_SETTINGS for name in grid):
        evaluate, options = prepare_label_evaluation(args, graph, swept_names=grid)
    else:
        reject_options(args, LABEL_SETTINGS, "without --labels")
        evaluate, options = prepare_link_evaluation(args, graph)
        options |= get_provided_options(args, ["test_fraction"])
        is_time_split = default_policy.should_split_by_time(graph, cut=None, is_random_split=args.random_split)
        if args.top_k and is_time_split and args.repeats is None:
            options["repeats"] = default_policy.FIXED_SPLIT_REPEAT_COUNT
    evaluated_graph = default_policy.remove_times(graph) if args.random_split else graph
    sweep = functools.partial(fg.sweep, evaluated_graph, grid, evaluate=evaluate, seed=args.seed, client=args.client)
    result = default_policy.evaluate_with_default_negatives(sweep, options)

    if args.plot:
        with replace_atomically(args.plot) as temporary_path:
            result.plot().savefig(temporary_path, format=plot_suffix.removeprefix("."))
    write_evaluation(args, graph, result)


def _parse_grid(specifications: list[str]) -> dict[str, list[float | bool]]:
    """Parse the values of `--over`.

    >>> _parse_grid(["alpha=0.1,0.5", "two-step=no,yes"])
    {'alpha': [0.1, 0.5], 'two_step': [False, True]}
    """
    grid = {}
    for specification in specifications:
        name, _, values_text = specification.partition("=")
        try:
            values = [_parse_value(text) for text in values_text.lower().split(",")]
        except ValueError:
            raise CommandError(
                f"--over is written like alpha=0.1,0.5 or two_step=no,yes, not {specification!r}"
            ) from None
        grid[name.replace("-", "_")] = values
    return grid


def _parse_value(text: str) -> float | bool:
    return _BOOLEAN_VALUES[text] if text in _BOOLEAN_VALUES else float(text)
