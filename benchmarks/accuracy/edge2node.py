"""Edge2Node's ablation and its memory: `python -m benchmarks.accuracy.edge2node [ablation | memory]`."""

import argparse
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import fastgraph as fg
from benchmarks import inputs

STAGES = {
    "as published": {"hold_out": False, "pair_features": False},
    "edges held out": {"hold_out": True, "pair_features": False},
    "scores on dummies": {"hold_out": False, "pair_features": True},
    "both": {"hold_out": True, "pair_features": True},
}
VARIANTS = {
    "resource allocation": None,
    "label propagation, as published": {"classifier": "propagation"},
    **{
        f"{name}, {stage}": {"classifier": classifier, **settings}
        for name, classifier in (("GCN", "gcn"), ("GraphSAGE", "sage"))
        for stage, settings in STAGES.items()
    },
}


def iter_graphs():
    yield "OpenFlights", inputs.get_graph("openflights")
    for name, directory in ("C.elegans", "celegans"), ("Power", "power"):
        yield name, fg.Graph.from_edges(np.loadtxt(inputs.get_data_path(f"{directory}/edges.tsv.gz"), np.int64))
    yield "random", fg.datasets.block_model(sizes=[3000], probabilities=[[0.005]]).graph


def fit_method(split, settings, seed):
    return "resource_allocation" if settings is None else fg.Edge2Node(**settings, seed=seed).fit(split.train)


def print_ablation(repeats):
    """Print Markdown tables of the mean AUC with and without cold pairs. Each seed holds out 10% of the edges."""
    tables = {"include": {}, "exclude": {}}
    for name, graph in iter_graphs():
        negatives_by_title = {name: "uniform"}
        if name == "OpenFlights":
            negatives_by_title[f"{name}, degree-matched"] = "degree"
        for seed in range(repeats):
            split = fg.split_edges(graph, 0.1, seed)
            methods = [fit_method(split, settings, seed) for settings in VARIANTS.values()]
            for cold_start, columns in tables.items():
                for title, negatives in negatives_by_title.items():
                    report = fg.evaluate_links(split, methods, negatives, seed=seed, cold_start=cold_start)
                    columns.setdefault(title, []).append([row["auc"] for row in report.rows])
            print(f"{name}, seed {seed}: done", file=sys.stderr)
    for cold_start, columns in tables.items():
        print(f"\n| {cold_start} cold pairs | {' | '.join(columns)} |")
        print("|---" * (1 + len(columns)) + "|")
        aucs = np.array(list(columns.values()))  # The axes are column, seed and variant.
        for variant, means, deviations in zip(VARIANTS, aucs.mean(axis=1).T, aucs.std(axis=1).T, strict=True):
            cells = [f"{mean:.3f} ± {deviation:.3f}" for mean, deviation in zip(means, deviations, strict=True)]
            print(f"| {variant} | {' | '.join(cells)} |")


def evaluate_on_dblp(variant):
    """Return a Markdown row with the AUC with and without cold pairs, and this process's peak memory."""
    split = fg.split_edges(inputs.get_graph("dblp"), 0.1, 0)
    model = fit_method(split, VARIANTS[variant], 0)
    aucs = [fg.evaluate_links(split, model, cold_start=policy).rows[0]["auc"] for policy in ("include", "exclude")]
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit
    return f"| {variant} | {aucs[0]:.3f} | {aucs[1]:.3f} | {peak_bytes / 1e9:.2f} |"


def print_memory():
    """Print the AUC on com-DBLP, and the peak resident memory of a new process that reads, splits, fits and scores."""
    print("| | AUC | without cold pairs | peak, GB |\n|---|---|---|---|")
    for variant in "GraphSAGE, both", "GraphSAGE, as published", "label propagation, as published":
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print(pool.submit(evaluate_on_dblp, variant).result(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=["ablation", "memory"], default="ablation")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.table == "memory":
        print_memory()
    else:
        print_ablation(arguments.repeats)
