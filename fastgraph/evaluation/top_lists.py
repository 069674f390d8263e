"""Compute the top k targets of each tested node, under any link method."""

from collections.abc import Iterator

import numpy as np

from fastgraph.errors import InputError
from fastgraph.evaluation.exhaustive_ranking import MAX_SCORED_PAIRS
from fastgraph.evaluation.splits.split import Split
from fastgraph.execution.progress import track_progress
from fastgraph.execution.threads import split_range
from fastgraph.graph.graph import Graph, build_graph_from_indices
from fastgraph.graph.indexing import contains_pairs
from fastgraph.graph.pairs import Pairs
from fastgraph.links.families.base import Score
from fastgraph.links.families.degree_product import DegreeProduct
from fastgraph.links.model import AdaptedMethod
from fastgraph.links.registry import Method
from fastgraph.links.result import Links
from fastgraph.links.scoring import get_method_name, score_indices
from fastgraph.links.top_k import Request

_PAIR_BATCH_SIZE = 1 << 20


class _WithinComponentMethod(Method):
    """A method that recommends only targets in the source's component. All but the degree product do so anyway."""

    def __init__(self, method: Method, components: np.ndarray) -> None:
        super().__init__(method.name, **method.settings)
        self._components = components

    def prepare(self, graph: Graph) -> Score:
        score = super().prepare(graph)
        return DegreeProduct(graph, self._components) if isinstance(score, DegreeProduct) else score


def count_candidates(split: Split, sources: np.ndarray) -> np.ndarray:
    """Return the number of targets that can be recommended to each source."""
    train = split.train
    components = np.zeros(train.n_nodes, np.int64) if split.warm_pairs is None else split.warm_pairs.components
    target_counts = np.bincount(components[train.n_left :], minlength=components.max() + 1)
    self_loop_count = 0 if train.bipartite else 1
    return target_counts[components[sources]] - train.degree("out")[sources] - self_loop_count


def check_ranking_cost(split: Split, sources: np.ndarray, method: AdaptedMethod) -> None:
    """Raise `InputError` if `sources` have too many targets for `method` to score each pair separately."""
    pair_count = len(sources) * (split.train.n_nodes - split.train.n_left)
    if pair_count > MAX_SCORED_PAIRS:
        raise InputError(
            f"{get_method_name(method)} would have to score {pair_count:,} pairs to rank all targets, and the limit is "
            f"{MAX_SCORED_PAIRS:,}; pass sample= to test fewer nodes, or candidates= to re-rank a built-in method's "
            "best"
        )


def iterate_top_lists(
    split: Split,
    sources: np.ndarray,
    k: int,
    method: AdaptedMethod,
    candidate_method: Method | None,
    candidate_count: int,
) -> Iterator[Links]:
    """Yield the best `k` links of each of `sources`, in batches.

    A model or function reranks the best `candidate_count` links under `candidate_method`, or all links if it is `None`.
    """
    # Validation edges are true links, so recommending one is not an error. They are not candidates.
    excluded_pairs = split.validation.positive_pairs if split.validation else None
    first_stage = method if isinstance(method, Method) else candidate_method
    if first_stage is None:
        return _rank_all_targets(split, sources, k, method, excluded_pairs)
    if split.warm_pairs is not None:
        first_stage = _WithinComponentMethod(first_stage, split.warm_pairs.components)
    if isinstance(method, Method):
        return Request(first_stage, sources, k, k, excluded_pairs).iterate_batches(split.train)
    return Request(first_stage, sources, k, candidate_count, excluded_pairs, method).iterate_batches(split.train)


def _rank_all_targets(
    split: Split, sources: np.ndarray, k: int, method: AdaptedMethod, excluded_pairs: Pairs | None
) -> Iterator[Links]:
    train = split.train
    targets = np.arange(train.n_left, train.n_nodes, dtype=np.int32)
    excluded_graph = None
    if excluded_pairs is not None:
        excluded_graph = build_graph_from_indices(excluded_pairs, train.ids, train.directed)
    source_ranges = split_range(len(sources), _PAIR_BATCH_SIZE // len(targets) + 1)
    for start, stop in track_progress(source_ranges, "ranking", len(source_ranges)):
        pairs = Pairs(np.repeat(sources[start:stop], len(targets)), np.tile(targets, stop - start))
        is_candidate = (pairs.source != pairs.target) & ~contains_pairs(train, pairs)
        if excluded_graph is not None:
            is_candidate &= ~contains_pairs(excluded_graph, pairs)
        if split.warm_pairs is not None:
            is_candidate &= split.warm_pairs.is_warm(pairs)
        scores = np.full(pairs.size, np.nan)  # NaN sorts last.
        scores[is_candidate] = score_indices(train, pairs.select(is_candidate), [method])[0]
        best_columns = np.argsort(-scores.reshape(-1, len(targets)), axis=1, kind="stable")[:, :k]
        row_starts = len(targets) * np.arange(stop - start)
        best_indices = (row_starts[:, None] + best_columns).ravel()
        yield Links(train, pairs, scores).select(best_indices[is_candidate[best_indices]])
