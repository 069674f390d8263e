"""Every approximation against its exact form: `python -m benchmarks.accuracy.approximations`.

Each `measure_` function takes a graph and returns a dict of metrics. `tests/contracts/test_approximations.py`
bounds them on small graphs, and `main` prints them for larger ones.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

import fastgraph as fg
from benchmarks import inputs
from benchmarks.tables import format_rows

SOURCE_COUNT = 32
TOP_K = 10
ALPHA = 0.85
POWER_ITERATION_COUNT = 150
TIE_TOLERANCE = 1e-9


def solve_pagerank(graph, sources):
    """Return a row of personalized PageRank for each source index, by SciPy's power iteration."""
    matrix = graph.to_scipy()
    inverse_degrees = 1 / np.maximum(graph.degree(), 1)[:, None]
    restarts = np.zeros((graph.n_nodes, len(sources)))
    restarts[sources, np.arange(len(sources))] = 1
    scores = restarts
    for _ in range(POWER_ITERATION_COUNT):
        scores = restarts + ALPHA * (matrix @ (scores * inverse_degrees))
    return (scores / scores.sum(axis=0)).T


def compare_link_scores(graph, method, compute_exact_rows):
    """Return the AUC loss and the fraction of the top 10 that is in the exact top 10, for `SOURCE_COUNT` sources."""
    split = fg.split_edges(graph, negatives=None)
    train = split.train
    sources = np.unique(train.nodes.searchsorted(split.positives[:, 0]))
    sources = np.sort(np.random.default_rng(0).permutation(sources)[:SOURCE_COUNT])
    exact_rows = compute_exact_rows(train, sources)
    is_candidate = train.to_scipy()[sources].toarray() == 0
    is_candidate[np.arange(len(sources)), sources] = False
    is_test_edge = graph.to_scipy()[sources].toarray()[is_candidate] > 0
    rows, columns = np.nonzero(is_candidate)
    scores = fg.score_pairs(train, train.nodes[np.stack([sources[rows], columns], axis=1)], method)
    exact_scores = exact_rows[is_candidate]
    exact_auc = fg.metrics.roc_auc(exact_scores[is_test_edge], exact_scores[~is_test_edge])
    auc = fg.metrics.roc_auc(scores[is_test_edge], scores[~is_test_edge])

    exact_rows = exact_rows * is_candidate
    exact_top = np.sort(exact_rows, axis=1)[:, -TOP_K:]
    top = fg.recommend(train, TOP_K, method, train.nodes[sources])
    top_rows = train.nodes[sources].searchsorted(top.source)
    top_columns = train.nodes.searchsorted(top.target)
    correct_count = np.count_nonzero(exact_rows[top_rows, top_columns] >= exact_top[top_rows, 0] * (1 - TIE_TOLERANCE))
    return {"AUC loss": exact_auc - auc, "top 10 right": correct_count / np.count_nonzero(exact_top)}


def measure_pagerank(graph, epsilon=None):
    return compare_link_scores(graph, fg.Method("ppr", epsilon=epsilon), solve_pagerank)


def measure_max_degree(graph):
    """Resource allocation without the paths through the 1% of nodes with the highest degree."""

    def compute_exact_rows(train, sources):
        matrix = train.to_scipy()
        return ((matrix[sources] * (1 / np.maximum(train.degree(), 1))) @ matrix).toarray()

    max_degree = int(np.quantile(graph.degree(), 0.99))
    return compare_link_scores(graph, fg.Method("ra", max_degree=max_degree), compute_exact_rows)


def measure_walk_budget(graph, budget=None):
    """`LinkPredictor` with `budget` (`None` for its default) against one whose walks read the whole graph."""
    models = [fg.LinkPredictor(budget=2 * graph.n_edges), fg.LinkPredictor(budget=budget)]
    exact, approximate = fg.evaluate_links(graph, models).rows
    return {"AUC loss": exact["auc"] - approximate["auc"]}


def measure_propagation(graph, alpha=0.9):
    """Default `propagate_labels` against SciPy's conjugate gradients, at nodes whose two exact scores differ."""
    nodes = np.random.default_rng(0).permutation(graph.n_nodes)[: graph.n_nodes // 20]
    known_labels = dict(zip(graph.nodes[nodes].tolist(), np.arange(len(nodes)) % 2, strict=True))
    result = fg.propagate_labels(graph, known_labels, alpha)
    scale = sparse.diags_array(np.maximum(graph.degree(), 1) ** -0.5)
    system = sparse.eye_array(graph.n_nodes) - alpha * scale @ graph.to_scipy() @ scale
    right_hand_sides = [(1 - alpha) * np.bincount(nodes[code::2], minlength=graph.n_nodes) for code in range(2)]
    exact = np.stack([cg(system, vector, rtol=1e-15, maxiter=500)[0] for vector in right_hand_sides], axis=1)
    is_resolved = np.abs(exact[:, 0] - exact[:, 1]) > 1e-13
    is_resolved[nodes] = False
    return {"classes right": np.mean(result.codes[is_resolved] == exact[is_resolved].argmax(axis=1))}


def measure_validation_series(graph):
    """The truncated series that `classify_nodes` validates with, against the solution that it then uses."""
    from fastgraph.labels.methods.base import ClassificationTask
    from fastgraph.labels.methods.diffusion import DIFFUSION_METHODS, Diffusion

    rng = np.random.default_rng(0)
    codes = np.where(rng.random(graph.n_nodes) < 0.05, rng.integers(2, size=graph.n_nodes), -1).astype(np.int32)
    nodes = np.flatnonzero(codes < 0)[:4000]
    method = Diffusion(ClassificationTask(graph, 2, 0), DIFFUSION_METHODS, None, 1)
    (truncated,) = method.score_held_out([codes], nodes)
    exact = np.array([scores[nodes] for scores in method.iterate_scores(codes, method.settings)])
    is_resolved = np.abs(exact[..., 0] - exact[..., 1]) > 1e-6 * exact.sum(axis=2)
    return {"classes right": np.mean((truncated.argmax(axis=2) == exact.argmax(axis=2))[is_resolved])}


MEASURES = {
    "ppr, default": measure_pagerank,
    "ppr:epsilon=1e-5": lambda graph: measure_pagerank(graph, 1e-5),
    "ppr:epsilon=1e-7": lambda graph: measure_pagerank(graph, 1e-7),
    "ra:max_degree": measure_max_degree,
    "LinkPredictor's budget": measure_walk_budget,
    "propagate_labels' tolerance": measure_propagation,
    "classify_nodes' validation series": measure_validation_series,
}


def main():
    edge_files = {
        "Power": "power/edges.tsv.gz",
        "Tolokers": "tolokers/edges.tsv.gz",
        "wiki-Vote": "files/wiki-Vote.txt",
    }
    for name, relative_path in edge_files.items():
        graph = fg.read_graph(inputs.get_data_path(relative_path))
        rows = [{"approximation": title, **measure(graph)} for title, measure in MEASURES.items()]
        print(f"{name}: {graph}\n{format_rows(rows)}\n", flush=True)


if __name__ == "__main__":
    main()
