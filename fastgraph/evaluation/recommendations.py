"""Evaluate each node's top k recommendations against its held-out edges."""

from collections.abc import Sequence

from fastgraph.errors import InputError, check_count
from fastgraph.evaluation.arguments import check_cutoffs
from fastgraph.evaluation.cold_start import ColdStartPolicy, check_cold_start
from fastgraph.evaluation.experiments import collect_cautions, collect_settings, plan_splits, run_trials
from fastgraph.evaluation.methods import resolve_evaluated_methods
from fastgraph.evaluation.recommendation_report import RecommendationReport
from fastgraph.evaluation.recommendation_trial import RecommendationTrial, compute_means, run_recommendation_trial
from fastgraph.evaluation.splits.split import Split
from fastgraph.evaluation.statistics import summarize_repeats
from fastgraph.graph.graph import Graph
from fastgraph.links.model import LinkMethod
from fastgraph.links.recommendations import DEFAULT_CANDIDATE_COUNT, as_candidate_method
from fastgraph.links.registry import Method
from fastgraph.links.scoring import list_distinct_names
from fastgraph.protocols import DaskClient, FeaturesLike


def evaluate_recommendations(
    graph_or_split: Graph | Split | Sequence[Split],
    methods: LinkMethod | Sequence[LinkMethod] | None = None,
    k: int | Sequence[int] = 10,
    repeats: int = 1,
    seed: int = 0,
    *,
    test_fraction: float | None = None,
    connected: bool = False,
    sample: int | None = None,
    features: FeaturesLike | None = None,
    candidates: str | Method | None = None,
    n_candidates: int | None = None,
    cold_start: ColdStartPolicy = "auto",
    client: DaskClient | None = None,
) -> RecommendationReport:
    r"""Measure the precision, recall and NDCG of `recommend`, averaged over the nodes that have a test edge.

    For a node with :math:`t` test edges, of which the top :math:`k` have those at the ranks :math:`H` (from 1),

    .. math::

        \text{precision} = \frac{|H|}{k}, \qquad \text{recall} = \frac{|H|}{t}, \qquad
        \text{NDCG} = \frac{\sum_{r \in H} 1 / \log_2(r + 1)}{\sum_{r=1}^{\min(k, t)} 1 / \log_2(r + 1)}

    Precision is divided by :math:`k` even if the list is shorter. An undirected edge counts for both endpoints, and any
    other edge for its source or left node. Validation edges are never recommended.

    Parameters
    ----------
    graph_or_split : Graph, Split or list of Split
        A graph is split anew for each repeat, as by `split_edges`, or once by `split_by_time` if it has times. A list
        of splits, such as folds, has one repeat for each.
    methods : method or list of methods, optional
        Names, `Method` objects, functions `f(graph, pairs)` or models, as in `evaluate_links`.
    k : int or list of int, default 10
        The lengths of the recommendation lists.
    repeats : int, default 1
        The number of random splits to average. Only for a graph without times.
    seed : int, default 0
        The random seed of the splits and of `sample`.
    test_fraction : float, optional
        The fraction of a graph's edges to hold out, 0.1 by default.
    connected : bool, default False
        Hold out only edges whose removal disconnects no component.
    sample : int, optional
        Test only this many random nodes.
    features : table, matrix or dict, optional
        Node features, to fit models.
    candidates : str or Method, optional
        A built-in method whose best targets a model or function reranks, as in `recommend`. By default, a model or
        function ranks all targets.
    n_candidates : int, optional
        The number of targets that `candidates` supplies for each node, 100 by default.
    cold_start : {"auto", "include", "exclude"}, default "auto"
        Whether to evaluate the pairs that join two components of the training graph, as in `evaluate_links`.
    client : dask.distributed.Client, optional
        Its workers share the repeats.

    Returns
    -------
    RecommendationReport
        A row for each method and `k`.

    Raises
    ------
    InputError
        If an option is invalid, a fitted model may have seen a test edge, or a model or function would have to score
        over 500 million pairs.

    Examples
    --------
    >>> import fastgraph as fg
    >>> split = fg.Split.from_edges([(1, 2), (2, 3), (3, 4)], [(1, 3)])
    >>> fg.evaluate_recommendations(split, "common_neighbors", k=1).rows[0]["recall"]
    1.0
    """
    graph, plans = plan_splits(graph_or_split, repeats, seed, test_fraction, connected)
    has_fixed_split = plans[0].split is not None or graph.events is not None
    if has_fixed_split and repeats > 1:
        raise InputError(f"one split gives the same recommendations every time; leave out repeats={repeats}")
    method_list = resolve_evaluated_methods(graph, methods)
    cutoffs = check_cutoffs(k)
    candidate_count = _resolve_candidate_count(candidates, n_candidates, max(cutoffs))
    candidate_method = None if candidates is None else as_candidate_method(candidates)
    check_cold_start(cold_start)
    trials = [
        RecommendationTrial(plan, method_list, cutoffs, sample, features, cold_start, candidate_method, candidate_count)
        for plan in plans
    ]
    outcomes = run_trials(run_recommendation_trial, graph, trials, "repeats", client)

    split, node_ids, node_metrics = outcomes[0]
    assert split is not None
    method_names = list_distinct_names(method_list)
    rows = []
    for method_index, cutoff in node_metrics:
        repeat_metrics = [compute_means(outcome.node_metrics[method_index, cutoff]) for outcome in outcomes]
        rows.append({"method": method_names[method_index], "k": cutoff, **summarize_repeats(repeat_metrics)})
    settings = collect_settings(split, len(plans), seed)
    if candidate_method is not None:
        settings |= {"candidates": str(candidate_method), "n_candidates": candidate_count}
    cautions = collect_cautions(split, plans)
    return RecommendationReport(rows, settings, split, method_names, node_ids, node_metrics, cautions=cautions)


def _resolve_candidate_count(candidates: str | Method | None, n_candidates: int | None, max_cutoff: int) -> int:
    if candidates is None and n_candidates is not None:
        raise InputError("n_candidates= needs candidates=, the built-in method that offers them")
    count = check_count("n_candidates", DEFAULT_CANDIDATE_COUNT if n_candidates is None else n_candidates)
    if candidates is not None and max_cutoff > count:
        raise InputError(f"k={max_cutoff} exceeds the {count} candidates of each node; raise n_candidates=")
    return count
