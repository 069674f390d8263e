"""Conversion of the scores of one or several candidates to class probabilities.

A blend is a multinomial logistic model with two terms for each candidate. One is a class's fraction of the node's
scores, which ignores their magnitude. The other is `log1p(score / scale)`, which is near 0 for very small scores.
The weights are non-negative, and most end at zero. A blend is fitted to held-out scores, which also calibrates it.
"""

import dataclasses
import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fastgraph.execution.threads import map_in_threads, split_range
from fastgraph.features.aggregation import sum_last_axis

_TERMS_PER_CANDIDATE = 2
_LOG_SCALE_FACTOR = 0.1
"""The scale of a logarithmic term, relative to a typical score of its candidate."""
_MIN_LOG_SCALE = 1e-30
_MIN_TERM_DEVIATION = 1e-6

_WEIGHT_L1_PENALTY = 0.5
_WEIGHT_L2_PENALTY = 3.0
_PRIOR_L2_PENALTY = 1.0
_INTERCEPT_L2_PENALTY = 2.0
_OPTIMIZER_OPTIONS = {"ftol": 1e-7, "maxiter": 200}

_MIN_MEMBER_FRACTION = 0.05
"""A candidate with a smaller fraction of the total weight is dropped, unless it is the best."""
_MIN_WEIGHT = 1e-3
_VALUES_PER_CHUNK = 1 << 16


def _normalize_rows(scores: np.ndarray) -> np.ndarray:
    totals = sum_last_axis(scores)
    return scores / np.where(totals > 0, totals, 1)


def _compute_terms(scores: np.ndarray, log_scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _normalize_rows(scores), np.log1p(scores / log_scale)


def _apply_softmax(logits: np.ndarray) -> None:
    """Replace each row of `logits` by its softmax."""
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(logits, out=logits)
    logits /= sum_last_axis(logits)


@dataclasses.dataclass(frozen=True)
class Blend:
    """A fitted blend of candidates."""

    members: np.ndarray
    """The ascending indices of the candidates that are used."""
    weights: np.ndarray
    """The weights of each member's two terms. It has no rows if the blend is uncalibrated."""
    log_scales: np.ndarray
    """The scale of each member's logarithmic term."""
    relative_weights: np.ndarray
    """Each member's fraction of the total weight on standardized terms."""
    bias: np.ndarray
    """The constant logit of each class."""

    @classmethod
    def create_uncalibrated(cls, class_count: int) -> Blend:
        """Return a blend whose probabilities are the scores of the first candidate, normalized to sum to 1."""
        return cls(
            members=np.zeros(1, int),
            weights=np.empty((0, _TERMS_PER_CANDIDATE)),
            log_scales=np.empty(0),
            relative_weights=np.ones(1),
            bias=np.zeros(class_count),
        )

    def predict_probabilities(
        self, member_scores: Iterable[np.ndarray], node_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each node's probabilities, and a mask of the nodes for which any member has a positive score.

        `member_scores` is consumed one matrix at a time, to limit memory.
        """
        is_calibrated = len(self.weights) > 0
        output = np.tile(self.bias, (node_count, 1))
        has_evidence = np.zeros(node_count, bool)
        rows_per_chunk = max(_VALUES_PER_CHUNK // len(self.bias), 1)
        chunks = [slice(start, stop) for start, stop in split_range(node_count, rows_per_chunk)]

        def add_member(member: int, scores: np.ndarray, rows: slice) -> None:
            has_evidence[rows] |= sum_last_axis(scores[rows])[:, 0] > 0
            if not is_calibrated:
                output[rows] = _normalize_rows(scores[rows].astype(np.float64))
                return
            terms = _compute_terms(scores[rows], self.log_scales[member])
            for weight, term in zip(self.weights[member], terms, strict=True):
                output[rows] += weight * term

        for member, scores in enumerate(member_scores):
            map_in_threads(functools.partial(add_member, member, scores), chunks)
        if is_calibrated:
            map_in_threads(lambda rows: _apply_softmax(output[rows]), chunks)
        return output, has_evidence


class _LogisticFit(NamedTuple):
    weights: np.ndarray
    bias: np.ndarray
    loss: float


def _fit_logistic_model(terms: np.ndarray, y_true: np.ndarray, prior: np.ndarray | None) -> _LogisticFit:
    """Minimize the penalized log loss, for `terms` with the shape (candidates, 2, classes, rows).

    The parameters are a weight for each term, a weight for `log(prior)`, and an intercept for each class. If `prior`
    is `None`, the bias is fixed at 0.
    """
    from scipy.optimize import minimize

    candidate_count, _, class_count, row_count = terms.shape
    term_count = _TERMS_PER_CANDIDATE * candidate_count
    flat_terms = terms.reshape(term_count, -1)
    rows = np.arange(row_count)
    log_prior = np.zeros(class_count) if prior is None else np.log(prior)
    # A class without a row could not be held out, which is no evidence against it, so the softmax excludes it.
    class_mask = np.where(np.bincount(y_true, minlength=class_count) > 0, 0, -np.inf)

    initial_parameters = np.concatenate([np.zeros(term_count), [1.0], np.zeros(class_count)])
    l2_penalties = np.concatenate(
        [np.full(term_count, _WEIGHT_L2_PENALTY), [_PRIOR_L2_PENALTY], np.full(class_count, _INTERCEPT_L2_PENALTY)]
    )
    intercept_bounds = (0, 0) if prior is None else (None, None)
    bounds = [(0, None)] * (term_count + 1) + [intercept_bounds] * class_count

    def compute_bias(parameters: np.ndarray) -> np.ndarray:
        return parameters[term_count] * log_prior + parameters[term_count + 1 :]

    def compute_loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = parameters[:term_count]
        class_offsets = compute_bias(parameters) + class_mask
        logits = (weights @ flat_terms).reshape(class_count, row_count) + class_offsets[:, None]
        logits -= logits.max(axis=0)
        errors = np.exp(logits)
        normalizers = errors.sum(axis=0)
        loss = np.log(normalizers).sum() - logits[y_true, rows].sum()

        errors /= normalizers  # From here on, the predicted probabilities minus the one-hot labels.
        errors[y_true, rows] -= 1
        class_errors = errors.sum(axis=1)
        weight_gradient = flat_terms @ errors.ravel() + _WEIGHT_L1_PENALTY
        gradient = np.concatenate([weight_gradient, [class_errors @ log_prior], class_errors])

        deviations = parameters - initial_parameters
        l2_gradient = l2_penalties * deviations
        loss += _WEIGHT_L1_PENALTY * weights.sum() + l2_gradient @ deviations / 2
        return loss / row_count, (gradient + l2_gradient) / row_count

    optimum = minimize(
        compute_loss_and_gradient,
        initial_parameters,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options=_OPTIMIZER_OPTIONS,
    )
    return _LogisticFit(optimum.x[:term_count].reshape(-1, _TERMS_PER_CANDIDATE), compute_bias(optimum.x), optimum.fun)


def _compute_log_scales(scores: np.ndarray) -> np.ndarray:
    """Return the scale of each candidate's logarithmic term, from the median of its positive row sums."""
    row_sums = sum_last_axis(scores)[..., 0]
    medians = np.array([np.median(sums[sums > 0]) if sums.any() else 1.0 for sums in row_sums])
    return np.maximum(medians * _LOG_SCALE_FACTOR / scores.shape[2], _MIN_LOG_SCALE)


def _select_members(weights: np.ndarray, max_size: int) -> np.ndarray:
    """Return the ascending indices of the candidates with the largest `weights`."""
    totals = weights.sum(axis=1)
    ranking = np.argsort(-totals, kind="stable")[:max_size]
    is_selected = totals[ranking] > _MIN_MEMBER_FRACTION * totals.sum()
    is_selected[0] = True
    return np.sort(ranking[is_selected])


def fit_blend(scores: np.ndarray, y_true: np.ndarray, prior: np.ndarray, max_size: int) -> Blend:
    """Fit a blend of up to `max_size` members to held-out `scores` with the shape (candidates, rows, classes).

    If `max_size` is 1, the best candidate is only calibrated, without a bias, so its ranking of classes is unchanged.
    """
    log_scales = _compute_log_scales(scores)
    terms = np.stack(_compute_terms(scores.astype(np.float64), log_scales[:, None, None]), axis=1)
    terms = terms.swapaxes(2, 3).copy()  # (candidates, 2, classes, rows)
    terms -= terms.mean(axis=2, keepdims=True)
    variances = np.einsum("mtcr,mtcr->mt", terms, terms) / terms[0, 0].size
    deviations = np.maximum(np.sqrt(variances), _MIN_TERM_DEVIATION)
    terms /= deviations[:, :, None, None]

    if max_size == 1:
        fits = [_fit_logistic_model(terms[[candidate]], y_true, None) for candidate in range(len(terms))]
        members = np.argmin([fit.loss for fit in fits], keepdims=True)
        weights, bias, _ = fits[members[0]]
    else:
        members = _select_members(_fit_logistic_model(terms, y_true, prior).weights, max_size)
        weights, bias, _ = _fit_logistic_model(terms[members], y_true, prior)
    # Even a useless member keeps a small weight, so that classes of equal size do not tie at every node.
    weights[:, 0] = np.maximum(weights[:, 0], _MIN_WEIGHT)
    return Blend(
        members=members,
        weights=weights / deviations[members],
        log_scales=log_scales[members],
        relative_weights=weights.sum(axis=1) / weights.sum(),
        bias=bias,
    )
