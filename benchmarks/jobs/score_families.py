"""Every built-in score except resource allocation, on pairs drawn as in pair_scoring.py.

Building the peers' per-node weights and matrices is not timed.
"""

import networkx as nx
import numpy as np
from scipy import sparse

import fastgraph as fg
from benchmarks import peers
from benchmarks.checks import assert_close, make_tolerance_check
from benchmarks.job import Job, TimedCall, Topic
from benchmarks.jobs.pair_scoring import make_graphblas_scorer
from benchmarks.scripts import with_scipy
from benchmarks.workload import TrainingWorkload

# fastgraph's default parameters, which the peers must match.
LOCAL_PATH_EPSILON = 0.01
KATZ_BETA = 0.005
PAGERANK_RESTART_PROBABILITY = 0.15
WITHIN_INTER_CLUSTER_DELTA = 0.001
CENTRALITY_ALPHA = 0.8

PUSH_EPSILON = 1e-5


def define_score_job(method, input_name, check=assert_close):
    """Define a job with fastgraph as its first contender. Adding "fastgraph" again replaces that call."""
    return Job(
        Topic.SCORES,
        method,
        [input_name],
        {"fastgraph": lambda graph, pairs: fg.score_pairs(graph, pairs, fg.Method(method))},
        check=check,
        get_answer=np.nan_to_num,  # Peers give NaN where a degree is zero.
        covers=[method, "Method"],
        workload_class=TrainingWorkload,
    )


# Scores from common neighbors.


def define_overlap_job(method, graph_tool_name=None, formula=None):
    """`formula` takes the number of common neighbors and the degrees of the two endpoints."""
    job = define_score_job(method, "dblp")

    def get_neighbor_weights(degrees):
        return 1 / np.log(np.maximum(degrees, 2)) if method == "adamic_adar" else np.ones(len(degrees))

    def apply_formula(sums, degrees, pairs):
        return formula(sums, *degrees[pairs.T]) if formula else sums

    @job.add_setup("SciPy")
    def prepare_scipy(pattern, degrees, pairs):
        weights = get_neighbor_weights(degrees)
        return TimedCall(
            lambda: apply_formula(with_scipy.sum_common_neighbors(pattern, pairs, weights), degrees, pairs)
        )

    @job.add_setup("python-graphblas")
    def prepare_graphblas(matrix, degrees, pairs):
        score_pairs = make_graphblas_scorer(matrix, get_neighbor_weights(degrees))
        return TimedCall(lambda: apply_formula(score_pairs(pairs), degrees, pairs))

    def score_with_graph_tool(graph_tool, graph_tool_graph, pairs):
        return graph_tool.topology.vertex_similarity(graph_tool_graph, graph_tool_name, pairs)

    if graph_tool_name:
        job.add("graph-tool", score_with_graph_tool)


define_overlap_job("common_neighbors")
define_overlap_job("adamic_adar", "inv-log-weight")
define_overlap_job("jaccard", "jaccard", lambda count, degree_u, degree_v: count / (degree_u + degree_v - count))
define_overlap_job("sorensen", "dice", lambda count, degree_u, degree_v: 2 * count / (degree_u + degree_v))
define_overlap_job("cosine", "salton", lambda count, degree_u, degree_v: count / np.sqrt(degree_u * degree_v))
# graph-tool swaps these two names: its "hub-promoted" divides by the larger degree.
define_overlap_job("hub_promoted", "hub-suppressed", lambda count, *degrees: count / np.minimum(*degrees))
define_overlap_job("hub_depressed", "hub-promoted", lambda count, *degrees: count / np.maximum(*degrees))
define_overlap_job("leicht_holme_newman", "leicht-holme-newman", lambda count, *degrees: count / np.multiply(*degrees))

degree_product_job = define_score_job("degree_product", "dblp")
degree_product_job.add("NumPy", lambda degrees, pairs: degrees[pairs[:, 0]] * degrees[pairs[:, 1]])


# Scores from walks of up to three steps.


def sort_endpoints_by_paths(pairs, path_counts):
    """Return the endpoints with fewer two-hop paths, which are cheaper to expand, and then the other endpoints."""
    is_ordered = path_counts[pairs[:, :1]] <= path_counts[pairs[:, 1:]]
    return np.where(is_ordered, pairs, pairs[:, ::-1]).T


def define_walk_job(method, build_middle_factor):
    """For a pair that is not an edge, the score is an entry of A M A, where M is `build_middle_factor(A)`."""
    job = define_score_job(method, "enron, 10000 pairs", make_tolerance_check(rtol=1e-5, atol=1e-15))

    @job.add_setup("SciPy")
    def prepare_scipy(matrix, degrees, pairs):
        middle_factor = build_middle_factor(matrix)
        path_counts = matrix @ degrees

        def run():
            sources, targets = sort_endpoints_by_paths(pairs, path_counts)
            return ((matrix[sources] @ middle_factor) * matrix[targets]).sum(axis=1)

        return TimedCall(run)

    @job.add_setup("python-graphblas")
    def prepare_graphblas(matrix, degrees, pairs):
        gb = peers.import_graphblas()
        pattern = peers.to_graphblas(matrix)
        middle_factor = gb.io.from_scipy_sparse(build_middle_factor(matrix))
        path_counts = matrix @ degrees

        def run():
            source_rows, target_rows = (
                pattern[nodes, :].new() for nodes in sort_endpoints_by_paths(pairs, path_counts)
            )
            product = gb.semiring.plus_second(source_rows @ middle_factor).new(mask=target_rows.S)
            return product.reduce_rowwise().new().to_dense(0)

        return TimedCall(run)


def make_identity(matrix):
    return sparse.eye_array(matrix.shape[0], format="csr")


define_walk_job("l3", with_scipy.normalize)
define_walk_job("local_path", lambda matrix: make_identity(matrix) + LOCAL_PATH_EPSILON * matrix)
define_walk_job("katz", lambda matrix: KATZ_BETA**2 * make_identity(matrix) + KATZ_BETA**3 * matrix)


# Personalized PageRank.

exact_pagerank_job = define_score_job(
    "personalized_pagerank", "enron, 30 pairs", make_tolerance_check(rtol=1e-5, atol=1e-12)
)
push_pagerank_job = define_score_job(
    "personalized_pagerank:epsilon=1e-5", "enron, 30 pairs", make_tolerance_check(atol=PUSH_EPSILON)
)


def make_pagerank_call(run, degrees, pairs):
    """The push method's error is at most epsilon times the target's degree, so scores are divided by that degree."""
    return TimedCall(run, lambda scores: np.asarray(scores) / np.maximum(degrees[pairs[:, 1]], 1))


@exact_pagerank_job.add_setup("fastgraph")
def prepare_exact_pagerank(graph, degrees, pairs):
    return make_pagerank_call(lambda: fg.score_pairs(graph, pairs, "personalized_pagerank"), degrees, pairs)


@push_pagerank_job.add_setup("fastgraph")
def prepare_push_pagerank(graph, degrees, pairs):
    return make_pagerank_call(
        lambda: fg.score_pairs(graph, pairs, "personalized_pagerank", epsilon=PUSH_EPSILON), degrees, pairs
    )


@push_pagerank_job.add_setup("PyG")
def prepare_pyg_pagerank(edge_index, degrees, pairs, n_nodes):
    """PyG runs the same push method with the same threshold."""
    import torch
    from torch_geometric.utils import get_ppr

    def run():
        sources = torch.from_numpy(np.unique(pairs[:, 0]))
        coordinates, values = get_ppr(edge_index, PAGERANK_RESTART_PROBABILITY, PUSH_EPSILON, sources, n_nodes)
        scores = sparse.csr_array((values.numpy(), tuple(coordinates.numpy())), shape=(n_nodes, n_nodes))
        return scores[*pairs.T]

    return make_pagerank_call(run, degrees, pairs)


@exact_pagerank_job.add_setup("igraph")
@push_pagerank_job.add_setup("igraph")
def prepare_igraph_pagerank(igraph_graph, degrees, pairs):
    pair_list = pairs.tolist()

    def run():
        return [igraph_graph.personalized_pagerank(target, reset_vertices=source) for source, target in pair_list]

    return make_pagerank_call(run, degrees, pairs)


# Scores that use communities. `inner_pattern` has only the edges inside a community.


def score_cn_soundarajan_hopcroft(pattern, inner_pattern, pairs, weights):
    common_counts = with_scipy.sum_common_neighbors(pattern, pairs, weights)
    return common_counts + with_scipy.sum_common_neighbors(inner_pattern, pairs, weights)


def score_ra_soundarajan_hopcroft(_pattern, inner_pattern, pairs, weights):
    return with_scipy.sum_common_neighbors(inner_pattern, pairs, weights)


def score_within_inter_cluster(pattern, inner_pattern, pairs, weights):
    within_counts = with_scipy.sum_common_neighbors(inner_pattern, pairs, weights)
    inter_counts = with_scipy.sum_common_neighbors(pattern, pairs, weights) - within_counts
    return within_counts / (inter_counts + WITHIN_INTER_CLUSTER_DELTA)


def define_community_job(method, score_with_scipy, compute_weights=lambda pattern: np.ones(pattern.shape[0])):
    job = define_score_job(method, "dblp")
    job.add("fastgraph", lambda graph, pairs, labels: fg.score_pairs(graph, pairs, method, communities=labels))

    @job.add_setup("SciPy")
    def prepare_scipy(pattern, edges, pairs, labels):
        is_inner_edge = labels[edges[:, 0]] == labels[edges[:, 1]]
        inner_pattern = with_scipy.build_adjacency(*edges[is_inner_edge].T, len(labels))
        weights = compute_weights(pattern)
        return TimedCall(lambda: score_with_scipy(pattern, inner_pattern, pairs, weights))


define_community_job("cn_soundarajan_hopcroft", score_cn_soundarajan_hopcroft)
define_community_job("ra_index_soundarajan_hopcroft", score_ra_soundarajan_hopcroft, with_scipy.compute_inverse_degrees)
define_community_job("within_inter_cluster", score_within_inter_cluster)


# Common neighbor centrality.


def score_centrality(pattern, pairs, compute_distance):
    n_nodes = pattern.shape[0]
    common_counts = with_scipy.sum_common_neighbors(pattern, pairs, np.ones(n_nodes))
    distances = np.array([compute_distance(*pair) for pair in pairs.tolist()])
    return CENTRALITY_ALPHA * common_counts + (1 - CENTRALITY_ALPHA) * n_nodes / distances


def score_centrality_with_networkx(networkx_graph, pattern, pairs):
    """NetworkX's own function is not used, because it first computes the distances of all pairs."""

    def compute_distance(source, target):
        try:
            return nx.shortest_path_length(networkx_graph, source, target)
        except nx.NetworkXNoPath:
            return np.inf

    return score_centrality(pattern, pairs, compute_distance)


def score_centrality_with_networkit(networkit, networkit_graph, pattern, pairs):
    def compute_distance(source, target):
        search = networkit.distance.BidirectionalBFS(networkit_graph, source, target, False)
        search.run()
        return search.getDistance()

    return score_centrality(pattern, pairs, compute_distance)


centrality_job = define_score_job("common_neighbor_centrality", "enron, 2000 pairs")
centrality_job.add("NetworkX + SciPy", score_centrality_with_networkx)
centrality_job.add("NetworKit + SciPy", score_centrality_with_networkit)
