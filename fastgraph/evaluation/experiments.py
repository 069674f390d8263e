"""Plan the splits of an evaluation, and run its trials. A trial is one repeat or one grid point."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastgraph.errors import InputError, check_count
from fastgraph.evaluation.arguments import as_list, check_repeats
from fastgraph.evaluation.reports.result import get_graph_settings
from fastgraph.evaluation.splits.edges import split_by_time, split_edges
from fastgraph.evaluation.splits.split import Split, list_cautions
from fastgraph.features.alignment import as_feature_matrix
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.graph.indexing import get_side_ids
from fastgraph.graph.node_tables import is_table, split_node_table
from fastgraph.io.worker_graphs import map_with_graph
from fastgraph.protocols import DaskClient


def run_trials[Trial, Outcome](
    run_trial: Callable[[Graph, Trial], Outcome],
    graph: Graph,
    trials: Sequence[Trial],
    progress_label: str,
    client: DaskClient | None = None,
) -> list[Outcome]:
    """Run each trial, locally or on the workers of `client`. `run_trial` and `trials` must be picklable."""
    return list(map_with_graph(graph, run_trial, trials, client=client, label=progress_label))


class SplitPlan(NamedTuple):
    """The split of one repeat: an existing `split`, or else the `options` with which to split the graph."""

    split: Split | None
    options: dict[str, Any]
    seed: int
    repeat: int

    def resolve_split(self, graph: Graph) -> Split:
        if self.split is not None:
            return self.split
        if graph.events is not None:  # A random split would train on the future.
            return split_by_time(graph, seed=self.seed, negatives=None, **self.options)
        return split_edges(graph, seed=self.seed, negatives=None, repeat=self.repeat, **self.options)


def plan_splits(
    graph_or_split: Any, repeats: int, seed: int, test_fraction: float | None, connected: bool
) -> tuple[Graph, list[SplitPlan]]:
    """Return the full graph and the plan of each repeat, given a graph, a split or a list of splits."""
    repeats = check_repeats(repeats)
    seed = check_count("seed", seed, 0)
    all_options = {"test_fraction": test_fraction, "connected": connected}
    options = {name: value for name, value in all_options.items() if value is not None and value is not False}
    splits = as_list(graph_or_split)
    if not (splits and all(isinstance(split, Split) for split in splits)):
        graph = check_graph(graph_or_split)
        if graph.events is not None and "connected" in options:
            raise InputError("a graph with times is split by time; for a random split, pass split_edges(graph, ...)")
        return graph, [SplitPlan(None, options, seed, repeat) for repeat in range(repeats)]
    if options:
        raise InputError(f"{min(options)} is for splitting a graph, and this one is already split")
    if len(splits) > 1 and repeats > 1:
        raise InputError(f"a list of splits has one repeat for each; leave out repeats={repeats}")
    return splits[0].graph, [SplitPlan(split, {}, seed, repeat) for repeat, split in enumerate(splits * repeats)]


def select_training_features(graph: Graph, split: Split, features: Any) -> Any:
    """Return the rows of `features` for `split.train.nodes`, because a split by time can have fewer nodes than `graph`.

    This applies to a matrix in the order of `graph.nodes`. Features that are matched by id are returned unchanged.
    """
    if split.train.n_nodes >= graph.n_nodes or features is None or isinstance(features, Mapping):
        return features
    is_pandas = hasattr(features, "iloc")
    has_ids = is_pandas or (is_table(features) and split_node_table(graph, features).ids is not None)
    if has_ids or np.shape(features)[:1] != (graph.n_nodes,):
        return features
    source_ids, target_ids = get_side_ids(graph)
    training_source_ids, training_target_ids = get_side_ids(split.train)
    rows = source_ids.index(training_source_ids.column)
    if graph.bipartite:
        rows = np.concatenate([rows, target_ids.index(training_target_ids.column) + graph.n_left])
    return as_feature_matrix(graph, features)[rows]


def collect_cautions(first_split: Split, plans: Sequence[SplitPlan]) -> tuple[str, ...]:
    """Return the distinct cautions of all splits of an evaluation."""
    splits = [first_split, *(plan.split for plan in plans if plan.split is not None)]
    return tuple(dict.fromkeys(caution for split in splits for caution in list_cautions(split)))


def collect_settings(first_split: Split, repeats: int, seed: int) -> dict[str, Any]:
    """Return the `settings` of a report on held-out edges."""
    return {
        "kind": first_split.train.kind,
        **get_graph_settings(first_split.graph),
        **first_split.settings,
        "repeats": repeats,
        "seed": seed,
    }
