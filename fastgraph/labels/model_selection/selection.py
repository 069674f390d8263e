"""Selection of a blend of candidates by their held-out scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastgraph.execution.progress import track_progress
from fastgraph.labels.decision import choose_most_probable_classes
from fastgraph.labels.methods.base import Candidate, ClassScorer, list_candidates
from fastgraph.labels.model_selection.blending import Blend, fit_blend
from fastgraph.labels.model_selection.folds import HeldOutSamples, ValidationPlan
from fastgraph.labels.model_selection.validation import Validation, evaluate_predictions

_CLASS_PSEUDOCOUNT = 0.5


class Selection(NamedTuple):
    """A blend, the held-out performance of selecting it, and all candidates with the "accuracy" of each alone."""

    blend: Blend
    validation: Validation | None
    candidates: list[Candidate]


def estimate_class_prior(codes: np.ndarray, class_count: int) -> np.ndarray:
    """Return each class's fraction of the known labels, smoothed so that none is zero."""
    counts = np.bincount(codes[codes >= 0], minlength=class_count) + _CLASS_PSEUDOCOUNT
    return counts / counts.sum()


def select_blend(
    scorers: Sequence[ClassScorer], codes: np.ndarray, plan: ValidationPlan, max_blend_size: int
) -> Selection:
    """Run `plan` with every scorer, test the selection on its outer folds, and fit the final blend."""
    task = scorers[0].task
    y_true = codes[plan.nodes]
    prior = estimate_class_prior(codes, task.class_count)
    tracked_scorers = track_progress(scorers, "trying methods", len(scorers))
    scores = np.concatenate([scorer.score_held_out(plan.run_codes, plan.nodes) for scorer in tracked_scorers], axis=1)
    run_has_class = np.array([np.bincount(run[run >= 0], minlength=task.class_count) > 0 for run in plan.run_codes])

    def gather_scores(samples: HeldOutSamples) -> np.ndarray:
        """Return the scores with the shape (candidates, samples, classes)."""
        return scores[samples.runs, :, samples.positions].swapaxes(0, 1)

    def fit_to_samples(samples: HeldOutSamples) -> Blend:
        # No method can predict a class of which its run has no example, so such samples are uninformative.
        is_predictable = run_has_class[samples.runs, y_true[samples.positions]]
        if is_predictable.any():
            samples = HeldOutSamples(samples.runs[is_predictable], samples.positions[is_predictable])
        return fit_blend(gather_scores(samples), y_true[samples.positions], prior, max_blend_size)

    probabilities = np.empty((len(y_true), task.class_count))
    has_evidence = np.empty(len(y_true), bool)
    for train, test in plan.outer_folds:
        blend = fit_to_samples(train)
        member_scores = gather_scores(test)[blend.members]
        fold_probabilities, fold_has_evidence = blend.predict_probabilities(member_scores, len(test.positions))
        probabilities[test.positions] = fold_probabilities
        has_evidence[test.positions] = fold_has_evidence
    y_pred = choose_most_probable_classes(task.graph, probabilities, has_evidence)
    validation = evaluate_predictions(probabilities, y_pred, y_true, prior, is_cross_validated=len(plan.run_codes) > 1)

    candidate_scores = gather_scores(plan.samples)
    is_correct = (candidate_scores.argmax(axis=2) == y_true[plan.samples.positions]) & candidate_scores.any(axis=2)
    candidates = [
        {**candidate, "accuracy": accuracy}
        for candidate, accuracy in zip(list_candidates(scorers), is_correct.mean(axis=1).tolist(), strict=True)
    ]
    return Selection(fit_to_samples(plan.samples), validation, candidates)
