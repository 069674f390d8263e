"""The plan of which known labels to hide, so that selecting a method and testing the selection never share a label.

On a graph, a node's held-out score is computed from the labels of the other folds, and their scores from its label.
Reusing those scores to test the selection would leak each label through its neighbors. So a test label is hidden from
every run that the selection is fitted to.
"""

import itertools
from typing import NamedTuple

import numpy as np

from fastgraph.graph.ids.mapping import NodeIds
from fastgraph.labels.methods.base import ClassificationTask
from fastgraph.seeds import make_generator

_MIN_LABEL_COUNT = 10
_MAX_LISTED_CLASSES = 5

_FOLD_COUNT = 5
_REDUCED_FOLD_COUNT = 3
_MAX_FULL_FOLD_EDGE_COUNT = 250_000

# With enough labels, one run that hides a quarter of them replaces the nested runs.
_MIN_HOLDOUT_LABEL_COUNT = 2500
_MIN_COSTLY_HOLDOUT_LABEL_COUNT = 1000
_COSTLY_RUN_WORK = 500_000
"""A run is costly if the number of edges times the number of classes exceeds this."""
_HOLDOUT_DIVISOR = 4
_MAX_HOLDOUT_SIZE = 4000


class HeldOutSamples(NamedTuple):
    """Sample i is the score of the node `plan.nodes[positions[i]]` in the run `plan.run_codes[runs[i]]`."""

    runs: np.ndarray
    positions: np.ndarray


class OuterFold(NamedTuple):
    """A repetition of the selection on `train`, which is tested on `test`."""

    train: HeldOutSamples
    test: HeldOutSamples


class ValidationPlan(NamedTuple):
    """The runs that each method performs, and how their scores are used."""

    nodes: np.ndarray
    """The known nodes that some run hides."""
    run_codes: list[np.ndarray]
    """For each run, the class codes of all nodes, with -1 for the hidden ones."""
    samples: HeldOutSamples
    """One sample for each of `nodes`, to which the final selection is fitted."""
    outer_folds: list[OuterFold]
    """Together, these test each of `nodes` once."""


def plan_validation(
    task: ClassificationTask, classes: NodeIds, codes: np.ndarray
) -> tuple[ValidationPlan | None, list[str]]:
    """Return the plan, or `None` if the labels do not allow validation, and notes on what cannot be validated."""
    class_sizes = np.bincount(codes[codes >= 0], minlength=len(classes))
    if np.count_nonzero(class_sizes) == 1:
        only_class = classes.values.tolist()[class_sizes.argmax()]
        return None, [f"The only known class is {only_class!r}: nothing to validate."]

    notes = []
    if singleton_classes := classes.values[class_sizes == 1].tolist():
        names = ", ".join(map(repr, singleton_classes[:_MAX_LISTED_CLASSES]))
        if len(singleton_classes) > _MAX_LISTED_CLASSES:
            names += f" and {len(singleton_classes) - _MAX_LISTED_CLASSES:,} more"
        notes.append(f"Classes with one known node, which cannot be validated: {names}.")
    usable_sizes = class_sizes[class_sizes > 1]
    if usable_sizes.sum() < _MIN_LABEL_COUNT or len(usable_sizes) < 2:
        return None, ["Too few labels to compare methods, estimate accuracy or calibrate the probabilities.", *notes]
    return plan_folds(task, codes), notes


def plan_folds(task: ClassificationTask, codes: np.ndarray) -> ValidationPlan:
    """Plan nested cross-validation, or a single holdout run if there are many labels. Both are stratified."""
    rng = make_generator(task.seed, "label folds")
    nodes = rng.permutation(np.flatnonzero(codes >= 0))
    nodes = nodes[np.argsort(codes[nodes], kind="stable")]  # Evenly spaced nodes are now a stratified sample.
    is_costly = task.graph.n_edges * task.class_count > _COSTLY_RUN_WORK
    is_single_run = len(nodes) >= (_MIN_COSTLY_HOLDOUT_LABEL_COUNT if is_costly else _MIN_HOLDOUT_LABEL_COUNT)

    if is_single_run:
        holdout_size = min(len(nodes) // _HOLDOUT_DIVISOR, _MAX_HOLDOUT_SIZE)
        positions = (np.arange(holdout_size) + rng.random()) * len(nodes) / holdout_size
        nodes = nodes[positions.astype(np.int64)]
        folds = range(_FOLD_COUNT)
        hidden_folds_by_run = [set(folds)]
    else:
        folds = range(_REDUCED_FOLD_COUNT if task.graph.n_edges > _MAX_FULL_FOLD_EDGE_COUNT else _FOLD_COUNT)
        # One run for each fold and one for each pair of folds.
        hidden_folds_by_run = [set(pair) for pair in itertools.combinations_with_replacement(folds, 2)]
    node_folds = np.arange(len(nodes)) % len(folds)

    run_codes = []
    for hidden_folds in hidden_folds_by_run:
        visible_codes = codes.copy()
        visible_codes[nodes[np.isin(node_folds, list(hidden_folds))]] = -1
        run_codes.append(visible_codes)

    def select_samples(is_selected: np.ndarray, other_hidden_folds: set[int]) -> HeldOutSamples:
        """Take each selected node from the run that hides its own fold and `other_hidden_folds`."""
        run_by_fold = [0 if is_single_run else hidden_folds_by_run.index({fold} | other_hidden_folds) for fold in folds]
        return HeldOutSamples(np.array(run_by_fold)[node_folds[is_selected]], np.flatnonzero(is_selected))

    outer_folds = [
        OuterFold(train=select_samples(node_folds != fold, {fold}), test=select_samples(node_folds == fold, set()))
        for fold in folds
    ]
    return ValidationPlan(nodes, run_codes, select_samples(np.ones(len(nodes), bool), set()), outer_folds)
