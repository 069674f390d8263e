"""The published accuracy and calibration tables of `classify_nodes` with its defaults.

    python -m benchmarks.accuracy.node_classification [name ...]

The public data sets are read from $FASTGRAPH_DATA. Test labels are never passed in, and an undecided node counts as an
error. Published methods train on the training labels and select settings on the validation labels. `classify_nodes` has
no separate validation set, so each data set is run in two ways: "train" gives it fewer labels than those methods use,
and "train + valid" gives it the same labels but lets it propagate all of them.
"""

import itertools
import os
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

import fastgraph as fg
from fastgraph.labels.model_selection.validation import compute_calibration_error

DATA_SETS = ["cora", "citeseer", "pubmed", "texas", "wisconsin", "chameleon_filtered"]
PROTOCOLS = {"train": ["train"], "train + valid": ["train", "valid"]}
BLOCK_MODEL_SEED_COUNT = 10
SINGLE_SPLIT_SEED_COUNT = 3
COLUMNS = ["graph", "known", "from", "accuracy", "estimated", "undecided", "calibration error", "runs with signal"]


def make_circulant(first_row):
    return [np.roll(first_row, shift) for shift in range(len(first_row))]


BLOCK_MODELS = {
    **fg.datasets.BLOCK_MODELS,
    "mixed, uneven blocks": {
        "sizes": [90, 240, 200, 130],
        "probabilities": make_circulant([0.09, 0.06, 0.03, 0.06]),
        "classes": [0, 1, 0, 1],
    },
    "mixed, 3 classes": {
        "sizes": [200] * 6,
        "probabilities": make_circulant([0.07, 0.04, 0.04, 0.01, 0.04, 0.04]),
        "classes": [0, 1, 2] * 2,
    },
    "disassortative, 9 to 1": {"sizes": [900, 100], "probabilities": [[0.005, 0.04], [0.04, 0.005]]},
    "core and periphery": {"sizes": [200, 400], "probabilities": [[0.1, 0.03], [0.03, 0.01]]},
}


class Run(NamedTuple):
    """The outcome of one classification. The two arrays cover its decided test nodes."""

    accuracy: float
    estimated_accuracy: float
    undecided_fraction: float
    has_signal: bool
    confidence: np.ndarray
    is_correct: np.ndarray


def run_classification(graph, labels, is_known, is_test, features=None, seed=0):
    result = fg.classify_nodes(graph, np.where(is_known, labels, np.nan), features, seed)
    is_correct = (result.labels == labels)[is_test]
    is_decided = result.decided[is_test]
    return Run(
        accuracy=is_correct.mean(),
        estimated_accuracy=result.estimated_accuracy,
        undecided_fraction=1 - is_decided.mean(),
        has_signal=result.has_signal,
        confidence=result.confidence[is_test][is_decided],
        is_correct=is_correct[is_decided],
    )


def print_row(name_cells, runs):
    """Print the means over `runs`. The calibration error pools their decided test nodes."""
    means = np.mean([(run.accuracy, run.estimated_accuracy, run.undecided_fraction) for run in runs], axis=0)
    calibration_error = compute_calibration_error(
        np.concatenate([run.confidence for run in runs]), np.concatenate([run.is_correct for run in runs])
    )
    percentages = [f"{100 * value:.1f}" for value in (*means, calibration_error)]
    signal_count = [run.has_signal for run in runs].count(True)
    cells = [*name_cells, *percentages, f"{signal_count} of {len(runs)}"]
    print(f"| {' | '.join(cells)} |", flush=True)


def run_block_model(model_arguments, shuffle_labels=False):
    """Return a run for each seed, with a fifth of the labels known."""
    runs = []
    for seed in range(BLOCK_MODEL_SEED_COUNT):
        graph, labels = fg.datasets.block_model(seed=seed, **model_arguments)
        rng = np.random.default_rng(seed)
        is_known = rng.permutation(graph.n_nodes) < graph.n_nodes // 5
        if shuffle_labels:
            labels = rng.permutation(labels)
        runs.append(run_classification(graph, labels, is_known, ~is_known, seed=seed))
    return runs


def evaluate_tuned_propagation(graph, labels, split):
    """Return the test accuracy of `propagate_labels` with the settings that are best on the validation labels."""
    known_labels = np.where(split == "train", labels, np.nan)
    settings = itertools.product((0.1, 0.5, 0.9, 0.99), (False, True))
    correct_masks = [fg.propagate_labels(graph, known_labels, *setting).labels == labels for setting in settings]
    best_mask = max(correct_masks, key=lambda is_correct: is_correct[split == "valid"].sum())
    return best_mask[split == "test"].mean()


def print_data_set(name):
    directory = Path(os.environ.get("FASTGRAPH_DATA", "")) / name
    # A row for each split, with "train", "valid" or "test" for each node.
    splits = np.loadtxt(directory / "node_splits.tsv.gz", str)[:, 1:].T
    graph = fg.Graph.from_edges(np.loadtxt(directory / "edges.tsv.gz", np.int64), splits.shape[1])
    nodes, classes = np.loadtxt(directory / "labels.tsv.gz", np.int64).T
    labels = np.full(graph.n_nodes, np.nan)
    labels[nodes] = classes
    tuned_accuracy = np.mean([evaluate_tuned_propagation(graph, labels, split) for split in splits])
    print(f"| {name} | train, tuned on valid | `propagate_labels` | {100 * tuned_accuracy:.1f} | | | | |")

    features_by_input = {"labels": None}
    if (directory / "features.npz").exists():
        features_by_input["features"] = sparse.load_npz(directory / "features.npz")
    if len(splits) == 1:  # The seed changes the cross-validation folds.
        splits = [splits[0]] * SINGLE_SPLIT_SEED_COUNT
    for input_name, features in features_by_input.items():
        for protocol, known_sets in PROTOCOLS.items():
            runs = [
                run_classification(graph, labels, np.isin(split, known_sets), split == "test", features, seed)
                for seed, split in enumerate(splits)
            ]
            print_row([name, protocol, input_name], runs)


def main(names):
    print(f"| {' | '.join(COLUMNS)} |")
    print("|---" * len(COLUMNS) + "|")
    for name in names or [*BLOCK_MODELS, "shuffled", *DATA_SETS]:
        if name == "shuffled":
            runs = run_block_model(BLOCK_MODELS["assortative"], shuffle_labels=True)
            print_row(["assortative, shuffled", "20%", "labels"], runs)
        elif name in BLOCK_MODELS:
            print_row([name, "20%", "labels"], run_block_model(BLOCK_MODELS[name]))
        else:
            print_data_set(name)


if __name__ == "__main__":
    main(sys.argv[1:])
