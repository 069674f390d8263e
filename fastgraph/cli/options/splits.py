"""The options that describe a new split of the edges, or name the files of an existing one."""

import argparse
import functools
from argparse import ArgumentParser, Namespace
from typing import Any

import fastgraph as fg
from fastgraph.cli.options.common import reject_options
from fastgraph.cli.options.tables import read_table
from fastgraph.evaluation import default_policy, split_directory


def add_basic_split_options(parser: ArgumentParser) -> argparse._ArgumentGroup:
    """Add `--test-fraction` and `--random-split`, and return their group."""
    group = parser.add_argument_group("splitting the edges")
    group.add_argument("--test-fraction", type=float, metavar="F", help="the fraction to hold out (default 0.1)")
    group.add_argument("--random-split", action="store_true", help="split at random even if the graph has times")
    return group


def add_split_options(parser: ArgumentParser) -> argparse._ArgumentGroup:
    """Add all options that describe a new split, and return their group."""
    group = add_basic_split_options(parser)
    group.add_argument("--cut", metavar="TIME", help="with --time, test from this time on (default: the last tenth)")
    group.add_argument("--connected", action="store_true", help="keep the training graph connected")
    group.add_argument("--negative-ratio", type=float, metavar="R", help="the number of negatives per test edge")
    return group


def add_existing_split_options(parser: ArgumentParser) -> argparse._ArgumentGroup:
    """Add the options that name the held-out tables of a split, and return their group."""
    group = parser.add_argument_group("an existing split (or give its directory as GRAPH)")
    group.add_argument("--test", metavar="FILE", help="test edges; GRAPH is then the training graph")
    group.add_argument("--test-negatives", metavar="FILE", help="non-edges")
    group.add_argument("--validation", metavar="FILE", help="validation edges")
    return group


def is_time_split(args: Namespace, graph: fg.Graph) -> bool:
    """Return whether the new split is by time, and reject the options of the other kind of split."""
    if args.random_split:
        reject_options(args, ["cut"], "with --random-split")
    if not default_policy.should_split_by_time(graph, args.cut, args.random_split):
        return False
    reject_options(args, ["connected", "folds", "validation_fraction"], "in a split by time; add --random-split")
    return True


def has_existing_split(args: Namespace) -> bool:
    """Return whether `--test` or a split directory supplies test edges."""
    return bool(args.test) or "positives" in args.held_out_tables


def load_held_out_pairs(args: Namespace, training_graph: fg.Graph) -> dict[str, Any]:
    """Return the keyword arguments of `audit_split` and `Split.from_edges`.

    A file that an option names takes precedence over the split directory's. The pairs may have nodes that
    `training_graph` lacks.
    """
    read_pairs = functools.partial(fg.read_pairs, new_nodes=True)
    option_paths = {"positives": args.test, "negatives": args.test_negatives, "validation": args.validation}
    pairs = {name: read_table(args, read_pairs, path, training_graph) for name, path in option_paths.items() if path}
    for name, path in args.held_out_tables.items():
        if name not in pairs:
            # `fastgraph split` wrote this file, so the --table-... options do not apply.
            pairs[name] = read_pairs(path, training_graph, footer=False)
    return pairs


def load_existing_split(args: Namespace, training_graph: fg.Graph) -> fg.Split:
    """Return the split that the options name, with its recorded settings if `fastgraph split` wrote it."""
    split = fg.Split.from_edges(training_graph, **load_held_out_pairs(args, training_graph))
    test_path = args.test or args.held_out_tables["positives"]
    negatives_path = args.test_negatives or args.held_out_tables.get("negatives")
    return split_directory.restore_split_settings(split, test_path, negatives_path)
