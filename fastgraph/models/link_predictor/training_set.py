"""Build the training set of a link predictor from a graph's own edges.

The positives are one fold of the edges at a time. Their features, and those of the negatives sampled for them, are
computed in the graph without that fold, so no edge contributes to its own features.
"""

import math
from typing import NamedTuple

import numpy as np

from fastgraph.errors import InputError
from fastgraph.execution.threads import map_in_threads
from fastgraph.features.encoding import Content
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import contains_pairs, remove_edge_pairs
from fastgraph.graph.pair_sampling import get_edges_by_rank
from fastgraph.graph.pairs import concatenate_pairs
from fastgraph.models.link_predictor.negative_sampling import FOLD_COUNT, Mix, sample_candidate_pairs
from fastgraph.models.link_predictor.pair_features import PairFeatures, stack_columns
from fastgraph.seeds import make_generator

MIN_EDGE_COUNT = 2

_MAX_REPEAT_COUNT = 8
_MIN_POSITIVE_COUNT = 16_000
_MAX_POSITIVE_COUNT = 100_000


class TrainingSet(NamedTuple):
    """A row of features for each example, and whether the example is an edge."""

    feature_names: list[str]
    rows: np.ndarray
    is_edge: np.ndarray


def build_training_set(graph: Graph, content: Content | None, budget: int, mix: Mix, seed: int) -> TrainingSet:
    """Return the examples of all folds: edges as positives, and non-edges sampled from `mix` as negatives."""
    if graph.n_edges < MIN_EDGE_COUNT:
        raise InputError(
            f"a link predictor needs at least {MIN_EDGE_COUNT} edges to learn from; the graph has {graph.n_edges}"
        )
    folds = _split_into_folds(graph.n_edges, seed)

    def build_fold_examples(fold_index: int) -> TrainingSet:
        edge_ranks = folds[fold_index]
        remaining_graph = remove_edge_pairs(graph, get_edges_by_rank(graph, np.sort(edge_ranks)))
        features = PairFeatures(remaining_graph, content, budget)
        positives = get_edges_by_rank(graph, np.sort(edge_ranks[:_MAX_POSITIVE_COUNT]))

        rng = make_generator(seed, "training negatives", fold_index)
        candidates = sample_candidate_pairs(features, mix, positives.size, rng)
        is_excluded_node = _sample_excluded_nodes(graph, features.graph, rng)
        has_excluded_node = is_excluded_node[candidates.source] | is_excluded_node[candidates.target]
        negatives = candidates.select(~(contains_pairs(graph, candidates) | has_excluded_node))

        pairs = concatenate_pairs(positives, negatives)
        columns = features.compute_columns(pairs)
        feature_names = list(columns)
        return TrainingSet(feature_names, stack_columns(columns, feature_names), np.arange(pairs.size) < positives.size)

    fold_examples = map_in_threads(build_fold_examples, range(len(folds)), "describing folds")
    training_set = TrainingSet(
        feature_names=fold_examples[0].feature_names,
        rows=np.concatenate([examples.rows for examples in fold_examples]),
        is_edge=np.concatenate([examples.is_edge for examples in fold_examples]),
    )
    if training_set.is_edge.all():
        raise InputError(f"the graph has too few non-edges to learn from: {graph.n_non_edges}")
    return training_set


def _split_into_folds(edge_count: int, seed: int) -> list[np.ndarray]:
    """Return the positions in `graph.edges()` of each fold's edges, in random order.

    On a small graph the split is repeated, up to `_MAX_REPEAT_COUNT` times, to approach `_MIN_POSITIVE_COUNT` edges.
    On a large graph only the folds needed for `_MAX_POSITIVE_COUNT` edges are returned.
    """
    folds_per_repeat = min(FOLD_COUNT, edge_count)
    positive_count = min(max(edge_count, _MIN_POSITIVE_COUNT), _MAX_POSITIVE_COUNT)
    repeat_count = min(math.ceil(positive_count / edge_count), _MAX_REPEAT_COUNT)
    folds = []
    for repeat in range(repeat_count):
        edge_ranks = make_generator(seed, "folds", repeat).permutation(edge_count)
        folds += np.array_split(edge_ranks, folds_per_repeat)
    return folds[: math.ceil(positive_count * folds_per_repeat / edge_count)]


def _sample_excluded_nodes(graph: Graph, remaining_graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """Return a mask of isolated nodes of `graph` that must not occur in negatives.

    The mask has up to as many nodes as the removal of the fold isolated, because about that many nodes of `graph` are
    isolated only through missing links. They cannot occur in a positive, so as negatives they would teach the
    classifier that an isolated node never gets a link.
    """
    isolated_nodes = np.flatnonzero(graph.degree() == 0)
    newly_isolated_count = np.count_nonzero(remaining_graph.degree() == 0) - len(isolated_nodes)
    is_excluded = np.zeros(graph.n_nodes, bool)
    is_excluded[rng.permutation(isolated_nodes)[:newly_isolated_count]] = True
    return is_excluded
