"""Whole evaluations. Where each contender draws its own split, metrics agree only within sampling error."""

import dataclasses
from functools import cached_property

import numpy as np
import polars as pl

import fastgraph as fg
from benchmarks import peers
from benchmarks.checks import make_tolerance_check
from benchmarks.job import Job, Topic
from benchmarks.jobs.top_k import TopKWorkload
from benchmarks.scripts import networkx_evaluation, with_scipy
from benchmarks.workload import TrainingWorkload

TEST_FRACTIONS = [0.05, 0.1, 0.2]
SWEEP_REPEATS = 5
DAMPING_POWERS = [0.25, 0.5, 1.0]
K = 10
SAMPLING_TOLERANCE = 0.03
TIE_TOLERANCE = 1e-3


def get_column(report, name):
    return [row[name] for row in report.rows]


def copy_split(split):
    """Return a copy without cached values, so that no round reuses the work of an earlier one."""
    return dataclasses.replace(split)


evaluation_job = Job(
    Topic.SPLITS,
    "split, 4 scores, 4 AUCs",
    ["openflights", "dblp"],
    {
        "fastgraph": lambda graph: get_column(fg.evaluate_links(graph), "auc"),
        "SciPy": lambda pattern, edges: with_scipy.evaluate_links(pattern, edges),
    },
    check=make_tolerance_check(rtol=SAMPLING_TOLERANCE),
    covers=["evaluate_links"],
)
evaluation_job.add(
    "NetworkX", lambda networkx_graph: networkx_evaluation.evaluate_links(networkx_graph), input_pattern="openflights"
)


def run_fastgraph_sweep(graph):
    return get_column(fg.sweep(graph, {"test_fraction": TEST_FRACTIONS}, repeats=SWEEP_REPEATS), "auc")


def run_scipy_sweep(pattern, edges):
    return np.ravel([with_scipy.evaluate_links(pattern, edges, SWEEP_REPEATS, fraction) for fraction in TEST_FRACTIONS])


Job(
    Topic.SPLITS,
    "sweep",
    ["openflights"],
    {"fastgraph": run_fastgraph_sweep, "SciPy": run_scipy_sweep},
    check=make_tolerance_check(rtol=SAMPLING_TOLERANCE),
)


def rank_all_non_edges_with_fastgraph(split):
    report = fg.evaluate_links(copy_split(split), negatives="all")
    return np.transpose([get_column(report, "auc"), get_column(report, "average_precision")])


def rank_all_non_edges_with_scipy(matrix, split, degrees):
    """Score every pair in dense matrices."""
    is_candidate = np.triu(matrix.toarray() == 0, 1)
    is_test_edge = peers.to_scipy(split.graph).astype(bool).toarray()[is_candidate]
    clipped_degrees = np.maximum(degrees, 2)
    neighbor_weights = 1, 1 / np.log(clipped_degrees), 1 / clipped_degrees
    score_matrices = [(matrix.multiply(weights) @ matrix).toarray() for weights in neighbor_weights]
    score_matrices.append(np.outer(degrees, degrees))
    candidate_scores = (score_matrix[is_candidate] for score_matrix in score_matrices)
    return [
        with_scipy.compute_ranking_metrics(scores[is_test_edge], scores[~is_test_edge])[:2]
        for scores in candidate_scores
    ]


def rank_sampled_non_edges(split):
    """A sample of non-edges estimates the AUC but not the average precision, which is reported as NaN."""
    return [[auc, np.nan] for auc in get_column(fg.evaluate_links(copy_split(split)), "auc")]


def assert_ranking_metrics_close(fastgraph_metrics, other_metrics):
    """Mathematically equal scores can differ in their last bit between libraries, which moves the fourth digit."""
    is_reported = ~np.isnan(other_metrics)
    tolerance = TIE_TOLERANCE if is_reported.all() else SAMPLING_TOLERANCE
    np.testing.assert_allclose(np.asarray(other_metrics)[is_reported], fastgraph_metrics[is_reported], rtol=tolerance)


exhaustive_job = Job(
    Topic.SPLITS,
    "AUC and AP, all non-edges",
    ["openflights", "dblp"],
    {"fastgraph": rank_all_non_edges_with_fastgraph},
    check=assert_ranking_metrics_close,
    covers=["evaluate_links"],
    workload_class=TrainingWorkload,
)
exhaustive_job.add("SciPy", rank_all_non_edges_with_scipy, input_pattern="openflights")
exhaustive_job.add("baseline: sampled non-edges", rank_sampled_non_edges, input_pattern="dblp")


class EvaluationWorkload(TrainingWorkload, TopKWorkload):
    @cached_property
    def scores(self):
        return fg.score_pairs(self.graph, self.pairs)

    @cached_property
    def test_pattern(self):
        return with_scipy.build_adjacency(*self.split.positives.T, self.n_nodes)

    @cached_property
    def test_nodes(self):
        """The nodes that have a test edge."""
        return np.flatnonzero(np.diff(self.test_pattern.indptr))

    @property
    def full_graph(self):
        return self.split.graph


def evaluate_scores_with_fastgraph(split, pairs, scores):
    return get_column(fg.evaluate_scores(copy_split(split), pairs, scores, cold_start="include"), "auc")


def evaluate_scores_with_polars(split, pairs, scores, degrees):
    """Join `scores` to the split's pairs in either orientation. Return their AUC and that of the degree product."""

    def make_keyed_frame(endpoints, **columns):
        return pl.DataFrame({"key": np.minimum(*endpoints.T) * len(degrees) + np.maximum(*endpoints.T), **columns})

    score_frame = make_keyed_frame(pairs, score=scores)
    pair_sets = split.positives, split.negatives
    joined_scores = [
        make_keyed_frame(pair_set).join(score_frame, "key", "left")["score"].to_numpy() for pair_set in pair_sets
    ]
    degree_products = [np.multiply(*degrees[pair_set.T]) for pair_set in pair_sets]
    return [with_scipy.compute_ranking_metrics(*score_sets)[0] for score_sets in (joined_scores, degree_products)]


Job(
    Topic.SPLITS,
    "evaluate_scores",
    ["dblp"],
    {"fastgraph": evaluate_scores_with_fastgraph, "polars + NumPy": evaluate_scores_with_polars},
    workload_class=EvaluationWorkload,
)


def compute_recall(topn, path_weights, right_factor, test_pattern, test_nodes):
    """Return the mean recall at `K`. `path_weights` has a row for each of `test_nodes`."""
    top_links = topn.select_top_k(topn.build_left_factor(path_weights, test_nodes), right_factor, K)
    hit_counts = (test_pattern[test_nodes] * top_links.astype(bool)).sum(axis=1)
    return np.mean(hit_counts / np.diff(test_pattern.indptr)[test_nodes])


def evaluate_recommendations_with_topn(topn, weighted_rows, right_factor, test_pattern, test_nodes):
    return compute_recall(topn, weighted_rows[test_nodes], right_factor, test_pattern, test_nodes)


def tune_with_fastgraph(full_graph):
    tuning = fg.tune_method(full_graph, "l3", {"second": DAMPING_POWERS}, k=K, validation_fraction=0.1)
    return tuning.table.rows[0]["recall"]


def tune_with_topn(topn, matrix, right_factor, test_pattern, test_nodes):
    """This uses the same split as fastgraph, but building it is not timed."""
    middle_factors = (with_scipy.normalize(matrix, 0.5, power) for power in DAMPING_POWERS)
    return max(
        compute_recall(topn, matrix[test_nodes] @ middle_factor, right_factor, test_pattern, test_nodes)
        for middle_factor in middle_factors
    )


# In the next two jobs the peer breaks ties differently, and computes only recall.
Job(
    Topic.SPLITS,
    "evaluate_recommendations",
    ["dblp"],
    {
        "fastgraph": lambda split: fg.evaluate_recommendations(split, "resource_allocation").rows[0]["recall"],
        "sparse-dot-topn": evaluate_recommendations_with_topn,
    },
    check=make_tolerance_check(rtol=SAMPLING_TOLERANCE),
    workload_class=EvaluationWorkload,
)
Job(
    Topic.SPLITS,
    "tune_method",
    ["openflights"],
    {"fastgraph": tune_with_fastgraph, "sparse-dot-topn": tune_with_topn},
    check=make_tolerance_check(rtol=SAMPLING_TOLERANCE),
    workload_class=EvaluationWorkload,
)
