"""Gradient-boosted trees as plain arrays, which do not depend on the version of scikit-learn."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from fastgraph.execution.threads import run_ranges, split_range
from fastgraph.graph.ids.mapping import make_read_only
from fastgraph.kernels.models.trees import ROWS_PER_BLOCK, Trees, add_leaf_values

if TYPE_CHECKING:
    from sklearn.ensemble import HistGradientBoostingClassifier

_ROWS_PER_RANGE = 32 * ROWS_PER_BLOCK


def can_export_trees(classifier: Any) -> bool:
    """Return whether `export_trees` supports the fitted `classifier`."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    return type(classifier) is HistGradientBoostingClassifier and classifier.is_categorical_ is None


def export_trees(classifier: HistGradientBoostingClassifier, feature_count: int) -> tuple[Trees, np.ndarray]:
    """Return the trees of a fitted binary `classifier`, and each feature's fraction of the total split gain."""
    nodes_by_tree = [predictor.nodes for (predictor,) in classifier._predictors]
    tree_sizes = [len(tree_nodes) for tree_nodes in nodes_by_tree]
    nodes = np.concatenate(nodes_by_tree)
    roots = np.cumsum([0, *tree_sizes[:-1]])
    is_leaf = nodes["is_leaf"].astype(bool)

    # scikit-learn numbers the nodes of each tree from 0.
    children = np.stack([nodes["left"], nodes["right"]], axis=1) + np.repeat(roots, tree_sizes)[:, None]
    children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
    split_features = np.where(is_leaf, 0, nodes["feature_idx"])
    leaf_values = np.where(is_leaf, nodes["value"], 0)
    leaf_values[: tree_sizes[0]] += classifier._baseline_prediction.item()  # The first tree holds the intercept.
    trees = Trees(
        roots=np.array(roots, np.int32),
        depths=np.array([tree_nodes["depth"].max() for tree_nodes in nodes_by_tree], np.int32),
        feature=np.array(split_features, np.int32),
        threshold=np.array(nodes["num_threshold"], np.float64),
        children=np.array(children, np.int32),
        value=np.array(leaf_values, np.float64),
    )
    gains = np.bincount(split_features, np.where(is_leaf, 0, nodes["gain"]), feature_count)
    return trees, gains / (gains.sum() or 1)


def unpack_trees(arrays: Mapping[str, np.ndarray], feature_count: int) -> Trees:
    """Return the trees in the stored `arrays`, or raise `ValueError` if inference could read out of bounds."""
    trees = Trees(*(arrays[name] for name in Trees._fields))
    tree_count = trees.roots.size
    node_count = trees.value.size
    # The dtype, the shape and, for an integer array, the exclusive upper bound of the values.
    constraints = {
        "roots": (np.int32, (tree_count,), node_count),
        "depths": (np.int32, (tree_count,), node_count),
        "feature": (np.int32, (node_count,), feature_count),
        "threshold": (np.float64, (node_count,), None),
        "children": (np.int32, (node_count, 2), node_count),
        "value": (np.float64, (node_count,), None),
    }
    for name, (dtype, shape, upper_bound) in constraints.items():
        array = arrays[name]
        if array.dtype != dtype or array.shape != shape:
            raise ValueError(f"trees.{name} is {array.dtype} of shape {array.shape}")
        is_valid = np.isfinite(array) if upper_bound is None else (array >= 0) & (array < upper_bound)
        if not is_valid.all():
            raise ValueError(f"trees.{name} holds a value that is out of range")
    if trees.depths.sum() > node_count:
        raise ValueError("the sum of trees.depths exceeds the number of tree nodes")
    return trees


def predict_log_odds(trees: Trees, rows: np.ndarray) -> np.ndarray:
    """Return the log-odds of the positive class for each row of the float32 matrix `rows`."""
    log_odds = np.zeros(len(rows))
    read_only_trees = Trees(*map(make_read_only, trees))

    def predict_range(start: int, stop: int) -> None:
        current_nodes = np.empty(ROWS_PER_BLOCK, np.int32)
        add_leaf_values(read_only_trees, rows, log_odds, current_nodes, start, stop)

    run_ranges(predict_range, split_range(len(rows), _ROWS_PER_RANGE))
    return log_odds
