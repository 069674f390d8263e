"""A training graph with its held-out edges, and the negatives to compare them with."""

import dataclasses
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from fastgraph.counts import count_negatives
from fastgraph.errors import InputError, check_count
from fastgraph.evaluation.negative_sampling.hard import choose_row_length
from fastgraph.evaluation.negative_sampling.pool import NegativePool
from fastgraph.evaluation.negative_sampling.rejection import NO_PAIRS
from fastgraph.evaluation.negative_sampling.sampling import SampledKind, sample_negatives
from fastgraph.evaluation.negative_sampling.warm_pairs import WarmPairs
from fastgraph.evaluation.splits.audit import audit_provided_split
from fastgraph.evaluation.splits.provided import NegativesLike, PairSet, index_provided_split
from fastgraph.features.alignment import as_feature_matrix
from fastgraph.graph.graph import Graph, build_graph_from_indices
from fastgraph.graph.indexing import contains_pairs, get_pair_ids, list_edge_pairs
from fastgraph.graph.pairs import Pairs, concatenate_pairs
from fastgraph.protocols import FeaturesLike, PairsLike
from fastgraph.seeds import make_generator

IGNORED_TIMES_CAUTION = "The graph has times, and this split ignores them: methods learn from the future."


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Split:
    """A training graph, the test edges that were held out of it, and negatives.

    Create one with `split_edges`, `split_per_source`, `kfold_splits`, `split_by_time` or `Split.from_edges`.

    Attributes
    ----------
    graph : Graph
        The full graph, which has the training edges and the held-out edges.
    train : Graph
        The training graph, which has every node of `graph`.
    positive_pairs, negative_pairs : Pairs
        `positives` and `negatives` as indices into `train.nodes`.
    negative_kind : {"uniform", "degree", "hard", "given"}
        How the negatives were sampled, or "given" if the caller provided them.
    per_positive : int
        The number of consecutive negatives that belong to each test edge, or 0 if all test edges share them.
    validation : Split or None
        A split with the same `train` and the validation pairs, if there are any.
    settings : dict
        How the split was made.
    set_apart : dict of numpy.ndarray
        The later pairs that a split by time does not test, under "repeated" and "unseen".
    warm_pairs : WarmPairs or None
        Set only in the split of a report that excluded cold pairs.
    """

    graph: Graph
    train: Graph
    positive_pairs: Pairs
    negative_pairs: Pairs = NO_PAIRS
    negative_kind: str = "uniform"
    per_positive: int = 0
    validation: Split | None = None
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    set_apart: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)
    warm_pairs: WarmPairs | None = None

    @classmethod
    def from_edges(
        cls,
        train: Graph | PairsLike,
        positives: PairsLike,
        negatives: NegativesLike | None = None,
        *,
        validation: PairsLike | None = None,
        validation_negatives: NegativesLike | None = None,
        strict: bool = True,
        **graph_options: object,
    ) -> Split:
        """Create a split from your own training and test edges, and check it as `audit_split` does.

        Parameters
        ----------
        train : Graph or pairs
            The training graph, or its edges.
        positives : pairs
            The test edges. Nodes that `train` lacks are added to it as isolated nodes. If this is a table with a
            column `label`, its rows labeled 0 are the negatives.
        negatives : pairs, optional
            The test negatives: shared pairs, or an (m, k, 2) array or nested list with k pairs for each test edge.
            Without them, an evaluation samples its own.
        validation : pairs, optional
            The validation edges.
        validation_negatives : pairs, optional
            The validation negatives, in the same forms as `negatives`.
        strict : bool, default True
            If false, keep a split that has faults and name them in every report. Use this to reproduce a published
            split.
        **graph_options
            Options of `Graph.from_edges`, such as `directed=True`, if `train` is not a `Graph`.

        Returns
        -------
        Split
            The split, with `settings["split"] == "given"`.

        Raises
        ------
        InputError
            If `strict` is true and the audit finds a fault, or if a pair is a self-loop.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Split.from_edges([("a", "b"), ("b", "c"), ("c", "d")], [("a", "c")], [("a", "d")])
        Split(3 training edges, 1 test edges, 1 negatives)
        """
        provided = index_provided_split(train, positives, negatives, validation, validation_negatives, graph_options)
        faults = audit_provided_split(provided).faults
        if faults and strict:
            raise InputError(f"this split cannot be trusted: {'; '.join(faults)}")
        for pairs in provided.pairs.values():
            is_loop = pairs.source == pairs.target
            if is_loop.any():
                raise InputError(f"the pair {provided.format_first_pair(pairs, is_loop)} joins a node to itself")

        train_graph = provided.train
        held_out_edges = [pairs for pair_set, pairs in provided.pairs.items() if pair_set.role == "edges"]
        all_edges = concatenate_pairs(list_edge_pairs(train_graph), *held_out_edges)
        graph = build_graph_from_indices(all_edges, train_graph.ids, train_graph.directed)
        settings: dict[str, Any] = {"split": "given"}
        if faults:
            settings["faults"] = faults

        def build_split(partition: str, validation_split: Split | None = None) -> Split:
            negative_set = PairSet(partition, "negatives")
            negative_pairs = provided.pairs.get(negative_set, NO_PAIRS)
            return cls(
                graph,
                train_graph,
                positive_pairs=provided.pairs[PairSet(partition, "edges")],
                negative_pairs=negative_pairs,
                negative_kind="given" if negative_pairs.size else "uniform",
                per_positive=provided.row_lengths.get(negative_set, 0),
                validation=validation_split,
                settings=settings,
            )

        return build_split("test", None if validation is None else build_split("validation"))

    @cached_property
    def positives(self) -> np.ndarray:
        """The test edges, as an (m, 2) array of ids."""
        return get_pair_ids(self.train, self.positive_pairs)

    @cached_property
    def negatives(self) -> np.ndarray:
        """The test negatives, as an (m, 2) array of ids."""
        return get_pair_ids(self.train, self.negative_pairs)

    @cached_property
    def n_isolated(self) -> int:
        """The number of test edges with an endpoint that has no training edge."""
        return int(np.count_nonzero(compute_smaller_degrees(self) == 0))

    def counts(self) -> dict[str, int]:
        """Return the size of each partition, and the counts that make the test harder or easier than it appears.

        Returns
        -------
        dict
            "training_edges", "test_edges" and "test_edges_with_isolated_end". Where they apply, also
            "validation_edges", "cold_test_edges", "test_edges_reversed_in_training", "repeated_pairs" and
            "unseen_pairs".

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Split.from_edges([(1, 2), (2, 3)], [(1, 3), (3, 4)]).counts()
        {'training_edges': 2, 'test_edges': 2, 'test_edges_with_isolated_end': 1}
        """
        counts = {"training_edges": self.train.n_edges}
        if self.validation:
            counts["validation_edges"] = self.validation.positive_pairs.size
        counts["test_edges"] = self.positive_pairs.size
        counts["test_edges_with_isolated_end"] = self.n_isolated
        if self.warm_pairs is not None:
            counts["cold_test_edges"] = self.settings["cold_test_edges"]
        if self.train.directed:
            reversed_pairs = Pairs(self.positive_pairs.target, self.positive_pairs.source)
            counts["test_edges_reversed_in_training"] = int(contains_pairs(self.train, reversed_pairs).sum())
        for reason, pairs in self.set_apart.items():
            counts[f"{reason}_pairs"] = len(pairs)
        return counts

    def training_negatives(self, count: int | None = None, seed: int = 0) -> np.ndarray:
        """Sample uniform non-edges of the training graph, to fit a model on.

        Some of them may be test edges, because excluding those would reveal them.

        Parameters
        ----------
        count : int, optional
            The number of pairs. By default, the number of training edges.
        seed : int, default 0
            The random seed.

        Returns
        -------
        numpy.ndarray
            A (count, 2) array of ids.

        Raises
        ------
        InputError
            If the training graph has fewer than `count` non-edges.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Split.from_edges([(1, 2), (2, 3), (3, 4)], [(1, 3)]).training_negatives().tolist()
        [[1, 3], [1, 4], [2, 4]]
        """
        count = self.train.n_edges if count is None else check_count("count", count)
        rng = make_generator(seed, "training negatives")
        return get_pair_ids(self.train, sample_negatives("uniform", NegativePool(self.train, self.train), count, rng))

    def with_negatives(
        self,
        kind: SampledKind = "uniform",
        ratio: float | None = None,
        seed: int = 0,
        repeat: int = 0,
        features: FeaturesLike | None = None,
    ) -> Split:
        """Return the same split with newly sampled test negatives.

        Parameters
        ----------
        kind : {"uniform", "degree", "hard"}, default "uniform"
            "uniform" makes all non-edges equally likely. "degree" samples both endpoints in proportion to training
            degree. "hard" replaces one endpoint of each test edge with the non-neighbors that rank best under resource
            allocation, personalized PageRank or the cosine similarity of `features`.
        ratio : float, optional
            The number of negatives for each test edge, 1 by default. For "hard" it must be a whole number, and the
            default is 500, or less if the graph has too few non-edges or the total would exceed 20 million.
        seed : int, default 0
            The random seed.
        repeat : int, default 0
            Selects one of the seed's independent samples.
        features : table, matrix or dict, optional
            Node features. Only "hard" uses them.

        Returns
        -------
        Split
            A copy with new `negatives`.

        Raises
        ------
        InputError
            If `kind` or `ratio` is invalid, or the graph has too few non-edges.

        References
        ----------
        - Aiyappa et al., 2024, for "degree".
        - Li et al., 2023 (HeaRT), for "hard".

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Split.from_edges([(1, 2), (2, 3), (3, 4)], [(1, 3)]).with_negatives(ratio=2).negatives.tolist()
        [[1, 4], [2, 4]]
        """
        pool = NegativePool(self.train, self.graph)
        positives = self.positive_pairs
        rng = make_negative_generator(kind, seed, repeat)
        if kind == "hard":
            row_length = choose_row_length(self.graph, positives, ratio)
            matrix = None if features is None else as_feature_matrix(self.train, features)
            pairs = sample_negatives(kind, pool, row_length * positives.size, rng, positives=positives, features=matrix)
        else:
            row_length = 0
            pairs = sample_negatives(kind, pool, count_negatives(positives.size, ratio), rng)
        return dataclasses.replace(self, negative_pairs=pairs, negative_kind=kind, per_positive=row_length)

    def __repr__(self) -> str:
        sizes = [f"{self.train.n_edges:,} training edges"]
        if self.validation:
            sizes.append(f"{self.validation.positive_pairs.size:,} validation edges")
        sizes.append(f"{self.positive_pairs.size:,} test edges")
        sizes.append(f"{self.negative_pairs.size:,} negatives")
        cautions = list_cautions(self) if "faults" in self.settings else []
        return "\n".join([*cautions, f"Split({', '.join(sizes)})"])


def make_negative_generator(kind: str, seed: int, repeat: int) -> np.random.Generator:
    """Return the random stream of a split's negatives. Every way to sample them uses it, so their results agree."""
    return make_generator(seed, f"{kind} negatives", repeat)


def make_negative_pool(split: Split) -> NegativePool:
    """Return the non-edges that the test edges of `split` compete with."""
    return NegativePool(split.train, split.graph, split.warm_pairs)


def compute_smaller_degrees(split: Split) -> np.ndarray:
    """Return, for each test edge, the smaller training degree of its two endpoints."""
    degrees = split.train.degree()
    return np.minimum(degrees[split.positive_pairs.source], degrees[split.positive_pairs.target])


def list_cautions(split: Split) -> list[str]:
    """Return the reasons why results on `split` may be too optimistic. Every report starts with them."""
    cautions = [f"This split is faulty: {fault}." for fault in split.settings.get("faults", ())]
    if split.graph.events is not None and split.settings.get("split") != "by time":
        cautions.append(IGNORED_TIMES_CAUTION)
    return cautions


def get_sampled_kind(split: Split, kind: str) -> str | None:
    """Return how the negatives of `kind` were sampled. For "given" negatives, only a saved split records that."""
    return split.settings.get("sampled_negatives") if kind == "given" else kind
