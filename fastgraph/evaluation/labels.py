"""Evaluate node classifiers on held-out labels."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fastgraph.coercion import columns
from fastgraph.errors import InputError, check_count, check_fraction
from fastgraph.evaluation.arguments import check_repeats
from fastgraph.evaluation.experiments import run_trials
from fastgraph.evaluation.label_report import LabelReport
from fastgraph.evaluation.reports.result import get_graph_settings
from fastgraph.evaluation.splits.nodes import (
    DEFAULT_LABELED_FRACTION,
    NodeSplit,
    mask_held_out_nodes,
    resolve_known_mask,
    sample_known_mask,
)
from fastgraph.evaluation.statistics import summarize_repeats
from fastgraph.features.alignment import align_features
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.graph.ids.mapping import NodeIds
from fastgraph.graph.node_classes import encode_node_classes
from fastgraph.labels.leakage import find_label_columns
from fastgraph.labels.propagation import propagate_labels
from fastgraph.labels.result import UNDECIDED, NodeLabels
from fastgraph.links.scoring import get_method_name
from fastgraph.protocols import DaskClient, FeaturesLike, LabelsLike, NodeClassifier, NodesLike

_DEFAULT_ALPHA = 0.1
_REPEAT_BYTES_PER_NODE = 9
"""A repeat keeps a boolean mask and a prediction of up to 8 bytes for each node."""


class _LabelTrial(NamedTuple):
    """One repeat. `method` is `None` for label propagation, and `options` are its keyword arguments."""

    classes: NodeIds
    codes: np.ndarray
    is_known: np.ndarray
    method: str | NodeClassifier | None
    options: dict[str, Any]


def evaluate_labels(
    graph: Graph,
    labels: LabelsLike,
    labelled_fraction: float | None = None,
    repeats: int = 1,
    seed: int = 0,
    *,
    alpha: float | None = None,
    two_step: bool = False,
    method: str | NodeClassifier | None = None,
    features: FeaturesLike | None = None,
    stratify: bool = False,
    known: NodeSplit | NodesLike | None = None,
    client: DaskClient | None = None,
) -> LabelReport:
    r"""Give a node classifier some of the labels, and measure its accuracy on the others.

    An undecided node counts as an error. With :math:`C` the classes that have a held-out node,

    .. math:: \text{macro F1} = \frac{1}{|C|} \sum_{c \in C} \frac{2\,TP_c}{2\,TP_c + FP_c + FN_c}

    Parameters
    ----------
    graph : Graph
        The graph whose nodes are classified.
    labels : dict, Series, table or array
        The true classes of all nodes or of some.
    labelled_fraction : float, optional
        The fraction of `labels` that the method receives, 0.2 by default. Each repeat samples them as `split_nodes`
        does.
    repeats : int, default 1
        The number of random splits to average.
    seed : int, default 0
        The random seed.
    alpha : float, optional
        The `alpha` of `propagate_labels`, 0.1 by default. Only for the default method.
    two_step : bool, default False
        The `two_step` of `propagate_labels`. Only for the default method.
    method : str or callable, optional
        A method name of `classify_nodes`, such as "auto", or a function `f(graph, known)` that returns a class for
        each node. By default, `propagate_labels`.
    features : table, matrix or dict, optional
        Node features, which `method` receives as `features=`. Columns that restate the labels are removed.
    stratify : bool, default False
        Apply `labelled_fraction` to each class separately.
    known : NodeSplit, ids or mask, optional
        A fixed set of nodes whose labels the method receives: a result of `split_nodes`, distinct ids, or a boolean
        mask in the order of `graph.nodes`.
    client : dask.distributed.Client, optional
        Its workers share the repeats.

    Returns
    -------
    LabelReport
        The accuracy, the macro F1 and the confusion matrix.

    Raises
    ------
    InputError
        If options conflict, no label would be known or none held out, or `method` predicts a class that `labels` lacks.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph, labels = fg.datasets.block_model("disassortative")
    >>> fg.evaluate_labels(graph, labels, two_step=True).accuracy > 0.99
    True
    """
    classes, codes = encode_node_classes(check_graph(graph), labels)
    repeats = check_repeats(repeats, _REPEAT_BYTES_PER_NODE * graph.n_nodes)
    seed = check_count("seed", seed, 0)
    is_named_method = isinstance(method, str)
    features, label_columns = _remove_label_columns(graph, features, codes, is_named_method)
    method_name, options = _resolve_method_options(method, alpha, two_step, features)

    settings = {"kind": graph.kind, **get_graph_settings(graph)}
    if known is None:
        fraction = DEFAULT_LABELED_FRACTION if labelled_fraction is None else labelled_fraction
        known_masks = [sample_known_mask(codes, fraction, stratify, seed, repeat) for repeat in range(repeats)]
        settings |= {"split": "stratified" if stratify else "random", "labelled_fraction": fraction}
    elif labelled_fraction is not None or stratify or repeats > 1:
        raise InputError("known= fixes the split; leave out labelled_fraction, stratify and repeats")
    else:
        known_masks = [resolve_known_mask(graph, codes, known)]
        settings["split"] = "given"
    settings |= options | {"features": features is not None, "repeats": repeats, "seed": seed}
    if label_columns:
        settings["label_columns_left_out"] = label_columns

    trials = []
    for repeat, is_known in enumerate(known_masks):
        trial_options = {**options, "seed": seed + repeat} if is_named_method else options
        trials.append(_LabelTrial(classes, codes, is_known, method, trial_options))
    predictions = run_trials(_run_label_trial, graph, trials, "repeats", client)

    repeat_metrics = []
    undecided_count = 0
    for is_known, prediction in zip(known_masks, predictions, strict=True):
        is_held_out = mask_held_out_nodes(codes, is_known)
        y_true = codes[is_held_out]
        y_pred = prediction[is_held_out]
        majority_code = int(np.bincount(codes[is_known]).argmax())
        repeat_metrics.append(_compute_metrics(y_true, y_pred, len(classes), majority_code))
        undecided_count += int(np.count_nonzero(y_pred == UNDECIDED))
    # A whole mean stays an integer, so that it is displayed without decimals.
    mean_undecided = undecided_count / repeats if undecided_count % repeats else undecided_count // repeats
    summary = summarize_repeats(repeat_metrics)
    row = {"method": method_name, **summary, "undecided": mean_undecided, "held_out": len(y_true)}
    return LabelReport([row], settings, graph, classes.values, codes, known_masks, predictions, repeat_metrics)


def _run_label_trial(graph: Graph, trial: _LabelTrial) -> np.ndarray:
    """Return the index in `trial.classes` of each node's predicted class, or `UNDECIDED`."""
    known: Any = NodeSplit(graph, trial.classes, trial.codes, trial.is_known).known
    prediction: Any
    if trial.method is None:
        prediction = propagate_labels(graph, known, **trial.options)
    elif isinstance(trial.method, str):
        from fastgraph.labels.classification import classify_nodes

        prediction = classify_nodes(graph, known, method=trial.method, **trial.options)
    else:
        prediction = trial.method(graph, known, **trial.options)
    return _encode_prediction(graph, prediction, trial.classes, get_method_name(trial.method))


def _encode_prediction(graph: Graph, prediction: Any, true_classes: NodeIds, method_name: str) -> np.ndarray:
    if isinstance(prediction, NodeLabels):
        predicted_classes = prediction.classes.tolist()
        codes = prediction.codes
    else:
        class_ids, codes = encode_node_classes(graph, prediction, f"the result of {method_name}", exact=True)
        predicted_classes = class_ids.values.tolist()
    class_indices = true_classes.find(columns.as_column(predicted_classes))
    for predicted_class, index in zip(predicted_classes, class_indices, strict=True):
        if index < 0 and predicted_class != UNDECIDED:
            raise InputError(f"{method_name} gave the class {predicted_class!r}, which no label has")
    return np.append(class_indices, UNDECIDED)[codes]  # The code -1 selects the appended value.


def _remove_label_columns(graph: Graph, features: Any, codes: np.ndarray, is_built_in: bool) -> tuple[Any, list[Any]]:
    """Return `features` without the columns that restate the labels, and the names of those columns.

    The detection uses all labels, not only the known ones. A table keeps its type, which a user's function expects.
    """
    if features is None:
        return None, []
    try:
        table = align_features(graph, features)
    except InputError:
        if is_built_in:
            raise
        return features, []  # A function may take features of any form.
    label_indices = find_label_columns(table, codes)
    if not label_indices:
        return features, []
    label_names = [table.get_column_name(index) for index in label_indices]
    column_count = table.matrix.shape[1]
    if len(label_indices) == column_count:
        if is_built_in:
            raise InputError(f"the features hold only the labels themselves, in the columns {label_names}")
        return features, []  # A function that receives only the labels can only be meant as an oracle.
    if table.names is not None:
        is_pandas = hasattr(features, "iloc")
        remaining_table = features.drop(columns=label_names) if is_pandas else features.drop(label_names)
        return remaining_table, label_names
    matrix = table.matrix[:, np.setdiff1d(np.arange(column_count), label_indices)]
    if isinstance(features, Mapping):
        return dict(zip(graph.nodes.tolist(), matrix, strict=True)), label_names
    return matrix, label_names


def _resolve_method_options(
    method: str | NodeClassifier | None, alpha: float | None, two_step: bool, features: FeaturesLike | None
) -> tuple[str, dict[str, Any]]:
    """Return the name of `method` in the report, and its keyword arguments."""
    if method is None:
        if features is not None:
            raise InputError('propagation uses no features; pass method="auto" to use them')
        alpha = check_fraction("alpha", _DEFAULT_ALPHA if alpha is None else alpha)
        name = "two-step propagation" if two_step else "one-step propagation"
        return name, {"alpha": alpha, "two_step": bool(two_step)}
    if not (isinstance(method, str) or callable(method)):
        raise InputError(f"method must be a name or a function f(graph, known), not {method!r}")
    name = method if isinstance(method, str) else get_method_name(method)
    if alpha is not None or two_step:
        raise InputError(f"alpha and two_step are settings of the default method, not of {name}")
    return name, {} if features is None else {"features": features}


def _compute_metrics(y_true: np.ndarray, y_pred: np.ndarray, class_count: int, majority_code: int) -> dict[str, float]:
    correct_counts = np.bincount(y_true[y_true == y_pred], minlength=class_count)
    true_counts = np.bincount(y_true, minlength=class_count)
    predicted_counts = np.bincount(y_pred[y_pred >= 0], minlength=class_count)
    is_present = true_counts > 0
    f1_scores = 2 * correct_counts[is_present] / (true_counts + predicted_counts)[is_present]
    return {
        "accuracy": float(correct_counts.sum() / len(y_true)),
        "macro_f1": float(np.mean(f1_scores)),
        "majority_accuracy": float(true_counts[majority_code] / len(y_true)),
    }
