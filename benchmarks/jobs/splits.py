"""Create and audit splits. The random draws differ, so the sizes of the resulting sets are compared."""

from functools import cached_property

import numpy as np

import fastgraph as fg
from benchmarks import peers
from benchmarks.checks import assert_equal, make_tolerance_check
from benchmarks.job import Job, TimedCall, Topic
from benchmarks.scripts import with_scipy
from benchmarks.workload import TrainingWorkload, Workload

FOLD_COUNT = 5
LEAKED_EDGE_COUNT = 7


def unpack_split(split):
    """Read the three sets inside the timed call, because a `Split` computes them lazily."""
    return split.train, split.positives, split.negatives


def get_split_sizes(split_sets):
    train, positives, negatives = split_sets
    train_size = train.n_edges if isinstance(train, fg.Graph) else train.nnz // 2
    return [train_size, len(positives), len(negatives)]


split_job = Job(
    Topic.SPLITS,
    "split and negatives",
    ["large", "dblp"],
    {"fastgraph": lambda graph: unpack_split(fg.split_edges(graph, 0.1)), "SciPy": with_scipy.split_edges},
    check=make_tolerance_check(rtol=1e-3, atol=1),
    get_answer=get_split_sizes,
    covers=["split_edges"],
)


@split_job.add_setup("ensmallen")
def prepare_ensmallen(edges, n_nodes):
    graph = peers.to_ensmallen(edges, n_nodes)

    def run():
        train, test = graph.random_holdout(train_size=0.9, random_state=0, verbose=False)
        negatives = graph.sample_negative_graph(
            number_of_negative_samples=test.get_number_of_directed_edges(),
            random_state=0,
            use_scale_free_distribution=False,
        )
        return train, test, negatives

    return TimedCall(run, lambda subgraphs: [subgraph.get_number_of_edges() for subgraph in subgraphs])


def make_folds_with_scipy(pattern, edges, rng):
    folds = np.array_split(rng.permutation(len(edges)), FOLD_COUNT)
    return [with_scipy.make_split(pattern, edges[fold], rng) for fold in folds]


Job(
    Topic.SPLITS,
    "kfold_splits",
    ["dblp"],
    {
        "fastgraph": lambda graph: [unpack_split(split) for split in fg.kfold_splits(graph, FOLD_COUNT)],
        "SciPy": make_folds_with_scipy,
    },
    check=assert_equal,
    get_answer=lambda folds: sorted(map(get_split_sizes, folds)),
)


class TemporalWorkload(Workload):
    @cached_property
    def times(self):
        return np.arange(len(self.shuffled_edges))

    @property
    def cutoff_time(self):
        return len(self.shuffled_edges) * 9 // 10

    @cached_property
    def temporal_graph(self):
        return fg.Graph.from_edges(self.shuffled_edges, times=self.times)


def split_by_time_with_scipy(pattern, shuffled_edges, times, cutoff_time, rng):
    train = with_scipy.build_adjacency(*shuffled_edges[times < cutoff_time].T, pattern.shape[0])
    later_edges = shuffled_edges[times >= cutoff_time]
    is_in_train = np.diff(train.indptr) > 0
    positives = later_edges[is_in_train[later_edges].all(axis=1) & ~train[*later_edges.T]]
    return train, positives, with_scipy.sample_non_edges(pattern, len(positives), rng, np.flatnonzero(is_in_train))


Job(
    Topic.SPLITS,
    "split_by_time",
    ["dblp"],
    {
        "fastgraph": lambda temporal_graph, cutoff_time: unpack_split(fg.split_by_time(temporal_graph, cutoff_time)),
        "SciPy": split_by_time_with_scipy,
    },
    check=assert_equal,
    get_answer=get_split_sizes,
    workload_class=TemporalWorkload,
)


class BipartiteWorkload(Workload):
    @cached_property
    def bipartite_graph(self):
        return fg.Graph.from_edges(self.shuffled_edges, bipartite=True)

    @cached_property
    def biadjacency(self):
        return self.bipartite_graph.to_scipy()


def split_per_source_with_scipy(biadjacency, rng):
    """Hold out a fifth of each row, rounded up, but keep at least one entry. Return the training and test sizes."""
    train = biadjacency.copy()
    degrees = np.diff(biadjacency.indptr)
    rows = np.repeat(np.arange(len(degrees)), degrees)
    quotas = np.minimum(-(-degrees // 5), degrees - 1)
    shuffled_entries = np.argsort(rows + rng.random(len(rows)))  # Shuffles within each row.
    rank_in_row = np.arange(len(rows)) - train.indptr[rows]
    test_entries = shuffled_entries[rank_in_row < quotas[rows]]
    positives = np.stack([rows[test_entries], train.indices[test_entries]], axis=1)
    train.data[test_entries] = 0
    train.eliminate_zeros()
    return train.nnz, len(positives)


per_source_job = Job(Topic.SPLITS, "split_per_source", ["dblp"], check=assert_equal, workload_class=BipartiteWorkload)
per_source_job.add(
    "fastgraph",
    lambda bipartite_graph: unpack_split(fg.split_per_source(bipartite_graph)),
    get_answer=lambda split_sets: get_split_sizes(split_sets)[:2],
)
per_source_job.add("SciPy", split_per_source_with_scipy)


class ExternalSplitWorkload(TrainingWorkload):
    """A split as arrays, as if it had been made by another tool."""

    @cached_property
    def positives(self):
        return self.split.positives

    @cached_property
    def negatives(self):
        return self.split.negatives

    @cached_property
    def leaky_positives(self):
        return np.concatenate([self.positives, self.edges[:LEAKED_EDGE_COUNT]])


def count_faults(audit):
    return sum(row["count"] for row in audit.rows if row["verdict"] == "fault")


audit_job = Job(Topic.SPLITS, "audit_split", ["dblp"], check=assert_equal, workload_class=ExternalSplitWorkload)
audit_job.add(
    "fastgraph",
    lambda graph, leaky_positives, negatives: fg.audit_split(graph, leaky_positives, negatives),
    get_answer=count_faults,
)
audit_job.add(
    "SciPy", lambda pattern, leaky_positives, negatives: with_scipy.count_leaks(pattern, leaky_positives, negatives)
)


def build_split_with_fastgraph(edges, positives, negatives):
    return unpack_split(fg.Split.from_edges(edges, positives, negatives))


def build_split_with_scipy(edges, positives, negatives, n_nodes):
    train = with_scipy.build_adjacency(*edges.T, n_nodes)
    assert with_scipy.count_leaks(train, positives, negatives) == 0
    return train, positives, negatives


Job(
    Topic.SPLITS,
    "Split.from_edges",
    ["dblp"],
    {"fastgraph": build_split_with_fastgraph, "SciPy": build_split_with_scipy},
    check=assert_equal,
    get_answer=get_split_sizes,
    covers=["Split"],
    workload_class=ExternalSplitWorkload,
)
