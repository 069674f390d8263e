"""Compute precision, recall and NDCG for each tested node of one split."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from fastgraph.errors import InputError, check_count
from fastgraph.evaluation.cold_start import ColdStartPolicy, apply_cold_start
from fastgraph.evaluation.experiments import SplitPlan, select_training_features
from fastgraph.evaluation.methods import prepare_method
from fastgraph.evaluation.splits.split import Split
from fastgraph.evaluation.top_lists import check_ranking_cost, iterate_top_lists
from fastgraph.graph.graph import Graph, build_graph_from_indices
from fastgraph.graph.indexing import contains_pairs
from fastgraph.links.model import AdaptedMethod
from fastgraph.links.recommendations import DEFAULT_CANDIDATE_COUNT
from fastgraph.links.registry import Method
from fastgraph.links.result import Links
from fastgraph.protocols import FeaturesLike
from fastgraph.seeds import make_generator

type RecommendationMetric = Literal["precision", "recall", "ndcg"]
type NodeMetrics = dict[tuple[int, int], dict[str, np.ndarray]]
"""For each (index of a method, k), an array of each metric with a value for each tested node."""

_METRICS = ("precision", "recall", "ndcg")


class RecommendationTrial(NamedTuple):
    """One repeat or grid point. `sample_size` limits the number of tested nodes."""

    plan: SplitPlan
    methods: list[AdaptedMethod]
    cutoffs: list[int]
    sample_size: int | None
    features: FeaturesLike | None = None
    cold_start: ColdStartPolicy = "auto"
    candidate_method: Method | None = None
    candidate_count: int = DEFAULT_CANDIDATE_COUNT


class RecommendationOutcome(NamedTuple):
    """The tested nodes and their metrics. To save memory, only the first repeat returns its `split`."""

    split: Split | None
    node_ids: np.ndarray
    node_metrics: NodeMetrics


def check_metric(metric: str) -> None:
    if metric not in _METRICS:
        raise InputError(f"unknown metric {metric!r}; choose from {', '.join(_METRICS)}")


def compute_means(node_metrics: Mapping[str, np.ndarray]) -> dict[str, float]:
    return {name: float(values.mean()) for name, values in node_metrics.items()}


def run_recommendation_trial(graph: Graph, trial: RecommendationTrial) -> RecommendationOutcome:
    """Split the graph, fit the models, and compare each tested node's top k with its test edges."""
    plan = trial.plan
    split = plan.resolve_split(graph)
    tested_split = apply_cold_start(split, trial.cold_start, trial.methods)
    train = split.train
    features = select_training_features(graph, split, trial.features)
    test_graph = build_graph_from_indices(tested_split.positive_pairs, train.ids, train.directed)
    test_degrees = test_graph.degree("out")[: train.n_left or train.n_nodes]
    nodes = _select_tested_nodes(test_degrees, trial)
    for method in trial.methods:
        if trial.candidate_method is None and not isinstance(method, Method):
            check_ranking_cost(tested_split, nodes, method)

    relevant_counts = test_degrees[nodes]
    list_length = min(max(trial.cutoffs), train.n_nodes)
    discounts = 1 / np.log2(np.arange(list_length) + 2)
    node_metrics = {}
    for method_index, method in enumerate(trial.methods):
        method = prepare_method(method, split, plan.split is not None, features)
        batches = iterate_top_lists(
            tested_split, nodes, list_length, method, trial.candidate_method, trial.candidate_count
        )
        hit_rows, hit_ranks = _find_hits(batches, test_graph, nodes)
        for k in trial.cutoffs:
            is_in_top_k = hit_ranks < k
            hit_counts = np.bincount(hit_rows, is_in_top_k.astype(np.float64), len(nodes))
            dcg = np.bincount(hit_rows, is_in_top_k * discounts[hit_ranks], len(nodes))
            ideal_dcg = discounts.cumsum()[np.minimum(relevant_counts, min(k, list_length)) - 1]
            node_metrics[method_index, k] = {
                "precision": hit_counts / k,
                "recall": hit_counts / relevant_counts,
                "ndcg": dcg / ideal_dcg,
            }
    return RecommendationOutcome(tested_split if plan.repeat == 0 else None, train.ids.take(nodes), node_metrics)


def _select_tested_nodes(test_degrees: np.ndarray, trial: RecommendationTrial) -> np.ndarray:
    """Return the sorted indices of the nodes that have a test edge, or of a random sample of them."""
    nodes = np.flatnonzero(test_degrees)
    if trial.sample_size is not None and check_count("sample", trial.sample_size) < len(nodes):
        rng = make_generator(trial.plan.seed, "judged nodes", trial.plan.repeat)
        nodes = np.sort(rng.choice(nodes, trial.sample_size, replace=False))
    return nodes.astype(np.int32)


def _find_hits(batches: Iterable[Links], test_graph: Graph, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each recommended test edge, the index of its source in `nodes` and its rank from 0 in that list."""
    rows = [np.empty(0, np.int64)]
    ranks = [np.empty(0, np.int64)]
    for batch in batches:
        hit_indices = np.flatnonzero(contains_pairs(test_graph, batch.pairs))
        hit_sources = batch.pairs.source[hit_indices]
        list_starts = batch.pairs.source.searchsorted(hit_sources)
        rows.append(nodes.searchsorted(hit_sources))
        ranks.append(hit_indices - list_starts)
    return np.concatenate(rows), np.concatenate(ranks)
