"""Correct and Smooth on the class probabilities of the user's model."""

from collections.abc import Hashable, Iterable

import numpy as np

from fastgraph.coercion import columns
from fastgraph.errors import InputError, check_count, check_fraction, check_number
from fastgraph.execution.threads import use_shared_pool
from fastgraph.features.aggregation import sum_last_axis
from fastgraph.features.alignment import align_features, validate_features
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.graph.ids.mapping import NodeIds
from fastgraph.graph.ids.numbering import factorize_ids
from fastgraph.labels.classification_result import Classification
from fastgraph.labels.inputs import encode_known_labels
from fastgraph.labels.methods.base import ClassificationTask
from fastgraph.labels.methods.correct_and_smooth import DEFAULT_ALPHA, CorrectAndSmooth, measure_neighbor_agreement
from fastgraph.labels.model_selection.folds import plan_validation
from fastgraph.labels.prediction import select_and_classify
from fastgraph.protocols import FeaturesLike, LabelsLike

_CANDIDATE_ALPHAS = (0.0, 0.5, DEFAULT_ALPHA, 0.95)
_MIN_NEIGHBOR_AGREEMENT = 0.15
_MAX_ROW_SUM_ERROR = 0.05


@use_shared_pool()
def smooth_predictions(
    graph: Graph,
    probabilities: FeaturesLike,
    known: LabelsLike,
    classes: Iterable[Hashable] | None = None,
    *,
    alpha: float | None = None,
    out_of_sample: bool = False,
    seed: int = 0,
    min_confidence: float = 0.0,
) -> Classification:
    r"""Improve the class probabilities of another model with the graph, by Correct and Smooth.

    Let :math:`Z` be `probabilities` and :math:`Y` the one-hot known labels. The errors :math:`E` are :math:`Y - Z` at
    known nodes and zero elsewhere. With :math:`S = D^{-1/2} A D^{-1/2}` as in `propagate_labels`,

    .. math:: P = (1 - \alpha) (I - \alpha S)^{-1}, \qquad C = \max(Z + P E, 0).

    The rows of known nodes in :math:`C` are replaced by those of :math:`Y`, and the result is :math:`P C` with each
    row normalized to sum to 1. :math:`P` is approximated by a series of 10 hops.

    Parameters
    ----------
    graph : Graph
        An undirected graph, which may be weighted or bipartite.
    probabilities : array_like, sparse matrix, mapping or table
        A row for each node and a column for each class, in any form that `classify_nodes` accepts for `features`.
    known : mapping, pandas.Series, table or array_like
        The known labels, as for `classify_nodes`.
    classes : sequence, optional
        The class of each column, such as `model.classes_`. The default is the column names of a table, or else the
        sorted classes of `known`.
    alpha : float, optional
        How far errors and probabilities propagate, strictly between 0 and 1. With `out_of_sample`, it is selected by
        default. Otherwise the default is 0.8, or no smoothing if neighbors do not tend to have the same class.
    out_of_sample : bool, default False
        Whether the model scored each known node without having seen its label, as with `cross_val_predict`. Only
        then are the known labels used to select `alpha`, calibrate the result and estimate its accuracy.
    seed : int, default 0
        The seed of the validation folds.
    min_confidence : float, default 0.0
        Leave a node undecided if its largest probability is below this.

    Returns
    -------
    Classification
        The class and the smoothed probabilities of each node.

    Raises
    ------
    InputError
        If `graph` is directed, no node has a label, a row of `probabilities` has a negative value or does not sum
        to 1, the columns do not match the classes, or a setting is out of range.
    UnknownNodeError
        If `known` has an id that is not in `graph`.

    References
    ----------
    - Huang, He, Singh, Lim and Benson (2021).

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.Graph.from_edges([(0, 1), (1, 2), (3, 4), (4, 5)])
    >>> probabilities = [[0.9, 0.1], [0.8, 0.2], [0.4, 0.6], [0.3, 0.7], [0.2, 0.8], [0.1, 0.9]]
    >>> fg.smooth_predictions(graph, probabilities, {0: "a", 5: "b"}).labels.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """
    sorted_classes, codes, matrix = _align_probabilities(graph, probabilities, known, classes)
    task = ClassificationTask(graph, len(sorted_classes), check_count("seed", seed, 0))
    check_number("min_confidence", min_confidence, high=1)
    if out_of_sample:
        plan, notes = plan_validation(task, sorted_classes, codes)
    else:
        plan = None
        notes = ["Accuracy is not estimated, since the model may have been trained on the known labels."]

    if alpha is not None:
        alphas = [check_fraction("alpha", alpha)]
    elif plan:
        alphas = list(_CANDIDATE_ALPHAS)
    elif measure_neighbor_agreement(task, matrix, codes) >= _MIN_NEIGHBOR_AGREEMENT:
        alphas = [DEFAULT_ALPHA]
    else:
        alphas = [0.0]
        notes.append("Neighbors do not tend to share a class, so the probabilities were not smoothed.")

    scorer = CorrectAndSmooth(task, matrix, alphas)
    return select_and_classify([scorer], sorted_classes, codes, plan, len(alphas), notes).confident(min_confidence)


def _align_probabilities(
    graph: Graph, probabilities: FeaturesLike, known: LabelsLike, column_classes: Iterable[Hashable] | None
) -> tuple[NodeIds, np.ndarray, np.ndarray]:
    """Return the sorted classes, the codes of `known` among them, and normalized rows with columns in that order."""
    table = align_features(check_graph(graph), probabilities)
    matrix = validate_features(graph, table)
    if not isinstance(matrix, np.ndarray):
        matrix = matrix.toarray()
    if column_classes is None and table.names is not None and not _is_polars_default(table.names):
        column_classes = table.names

    if column_classes is None:
        classes, codes = encode_known_labels(graph, known)
        column_codes = np.arange(len(classes))
    else:
        classes, codes, column_codes = _encode_with_column_classes(graph, known, column_classes)
    if matrix.shape[1] != len(classes):
        raise InputError(f"the probabilities have {matrix.shape[1]} columns for {len(classes)} classes; pass classes=")

    row_sums = sum_last_axis(matrix)
    is_invalid = (matrix < 0).any(axis=1) | (np.abs(row_sums[:, 0] - 1) > _MAX_ROW_SUM_ERROR)
    if is_invalid.any():
        node = columns.get_value(graph.ids.column, int(is_invalid.argmax()))
        raise InputError(f"the probabilities of node {node!r} must not be negative and must sum to 1")
    return classes, codes, (matrix / row_sums)[:, np.argsort(column_codes)]


def _is_polars_default(column_names: list[Hashable]) -> bool:
    """Return whether these are the names that polars gives to unnamed columns."""
    return column_names == [f"column_{index}" for index in range(len(column_names))]


def _encode_with_column_classes(
    graph: Graph, known: LabelsLike, column_classes: Iterable[Hashable]
) -> tuple[NodeIds, np.ndarray, np.ndarray]:
    """Return the sorted `column_classes`, and the code among them of each node and of each column."""
    # If a column is for the class -1, then -1 in `known` does not mean "unknown".
    has_class_minus_one = -1 in columns.as_list(columns.as_column(column_classes))
    known_classes, known_codes = encode_known_labels(graph, known, exact=has_class_minus_one)
    classes, (column_codes,) = factorize_ids(columns.as_column(column_classes))
    if len(classes) < len(column_codes):
        duplicate = classes.values.tolist()[np.bincount(column_codes).argmax()]
        raise InputError(f"the class {duplicate!r} names two columns")
    new_codes = classes.find(known_classes.column)
    if new_codes.min() < 0:
        missing = known_classes.values.tolist()[new_codes.argmin()]
        raise InputError(f"the known class {missing!r} has no column of probabilities; name the columns with classes=")
    return classes, np.where(known_codes >= 0, new_codes[known_codes], known_codes), column_codes
