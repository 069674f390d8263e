"""Evaluate scores that a model computed outside fastgraph."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from fastgraph.errors import InputError
from fastgraph.evaluation.arguments import as_list
from fastgraph.evaluation.cold_start import ColdStartPolicy
from fastgraph.evaluation.link_report import LinkReport
from fastgraph.evaluation.links import evaluate_links
from fastgraph.evaluation.negative_sampling.sampling import NegativeKind
from fastgraph.evaluation.score_table import ScoreTable
from fastgraph.evaluation.splits.provided import find_known_pairs
from fastgraph.evaluation.splits.split import Split
from fastgraph.links.model import LinkMethod
from fastgraph.protocols import PairsLike


def evaluate_scores(
    split: Split,
    pairs: PairsLike,
    scores: ArrayLike | Mapping[str, ArrayLike],
    *,
    name: str = "outside",
    methods: LinkMethod | Sequence[LinkMethod] | None = "degree_product",
    negatives: NegativeKind | None = None,
    k: int | Sequence[int] = 20,
    seed: int = 0,
    cold_start: ColdStartPolicy = "auto",
) -> LinkReport:
    """Evaluate the scores of an external model on a split, and compare them with other methods.

    Parameters
    ----------
    split : Split
        The split whose training graph the model was fitted on.
    pairs : pairs
        The scored pairs, in any order, and in either orientation unless the graph is directed. They must include the
        split's test edges and negatives. Other pairs are ignored.
    scores : array-like or dict
        A number for each pair, or `{name: numbers}` for several models.
    name : str, default "outside"
        The model's name in the report, unless `scores` is a dict.
    methods : method, list of methods or None, default "degree_product"
        The methods to compare with, as in `evaluate_links`.
    negatives : {"uniform", "degree", "hard", "all", "given"}, optional
        The kind of negatives. By default, those of the split. "all" needs a score for every non-edge.
    k : int or list of int, default 20
        The cutoffs of Hits@K and, against "all", of precision at k.
    seed : int, default 0
        The random seed of the negatives, if they are not those of the split.
    cold_start : {"auto", "include", "exclude"}, default "auto"
        As in `evaluate_links`. Cold negatives are removed and not replaced, because no other pairs have a score.

    Returns
    -------
    LinkReport
        A row for each external model, followed by a row for each of `methods`.

    Raises
    ------
    InputError
        If the split has no negatives, or a tested pair has no score, or a pair has a NaN score or two different scores.

    Examples
    --------
    >>> import fastgraph as fg
    >>> split = fg.Split.from_edges([(1, 2), (2, 3), (3, 4)], [(1, 3)], [(1, 4)])
    >>> fg.evaluate_scores(split, [(4, 1), (1, 3)], [0.2, 0.9]).rows[0]["auc"]
    1.0
    """
    if not isinstance(split, Split):
        raise InputError(f"outside scores need the Split that they were made for, not {type(split).__name__}")
    if negatives is None and not split.negative_pairs.size:
        raise InputError("the split has no negatives; give Split.from_edges the ones that the model scored")
    known_pairs, is_known = find_known_pairs(split.train, pairs)
    scores_by_model = scores if isinstance(scores, Mapping) else {name: scores}
    all_methods: list[LinkMethod] = []
    for model_name, model_scores in scores_by_model.items():
        score_array = _validate_scores(model_name, model_scores, len(is_known))
        all_methods.append(ScoreTable(str(model_name), split.train, known_pairs, score_array[is_known]))
    if methods is not None:
        all_methods += as_list(methods)
    return evaluate_links(split, all_methods, negatives, seed=seed, k=k, cold_start=cold_start)


def _validate_scores(model_name: str, scores: ArrayLike, pair_count: int) -> np.ndarray:
    """Return `scores` as a float64 vector of length `pair_count` without NaN."""
    try:
        score_array = np.asarray(scores, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"the scores of {model_name} must be numbers: {error}") from None
    if score_array.shape != (pair_count,):
        raise InputError(f"{model_name} has scores of shape {score_array.shape} for {pair_count} pairs")
    is_nan = np.isnan(score_array)
    if is_nan.any():
        raise InputError(f"{model_name} has a NaN score at position {is_nan.argmax()}")
    return score_array
