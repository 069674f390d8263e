"""Evaluate link methods on held-out edges."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastgraph.errors import InputError
from fastgraph.evaluation.arguments import as_list, check_cutoffs
from fastgraph.evaluation.cold_start import ColdStartPolicy, apply_cold_start, check_cold_start
from fastgraph.evaluation.exhaustive_ranking import check_pool_size, rank_exhaustively
from fastgraph.evaluation.experiments import (
    SplitPlan,
    collect_cautions,
    collect_settings,
    plan_splits,
    run_trials,
    select_training_features,
)
from fastgraph.evaluation.link_report import LinkReport
from fastgraph.evaluation.methods import are_all_built_in, prepare_method, resolve_evaluated_methods
from fastgraph.evaluation.negative_sampling.rejection import NO_PAIRS
from fastgraph.evaluation.negative_sampling.sampling import SAMPLED_KINDS, NegativeKind
from fastgraph.evaluation.rankings import ExhaustiveRanking, Ranking, RankingKey, SampledRanking
from fastgraph.evaluation.score_table import ScoreTable
from fastgraph.evaluation.splits.split import Split, make_negative_pool
from fastgraph.evaluation.statistics import summarize_repeats
from fastgraph.evaluation.trial_negatives import NegativeSelector, TrialNegatives
from fastgraph.graph.graph import Graph
from fastgraph.graph.pairs import Pairs, concatenate_pairs
from fastgraph.links.model import AdaptedMethod, LinkMethod
from fastgraph.links.registry import Method
from fastgraph.links.scoring import list_distinct_names, score_indices
from fastgraph.metrics import compute_ranking_metrics
from fastgraph.protocols import DaskClient, FeaturesLike
from fastgraph.seeds import make_generator

_NEGATIVE_KINDS = (*SAMPLED_KINDS, "all", "given")
_RESAMPLED_KINDS = ("uniform", "degree")
"""The kinds of negatives that differ between repeats of one split."""


class _LinkTrial(NamedTuple):
    """One repeat. If all repeats share one split, `methods` are already fitted, and later ones only resample."""

    plan: SplitPlan
    has_shared_split: bool
    methods: list[AdaptedMethod]
    kinds: list[str]
    negative_ratio: float | None
    cutoffs: list[int]
    features: FeaturesLike | None
    cold_start: ColdStartPolicy
    ranking_client: DaskClient | None

    @property
    def is_new_split(self) -> bool:
        return not self.has_shared_split or self.plan.repeat == 0


class _LinkOutcome(NamedTuple):
    """The metrics of one repeat. To save memory, only the first repeat returns its `split` and `rankings`."""

    metrics: dict[RankingKey, dict[str, float]]
    split: Split | None
    rankings: dict[RankingKey, Ranking]


def evaluate_links(
    graph_or_split: Graph | Split | Sequence[Split],
    methods: LinkMethod | Sequence[LinkMethod] | None = None,
    negatives: NegativeKind | Sequence[NegativeKind] | None = None,
    repeats: int = 1,
    seed: int = 0,
    *,
    test_fraction: float | None = None,
    connected: bool = False,
    negative_ratio: float | None = None,
    k: int | Sequence[int] = 20,
    features: FeaturesLike | None = None,
    cold_start: ColdStartPolicy = "auto",
    client: DaskClient | None = None,
) -> LinkReport:
    r"""Measure how well link methods rank held-out edges above non-edges, using the training graph only.

    The metrics are AUC, average precision, MRR and Hits@K, as defined in `fastgraph.metrics`. For the scores
    :math:`P` of the test edges and :math:`N` of the negatives,

    .. math:: \mathrm{AUC} = \frac{1}{|P| |N|} \sum_{p \in P} \sum_{n \in N} \left([p > n] + \tfrac{1}{2} [p = n]\right)

    Parameters
    ----------
    graph_or_split : Graph, Split or list of Split
        A graph is split anew for each repeat, as by `split_edges`, or once by `split_by_time` if it has times. The
        repeats of one split only resample its negatives. A list of splits, such as folds, has one repeat for each.
    methods : method or list of methods, optional
        Names, `Method` objects, functions `f(graph, pairs)` or models. An unfitted model is copied and fitted on each
        training graph. By default, the standard methods for this kind of graph.
    negatives : {"uniform", "degree", "hard", "all", "given"} or list of these, optional
        The sampled kinds are those of `Split.with_negatives`. "all" is every non-edge, and "given" the negatives that
        were passed to `Split.from_edges`. By default, the kind that the split has, or "uniform".
    repeats : int, default 1
        The number of repeats to average.
    seed : int, default 0
        The random seed of the splits and negatives.
    test_fraction : float, optional
        The fraction of a graph's edges to hold out, 0.1 by default.
    connected : bool, default False
        Hold out only edges whose removal disconnects no component.
    negative_ratio : float, optional
        The number of sampled negatives for each test edge. See `Split.with_negatives`.
    k : int or list of int, default 20
        The cutoffs of Hits@K and, against "all", of precision at k.
    features : table, matrix or dict, optional
        Node features, to fit models and to choose hard negatives.
    cold_start : {"auto", "include", "exclude"}, default "auto"
        Whether to evaluate the pairs that join two components of the training graph. A random split leaks those to a
        model, so "auto" excludes them if a model or function is evaluated on one of fastgraph's random splits.
    client : dask.distributed.Client, optional
        Its workers share the ranking against "all" if that is requested, and otherwise the repeats.

    Returns
    -------
    LinkReport
        A row for each method and kind of negatives.

    Raises
    ------
    InputError
        If an option is invalid, a fitted model may have seen a test edge, the graph has too few non-edges, every test
        edge is an excluded cold pair, or a method would have to score over 500 million non-edges separately.

    References
    ----------
    - Aiyappa et al., 2024, for "degree" negatives.
    - Li et al., 2023 (HeaRT), for "hard" negatives.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.datasets.clustered(300, 200)
    >>> report = fg.evaluate_links(graph, ["resource_allocation", "degree_product"], ["uniform", "degree"])
    >>> [(row["method"], row["negatives"]) for row in report.rows[:2]]
    [('resource_allocation', 'uniform'), ('resource_allocation', 'degree')]
    """
    graph, plans = plan_splits(graph_or_split, repeats, seed, test_fraction, connected)
    method_list = resolve_evaluated_methods(graph, methods)
    cutoffs = check_cutoffs(k)
    provided_split = plans[0].split
    kinds = _resolve_negative_kinds(negatives, provided_split)
    check_cold_start(cold_start)
    if negative_ratio is not None and not any(kind in SAMPLED_KINDS for kind in kinds):
        raise InputError(f"negative_ratio is for sampled negatives, not for {kinds[0]!r}")

    is_provided = provided_split is not None
    has_shared_split = (repeats > 1 or len(plans) == 1) if is_provided else graph.events is not None
    if has_shared_split:
        shared_split = plans[0].resolve_split(graph)
        plans = [plan._replace(split=shared_split) for plan in plans]
        features = select_training_features(graph, shared_split, features)
        if "all" in kinds:
            _check_exhaustive_cost(apply_cold_start(shared_split, cold_start, method_list), method_list)
        method_list = [prepare_method(method, shared_split, is_provided, features) for method in method_list]
        if not any(kind in _RESAMPLED_KINDS for kind in kinds):
            plans = plans[:1]  # Further repeats would give the same result.

    ranking_client = client if "all" in kinds else None
    repeat_client = None if "all" in kinds else client
    trials = [
        _LinkTrial(
            plan, has_shared_split, method_list, kinds, negative_ratio, cutoffs, features, cold_start, ranking_client
        )
        for plan in plans
    ]
    outcomes = run_trials(_run_link_trial, graph, trials, "repeats", repeat_client)
    return _build_report(trials, outcomes, seed)


def _resolve_negative_kinds(negatives: object, provided_split: Split | None) -> list[str]:
    """Return the distinct kinds of negatives to evaluate, in the order given."""
    if negatives is None:
        negatives = "uniform" if provided_split is None else provided_split.negative_kind
    kinds = as_list(negatives) or [negatives]  # An empty list is reported as an unknown kind.
    for kind in kinds:
        if not isinstance(kind, str) or kind not in _NEGATIVE_KINDS:
            raise InputError(f"unknown kind of negatives {kind!r}; choose from {', '.join(_NEGATIVE_KINDS)}")
    return list(dict.fromkeys(kinds))


def _check_exhaustive_cost(split: Split, methods: list[AdaptedMethod]) -> None:
    """Reject a ranking against all non-edges that is over the limit, before any model is fitted for it."""
    for method in methods:
        if not isinstance(method, Method):
            check_pool_size(make_negative_pool(split), method)


def _build_report(trials: list[_LinkTrial], outcomes: list[_LinkOutcome], seed: int) -> LinkReport:
    first_trial = trials[0]
    _, split, rankings = outcomes[0]
    assert split is not None
    method_names = list_distinct_names(first_trial.methods)
    rows = []
    repeat_metrics = {}
    for method_index, name in enumerate(method_names):
        for kind in first_trial.kinds:
            key = method_index, kind
            repeat_metrics[key] = [outcome.metrics[key] for outcome in outcomes if key in outcome.metrics]
            summary = summarize_repeats(repeat_metrics[key])
            rows.append({"method": name, "negatives": kind, **summary, "n_negatives": rankings[key].negative_count})
    return LinkReport(
        rows,
        collect_settings(split, len(trials), seed),
        cautions=collect_cautions(split, [trial.plan for trial in trials]),
        split=split,
        methods=method_names,
        kinds=first_trial.kinds,
        repeat_metrics=repeat_metrics,
        has_one_split=first_trial.has_shared_split or len(trials) == 1,
        _rankings=rankings,
    )


def _run_link_trial(graph: Graph, trial: _LinkTrial) -> _LinkOutcome:
    """Split the graph, fit the models, score the test pairs and compute the metrics."""
    plan = trial.plan
    split = plan.resolve_split(graph)
    tested_split = apply_cold_start(split, trial.cold_start, trial.methods)
    methods = trial.methods
    if not trial.has_shared_split:
        if "all" in trial.kinds:
            _check_exhaustive_cost(tested_split, methods)
        methods = [prepare_method(method, split, plan.split is not None, trial.features) for method in methods]

    kinds = [kind for kind in trial.kinds if trial.is_new_split or kind in _RESAMPLED_KINDS]
    selector = NegativeSelector(
        ratio=trial.negative_ratio,
        seed=plan.seed,
        repeat=plan.repeat,
        features=trial.features,
        reuse_split_negatives=trial.is_new_split,
        has_fixed_scores=any(isinstance(method, ScoreTable) for method in methods),
        match_test_degrees=trial.cold_start != "include" and not are_all_built_in(methods),
    )
    negatives_by_kind = {kind: selector.select_negatives(kind, split, tested_split) for kind in kinds if kind != "all"}
    pair_sets = [tested_split.positive_pairs, *(negatives.pairs for negatives in negatives_by_kind.values())]
    set_boundaries = np.cumsum([pairs.size for pairs in pair_sets[:-1]], dtype=np.int64)
    scores_by_method = _score_test_pairs(split.train, concatenate_pairs(*pair_sets), methods, plan)

    pool = make_negative_pool(tested_split)
    metrics = {}
    rankings: dict[RankingKey, Ranking] = {}
    for index, (method, scores) in enumerate(zip(methods, scores_by_method, strict=True)):
        positive_scores, *negative_score_sets = np.split(scores, set_boundaries)
        for (kind, negatives), negative_scores in zip(negatives_by_kind.items(), negative_score_sets, strict=True):
            rankings[index, kind] = SampledRanking(positive_scores, negative_scores, negatives.pairs)
            metrics[index, kind] = _compute_metrics(positive_scores, negative_scores, negatives, trial.cutoffs)
        if "all" in kinds:
            histogram, positive_bins = rank_exhaustively(pool, method, positive_scores, trial.ranking_client)
            rankings[index, "all"] = ExhaustiveRanking(histogram, positive_bins)
            metrics[index, "all"] = histogram.compute_metrics(trial.cutoffs)

    if plan.repeat > 0:
        return _LinkOutcome(metrics, None, {})
    if tested_split.warm_pairs is not None:
        # The report's split must not pair its warm test edges with unfiltered negatives.
        first_negatives = next((negatives.pairs for negatives in negatives_by_kind.values()), NO_PAIRS)
        tested_split = dataclasses.replace(
            tested_split, negative_pairs=first_negatives, negative_kind="given", per_positive=0
        )
    return _LinkOutcome(metrics, tested_split, rankings)


def _score_test_pairs(train: Graph, pairs: Pairs, methods: list[AdaptedMethod], plan: SplitPlan) -> list[np.ndarray]:
    """Return each method's scores for `pairs`. Models and functions receive the pairs in random order."""
    if are_all_built_in(methods):
        return score_indices(train, pairs, methods)
    # The positives come first, so a function that breaks ties by position would appear to know the answer.
    permutation = make_generator(plan.seed, "order of pairs", plan.repeat).permutation(pairs.size)
    inverse_permutation = np.empty_like(permutation)
    inverse_permutation[permutation] = np.arange(pairs.size)
    return [scores[inverse_permutation] for scores in score_indices(train, pairs.select(permutation), methods)]


def _compute_metrics(
    positive_scores: np.ndarray, negative_scores: np.ndarray, negatives: TrialNegatives, cutoffs: list[int]
) -> dict[str, float]:
    """Return the metrics. If `negatives` are in rows, MRR and Hits@K rank each positive within its row.

    A positive counts toward MRR only if its row is not empty, and toward Hits@K only if its row has k negatives.
    """
    metrics = compute_ranking_metrics(positive_scores, negative_scores, cutoffs)
    positive_indices = negatives.positive_indices
    if positive_indices is None:
        return metrics
    row_lengths = np.bincount(positive_indices, minlength=len(positive_scores))
    row_positive_scores = positive_scores[positive_indices]
    rank_increments = (negative_scores > row_positive_scores) + (negative_scores == row_positive_scores) / 2
    ranks = 1 + np.bincount(positive_indices, rank_increments, len(positive_scores))
    metrics["mrr"] = float(np.mean(1 / ranks[row_lengths > 0]))
    for k in cutoffs:
        eligible_ranks = ranks[row_lengths >= k]
        metrics[f"hits_at_{k}"] = float(np.mean(eligible_ranks <= k)) if len(eligible_ranks) else math.nan
    return metrics
