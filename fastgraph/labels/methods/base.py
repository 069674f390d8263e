"""The interface between model selection and the classification methods."""

import abc
import dataclasses
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fastgraph.graph.graph import Graph

type Candidate = dict[str, Any]
"""A method's name under the key "method", and the values of its settings, such as "alpha"."""

_LARGE_EDGE_COUNT = 1_000_000


@dataclasses.dataclass(frozen=True)
class ClassificationTask:
    """A graph to classify. It holds no labels, so a method can see only those that are passed to it."""

    graph: Graph
    class_count: int
    seed: int

    @property
    def is_large(self) -> bool:
        """Whether the graph is so large that model selection must limit its passes over the edges."""
        return self.graph.n_edges > _LARGE_EDGE_COUNT

    @cached_property
    def _components(self) -> np.ndarray:
        return self.graph.components()

    def mark_reachable_nodes(self, codes: np.ndarray) -> np.ndarray:
        """Return a mask of the nodes whose connected component contains a known node."""
        has_known_node = np.zeros(self.graph.n_nodes, bool)
        has_known_node[self._components[codes >= 0]] = True
        return has_known_node[self._components]

    def encode_one_hot(self, codes: np.ndarray) -> np.ndarray:
        """Return a float32 row for each code, which is all zeros for -1."""
        return (codes[:, None] == np.arange(self.class_count)).astype(np.float32)


class ClassScorer(abc.ABC):
    """A method that scores every class at every node, under each of its `settings`.

    Scores have a row for each node and are non-negative. A row of zeros means that there is no evidence. Their scale
    should not depend on the number of known labels, since a blend is fitted with fewer labels than it predicts with.
    """

    def __init__(self, task: ClassificationTask, settings: list[Candidate]) -> None:
        self.task = task
        self.settings = settings
        self.converged = True
        self.iterations = 0

    @abc.abstractmethod
    def iterate_scores(self, codes: np.ndarray, settings: Sequence[Candidate]) -> Iterator[np.ndarray]:
        """Yield the scores of all nodes for each of `settings`, a subsequence of `self.settings`."""

    def score_held_out(self, run_codes: Sequence[np.ndarray], nodes: np.ndarray) -> np.ndarray:
        """Return the scores of `nodes` in each validation run, with the shape (runs, settings, nodes, classes)."""
        run_scores = [[scores[nodes] for scores in self.iterate_scores(codes, self.settings)] for codes in run_codes]
        return np.array(run_scores, np.float32)

    def _record_convergence(self, converged: bool, iterations: int) -> None:
        self.converged = self.converged and converged
        self.iterations = max(self.iterations, iterations)


def list_candidates(scorers: Sequence[ClassScorer]) -> list[Candidate]:
    """Return the settings of all `scorers` in order. A blend refers to its members by their index in this list."""
    return [candidate for scorer in scorers for candidate in scorer.settings]
