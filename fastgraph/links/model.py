"""The interface between link scoring and the built-in models, which work on node indices."""

import abc
from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fastgraph.graph.graph import Graph
from fastgraph.graph.pairs import Pairs
from fastgraph.links.registry import Method
from fastgraph.protocols import FeaturesLike, LinkScorer, PairsLike

type ScoreFunction = Callable[[Graph, np.ndarray], ArrayLike]
"""A function of a graph and an (m, 2) array of ids that returns a score for each pair."""
type AdaptedMethod = Method | LinkScorer | ScoreFunction
"""A link method after `as_methods`, which turns each name into a `Method`."""
type LinkMethod = str | Method | LinkScorer | ScoreFunction
"""The name of a built-in method, a `Method`, a model or a function."""


class LinkModel(abc.ABC):
    """A built-in trained model. `graph_` exists once it is fitted."""

    graph_: Graph

    @abc.abstractmethod
    def bind_graph(self, graph: Graph, features: FeaturesLike | None = None) -> Self:
        """Return a model with the same parameters that scores pairs in `graph`."""

    @abc.abstractmethod
    def score_pairs(self, pairs: PairsLike) -> np.ndarray:
        """Return a float64 score for each pair of ids of `graph_`."""

    @abc.abstractmethod
    def _score_indices(self, pairs: Pairs) -> np.ndarray:
        """Return a float64 score for each pair of indices into `graph_.nodes`."""

    @property
    @abc.abstractmethod
    def uses_node_features(self) -> bool:
        """Whether the model was fitted with node features."""

    @property
    @abc.abstractmethod
    def is_self_contained(self) -> bool:
        """Whether the model holds no user code, so that its fingerprint determines its scores."""


def overrides_score_pairs(model: LinkModel) -> bool:
    """Return whether user code has replaced `score_pairs`, in which case `_score_indices` must not bypass it."""
    if "score_pairs" in vars(model):
        return True
    defining_class = next(class_ for class_ in type(model).__mro__ if "score_pairs" in vars(class_))
    return not defining_class.__module__.startswith("fastgraph.")
