"""The common last stage of `classify_nodes` and `smooth_predictions`: select a blend, and run it on all labels."""

import itertools
from collections.abc import Sequence

import numpy as np

from fastgraph.graph.ids.mapping import NodeIds
from fastgraph.labels.classification_result import Classification
from fastgraph.labels.decision import choose_most_probable_classes
from fastgraph.labels.methods.base import Candidate, ClassScorer, list_candidates
from fastgraph.labels.model_selection.blending import Blend
from fastgraph.labels.model_selection.folds import ValidationPlan
from fastgraph.labels.model_selection.selection import Selection, estimate_class_prior, select_blend

_MIN_SHRINK_FACTOR = 0.01


def select_and_classify(
    scorers: Sequence[ClassScorer],
    classes: NodeIds,
    codes: np.ndarray,
    plan: ValidationPlan | None,
    max_blend_size: int,
    notes: list[str],
) -> Classification:
    """Classify with a blend of up to `max_blend_size` candidates, or with the first candidate if `plan` is `None`."""
    graph = scorers[0].task.graph
    if plan is None:
        selection = Selection(Blend.create_uncalibrated(len(classes)), validation=None, candidates=[])
    else:
        selection = select_blend(scorers, codes, plan, max_blend_size)
    candidates = list_candidates(scorers)
    members = [candidates[index] for index in selection.blend.members]
    probabilities, has_evidence = _predict_probabilities(scorers, members, codes, selection.blend)

    is_known = codes >= 0
    predicted_codes = np.where(is_known, codes, choose_most_probable_classes(graph, probabilities, has_evidence))
    validation = selection.validation
    if validation is not None and validation.has_signal is False:
        _shrink_confidence(probabilities, has_evidence & ~is_known, min(validation.accuracy, validation.baseline))
    probabilities[~has_evidence] = estimate_class_prior(codes, len(classes))
    known_nodes = np.flatnonzero(is_known)
    probabilities[known_nodes] = 0
    probabilities[known_nodes, codes[known_nodes]] = 1

    if unreached_count := len(codes) - np.count_nonzero(has_evidence | is_known):
        notes = [*notes, f"Nodes left undecided because no label reaches them: {unreached_count:,}."]
    weights = selection.blend.relative_weights.tolist()
    chosen = [{**member, "weight": weight} for member, weight in zip(members, weights, strict=True)]
    return Classification(
        graph=graph,
        classes=classes.values,
        scores=probabilities,
        codes=predicted_codes,
        converged=all(scorer.converged for scorer in scorers),
        iterations=max(scorer.iterations for scorer in scorers),
        chosen=sorted(chosen, key=lambda member: -member["weight"]),
        candidates=selection.candidates,
        validation=validation,
        notes=notes,
    )


def _predict_probabilities(
    scorers: Sequence[ClassScorer], members: list[Candidate], codes: np.ndarray, blend: Blend
) -> tuple[np.ndarray, np.ndarray]:
    """Run the `members` of `blend` on `codes`, one at a time, and return `blend.predict_probabilities`."""
    score_iterators = []
    for scorer in scorers:
        if settings := [member for member in members if member in scorer.settings]:
            score_iterators.append(scorer.iterate_scores(codes, settings))
    return blend.predict_probabilities(itertools.chain.from_iterable(score_iterators), len(codes))


def _shrink_confidence(probabilities: np.ndarray, is_predicted: np.ndarray, accuracy: float) -> None:
    """Move `probabilities` toward uniform until the mean confidence is `accuracy`, keeping the order of classes."""
    uniform = 1 / probabilities.shape[1]
    confidence = probabilities[is_predicted].max(axis=1).mean() if is_predicted.any() else uniform
    if confidence > max(accuracy, uniform):
        factor = max((accuracy - uniform) / (confidence - uniform), _MIN_SHRINK_FACTOR)
        probabilities[:] = uniform + factor * (probabilities - uniform)
