"""Resolve the link methods of an evaluation, and fit its models without leaking test edges."""

import copy
from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from fastgraph.errors import InputError
from fastgraph.evaluation.splits.provided import find_known_pairs
from fastgraph.evaluation.splits.split import Split
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import contains_pairs
from fastgraph.graph.pairs import Pairs
from fastgraph.links.model import AdaptedMethod, LinkMethod, LinkModel
from fastgraph.links.registry import Method, list_standard_methods
from fastgraph.links.scoring import as_methods, get_method_name
from fastgraph.protocols import FeaturesLike, LinkScorer, TrainableLinkScorer, is_link_scorer, is_trainable_link_scorer

_LEAK_ADVICE = "pass it unfitted, or fit it on split.train and pass that split"


@runtime_checkable
class _ScikitLearnEstimator(Protocol):
    def get_params(self) -> dict[str, Any]: ...


def resolve_evaluated_methods(graph: Graph, methods: LinkMethod | Sequence[LinkMethod] | None) -> list[AdaptedMethod]:
    """Return `methods` as a list in which names are `Method` objects. `None` means the standard methods of `graph`."""
    return as_methods(list_standard_methods(graph) if methods is None else methods)


def are_all_built_in(methods: Sequence[LinkMethod]) -> bool:
    """Return whether `methods` has no model and no function."""
    return all(isinstance(method, Method) for method in methods)


def find_method_index(names: Sequence[str], method: LinkMethod) -> int:
    """Return the index in a report's `names` of `method`, which is an object or any of its names."""
    if isinstance(method, str) and method in names:
        return names.index(method)
    name = get_method_name(as_methods(method)[0])
    if name not in names:
        raise InputError(f"{name!r} is not in this report; it has {', '.join(names)}")
    if not isinstance(method, str | Method) and f"{name} #2" in names:
        raise InputError(f"several methods are called {name}; name the one you mean, from {', '.join(names)}")
    return names.index(name)


def prepare_method(
    method: AdaptedMethod, split: Split, is_provided_split: bool, features: FeaturesLike | None
) -> AdaptedMethod:
    """Return the object that scores pairs for `method` on `split`.

    An unfitted model is copied and fitted on the training graph, and a fitted one is checked for leaks. A model whose
    training graph is unknown is accepted only if the caller provided the split. Other methods are returned unchanged.
    """
    if not is_link_scorer(method):
        return method
    if isinstance(method, type):
        raise InputError(f"{method.__name__} is a class; pass a model, such as {method.__name__}()")
    fitted_graph = getattr(method, "graph_", None)
    if fitted_graph is None and is_trainable_link_scorer(method):
        return _fit_copy(method, split.train, features)
    if isinstance(fitted_graph, Graph):
        _reject_leaked_test_edges(method, fitted_graph, split)
    elif not is_provided_split:
        raise InputError(f"{get_method_name(method)} may have seen the edges that would be held out; {_LEAK_ADVICE}")
    if features is not None and isinstance(method, LinkModel) and method.uses_node_features:
        return method.bind_graph(split.train, features)
    return method


def _fit_copy(model: TrainableLinkScorer, train: Graph, features: FeaturesLike | None) -> TrainableLinkScorer:
    if isinstance(model, _ScikitLearnEstimator):
        from sklearn.base import clone

        model = clone(model)
    else:
        model = copy.deepcopy(model)
    options = {} if features is None else {"features": features}
    model.fit(train, **options)
    return model


def _reject_leaked_test_edges(model: LinkScorer, fitted_graph: Graph, split: Split) -> None:
    test_edges, _ = find_known_pairs(fitted_graph, split.positives)
    is_leaked = contains_pairs(fitted_graph, test_edges)
    if fitted_graph.directed and not split.train.directed:
        is_leaked |= contains_pairs(fitted_graph, Pairs(test_edges.target, test_edges.source))
    if is_leaked.any():
        raise InputError(
            f"{get_method_name(model)} was fitted on a graph that holds {is_leaked.sum():,} of the "
            f"{split.positive_pairs.size:,} test edges; {_LEAK_ADVICE}"
        )
