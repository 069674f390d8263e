"""The options that supply node features."""

import os
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import fastgraph as fg
from fastgraph.cli.options.tables import build_table_options, translate_table_errors

if TYPE_CHECKING:
    from fastgraph.protocols import FeaturesLike

_LABEL_COLUMN_NAMES = ("class", "label")


def add_feature_options(parser: ArgumentParser) -> None:
    parser.add_argument("--features", metavar="FILE", help="node features for models: a table, .npy or .npz")
    parser.add_argument("--feature-id", metavar="COLUMN", help="the column of node ids in that table")
    parser.add_argument("--feature-columns", nargs="+", metavar="COLUMN", help="the features to use (default: all)")


def load_features(args: Namespace, graph: fg.Graph) -> FeaturesLike | None:
    """Read `--features`, if it is set. If the command has labels, a column of labels is not read as a feature."""
    if not args.features:
        return None
    from fastgraph.io.read_features import read_feature_matrix

    labels_path = getattr(args, "labels", None)
    column_roles = {"node": args.feature_id}
    if labels_path and _is_same_file(labels_path, args.features):
        node_column, label_column = [*args.table_columns, None, None][:2]
        column_roles = {"node": args.feature_id or node_column, "label": label_column}
    skipped_names = _LABEL_COLUMN_NAMES if labels_path else ()
    with translate_table_errors("--feature-id"):
        return read_feature_matrix(
            args.features, graph, column_roles, args.feature_columns, build_table_options(args), skipped_names
        )


def _is_same_file(first_path: str, second_path: str) -> bool:
    return os.path.exists(first_path) and os.path.exists(second_path) and os.path.samefile(first_path, second_path)
