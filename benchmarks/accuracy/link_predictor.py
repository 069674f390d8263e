"""The published accuracy tables of `LinkPredictor()` with its defaults.

    python -m benchmarks.accuracy.link_predictor [splits] [openflights] [heart] [others] [noise]

The exit status is 1 if a result is below its target.
"""

import sys

import numpy as np
from scipy import sparse

import fastgraph as fg
from benchmarks import inputs
from benchmarks.tables import format_rows
from fastgraph.links.registry import get_default_method

# The node count and the target AUC of each graph.
WALKPOOL_GRAPHS = {
    "usair": (332, 98.5),
    "ns": (1589, 99.0),
    "pb": (1222, 95.8),
    "celegans": (297, 92.6),
    "power": (4941, 93.0),
}
# The target for the top 10, as a multiple of the default method's hits.
TOP_TEN_TARGET_RATIO = 1.25
DEVIATION_COLUMNS = {"LinkPredictor": "deviation", "without cold pairs": "deviation without"}


def load_table(name, dtype=np.int64):
    """Read a file under $FASTGRAPH_DATA. A name without a suffix means a .tsv.gz file."""
    file_name = name if "." in name else f"{name}.tsv.gz"
    return np.loadtxt(inputs.get_data_path(file_name), dtype, comments=["#", "%"])


def measure_metric(metric, model, split, negatives=None, seed=0):
    """Return `metric` x 100 for `model` and for the default method, with and without cold pairs."""
    methods = [model, get_default_method(split.train)]
    full_report = fg.evaluate_links(split, methods, cold_start="include")
    warm_report = fg.evaluate_links(split, methods, negatives, seed=seed, cold_start="exclude")
    return {
        "LinkPredictor": 100 * full_report.rows[0][metric],
        "default method": 100 * full_report.rows[1][metric],
        "without cold pairs": 100 * warm_report.rows[0][metric],
        "default without": 100 * warm_report.rows[1][metric],
        "cold test edges, %": 100 * warm_report.settings["cold_test_edges"] / len(split.positives),
    }


def summarize_runs(case_name, runs, target=None):
    """Return a table row with the mean of each value in `runs`, and the model's standard deviations."""
    columns = {name: [run[name] for run in runs] for name in runs[0]}
    row = {"case": case_name} | {name: np.mean(values) for name, values in columns.items()}
    if len(runs) > 1:
        row |= {title: np.std(columns[name]) for name, title in DEVIATION_COLUMNS.items() if name in columns}
    return row | {"target": target}


def evaluate_walkpool_splits():
    """AUC on the ten splits published with WalkPool (Pan, Shi and Dokmanić, 2022)."""
    for name, (n_nodes, target) in WALKPOOL_GRAPHS.items():
        runs = []
        for split_number in range(1, 11):
            directory = f"{name}/link_splits/{split_number:02}"
            pair_sets = (load_table(f"{directory}/{stem}") for stem in ("train_pos", "test_pos", "test_neg"))
            split = fg.Split.from_edges(*pair_sets, nodes=n_nodes)
            runs.append(measure_metric("auc", fg.LinkPredictor().fit(split.train), split, "uniform", split_number))
        yield summarize_runs(name, runs, target)


def list_top_ten_hits(graph, train, method):
    """Return the top 10 recommendations on `train` that are edges of `graph`, each as a sorted tuple."""
    top_links = fg.recommend(train, 10, method)
    pairs = np.stack([top_links.source, top_links.target], axis=1)
    return [tuple(sorted(pair)) for pair in pairs[graph.has_edges(pairs)].tolist()]


def evaluate_openflights():
    """Five splits of the largest component of OpenFlights, with one model for each."""
    graph = inputs.get_graph("openflights")
    uniform_runs = []
    degree_matched_runs = []
    hit_runs = []
    distinct_hit_runs = []
    for seed in range(1, 6):
        split = fg.split_edges(graph, 0.1, seed)
        model = fg.LinkPredictor().fit(split.train)
        uniform_runs.append(measure_metric("auc", model, split, seed=seed))
        degree_matched_runs.append(measure_metric("auc", model, split.with_negatives("degree", seed=seed), seed=seed))
        hits_by_method = {
            "LinkPredictor": list_top_ten_hits(graph, split.train, model),
            "default method": list_top_ten_hits(graph, split.train, None),
        }
        hit_runs.append({name: len(hits) for name, hits in hits_by_method.items()})
        distinct_hit_runs.append({name: len(set(hits)) for name, hits in hits_by_method.items()})
    yield summarize_runs("AUC, uniform negatives", uniform_runs, target=99.4)
    yield summarize_runs("AUC, degree-matched negatives", degree_matched_runs, target=95.0)
    for case_name, runs in ("top 10: hits", hit_runs), ("top 10: distinct edges found", distinct_hit_runs):
        yield summarize_runs(case_name, runs, TOP_TEN_TARGET_RATIO * np.mean([run["default method"] for run in runs]))


def evaluate_heart():
    """MRR on the splits of Li et al. (2023), over five seeds. Only the training edges are in the graph."""
    word_features = sparse.load_npz(inputs.get_data_path("citeseer/features.npz"))
    for name, n_nodes, features, targets in (
        ("citeseer", 3327, word_features, {"shared": 65.42, "hard": 28.65}),
        ("pubmed", 19717, None, {"shared": 44.73}),
    ):
        graph = fg.Graph.from_edges(load_table(f"heart_{name}/train_pos"), n_nodes)
        positives = load_table(f"heart_{name}/test_pos")
        models = [fg.LinkPredictor(seed=seed).fit(graph, features) for seed in range(5)]
        for negative_kind, target in targets.items():
            if negative_kind == "hard":  # Each positive has its own negatives.
                negatives = load_table(f"heart_{name}/heart_test_neg").reshape(len(positives), -1, 2)
            else:
                negatives = load_table(f"heart_{name}/test_neg")
            split = fg.Split.from_edges(graph, positives, negatives, strict=False)
            runs = [measure_metric("mrr", model, split) for model in models]
            yield summarize_runs(f"{name}, {negative_kind} negatives", runs, target)


def evaluate_other_graphs():
    """AUC against uniform negatives, on one split of each graph that was not used to choose a default."""
    food_web = load_table("files/foodweb-baydry.konect", float)
    for name, edges, graph_options in (
        ("cora", load_table("cora/edges"), {}),
        ("ca-AstroPh", load_table("ca_astroph/edges"), {}),
        ("com-DBLP", load_table("com_dblp/edges"), {}),
        ("wiki-Vote", load_table("files/wiki-Vote.txt"), {"directed": True}),
        ("food web", food_web[:, :2].astype(int), {"weights": food_web[:, 2], "directed": True}),
        ("human Gene Ontology", load_table("go_human/edges", str), {"bipartite": True}),
        ("uniform random", np.random.default_rng(0).integers(10_000, size=(50_000, 2)), {}),
    ):
        split = fg.split_edges(fg.Graph.from_edges(edges, **graph_options), 0.1)
        run = measure_metric("auc", fg.LinkPredictor().fit(split.train), split)
        yield summarize_runs(f"{name}, {split.train.kind}", [run])


def evaluate_random_graphs():
    """AUC on ten graphs of 6,000 uniform pairs among 8,000 ids, which have no structure to learn."""
    runs = []
    for seed in range(10):
        graph = fg.Graph.from_edges(np.random.default_rng(seed).integers(8000, size=(6000, 2)))
        split = fg.split_edges(graph, 0.1, seed)
        runs.append(measure_metric("auc", fg.LinkPredictor().fit(split.train), split, seed=seed))
    yield summarize_runs("sparse uniform random", runs)


# Each function yields the rows of one table, and its docstring is the caption.
TABLES = {
    "splits": evaluate_walkpool_splits,
    "openflights": evaluate_openflights,
    "heart": evaluate_heart,
    "others": evaluate_other_graphs,
    "noise": evaluate_random_graphs,
}


def main(table_names):
    if unknown_names := set(table_names) - TABLES.keys():
        raise SystemExit(f"unknown table {min(unknown_names)!r}; choose from {', '.join(TABLES)}")
    is_below_target = False
    for name in table_names or TABLES:
        rows = list(TABLES[name]())
        print(f"{TABLES[name].__doc__}\n{format_rows(rows)}\n", flush=True)
        is_below_target |= any(row["LinkPredictor"] < (row["target"] or 0) for row in rows)
    return int(is_below_target)


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
