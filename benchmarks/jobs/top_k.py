"""The ten best new links of every node, or of a sample of nodes, with their ids and scores.

Building the peers' factors for resource allocation is not timed. Peers may break ties differently, so each source's
sorted scores are compared.
"""

import itertools
from functools import cached_property

import numpy as np
from scipy import sparse

import fastgraph as fg
from benchmarks import inputs, peers
from benchmarks.job import Job, TimedCall, Topic
from benchmarks.scripts import with_scipy
from benchmarks.scripts.with_scipy import EXCLUSION_PENALTY
from benchmarks.workload import Workload

K = 10
BEST_PAIR_COUNT = 100
PATHS_PER_BLOCK = 20_000_000
DASK_WARMUP_NODES = 5000


class TopKWorkload(Workload):
    @cached_property
    def source_indices(self):
        return np.arange(self.n_nodes) if self.sources is None else self.sources

    @cached_property
    def source_ids(self):
        """The `nodes` argument of `recommend`."""
        return None if self.sources is None else self.decode_ids(self.sources)

    @cached_property
    def weighted_rows(self):
        """The sources' rows of the adjacency matrix, with each column divided by its degree."""
        return with_scipy.normalize(self.matrix, row_power=0, column_power=1)[self.source_indices]

    @cached_property
    def excluded_rows(self):
        """The targets that each source must not be recommended: itself and its neighbors."""
        return (self.matrix + sparse.eye_array(self.n_nodes, format="csr"))[self.source_indices]

    @property
    def topn(self):
        """The module that wraps sparse-dot-topn, which is an optional dependency."""
        from benchmarks.scripts import top_k

        return top_k

    @cached_property
    def left_factor(self):
        return self.topn.build_left_factor(self.weighted_rows, self.sources)

    @cached_property
    def right_factor(self):
        return self.topn.build_right_factor(self.matrix)

    @cached_property
    def row_blocks(self):
        """Slices of the sources with about `PATHS_PER_BLOCK` two-hop paths each, so that a product fits in memory."""
        cumulative_paths = np.cumsum((self.matrix @ self.degrees)[self.source_indices])
        thresholds = np.arange(PATHS_PER_BLOCK, cumulative_paths[-1], PATHS_PER_BLOCK)
        boundaries = [0, *np.searchsorted(cumulative_paths, thresholds).tolist(), len(cumulative_paths)]
        return [slice(start, stop) for start, stop in itertools.pairwise(boundaries)]

    @cached_property
    def stored_graph(self):
        path = inputs.make_temporary_path("graph.fg")
        self.graph.save(path)
        return fg.read_graph(path)


def sort_scores_by_source(links):
    """Sort the scores within each run of equal sources. `links` is (source, target, score)."""
    source, _, score = links
    group_indices = np.cumsum(np.concatenate([[0], source[1:] != source[:-1]]))
    return score[np.lexsort((score, group_indices))]


def recommend_with_fastgraph(graph, source_ids, method="resource_allocation"):
    top_links = fg.recommend(graph, K, method, source_ids)
    return top_links.source, top_links.target, top_links.score


def recommend_with_topn(topn, left_factor, right_factor, source_indices, decode_ids):
    top_links = topn.select_top_k(left_factor, right_factor, K)
    source = np.repeat(decode_ids(source_indices), np.diff(top_links.indptr))
    return source, decode_ids(top_links.indices), top_links.data


top_ten_job = Job(
    Topic.TOP_K,
    "top 10",
    [
        *("medium", "fresh, 10000 sources", "dblp", "enron", "tolokers", "uniform", "grid", "openflights"),
        *("fresh, 10000 sources, text ids", "dblp, text ids"),
    ],
    {"fastgraph": recommend_with_fastgraph, "sparse-dot-topn": recommend_with_topn},
    get_answer=sort_scores_by_source,
    covers=["recommend"],
    workload_class=TopKWorkload,
)


@top_ten_job.add_setup("python-graphblas", input_pattern="^(?!.*text ids)")
def prepare_graphblas(matrix, weighted_rows, excluded_rows, row_blocks):
    gb = peers.import_graphblas()
    pattern = peers.to_graphblas(matrix)
    blocks = [
        (gb.io.from_scipy_sparse(weighted_rows[rows]), gb.io.from_scipy_sparse(excluded_rows[rows]))
        for rows in row_blocks
    ]

    def select_top_links(weights, mask):
        product = gb.semiring.plus_first(weights @ pattern).new(mask=~mask.S)
        sorted_scores, sorted_targets = product.ss.sort(gb.binary.gt)
        top_scores = sorted_scores[:, :K].new().to_coo(columns=False)
        top_targets = sorted_targets[:, :K].new()
        for intermediate in product, sorted_scores, sorted_targets:
            intermediate.clear()  # Reference cycles would keep every block's product alive.
        return top_scores, top_targets

    return TimedCall(
        lambda: [select_top_links(weights, mask) for weights, mask in blocks],
        lambda block_results: np.hstack([sort_scores_by_source(top_scores) for top_scores, _ in block_results]),
    )


@top_ten_job.add_setup("floor: SciPy, product alone", input_pattern="^(dblp|grid|openflights)$")
def prepare_scipy_product(matrix, weighted_rows, excluded_rows, row_blocks):
    """Masking and selection are not timed. On the other graphs the product alone is slower than a peer's whole job."""

    def compute_top_scores(_result):
        top_scores = []
        for rows in row_blocks:
            product = weighted_rows[rows] @ matrix - EXCLUSION_PENALTY * excluded_rows[rows]
            top_scores += [np.sort(row[row > 0])[-K:] for row in np.split(product.data, product.indptr[1:-1])]
        return np.concatenate(top_scores)

    return TimedCall(lambda: [(weighted_rows[rows] @ matrix).nnz for rows in row_blocks], compute_top_scores)


def recommend_l3_with_topn(topn, matrix, normalized_matrix, right_factor, source_indices, decode_ids):
    left_factor = topn.build_left_factor(matrix[source_indices] @ normalized_matrix, source_indices)
    return recommend_with_topn(topn, left_factor, right_factor, source_indices, decode_ids)


Job(
    Topic.TOP_K,
    "top 10 by l3",
    ["dblp, 20000 sources"],
    {
        "fastgraph": lambda graph, source_ids: recommend_with_fastgraph(graph, source_ids, "l3"),
        "sparse-dot-topn": recommend_l3_with_topn,
    },
    get_answer=sort_scores_by_source,
    covers=["recommend"],
    workload_class=TopKWorkload,
)


def select_best_scores(scores):
    """Return the `BEST_PAIR_COUNT` largest scores in descending order."""
    return -np.sort(np.partition(-scores, BEST_PAIR_COUNT)[:BEST_PAIR_COUNT])


def find_best_pairs_with_topn(topn, left_factor, right_factor):
    top_links = topn.select_top_k(left_factor, right_factor, BEST_PAIR_COUNT).tocoo()
    return select_best_scores(top_links.data[top_links.row < top_links.col])


def find_best_pairs_with_scipy(matrix, weighted_rows, excluded_rows):
    return select_best_scores(sparse.triu(weighted_rows @ matrix - EXCLUSION_PENALTY * excluded_rows, 1).data)


Job(
    Topic.TOP_K,
    "best_pairs",
    ["dblp", "openflights"],
    {
        "fastgraph": lambda graph: fg.best_pairs(graph, BEST_PAIR_COUNT).score,
        "sparse-dot-topn": find_best_pairs_with_topn,
        "SciPy": find_best_pairs_with_scipy,
    },
    workload_class=TopKWorkload,
)


def sum_scores_with_fastgraph(stored_graph, source_ids, client=None):
    return sum(batch.score.sum() for batch in fg.recommend_batches(stored_graph, nodes=source_ids, client=client))


def sum_scores_with_topn(topn, left_factor, right_factor):
    return topn.select_top_k(left_factor, right_factor, K).data.sum()


batches_job = Job(
    Topic.TOP_K,
    "recommend_batches",
    ["large, 100000 sources"],
    {"fastgraph": sum_scores_with_fastgraph, "sparse-dot-topn": sum_scores_with_topn},
    workload_class=TopKWorkload,
)


@batches_job.add_setup("fastgraph, Dask workers")
def prepare_dask_workers(stored_graph, source_ids):
    from distributed import Client

    client = Client(n_workers=fg.get_threads(), threads_per_worker=1, dashboard_address=None, host="127.0.0.1")
    # The workers import fastgraph and map the graph before timing starts.
    fg.recommend(stored_graph, nodes=source_ids[:DASK_WARMUP_NODES], client=client)
    return TimedCall(lambda: sum_scores_with_fastgraph(stored_graph, source_ids, client), close=client.close)
