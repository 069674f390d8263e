"""Detection of feature columns that restate the labels, as when one table is passed as both labels and features."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from fastgraph.coercion.column_names import normalize_name
from fastgraph.features.alignment import FeatureTable, align_features, validate_features
from fastgraph.graph.graph import Graph
from fastgraph.protocols import FeaturesLike, SparseMatrix

_LABEL_NAMES = {"class", "label", "y", "target", "category", "community", "group", "type"}
_MAX_EXPECTED_FALSE_MATCHES = 0.05
# An error ratio compares the errors of predicting the class from one column with those of always predicting the most
# common class. A column that is named like a label may have a higher one.
_MAX_ERROR_RATIO = 0.01
_MAX_NAMED_ERROR_RATIO = 0.1
_SCREENING_ROW_COUNT = 256
"""This many labeled rows rule out most columns before any column is read in full."""
_MAX_LISTED_NAMES = 8


def prepare_label_features(
    graph: Graph, features: FeaturesLike, codes: np.ndarray
) -> tuple[np.ndarray | SparseMatrix | None, list[Hashable]]:
    """Return the feature matrix without the label columns (`None` if no column remains), and those columns' names."""
    table = align_features(graph, features)
    label_columns = find_label_columns(table, codes)
    label_names = [table.get_column_name(position) for position in label_columns]
    if label_columns:
        other_columns = np.setdiff1d(np.arange(table.matrix.shape[1]), label_columns)
        table = table.select_columns(other_columns.tolist())
    matrix = validate_features(graph, table) if table.matrix.shape[1] else None
    return matrix, label_names


def describe_label_columns(names: list[Hashable]) -> str:
    """Return the sentence of a summary that lists the excluded columns."""
    listed_names = ", ".join(map(repr, names[:_MAX_LISTED_NAMES]))
    if len(names) > _MAX_LISTED_NAMES:
        listed_names += ", ..."
    return f"Feature columns left out because they restate the labels: {listed_names}."


def find_label_columns(table: FeatureTable, codes: np.ndarray) -> list[int]:
    """Return the positions of the columns that restate the classes of the labeled nodes."""
    positions = {*_find_functions_of_class(table, codes), *_find_determinants_of_class(table, codes)}
    # Normalizing the rows of a table changes the values of its one-hot columns, but not where they are zero.
    labeled_nodes = np.flatnonzero(codes >= 0)
    nonzero_table = table._replace(matrix=(table.matrix[labeled_nodes] != 0).astype(np.int8))
    positions.update(_find_functions_of_class(nonzero_table, codes[labeled_nodes]))
    return sorted(positions)


def _find_determinants_of_class(table: FeatureTable, codes: np.ndarray) -> list[int]:
    """Return the columns with a few values that each imply one class, such as a finer or slightly outdated label."""
    labeled_nodes = np.flatnonzero(codes >= 0)
    _, class_codes, class_sizes = np.unique(codes[labeled_nodes], return_inverse=True, return_counts=True)
    baseline_error_count = len(labeled_nodes) - class_sizes.max(initial=0)
    if not baseline_error_count:
        return []
    class_count = len(class_sizes)
    max_value_count = 2 * class_count + 1
    log_label_probability = float(class_sizes @ np.log(class_sizes / len(labeled_nodes)))
    distinct_counts = _count_distinct_values(_get_dense_rows(table.matrix, labeled_nodes[:_SCREENING_ROW_COUNT]))
    candidates = np.flatnonzero((distinct_counts >= class_count) & (distinct_counts <= max_value_count))
    rows = table.matrix[:, candidates][labeled_nodes]
    if not isinstance(rows, np.ndarray):
        rows = rows.tocsc()

    label_columns = []
    for index, position in enumerate(candidates.tolist()):
        column = rows[:, index] if isinstance(rows, np.ndarray) else rows[:, [index]].toarray()[:, 0]
        values, value_codes = np.unique(column, return_inverse=True)
        if len(values) > max_value_count:
            continue
        joint_counts = np.bincount(value_codes * class_count + class_codes, minlength=len(values) * class_count)
        error_count = len(column) - joint_counts.reshape(-1, class_count).max(axis=1).sum()
        max_error_ratio = _MAX_NAMED_ERROR_RATIO if _has_label_name(table, position) else _MAX_ERROR_RATIO
        # A union bound over the maps from values to classes, the choices of misclassified rows, and the columns.
        log_choices = len(values) * math.log(class_count) + error_count * math.log(len(column) * class_count)
        log_probability = log_label_probability + log_choices + math.log(len(candidates))
        is_significant = log_probability < math.log(_MAX_EXPECTED_FALSE_MATCHES)
        if is_significant and error_count <= max_error_ratio * baseline_error_count:
            label_columns.append(position)
    return label_columns


def _find_functions_of_class(table: FeatureTable, codes: np.ndarray) -> list[int]:
    """Return the columns that are a non-constant function of the class, such as a recoding or a one-hot column.

    With few labels a column can match by chance. So the matches are returned only if at least one of them is
    statistically significant or is named like a label.
    """
    labeled_nodes = np.flatnonzero(codes >= 0)
    _, first_rows, class_codes, class_sizes = np.unique(
        codes[labeled_nodes], return_index=True, return_inverse=True, return_counts=True
    )
    class_rows = _get_dense_rows(table.matrix, labeled_nodes[first_rows])
    varies_by_class = (class_rows != class_rows[:1]).any(axis=0)
    candidates = np.flatnonzero(varies_by_class & ~np.isnan(class_rows).any(axis=0))
    screening_rows = _get_dense_rows(table.matrix, labeled_nodes[:_SCREENING_ROW_COUNT])
    discrete_column_count = int(np.count_nonzero(_count_distinct_values(screening_rows) <= len(class_sizes)))
    is_match = screening_rows[:, candidates] == class_rows[:, candidates][class_codes[:_SCREENING_ROW_COUNT]]

    label_columns = []
    is_significant = False
    for position in candidates[is_match.all(axis=0)].tolist():
        column = _get_dense_rows(table.matrix[:, [position]], labeled_nodes)[:, 0]
        if not np.array_equal(column, class_rows[class_codes, position]):
            continue
        label_columns.append(position)
        match_probability = _compute_match_probability(class_rows[:, position], class_sizes)
        if _has_label_name(table, position) or match_probability * discrete_column_count < _MAX_EXPECTED_FALSE_MATCHES:
            is_significant = True
    return label_columns if is_significant else []


def _compute_match_probability(class_values: np.ndarray, class_sizes: np.ndarray) -> float:
    """Return the probability that a random permutation of a column gives every class its value in `class_values`."""
    _, value_codes = np.unique(class_values, return_inverse=True)
    value_counts = np.bincount(value_codes, class_sizes)
    log_matching_permutations = sum(math.lgamma(count + 1) for count in value_counts)
    return math.exp(log_matching_permutations - math.lgamma(class_sizes.sum() + 1))


def _has_label_name(table: FeatureTable, position: int) -> bool:
    return table.names is not None and normalize_name(table.names[position]) in _LABEL_NAMES


def _count_distinct_values(rows: np.ndarray) -> np.ndarray:
    """Return the number of distinct values in each column."""
    return 1 + np.count_nonzero(np.diff(np.sort(rows, axis=0), axis=0), axis=0)


def _get_dense_rows(matrix: Any, rows: np.ndarray) -> np.ndarray:
    return matrix[rows] if isinstance(matrix, np.ndarray) else matrix[rows].toarray()
