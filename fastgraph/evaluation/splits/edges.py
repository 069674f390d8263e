"""Hold out edges for testing: at random, per source, in folds, or by time."""

import dataclasses
import datetime

import numpy as np

from fastgraph.coercion.times import as_time, format_time
from fastgraph.counts import count_negatives, floor_fraction
from fastgraph.errors import InputError, MissingTimesError, check_count, check_fraction
from fastgraph.evaluation.negative_sampling.sampling import SampledKind, sample_negatives
from fastgraph.evaluation.splits.split import Split, make_negative_generator, make_negative_pool
from fastgraph.execution.memory import require_memory
from fastgraph.execution.threads import split_range, use_shared_pool
from fastgraph.graph.graph import Graph, build_graph_from_indices, check_graph
from fastgraph.graph.indexing import (
    contains_pairs,
    count_bytes,
    get_pair_ids,
    induce_subgraph,
    list_edge_pairs,
    remove_edge_pairs,
)
from fastgraph.graph.pair_sampling import get_edges_by_rank, sample_edges
from fastgraph.graph.pairs import Pairs
from fastgraph.kernels.csr.spanning_forest import mark_spanning_forest
from fastgraph.seeds import make_generator

type _TimeLike = float | str | datetime.date | np.datetime64

_DEFAULT_TEST_FRACTION = 0.1
_SPLIT_OVERHEAD_BYTES = 2000
_FOREST_BATCH_SIZE = 1 << 22


@use_shared_pool()
def split_edges(
    graph: Graph,
    test_fraction: float = _DEFAULT_TEST_FRACTION,
    seed: int = 0,
    *,
    validation_fraction: float = 0.0,
    connected: bool = False,
    negatives: SampledKind | None = "uniform",
    negative_ratio: float | None = None,
    n_negatives: int | None = None,
    n_validation_negatives: int | None = None,
    repeat: int = 0,
) -> Split:
    """Hold out random edges for testing, and sample non-edges of the full graph as negatives.

    Parameters
    ----------
    graph : Graph
        The graph to split.
    test_fraction : float, default 0.1
        Hold out `floor(test_fraction * graph.n_edges)` test edges.
    seed : int, default 0
        The random seed.
    validation_fraction : float, default 0
        Also hold out this fraction of all edges, as `split.validation`.
    connected : bool, default False
        Hold out only edges whose removal disconnects no component, ignoring direction.
    negatives : {"uniform", "degree", "hard"} or None, default "uniform"
        How to sample negatives, as in `Split.with_negatives`, or `None` for no negatives. The test and validation
        sets never share a "uniform" or "degree" negative.
    negative_ratio : float, optional
        The number of negatives for each held-out edge. The default is that of `Split.with_negatives`.
    n_negatives : int, optional
        The number of test negatives, instead of `negative_ratio`. Not for "hard".
    n_validation_negatives : int, optional
        The number of validation negatives, instead of `negative_ratio`. Not for "hard".
    repeat : int, default 0
        Selects one of the seed's independent splits.

    Returns
    -------
    Split
        The training graph, the test edges and the negatives.

    Raises
    ------
    InputError
        If a fraction holds out no edge or all edges, if `connected` leaves too few removable edges, or if the graph
        has too few non-edges.

    Examples
    --------
    >>> import fastgraph as fg
    >>> cycle = fg.Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 4), (4, 0)])
    >>> fg.split_edges(cycle, test_fraction=0.4)
    Split(3 training edges, 2 test edges, 2 negatives)
    """
    check_graph(graph)
    test_count = _count_held_out_edges(graph, "test_fraction", test_fraction)
    validation_count = 0
    if validation_fraction:
        validation_count = _count_held_out_edges(graph, "validation_fraction", validation_fraction)
    if test_count + validation_count >= graph.n_edges:
        raise InputError(
            f"a test_fraction of {test_fraction} and a validation_fraction of {validation_fraction} leave no "
            f"training edge: at most {graph.n_edges - 1} of {graph.n_edges} edges can be held out"
        )
    rng = make_generator(seed, "test edges", check_count("repeat", repeat, 0))
    sample_held_out_edges = _sample_removable_edges if connected else sample_edges
    held_out_edges = sample_held_out_edges(graph, test_count + validation_count, rng)
    train = remove_edge_pairs(graph, held_out_edges)
    test_edges, validation_edges = _partition_randomly(held_out_edges, test_count, rng)

    settings = {"split": "connected" if connected else "random", "test_fraction": float(test_fraction)}
    if validation_count:
        settings["validation_fraction"] = float(validation_fraction)
    elif n_validation_negatives:
        raise InputError("n_validation_negatives needs a validation_fraction")
    settings["split_seed"] = int(seed)
    test = Split(graph, train, test_edges, settings=settings)
    validation = Split(graph, train, validation_edges, settings=settings) if validation_count else None

    if negatives == "hard":
        if n_negatives is not None or n_validation_negatives is not None:
            raise InputError("hard negatives come in a row for each positive; give negative_ratio, not a count")
        test = test.with_negatives("hard", negative_ratio, seed, repeat)
        if validation:
            validation = validation.with_negatives("hard", negative_ratio, seed, repeat)
    elif negatives is not None:
        test_negative_count = _resolve_negative_count(test, negative_ratio, "n_negatives", n_negatives)
        total_count = test_negative_count
        if validation:
            total_count += _resolve_negative_count(
                validation, negative_ratio, "n_validation_negatives", n_validation_negatives
            )
        # One sample is partitioned, so that the two sets of negatives are disjoint.
        negative_rng = make_negative_generator(negatives, seed, repeat)
        all_negatives = sample_negatives(negatives, make_negative_pool(test), total_count, negative_rng)
        test_negatives, validation_negatives = _partition_randomly(all_negatives, test_negative_count, rng)
        test = dataclasses.replace(test, negative_pairs=test_negatives, negative_kind=negatives)
        if validation:
            validation = dataclasses.replace(validation, negative_pairs=validation_negatives, negative_kind=negatives)
    return dataclasses.replace(test, validation=validation)


def _count_held_out_edges(graph: Graph, parameter_name: str, fraction: float) -> int:
    count = floor_fraction(graph.n_edges, check_fraction(parameter_name, fraction))
    if count == 0:
        raise InputError(f"a {parameter_name} of {fraction} holds out none of {graph.n_edges} edges")
    return count


def _resolve_negative_count(split: Split, ratio: float | None, parameter_name: str, count: int | None) -> int:
    if count is None:
        return count_negatives(split.positive_pairs.size, ratio)
    return check_count(parameter_name, count, 0)


def _partition_randomly(pairs: Pairs, count: int, rng: np.random.Generator) -> tuple[Pairs, Pairs]:
    """Return `count` random pairs, and the remaining pairs."""
    if count == pairs.size:
        return pairs, pairs.select(slice(0))
    is_selected = rng.permutation(pairs.size) < count
    return pairs.select(is_selected), pairs.select(~is_selected)


def _sample_removable_edges(graph: Graph, count: int, rng: np.random.Generator) -> Pairs:
    """Return the first `count` edges that are removed if edges are visited in random order and bridges are skipped.

    Those are the last edges that Kruskal's algorithm rejects when it runs in the opposite order.
    """
    shuffled_ranks = rng.permutation(graph.n_edges)
    edges = list_edge_pairs(graph).select(shuffled_ranks)
    parents = np.arange(graph.n_nodes, dtype=np.int32)
    is_in_forest = np.empty(graph.n_edges, bool)
    for start, stop in split_range(graph.n_edges, _FOREST_BATCH_SIZE):
        mark_spanning_forest(edges.source, edges.target, parents, is_in_forest, start, stop)
    removable_ranks = shuffled_ranks[~is_in_forest]
    if count > len(removable_ranks):
        raise InputError(
            f"cannot hold out {count} edges and keep the graph connected: at most {len(removable_ranks)} of "
            f"{graph.n_edges} can be removed, a fraction of {len(removable_ranks) / graph.n_edges:.6g}"
        )
    return get_edges_by_rank(graph, np.sort(removable_ranks[-count:]))


def split_per_source(graph: Graph, test_fraction: float = 0.2, seed: int = 0) -> Split:
    r"""Hold out the same fraction of each source's edges, as recommender benchmarks do for each user.

    For `test_fraction` :math:`f`, the number of test edges of a source with :math:`d \ge 1` edges is

    .. math:: \min(\lceil f d \rceil, d - 1)

    Every source with two edges is therefore tested, whereas `split_edges` mostly tests the active ones.

    Parameters
    ----------
    graph : Graph
        A directed or bipartite graph. The sources of a bipartite graph are its left nodes.
    test_fraction : float, default 0.2
        The fraction of each source's edges to hold out.
    seed : int, default 0
        The random seed.

    Returns
    -------
    Split
        A split without negatives.

    Raises
    ------
    InputError
        If the graph is neither directed nor bipartite, or no source has two edges.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.Graph.from_edges([(user, item) for user in "ab" for item in range(6)], bipartite=True)
    >>> fg.split_per_source(graph)
    Split(8 training edges, 4 test edges, 0 negatives)
    """
    check_graph(graph)
    if not (graph.bipartite or graph.directed):
        raise InputError("an undirected edge has no source; use split_edges")
    fraction = check_fraction("test_fraction", test_fraction)
    edges = list_edge_pairs(graph)
    degrees = graph.degree("out")
    quota_by_degree = np.zeros(degrees.max() + 1, np.int64)
    for degree in np.flatnonzero(np.bincount(degrees)).tolist():
        rounded_up = -floor_fraction(-degree, fraction)
        quota_by_degree[degree] = min(rounded_up, degree - 1)

    # Assign each edge a random key that sorts by source first, and hold out the `quota` smallest keys of each source.
    keys = edges.source.astype(np.int64) * edges.size + make_generator(seed, "test edges").permutation(edges.size)
    row_starts = degrees.cumsum() - degrees
    first_training_ranks = row_starts + quota_by_degree[degrees]
    first_training_keys = np.sort(keys).take(first_training_ranks.take(edges.source))
    positives = edges.select(np.flatnonzero(keys < first_training_keys))
    if not positives.size:
        raise InputError("no source has two edges, so at most 0 can be held out")
    settings = {"split": "per source", "test_fraction": fraction, "split_seed": int(seed)}
    return Split(graph, remove_edge_pairs(graph, positives), positives, settings=settings)


def kfold_splits(
    graph: Graph,
    folds: int = 5,
    seed: int = 0,
    *,
    negatives: SampledKind | None = "uniform",
    negative_ratio: float | None = None,
) -> list[Split]:
    """Partition the edges into random folds, and return a split that tests each fold.

    Parameters
    ----------
    graph : Graph
        The graph to split.
    folds : int, default 5
        The number of folds, at least 2.
    seed : int, default 0
        The random seed.
    negatives : {"uniform", "degree", "hard"} or None, default "uniform"
        How to sample negatives, as in `Split.with_negatives`, or `None` for no negatives.
    negative_ratio : float, optional
        The number of negatives for each test edge. The default is that of `Split.with_negatives`.

    Returns
    -------
    list of Split
        Splits that together test each edge exactly once. `evaluate_links` accepts the list.

    Raises
    ------
    InputError
        If `folds` exceeds the number of edges, or the graph has too few non-edges.

    Examples
    --------
    >>> import fastgraph as fg
    >>> path = fg.Graph.from_edges([(node, node + 1) for node in range(5)])
    >>> [len(split.positives) for split in fg.kfold_splits(path, folds=2)]
    [3, 2]
    """
    if check_count("folds", folds, 2) > check_graph(graph).n_edges:
        raise InputError(f"cannot make {folds} folds: each needs an edge, so there are at most {graph.n_edges}")
    require_memory(
        folds * (count_bytes(graph) + _SPLIT_OVERHEAD_BYTES),
        f"keeping a training graph for each of {folds:,} folds",
        "use fewer folds",
    )
    shuffled_ranks = make_generator(seed, "folds").permutation(graph.n_edges)
    splits = []
    for fold, ranks in enumerate(np.array_split(shuffled_ranks, folds)):
        positives = get_edges_by_rank(graph, np.sort(ranks))
        settings = {"split": "k-fold", "folds": int(folds), "split_seed": int(seed)}
        split = Split(graph, remove_edge_pairs(graph, positives), positives, settings=settings)
        splits.append(split.with_negatives(negatives, negative_ratio, seed, fold) if negatives else split)
    return splits


@use_shared_pool()
def split_by_time(
    graph: Graph,
    cut: _TimeLike | None = None,
    seed: int = 0,
    *,
    test_fraction: float | None = None,
    negatives: SampledKind | None = "uniform",
    negative_ratio: float | None = None,
) -> Split:
    """Train on the rows before a time, and test on the pairs that first appear at or after it.

    The training graph has only the nodes, edges and weights of the earlier rows. A later pair that repeats an earlier
    one, or that has a new node, is not tested but listed in `split.set_apart`.

    Parameters
    ----------
    graph : Graph
        A graph with times.
    cut : float, str or date, optional
        The first test time: a number, a date, or a date as text, which is in UTC unless it has an offset. A number
        between 0 and 1 is the fraction of rows to train on, unless the graph has times in that range.
    seed : int, default 0
        The random seed of the negatives.
    test_fraction : float, optional
        The fraction of rows at or after the cut, instead of `cut`. It is 0.1 if neither is given. Rows with equal
        times stay on the same side.
    negatives : {"uniform", "degree", "hard"} or None, default "uniform"
        How to sample negatives, as in `Split.with_negatives`, or `None` for no negatives. A negative joins two
        training nodes that are not linked at any time.
    negative_ratio : float, optional
        The number of negatives for each test edge. The default is that of `Split.with_negatives`.

    Returns
    -------
    Split
        The split, whose `graph` and `train` have only the nodes of the earlier rows.

    Raises
    ------
    InputError
        If the graph has no times, both `cut` and `test_fraction` are given, or there is no training row or test edge.

    Examples
    --------
    >>> import fastgraph as fg
    >>> rows = [("a", "b"), ("b", "c"), ("c", "d"), ("a", "c"), ("b", "a"), ("d", "e")]
    >>> split = fg.split_by_time(fg.Graph.from_edges(rows, times=range(6)), cut=3)
    >>> split.positives.tolist(), split.set_apart["unseen"].tolist()
    ([['a', 'c']], [['d', 'e']])
    """
    events = check_graph(graph).events
    if events is None or not len(events.time):
        raise MissingTimesError("the graph has no times")
    cut_time = _resolve_cut_time(events.time, cut, test_fraction)
    cut_index = int(events.time.searchsorted(cut_time))
    event_pairs = Pairs(events.source, events.target)
    earlier_weights = events.weight[:cut_index] if graph.weighted else None
    earlier_graph = build_graph_from_indices(
        event_pairs.select(slice(cut_index)), graph.ids, graph.directed, earlier_weights, events.time[:cut_index]
    )
    later_pairs = list_edge_pairs(
        build_graph_from_indices(event_pairs.select(slice(cut_index, None)), graph.ids, graph.directed)
    )

    is_seen = earlier_graph.degree() > 0
    is_repeated = contains_pairs(earlier_graph, later_pairs)
    has_unseen_node = ~(is_seen[later_pairs.source] & is_seen[later_pairs.target])
    test_edges = later_pairs.select(~is_repeated & ~has_unseen_node)
    if not test_edges.size:
        raise InputError(
            f"nothing to test from {format_time(cut_time)} on: {is_repeated.sum()} later pairs repeat earlier ones "
            f"and {has_unseen_node.sum()} have an unseen node"
        )
    subgraph_indices = np.cumsum(is_seen, dtype=np.int32) - 1
    split = Split(
        graph=induce_subgraph(graph, is_seen),
        train=induce_subgraph(dataclasses.replace(earlier_graph, attributes=graph.attributes, cleaning={}), is_seen),
        positive_pairs=Pairs(subgraph_indices[test_edges.source], subgraph_indices[test_edges.target]),
        settings={"split": "by time", "cut": format_time(cut_time), "split_seed": check_count("seed", seed, 0)},
        set_apart={
            "repeated": get_pair_ids(graph, later_pairs.select(is_repeated)),
            "unseen": get_pair_ids(graph, later_pairs.select(has_unseen_node)),
        },
    )
    return split.with_negatives(negatives, negative_ratio, seed) if negatives else split


def _resolve_cut_time(sorted_times: np.ndarray, cut: _TimeLike | None, test_fraction: float | None) -> float:
    """Return the first time that belongs to the test set."""
    row_count = len(sorted_times)
    if cut is None:
        fraction = check_fraction("test_fraction", _DEFAULT_TEST_FRACTION if test_fraction is None else test_fraction)
        test_row_count = max(floor_fraction(row_count, fraction), 1)
        cut_time = float(sorted_times[-test_row_count])
    elif test_fraction is not None:
        raise InputError("give a cut or a test_fraction, not both")
    else:
        cut_time = as_time(cut)
        is_fraction = 0 < cut_time < 1 and not ((sorted_times > 0) & (sorted_times < 1)).any()
        if is_fraction:
            training_row_count = min(floor_fraction(row_count, cut_time), row_count - 1)
            cut_time = float(sorted_times[training_row_count])
    if not sorted_times[0] < cut_time <= sorted_times[-1]:
        raise InputError(
            f"a cut at {format_time(cut_time)} leaves one side empty: "
            f"the times run from {format_time(sorted_times[0])} to {format_time(sorted_times[-1])}"
        )
    return cut_time
