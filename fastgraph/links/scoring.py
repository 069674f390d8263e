"""Score given pairs with built-in methods, fitted models and users' functions."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from fastgraph.errors import InputError
from fastgraph.execution.threads import split_range, use_shared_pool
from fastgraph.graph.cache import cache_per_graph
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.graph.indexing import get_pair_ids, index_pairs
from fastgraph.graph.pairs import Pairs
from fastgraph.io.worker_graphs import map_with_graph
from fastgraph.links.families.base import PairScorer
from fastgraph.links.families.overlap import Overlap, compute_overlap_scores
from fastgraph.links.model import AdaptedMethod, LinkMethod, LinkModel, ScoreFunction, overrides_score_pairs
from fastgraph.links.registry import Method, get_default_method
from fastgraph.protocols import DaskClient, LinkScorer, PairsLike, is_link_scorer

_MAX_SCALAR_PAIRS = 16
_PARTITION_PAIR_COUNT = 1 << 19


def score_pairs(
    graph: Graph,
    pairs: PairsLike,
    method: LinkMethod | Sequence[LinkMethod] | None = None,
    *,
    client: DaskClient | None = None,
    **settings: Any,
) -> np.ndarray:
    r"""Score pairs of nodes. A higher score means a likelier link.

    `Method` lists the built-in methods and their formulas. The default is resource allocation, which sums over the
    common neighbors :math:`z` of the pair, whose degrees are :math:`k_z`:

    .. math:: s(u, v) = \sum_{z \in N(u) \cap N(v)} \frac{1}{k_z}

    Parameters
    ----------
    graph : Graph
        The graph in which the pairs are scored.
    pairs : array_like, table or iterable
        An (m, 2) array of ids, a two-column table, or an iterable of pairs. With `client`, also a Dask data frame.
    method : str, Method, model, callable or list, optional
        The name of a built-in method, a `Method`, a fitted model, or a function `f(graph, pairs)` that receives an
        (m, 2) array of ids and returns m numbers; or a list of these. Overlap scores in one list share a single pass.
        The default is `"resource_allocation"`, or `"l3"` on a bipartite graph.
    client : dask.distributed.Client, optional
        A client whose workers do the scoring.
    **settings : dict
        The settings of the built-in methods, such as `beta=0.1`. A model that was fitted with node features takes
        `features`, which is required if `graph` has nodes that its training graph lacked.

    Returns
    -------
    numpy.ndarray
        The float64 scores in the order of `pairs`, of shape (m,), or (m, k) for a list of k methods.

    Raises
    ------
    UnknownNodeError
        If an id is not a node of `graph`.
    InputError
        If a pair joins a node to itself, a method or setting is invalid, or a function or model does not return one
        number other than NaN for each pair.

    See Also
    --------
    recommend : Find the best new links of each node.
    explain : Split a score into the contributions of neighbors.
    score_parts : Write scores to a directory, as a resumable job.

    Examples
    --------
    >>> import fastgraph as fg
    >>> path = fg.Graph.from_edges([(0, 1), (1, 2), (2, 3)])
    >>> fg.score_pairs(path, [(0, 2), (0, 3)])
    array([0.5, 0. ])
    >>> fg.score_pairs(path, [(0, 2), (0, 3)], ["common_neighbors", "degree_product"])
    array([[1., 2.],
           [0., 1.]])
    """
    check_graph(graph)
    if method is None:
        method = get_default_method(graph)
    is_short_list = type(pairs) in (list, tuple) and 0 < len(pairs) <= _MAX_SCALAR_PAIRS  # type: ignore[arg-type]
    if is_short_list and isinstance(method, str) and not settings and client is None:
        scores = _score_scalar_pairs(graph, pairs, method)
        if scores is not None:
            return np.array(scores)
    methods = resolve_methods(graph, method, settings)
    with use_shared_pool():
        if client is not None and is_dask_frame(pairs):
            columns = _score_on_cluster(graph, partition_pairs(graph, pairs), methods, client)
        else:
            columns = score_indices(graph, index_pairs(graph, pairs), methods, client)
    return np.stack(columns, axis=1) if isinstance(method, list | tuple) else columns[0]


@cache_per_graph
def _get_pair_scorer(graph: Graph, method: str) -> PairScorer | Literal[False]:
    """Return the scorer of single pairs. If the method has none, return False, which unlike `None` is cached."""
    return Method(method).prepare(graph).make_pair_scorer() or False


def _score_scalar_pairs(graph: Graph, pairs: Any, method: str) -> list[float] | None:
    """Score a short list one pair at a time, which is cheaper than building arrays.

    Return `None` for any unusual input, so that the general path handles it or reports the error.
    """
    score_pair = _get_pair_scorer(graph, method)
    if not score_pair:
        return None
    find_index = graph.ids.try_get_index
    scores = []
    for pair in pairs:
        if type(pair) not in (tuple, list) or len(pair) != 2:
            return None
        try:
            source = find_index(pair[0])
            target = find_index(pair[1])
        except TypeError:
            return None
        if source == target or source < 0 or target < 0:
            return None
        scores.append(score_pair(source, target))
    return scores


def as_methods(methods: LinkMethod | Sequence[LinkMethod], **settings: Any) -> list[Any]:
    """Validate one method or several, and return a list of `AdaptedMethod`.

    Each built-in method becomes a `Method` that has `settings`. Models and functions are returned unchanged.
    """
    adapted_methods = []
    for method in methods if isinstance(methods, list | tuple) else [methods]:
        if isinstance(method, str):
            method = Method(method, **settings)
        elif isinstance(method, Method):
            method = Method(method.name, **(method.settings | settings))
        elif not (callable(method) or is_link_scorer(method)):
            raise InputError(f"a method is a name, a fitted model or a function, not {method!r}")
        elif settings:
            raise InputError(f"{get_method_name(method)} takes no setting {min(settings)!r} here")
        adapted_methods.append(method)
    if not adapted_methods:
        raise InputError("the list of methods is empty")
    return adapted_methods


def resolve_methods(
    graph: Graph, methods: LinkMethod | Sequence[LinkMethod], settings: Mapping[str, Any]
) -> list[AdaptedMethod]:
    """Return `as_methods(methods, **settings)`, with each built-in model bound to `graph` and to any `features`."""
    method_list = methods if isinstance(methods, list | tuple) else [methods]
    settings = dict(settings)
    features = None
    if "features" in settings and any(isinstance(method, LinkModel) for method in method_list):
        features = settings.pop("features")
    return [
        method.bind_graph(graph, features) if isinstance(method, LinkModel) else method
        for method in as_methods(methods, **settings)
    ]


def get_method_name(method: object) -> str:
    """Return the name by which reports and error messages refer to `method`."""
    return str(method) if isinstance(method, Method) else getattr(method, "__name__", type(method).__name__)


def list_distinct_names(methods: Sequence[object], reserved_names: Sequence[str] = ()) -> list[str]:
    """Return the name of each method, with a suffix such as " #2" where the name is already taken."""
    names: list[str] = []
    for base_name in map(get_method_name, methods):
        name = base_name
        number = 1
        while name in names or name in reserved_names:
            number += 1
            name = f"{base_name} #{number}"
        names.append(name)
    return names


def make_score_table(
    graph: Graph, pairs: Pairs, methods: Sequence[AdaptedMethod], scores: Sequence[np.ndarray]
) -> dict[str, Any]:
    """Return the ids of `pairs` and a column of scores for each method, named "score" if there is only one."""
    source, target = map(graph.ids.to_arrow, pairs)
    names = list_distinct_names(methods, ["source", "target"]) if len(methods) > 1 else ["score"]
    return {"source": source, "target": target, **dict(zip(names, scores, strict=True))}


def score_indices(
    graph: Graph, pairs: Pairs, methods: Sequence[AdaptedMethod], client: DaskClient | None = None
) -> list[np.ndarray]:
    """Return the scores of pairs of node indices, as an array for each of `methods`."""
    if client is not None:
        return _score_on_cluster(graph, partition_pairs(graph, pairs), methods, client)
    prepared = {index: method.prepare(graph) for index, method in enumerate(methods) if isinstance(method, Method)}
    overlaps = {index: score for index, score in prepared.items() if isinstance(score, Overlap)}
    columns = {}
    if len(overlaps) > 1:
        columns = dict(zip(overlaps, compute_overlap_scores(list(overlaps.values()), pairs), strict=True))
    for index, method in enumerate(methods):
        if not isinstance(method, Method):
            columns[index] = _score_with_model_or_function(graph, pairs, method)
        elif index not in columns:
            columns[index] = prepared[index].compute_scores(pairs)
    return [columns[index] for index in range(len(methods))]


def _score_with_model_or_function(graph: Graph, pairs: Pairs, method: LinkScorer | ScoreFunction) -> np.ndarray:
    """Call a built-in model with indices, or any other method with ids, and validate the result."""
    if isinstance(method, LinkModel):
        method = method.bind_graph(graph)
    result: object
    if isinstance(method, LinkModel) and not overrides_score_pairs(method):
        result = method._score_indices(Pairs(*(np.ascontiguousarray(indices, np.int32) for indices in pairs)))
    elif is_link_scorer(method):
        result = method.score_pairs(get_pair_ids(graph, pairs))
    else:
        result = method(graph, get_pair_ids(graph, pairs))
    return _validate_scores(graph, pairs, result, get_method_name(method))


def _validate_scores(graph: Graph, pairs: Pairs, result: object, method_name: str) -> np.ndarray:
    """Return `result` as a float64 array, if it has a number other than NaN for each of `pairs`."""
    try:
        scores = np.asarray(list(result) if isinstance(result, Iterator) else result, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{method_name} must return a number for each pair: {error}") from None
    if scores.shape != (pairs.size,):
        raise InputError(f"{method_name} returned scores of shape {scores.shape} for {pairs.size} pairs")
    nan_indices = np.flatnonzero(np.isnan(scores))
    if len(nan_indices):
        (first_pair,) = get_pair_ids(graph, pairs.select(nan_indices[:1])).tolist()
        raise InputError(f"{method_name} returned NaN for the pair {tuple(first_pair)}")
    return scores


def is_dask_frame(pairs: object) -> bool:
    """Return whether `pairs` is a partitioned Dask collection, without importing Dask."""
    return hasattr(pairs, "to_delayed")


def partition_pairs(graph: Graph, pairs: Any) -> list[Any]:
    """Split pairs of ids or indices into one or more tasks: the partitions of a Dask frame, or else `Pairs`."""
    if is_dask_frame(pairs):
        return list(pairs.to_delayed())
    indices = pairs if isinstance(pairs, Pairs) else index_pairs(graph, pairs)
    ranges = split_range(indices.size, _PARTITION_PAIR_COUNT)
    return [indices.select(slice(start, stop)) for start, stop in ranges] or [indices]


def _score_on_cluster(
    graph: Graph, partitions: Sequence[Any], methods: Sequence[AdaptedMethod], client: DaskClient
) -> list[np.ndarray]:
    score_partition = functools.partial(_score_partition, methods)
    partition_scores = map_with_graph(graph, score_partition, partitions, client=client, label="scoring")
    return [np.concatenate(column) for column in zip(*partition_scores, strict=True)]


def _score_partition(methods: Sequence[AdaptedMethod], graph: Graph, partition: Pairs | PairsLike) -> list[np.ndarray]:
    pairs = partition if isinstance(partition, Pairs) else index_pairs(graph, partition)
    return score_indices(graph, pairs, methods)
