"""Node classification by the methods that perform best on held-out known labels."""

from collections.abc import Hashable, Sequence
from typing import Any

from fastgraph.errors import InputError, check_count, check_fraction, check_number
from fastgraph.execution.threads import use_shared_pool
from fastgraph.graph.graph import Graph
from fastgraph.labels.classification_result import Classification
from fastgraph.labels.inputs import encode_known_labels, require_label_memory
from fastgraph.labels.leakage import describe_label_columns, prepare_label_features
from fastgraph.labels.methods import diffusion
from fastgraph.labels.methods.base import ClassificationTask, ClassScorer, list_candidates
from fastgraph.labels.methods.block_model import BlockModel, get_max_class_count
from fastgraph.labels.methods.compatibility import Compatibility
from fastgraph.labels.methods.correct_and_smooth import DEFAULT_ALPHA
from fastgraph.labels.methods.degree import Degree
from fastgraph.labels.methods.features import FeatureModel
from fastgraph.labels.methods.harmonic import Harmonic
from fastgraph.labels.model_selection.folds import plan_validation
from fastgraph.labels.prediction import select_and_classify
from fastgraph.protocols import Classifier, FeaturesLike, LabelsLike

METHODS = (*diffusion.DIFFUSION_METHODS, "harmonic", "compatibility", "block_model", "degree", "features")

_SCORE_MATRIX_COUNT = 6
_MAX_BLEND_SIZE = 8
_MAX_LARGE_GRAPH_BLEND_SIZE = 3


@use_shared_pool()
def classify_nodes(
    graph: Graph,
    known: LabelsLike,
    features: FeaturesLike | None = None,
    seed: int = 0,
    *,
    method: str | Sequence[str] = "auto",
    alpha: float | None = None,
    estimator: Classifier | None = None,
    min_confidence: float = 0.0,
) -> Classification:
    """Predict class probabilities for every node, with the methods that perform best on held-out labels.

    Each candidate method scores known nodes whose labels are hidden from it. A logistic model with non-negative
    weights selects, combines and calibrates the candidates, and nested cross-validation estimates the accuracy of
    that whole selection. Known nodes keep their class. A node is undecided if it has no evidence or if its best
    classes tie.

    Parameters
    ----------
    graph : Graph
        An undirected graph, which may be weighted or bipartite.
    known : mapping, pandas.Series, table or array_like
        The known labels: `{node: class}`, a Series indexed by node, a table of node and class, or an array in the
        order of `graph.nodes` with `None` or NaN for unknown nodes. Classes may be any hashable values.
    features : array_like, sparse matrix, mapping or table, optional
        A row of numbers for each node: a dense or SciPy sparse matrix in the order of `graph.nodes`, `{node: row}`,
        or a pandas, polars or Arrow table with node ids. Columns that only restate the labels are excluded.
    seed : int, default 0
        The seed of the folds and the random initializations.
    method : str or list of str, default "auto"
        One method to use alone, a list of methods to select among and combine, or "auto" for all that are
        affordable on this graph. The methods are "one_step", "two_step", "balanced_one_step", "balanced_two_step",
        "harmonic", "compatibility", "block_model", "degree" and "features".
    alpha : float, optional
        How far labels propagate, strictly between 0 and 1, in the methods that have this setting. By default it is
        selected too.
    estimator : scikit-learn classifier, optional
        A classifier with `predict_proba` to fit to `features`, instead of logistic regression. It is not modified.
    min_confidence : float, default 0.0
        Leave a node undecided if its largest probability is below this.

    Returns
    -------
    Classification
        The class and the probabilities of each node. Its `summary()` gives the chosen methods, their estimated
        accuracy, and whether the predictions are better than chance.

    Raises
    ------
    InputError
        If `graph` is directed, no node has a label, a node has two classes, a setting is out of range, or `method`,
        `features` and `estimator` are inconsistent.
    UnknownNodeError
        If `known` has an id that is not in `graph`.
    MemoryError
        If the scores would not fit in memory.

    References
    ----------
    - Label propagation: Zhou, Bousquet, Lal, Weston and Schölkopf (2004).
    - "harmonic": Zhu, Ghahramani and Lafferty (2003).
    - "compatibility": Gatterbauer, Günnemann, Koutra and Faloutsos (2015).
    - "block_model": Decelle, Krzakala, Moore and Zdeborová (2011).
    - Correct and Smooth, in "features": Huang, He, Singh, Lim and Benson (2021).

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph, labels = fg.datasets.block_model("disassortative")
    >>> known = {node: labels[node] for node in range(0, 500, 5)}
    >>> result = fg.classify_nodes(graph, known)
    >>> result.has_signal
    True
    >>> bool((result.labels == labels).mean() > 0.99)
    True
    """
    classes, codes = encode_known_labels(graph, known)
    require_label_memory(graph, len(classes), _SCORE_MATRIX_COUNT)
    task = ClassificationTask(graph, len(classes), check_count("seed", seed, 0))
    check_number("min_confidence", min_confidence, high=1)
    if alpha is not None:
        alpha = check_fraction("alpha", alpha)
    is_auto = isinstance(method, str) and method == "auto"
    if is_auto:
        method_names = [name for name in METHODS if features is not None or name != "features"]
    else:
        method_names = _parse_method_names(method, has_features=features is not None)
    if estimator is not None and features is None:
        raise InputError("an estimator needs features to learn from")

    feature_matrix = None
    label_columns: list[Hashable] = []
    if features is not None:
        feature_matrix, label_columns = prepare_label_features(graph, features, codes)
        if feature_matrix is None:
            method_names.remove("features")
        if not method_names:
            raise InputError(f"the features hold only the labels themselves, in the columns {label_columns}")

    plan, notes = plan_validation(task, classes, codes)
    if label_columns:
        notes.append(describe_label_columns(label_columns))
    if plan is None:
        method_names = [_choose_fallback_method(method_names, is_auto)]
        alpha = alpha or DEFAULT_ALPHA
        if is_auto and len(classes) > 1:
            notes.append("Neighbors were assumed to be alike.")

    run_count = len(plan.run_codes) if plan else 0
    scorers = _create_graph_scorers(task, method_names, alpha, run_count, is_auto)
    if "features" in method_names:
        scorers.append(FeatureModel(task, feature_matrix, estimator, alpha))
    tried_names = {candidate["method"] for candidate in list_candidates(scorers)}
    if skipped_names := [name for name in method_names if name not in tried_names]:
        notes.append(f"Not tried, for the cost at this size: {', '.join(skipped_names)}.")

    result = select_and_classify(scorers, classes, codes, plan, _get_max_blend_size(task, method_names), notes)
    return result.confident(min_confidence)


def _parse_method_names(method: str | Sequence[str], has_features: bool) -> list[str]:
    """Return the distinct names in an explicit `method`, which include "features" exactly if there are features."""
    names: list[Any] = list(method) if isinstance(method, list | tuple) and method else [method]
    for name in names:
        if not (isinstance(name, str) and name in METHODS):
            raise InputError(f'unknown method {name!r}; use "auto" or choose from {", ".join(METHODS)}')
    if "features" in names and not has_features:
        raise InputError('the method "features" needs features')
    if has_features and "features" not in names:
        raise InputError(f'the method {method!r} would ignore the features; add "features" or leave them out')
    return list(dict.fromkeys(names))


def _choose_fallback_method(method_names: list[str], is_auto: bool) -> str:
    """Return the method to use when the labels do not allow validation."""
    if "features" in method_names:
        return "features"
    return "balanced_one_step" if is_auto else method_names[0]


def _get_max_blend_size(task: ClassificationTask, method_names: list[str]) -> int:
    if len(method_names) == 1 and method_names != ["features"]:
        return 1  # A single graph method is only calibrated, so its ranking of the classes is unchanged.
    return _MAX_LARGE_GRAPH_BLEND_SIZE if task.is_large else _MAX_BLEND_SIZE


def _create_graph_scorers(
    task: ClassificationTask, method_names: Sequence[str], alpha: float | None, run_count: int, is_auto: bool
) -> list[ClassScorer]:
    """Create the named methods that need no features. If `is_auto`, omit those too costly for `run_count` runs."""
    scorers: list[ClassScorer] = []
    if diffusion_names := [name for name in diffusion.DIFFUSION_METHODS if name in method_names]:
        scorers.append(diffusion.Diffusion(task, diffusion_names, alpha, run_count))
    # These two methods cannot share passes between validation runs, and learn little from few labels on a large graph.
    is_too_costly = is_auto and task.is_large and run_count > 1
    if "harmonic" in method_names and not is_too_costly:
        scorers.append(Harmonic(task))
    if "compatibility" in method_names and not is_too_costly:
        scorers.append(Compatibility(task))
    if "block_model" in method_names:
        block_model = BlockModel(task, run_count, is_required=not is_auto)
        if block_model.settings:
            scorers.append(block_model)
        elif not is_auto:
            limit = get_max_class_count(task.graph)
            raise InputError(f"block_model takes at most {limit} classes on this graph, not {task.class_count}")
    if "degree" in method_names:
        scorers.append(Degree(task))
    return scorers
