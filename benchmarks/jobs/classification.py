"""The calls on node labels, except `propagate_labels`, which is in propagation.py.

No other library selects a method as `classify_nodes` does. Its baseline is one `propagate_labels` at alpha 0.9. It may
take 20 times as long, and its accuracy must be at most one percentage point lower.
"""

from functools import cached_property

import numpy as np
from scipy import sparse, special

import fastgraph as fg
from benchmarks.checks import assert_equal, make_accuracy_check, make_tolerance_check
from benchmarks.job import Job, TimedCall, Topic
from benchmarks.scripts import with_scipy
from benchmarks.workload import Workload

PROPAGATION_ALPHA = 0.9
SMOOTHING_ALPHA = 0.8
SMOOTHING_STEPS = 10

classification_job = Job(
    Topic.LABELS,
    "classify_nodes",
    [
        "dblp, 4 classes",
        "large, 2 classes, 100000 known",
        "large, 2 classes, 500 known",
        "large, 16 classes, 100000 known",
    ],
    check=make_accuracy_check(margin=0.01),
    single_round=True,
)


def compute_test_accuracy(result, workload):
    return np.delete(result.labels == workload.labels, workload.known_nodes).mean()


@classification_job.add_setup("fastgraph")
def prepare_classification(graph, known_labels, workload):
    return TimedCall(
        lambda: fg.classify_nodes(graph, known_labels), lambda result: compute_test_accuracy(result, workload)
    )


@classification_job.add_setup("baseline: one propagate_labels")
def prepare_single_propagation(graph, known_labels, workload):
    return TimedCall(
        lambda: fg.propagate_labels(graph, known_labels, PROPAGATION_ALPHA),
        lambda result: compute_test_accuracy(result, workload),
    )


class SmoothingWorkload(Workload):
    @cached_property
    def probabilities(self):
        """The class probabilities of a weak model."""
        noise = np.random.default_rng(1).standard_normal((self.n_nodes, self.n_classes))
        return special.softmax(np.eye(self.n_classes)[self.labels] + noise, axis=1).astype(np.float32)


# The variants of Correct and Smooth differ in their scaling, so accuracies are compared.
smoothing_job = Job(
    Topic.LABELS,
    "smooth_predictions",
    ["dblp"],
    check=make_accuracy_check(margin=0.02),
    workload_class=SmoothingWorkload,
)


@smoothing_job.add_setup("fastgraph")
def prepare_fastgraph_smoothing(graph, probabilities, known_labels, labels):
    return TimedCall(
        lambda: fg.smooth_predictions(graph, probabilities, known_labels, alpha=SMOOTHING_ALPHA),
        lambda result: np.mean(result.codes == labels),
    )


@smoothing_job.add_setup("SciPy")
def prepare_scipy_smoothing(normalized_matrix, probabilities, known_nodes, labels):
    step_matrix = (SMOOTHING_ALPHA * normalized_matrix).astype(np.float32)
    known_one_hot = np.eye(probabilities.shape[1])[labels[known_nodes]]

    def propagate(initial_values):
        restart_values = (1 - SMOOTHING_ALPHA) * initial_values
        values = initial_values
        for _ in range(SMOOTHING_STEPS):
            values = step_matrix @ values + restart_values
        return values

    def run():
        errors = np.zeros_like(probabilities)
        errors[known_nodes] = known_one_hot - probabilities[known_nodes]
        corrected = np.maximum(probabilities + propagate(errors), 0)
        corrected[known_nodes] = known_one_hot
        predictions = propagate(corrected).argmax(axis=1)
        predictions[known_nodes] = labels[known_nodes]
        return predictions

    return TimedCall(run, lambda predictions: np.mean(predictions == labels))


def compute_assortativity_with_scipy(matrix, labels):
    one_hot = sparse.csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1))).toarray()
    mixing_matrix = one_hot.T @ (matrix @ one_hot) / matrix.nnz
    expected_agreement = np.square(mixing_matrix.sum(axis=0)).sum()
    return (mixing_matrix.trace() - expected_agreement) / (1 - expected_agreement)


Job(
    Topic.LABELS,
    "label_assortativity",
    ["dblp"],
    {
        "fastgraph": lambda graph, labels: fg.label_assortativity(graph, labels),
        "SciPy": compute_assortativity_with_scipy,
        "igraph": lambda igraph_graph, labels: igraph_graph.assortativity_nominal(labels.tolist(), directed=False),
    },
)


def split_nodes_with_fastgraph(graph, labels):
    split = fg.split_nodes(graph, labels)
    return split.known, split.held_out


def split_nodes_with_numpy(labels, rng):
    partitions = np.split(rng.permutation(len(labels)), [len(labels) // 5])
    return [dict(zip(nodes.tolist(), labels[nodes].tolist(), strict=True)) for nodes in map(np.sort, partitions)]


Job(
    Topic.LABELS,
    "split_nodes",
    ["dblp"],
    {"fastgraph": split_nodes_with_fastgraph, "NumPy": split_nodes_with_numpy},
    check=assert_equal,
    get_answer=lambda partitions: [len(partition) for partition in partitions],
)

# Each contender samples its own known nodes, so the accuracies differ a little.
Job(
    Topic.LABELS,
    "evaluate_labels",
    ["dblp"],
    {
        "fastgraph": lambda graph, labels: fg.evaluate_labels(graph, labels, alpha=PROPAGATION_ALPHA).accuracy,
        "SciPy": lambda normalized_matrix, labels, rng: with_scipy.evaluate_labels(
            normalized_matrix, labels, rng, PROPAGATION_ALPHA
        ),
    },
    check=make_tolerance_check(atol=0.04),
)
