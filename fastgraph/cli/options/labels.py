"""The options that control how labels are read and propagated."""

import argparse
import functools
from argparse import Namespace
from typing import TYPE_CHECKING

import fastgraph as fg
from fastgraph.cli.options.common import get_provided_options, reject_options
from fastgraph.cli.options.tables import read_table

if TYPE_CHECKING:
    from fastgraph.protocols import LabelsLike


def add_label_options(group: argparse._ActionsContainer) -> None:
    """Add the options to a parser or to an argument group."""
    group.add_argument(
        "--label-side", choices=["left", "right"], help="the labeled side of a bipartite graph; left is the source"
    )
    group.add_argument(
        "--missing",
        action="append",
        metavar="VALUE",
        help="a label that means no class; repeatable; '' for none (default: NA, NULL, #N/A and similar)",
    )
    group.add_argument(
        "--case-sensitive",
        action=argparse.BooleanOptionalAction,
        help="whether labels that differ only in letter case are different classes",
    )
    group.add_argument("--alpha", type=float, help="use plain propagation; from 0 to 1, and higher spreads further")
    group.add_argument("--two-step", action="store_const", const=True, help="use plain propagation over two steps")


def load_labels(args: Namespace, graph: fg.Graph) -> LabelsLike:
    """Return the classes by node id.

    The two sides of a bipartite graph may share ids, so with `--label-side`, return an array in the order of
    `graph.nodes` instead, with `None` for an unlabeled node.
    """
    import numpy as np

    if not graph.bipartite:
        reject_options(args, ["label_side"], "unless the graph is bipartite")
    read_labels = functools.partial(fg.read_labels, **get_provided_options(args, ["missing", "case_sensitive"]))
    if args.label_side is None:
        return read_table(args, read_labels, args.labels, graph)
    side_indices = slice(graph.n_left) if args.label_side == "left" else slice(graph.n_left, None)
    side_nodes = graph.nodes[side_indices].tolist()
    side_graph = fg.Graph.from_edges([], nodes=side_nodes)
    class_by_node = read_table(args, read_labels, args.labels, side_graph)
    classes = np.full(graph.n_nodes, None, object)
    classes[side_indices] = [class_by_node.get(node) for node in side_nodes]
    return classes
