"""Apply a fitted model to a graph other than its training graph, such as a newer one."""

import abc
import copy
import weakref
from typing import Self, cast

import numpy as np

from fastgraph.errors import InputError
from fastgraph.graph.cache import cache_per_graph
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.links.model import LinkModel
from fastgraph.models.fitted_check import check_fitted
from fastgraph.protocols import FeaturesLike


class BindableModel(LinkModel):
    """A `LinkModel` whose `bind_graph` makes a shallow copy and rebuilds the state that depends on the graph."""

    def bind_graph(self, graph: Graph, features: FeaturesLike | None = None) -> Self:
        """Return a model with the same trained parameters that scores pairs in `graph`.

        Nothing is trained, and this model is not modified. `score_pairs` and `recommend` call this method when they
        are given a model.

        Parameters
        ----------
        graph : Graph
            A graph of the same kind as the training graph. Its weights are ignored if the training graph had none.
        features : mapping, table, array_like or sparse matrix, optional
            Node features, for a model that was fitted with them. Each node that the training graph lacks needs a
            row. The other nodes keep their features, unless they have a row too.

        Returns
        -------
        LinkPredictor or Edge2Node
            A fitted model of the same class.

        Raises
        ------
        InputError
            If the model is not fitted, `graph` is of another kind, a new node has no features, or `features` does
            not have the columns that the model was fitted with.

        Examples
        --------
        >>> import fastgraph as fg
        >>> edges = [(0, 1), (1, 2), (0, 2), (2, 3)]
        >>> model = fg.Edge2Node("propagation").fit(fg.Graph.from_edges(edges))
        >>> newer_graph = fg.Graph.from_edges([*edges, (3, 4)])
        >>> model.bind_graph(newer_graph).score_pairs([(2, 4)]).shape
        (1,)
        """
        check_fitted(self)
        if features is not None:
            return self._copy_for_graph(check_graph(graph), features)
        if graph is self.graph_:
            return self
        return cast(Self, _get_bound_model(graph, _FittedModelKey(self)))

    def _copy_for_graph(self, graph: Graph, features: FeaturesLike | None) -> Self:
        training_graph = self.graph_
        if graph.weighted and not training_graph.weighted:
            graph = graph.unweighted()
        if graph.kind != training_graph.kind:
            raise InputError(
                f"this {type(self).__name__} was fitted on a graph that is {training_graph.kind}, and cannot score "
                f"one that is {graph.kind}; read the graph with the same options, or fit the model again"
            )
        model = copy.copy(self)
        if features is not None or not _has_same_nodes_and_edges(graph, training_graph):
            model._update_graph_state(graph, features)
            model.graph_ = graph
        return model

    @abc.abstractmethod
    def _get_fitted_state(self) -> object:
        """Return an object that each call of `fit` replaces."""

    @abc.abstractmethod
    def _update_graph_state(self, graph: Graph, features: FeaturesLike | None) -> None:
        """Replace all state that depends on `graph_`. The old state must not be mutated: the original model has it."""


class _FittedModelKey:
    """A cache key that compares models by the identity of their fitted state, so a refitted model misses the cache."""

    def __init__(self, model: BindableModel) -> None:
        self.model: BindableModel = weakref.proxy(model)  # It is needed only while `bind_graph` runs.
        self.fitted_state = model._get_fitted_state()  # This reference prevents the reuse of its id.

    def __hash__(self) -> int:
        return id(self.fitted_state)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _FittedModelKey) and other.fitted_state is self.fitted_state


@cache_per_graph
def _get_bound_model(graph: Graph, key: _FittedModelKey) -> BindableModel:
    return key.model._copy_for_graph(graph, None)


def _has_same_nodes_and_edges(first: Graph, second: Graph) -> bool:
    return (
        first.n_left == second.n_left
        and np.array_equal(first.csr.indptr, second.csr.indptr)
        and np.array_equal(first.csr.indices, second.csr.indices)
        and np.array_equal(first.csr.weights, second.csr.weights)
        and np.array_equal(first.nodes, second.nodes)
    )
