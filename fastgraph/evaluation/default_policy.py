"""Defaults for a one-step experiment, which the command line applies to whatever the user leaves unspecified.

The public functions default to one repeat with uniform negatives. These defaults give a fuller comparison, with
confidence intervals and a baseline, and do less work where that would be slow.

`fastgraph --help` imports this module, so anything that loads NumPy or Numba is imported inside a function.
"""

import dataclasses
import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from fastgraph.errors import TooFewNegativesError

if TYPE_CHECKING:
    from fastgraph.evaluation.reports.result import Result
    from fastgraph.evaluation.splits.split import Split
    from fastgraph.graph.graph import Graph
    from fastgraph.links.model import AdaptedMethod, LinkMethod
    from fastgraph.models.edge2node.estimator import Edge2Node
    from fastgraph.models.link_predictor.estimator import LinkPredictor

DEFAULT_K = 20
DEFAULT_LABEL_METHOD = "auto"
DEFAULT_NEGATIVE_KINDS: tuple[Literal["uniform", "degree"], ...] = ("uniform", "degree")
FIXED_SPLIT_REPEAT_COUNT = 1
"""For an evaluation in which nothing is random, so that all repeats would be equal."""
TUNING_SAMPLE_SIZE = 8000
"""The number of source nodes on which a method's settings are tuned."""

_BASELINE_METHOD = "degree_product"
_SLOW_NEGATIVE_KINDS = ("hard", "all")
_LARGE_EDGE_COUNT = 500_000
_HUGE_EDGE_COUNT = 5_000_000

_logger = logging.getLogger("fastgraph")


def create_model(method_name: str, seed: int) -> LinkPredictor | Edge2Node | None:
    """Return the unfitted model that `method_name` selects, or `None` if it is not the name of a model."""
    match method_name.lower():
        case "learned" | "link_predictor":
            from fastgraph.models.link_predictor.estimator import LinkPredictor

            return LinkPredictor(seed=seed)
        case "edge2node":
            from fastgraph.models.edge2node.estimator import Edge2Node

            return Edge2Node(seed=seed)
    return None


def has_model(methods: Sequence[LinkMethod]) -> bool:
    """Return whether any of `methods` is a built-in model."""
    from fastgraph.links.model import LinkModel

    return any(isinstance(method, LinkModel) for method in methods)


def is_community_method(method_name: str) -> bool:
    """Return whether the link method needs a community for each node."""
    return "hopcroft" in method_name or "within_inter" in method_name


def choose_scoring_methods(graph: Graph, requested_methods: Sequence[AdaptedMethod]) -> list[AdaptedMethod]:
    """Return `requested_methods`, or if there are none, the default method for this kind of graph."""
    from fastgraph.links.registry import Method, get_default_method

    return list(requested_methods) or [Method(get_default_method(graph))]


def choose_compared_methods(graph: Graph, requested_methods: Sequence[LinkMethod]) -> list[LinkMethod]:
    """Return `requested_methods`, or if there are none, the standard methods. The baseline is always included."""
    from fastgraph.links.registry import Method, list_standard_methods

    methods = list(requested_methods) or [Method(name) for name in list_standard_methods(graph)]
    if _BASELINE_METHOD not in map(str, methods):
        methods.append(_BASELINE_METHOD)
    return methods


def is_plain_propagation(alpha: float | None, two_step: bool | None, method_names: Collection[str]) -> bool:
    """Return whether these settings select `propagate_labels` instead of `classify_nodes`.

    With `method_names`, `alpha` is a setting of those methods.
    """
    return bool(two_step) or (alpha is not None and not method_names)


def choose_repeat_count(graph: Graph, is_slow: bool) -> int:
    """Return enough repeats for a confidence interval, or fewer if the graph is large or a repeat `is_slow`."""
    if graph.n_edges > _HUGE_EDGE_COUNT:
        return 1
    if is_slow or graph.n_edges > _LARGE_EDGE_COUNT:
        return 3
    return 10


def is_slow_link_evaluation(methods: Sequence[LinkMethod], negative_kinds: Collection[str], is_top_k: bool) -> bool:
    """Return whether each repeat fits a model, or scores many more pairs than there are test edges."""
    return is_top_k or has_model(methods) or any(kind in _SLOW_NEGATIVE_KINDS for kind in negative_kinds)


def choose_fixed_split_defaults(splits: Split | Sequence[Split], is_top_k: bool) -> dict[str, Any]:
    """Return the defaults of `negatives` and `repeats` that change for a ready-made split or a list of folds."""
    if isinstance(splits, Sequence) or is_top_k:
        return {"repeats": FIXED_SPLIT_REPEAT_COUNT}
    if splits.negative_pairs.size > 0:
        return {"negatives": "given", "repeats": FIXED_SPLIT_REPEAT_COUNT}
    return {}  # Each repeat samples different negatives.


def should_split_by_time(graph: Graph, cut: object | None, is_random_split: bool) -> bool:
    """Return whether to split by time. That is the default for a graph with times, and a `cut` requests it."""
    return cut is not None or (graph.events is not None and not is_random_split)


def remove_times(graph: Graph) -> Graph:
    """Return `graph` without its times, so that an evaluation splits it at random."""
    return graph if graph.events is None else dataclasses.replace(graph, events=None)


def add_ignored_times_caution(result: Result, graph: Graph) -> Result:
    """Return the `result` of a random split, with a caution if `graph` has times that the split ignored."""
    from fastgraph.evaluation.splits.split import IGNORED_TIMES_CAUTION

    if graph.events is None or IGNORED_TIMES_CAUTION in result.cautions:
        return result
    return dataclasses.replace(result, cautions=(IGNORED_TIMES_CAUTION, *result.cautions))


def evaluate_with_default_negatives[Report](evaluate: Callable[..., Report], options: Mapping[str, Any]) -> Report:
    """Return `evaluate(**options)`, with `negatives=None` replaced by `DEFAULT_NEGATIVE_KINDS`.

    If the graph has too few degree-matched non-edges, log that and use only uniform negatives.
    """
    if "negatives" not in options or options["negatives"] is not None:
        return evaluate(**options)
    try:
        return evaluate(**{**options, "negatives": list(DEFAULT_NEGATIVE_KINDS)})
    except TooFewNegativesError as error:
        _logger.info("%s; using uniform negatives alone", error)
        return evaluate(**options)
