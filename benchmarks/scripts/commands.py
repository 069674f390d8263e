"""The script that each fastgraph command replaces.

    python -m benchmarks.scripts.commands COMMAND {integer,text} OUTPUT GRAPH [ARGUMENT ...]

Each command imports only what it needs, and is told the layout of its files and the type of the ids. GRAPH is a .tsv
edge list or the OpenFlights directory. A command's return value is printed as JSON.
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.scripts import with_scipy

ROUTE_SOURCE_COLUMN = 3
ROUTE_TARGET_COLUMN = 5


class EdgeListGraph:
    """An edge list as an adjacency pattern, with the mapping between its ids and indices."""

    def __init__(self, path, has_text_ids):
        from benchmarks.scripts import with_polars

        self.with_polars = with_polars
        self.has_text_ids = has_text_ids
        self.id_dtype = with_polars.make_id_dtype(has_text_ids)
        self.frame = with_polars.read_pairs(path, self.id_dtype)  # The categories live as long as this frame.
        self.pattern = with_polars.to_matrix(self.frame)

    def to_indices(self, frame):
        return np.stack(self.with_polars.to_index_columns(frame), axis=1)

    def read_pairs(self, path, second_dtype=None):
        return self.to_indices(self.with_polars.read_pairs(path, self.id_dtype, second_dtype))

    def write_table(self, path, index_columns, **value_columns):
        """Write a CSV file, with `index_columns` converted to ids."""
        import polars as pl

        def to_ids(indices):
            return pl.Series(indices, dtype=pl.UInt32).cat.to(self.id_dtype) if self.has_text_ids else indices

        id_columns = {name: to_ids(indices) for name, indices in index_columns.items()}
        pl.DataFrame(id_columns | value_columns).write_csv(path)

    def write_pairs(self, path, source, target, **value_columns):
        self.write_table(path, {"source": source, "target": target}, **value_columns)


def run_info(graph, _output_path):
    from scipy.sparse.csgraph import connected_components

    component_sizes = np.bincount(connected_components(graph.pattern, connection="strong")[1])
    return {
        "edges": graph.pattern.nnz // 2,
        "max_degree": int(np.diff(graph.pattern.indptr).max()),
        "largest_component": int(component_sizes.max()),
    }


def run_convert(graph, output_path):
    with open(output_path, "wb") as file:
        sparse.save_npz(file, graph.pattern, compressed=False)
    if graph.has_text_ids:
        graph.write_table(f"{output_path}.ids", {"node": np.arange(graph.pattern.shape[0])})


def run_score(graph, output_path, pair_path):
    pairs = graph.read_pairs(pair_path)
    scores = with_scipy.sum_common_neighbors(graph.pattern, pairs, with_scipy.compute_inverse_degrees(graph.pattern))
    graph.write_pairs(output_path, *pairs.T, resource_allocation=scores)


def run_recommend(graph, output_path):
    from benchmarks.scripts import top_k

    left_factor = top_k.build_left_factor(with_scipy.normalize(graph.pattern, row_power=0, column_power=1))
    top_links = top_k.select_top_k(left_factor, top_k.build_right_factor(graph.pattern), 10).tocoo()
    graph.write_pairs(output_path, top_links.row, top_links.col, score=top_links.data)


def run_explain(graph, output_path, source, target):
    common_neighbors = np.intersect1d(graph.pattern[[int(source)]].indices, graph.pattern[[int(target)]].indices)
    contributions = with_scipy.compute_inverse_degrees(graph.pattern)[common_neighbors]
    graph.write_table(output_path, {"via": common_neighbors}, contribution=contributions)


def run_fit(graph, output_path):
    import pickle

    model = with_scipy.fit_boosted_trees(graph.pattern, np.random.default_rng(0))
    Path(output_path).write_bytes(pickle.dumps(model))


def run_classify(graph, output_path, label_path):
    import polars as pl

    known_nodes, known_classes = graph.read_pairs(label_path, second_dtype=pl.Int32).T
    n_nodes = graph.pattern.shape[0]
    one_hot = with_scipy.encode_one_hot(known_nodes, known_classes, (n_nodes, known_classes.max() + 1))
    scores = with_scipy.propagate_labels(with_scipy.normalize(graph.pattern), one_hot, alpha=0.9)
    predictions = scores.argmax(axis=1)
    predictions[known_nodes] = known_classes
    score_columns = {f"score_{class_index}": column for class_index, column in enumerate(scores.T)}
    graph.write_table(output_path, {"node": np.arange(n_nodes)}, label=predictions, **score_columns)


def run_split(graph, output_directory):
    edges = graph.to_indices(graph.frame)
    train, positives, negatives = with_scipy.split_edges(graph.pattern, edges, np.random.default_rng(0))
    Path(output_directory).mkdir()
    for name, pairs in ("train", with_scipy.list_edges(train)), ("test", positives), ("negatives", negatives):
        graph.write_pairs(Path(output_directory, f"{name}.csv"), *pairs.T)


def run_audit(graph, _output_path, positive_path, negative_path):
    positives = graph.read_pairs(positive_path)
    negatives = graph.read_pairs(negative_path)
    n_nodes = max(graph.pattern.shape[0], int(positives.max()) + 1, int(negatives.max()) + 1)
    graph.pattern.resize((n_nodes, n_nodes))
    return {"ok": not with_scipy.count_leaks(graph.pattern, positives, negatives)}


def run_evaluate(pattern, _output_path, test_fraction=0.1):
    edges = with_scipy.list_edges(pattern)
    return with_scipy.evaluate_links(pattern, edges, repeats=10, test_fraction=test_fraction, degree_matched=True)


def run_sweep(pattern, output_path, *test_fractions):
    return [auc for fraction in test_fractions for auc in run_evaluate(pattern, output_path, float(fraction))]


def read_openflights_routes(directory):
    """Return the routes between two different known airports, as pairs of airport ids."""

    def read_rows(file_name):
        return csv.reader(Path(directory, file_name).read_text("utf-8").splitlines())

    airports = {row[0] for row in read_rows("airports.dat")}
    routes = ((row[ROUTE_SOURCE_COLUMN], row[ROUTE_TARGET_COLUMN]) for row in read_rows("routes.dat"))
    return [
        (int(source), int(target))
        for source, target in routes
        if source in airports and target in airports and source != target
    ]


def read_openflights_pattern(directory):
    _, edges = np.unique(read_openflights_routes(directory), return_inverse=True)
    return with_scipy.build_adjacency(*edges.T)


COMMANDS = {
    "info": run_info,
    "convert": run_convert,
    "score": run_score,
    "recommend": run_recommend,
    "explain": run_explain,
    "fit": run_fit,
    "classify": run_classify,
    "split": run_split,
    "audit": run_audit,
    "evaluate": run_evaluate,
    "sweep": run_sweep,
}


def main(command, id_type, output_path, graph_path, *arguments):
    if Path(graph_path).is_dir():
        graph = read_openflights_pattern(graph_path)
    else:
        graph = EdgeListGraph(graph_path, has_text_ids=id_type == "text")
    print(json.dumps(COMMANDS[command](graph, output_path, *arguments)))


if __name__ == "__main__":
    main(*sys.argv[1:])
