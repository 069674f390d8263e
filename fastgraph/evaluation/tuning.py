"""Choose the settings of a built-in link method by grid search on its recommendations."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fastgraph.errors import InputError, check_count, check_fraction
from fastgraph.evaluation.arguments import expand_grid
from fastgraph.evaluation.experiments import SplitPlan, run_trials
from fastgraph.evaluation.recommendation_trial import (
    RecommendationMetric,
    RecommendationTrial,
    check_metric,
    compute_means,
    run_recommendation_trial,
)
from fastgraph.evaluation.reports.result import Result, get_graph_settings
from fastgraph.evaluation.splits.edges import split_by_time, split_edges, split_per_source
from fastgraph.evaluation.splits.split import Split
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.links.registry import Method
from fastgraph.links.scoring import as_methods

_DEFAULT_GRIDS: dict[str, dict[str, list[float]]] = {
    "l3": {"first": [0.25, 0.5, 0.75, 1.0], "second": [0.25, 0.5, 0.75, 1.0, 1.25], "target": [0.0, 0.15, 0.3, 0.45]},
    "katz": {"beta": [0.0005, 0.005, 0.05, 0.2]},
    "local_path": {"epsilon": [0.001, 0.01, 0.1, 0.5]},
    "personalized_pagerank": {"alpha": [0.3, 0.5, 0.7, 0.85]},
}


class Tuning(NamedTuple):
    """The result of `tune_method`.

    Attributes
    ----------
    best : Method
        The method with the best settings.
    table : Result
        A row for each grid point, best first, with its settings, "precision", "recall" and "ndcg".
    """

    best: Method
    table: Result


def tune_method(
    graph: Graph,
    method: str | Method | None = None,
    grid: Mapping[str, Sequence[object]] | None = None,
    *,
    k: int = 20,
    metric: RecommendationMetric = "recall",
    validation_fraction: float = 0.2,
    sample: int | None = None,
    seed: int = 0,
) -> Tuning:
    """Choose the settings of a built-in method by the quality of its top `k` on a validation split.

    Parameters
    ----------
    graph : Graph
        The training graph, from which the validation edges are held out. It must not have any test edge.
    method : str or Method, optional
        A built-in method, "l3" by default. Settings that it already has are removed from the default grid.
    grid : dict, optional
        The values to try for each setting. Every combination is evaluated. "l3", "katz", "local_path" and
        "personalized_pagerank" have a default grid.
    k : int, default 20
        The length of the recommendation lists.
    metric : {"recall", "precision", "ndcg"}, default "recall"
        The metric to maximize, as defined in `evaluate_recommendations`.
    validation_fraction : float, default 0.2
        The fraction to hold out: of the latest rows if the graph has times, otherwise of each left node's edges if it
        is bipartite, and otherwise of all edges.
    sample : int, optional
        Test only this many random nodes, the same ones at each grid point.
    seed : int, default 0
        The random seed of the split and of `sample`.

    Returns
    -------
    Tuning
        The named tuple `(best, table)`.

    Raises
    ------
    InputError
        If `method` is not built in, it has no default grid and `grid` is omitted, or a setting is invalid.

    Examples
    --------
    >>> import fastgraph as fg
    >>> best, table = fg.tune_method(fg.datasets.clustered(200, 150), "l3", {"target": [0, 0.5]})
    >>> best.name, len(table)
    ('l3', 2)
    """
    (base_method,) = as_methods([method or "l3"])
    check_metric(metric)
    if not isinstance(base_method, Method):
        raise InputError("only a built-in method has settings to tune")
    points = expand_grid("grid", _get_default_grid(base_method) if grid is None else grid)
    variants = [Method(base_method.name, **{**base_method.settings, **point}) for point in points]
    fraction = check_fraction("validation_fraction", validation_fraction)
    split = _make_validation_split(check_graph(graph), fraction, seed)
    plan = SplitPlan(split, options={}, seed=seed, repeat=0)
    cutoffs = [check_count("k", k)]
    trials = [RecommendationTrial(plan, [variant], cutoffs, sample) for variant in variants]
    point_metrics = run_trials(_evaluate_variant, graph, trials, "settings")

    best_first = sorted(range(len(points)), key=lambda index: -point_metrics[index][metric])
    rows = [points[index] | point_metrics[index] for index in best_first]
    settings = {
        **get_graph_settings(graph),
        "method": str(base_method),
        "k": k,
        "metric": metric,
        "validation_fraction": fraction,
        "sample": sample,
        "split": split.settings["split"],
        "seed": seed,
    }
    return Tuning(variants[best_first[0]], Result(rows, settings))


def _get_default_grid(method: Method) -> dict[str, list[float]]:
    full_grid = _DEFAULT_GRIDS.get(method.name, {})
    grid = {name: values for name, values in full_grid.items() if name not in method.settings}
    if not grid:
        raise InputError(f"{method} has no default grid left to search; give a grid of values for its settings")
    return grid


def _make_validation_split(graph: Graph, fraction: float, seed: int) -> Split:
    if graph.events is not None:
        return split_by_time(graph, seed=seed, test_fraction=fraction, negatives=None)
    if graph.bipartite:
        return split_per_source(graph, fraction, seed)
    return split_edges(graph, fraction, seed, negatives=None)


def _evaluate_variant(graph: Graph, trial: RecommendationTrial) -> dict[str, float]:
    (node_metrics,) = run_recommendation_trial(graph, trial).node_metrics.values()
    return compute_means(node_metrics)
