"""Resource allocation for up to a million shuffled pairs: half held-out edges, half uniform non-edges.

Every contender starts from its own graph and any per-node weights, and returns scores in the order of the pairs.
"""

import networkx as nx
import numpy as np

import fastgraph as fg
from benchmarks import peers
from benchmarks.job import Job, TimedCall, Topic
from benchmarks.scripts import with_scipy
from benchmarks.workload import TrainingWorkload

INTEGER_ID_INPUTS = "^(?!.*text ids)"

job = Job(
    Topic.SCORES,
    "pair scoring",
    [
        *("large", "fresh", "dblp", "tolokers", "uniform", "grid", "openflights"),
        *("fresh, text ids", "dblp, text ids", "dblp, 1000 pairs"),
    ],
    {"fastgraph": lambda graph, id_pairs: fg.score_pairs(graph, id_pairs, "resource_allocation")},
    covers=["score_pairs", "resource_allocation"],
    workload_class=TrainingWorkload,
)


def restore_pair_order(scores, pairs):
    """Reorder `scores`, which a peer returned sorted by (source, target), to the order of `pairs`."""
    sort_order = np.lexsort(pairs.T[::-1])
    return np.asarray(scores)[np.argsort(sort_order)]


def make_graphblas_scorer(matrix, weights):
    """Return a function that sums `weights` over the common neighbors of each pair, by a masked product."""
    gb = peers.import_graphblas()
    pattern = peers.to_graphblas(matrix)
    n_nodes = len(weights)
    weighted_matrix = gb.semiring.any_second(pattern @ gb.Vector.from_dense(weights).diag()).new()

    def score_pairs(pairs):
        mask = gb.Matrix.from_coo(*pairs.T, np.arange(len(pairs)), nrows=n_nodes, ncols=n_nodes)
        product = gb.semiring.plus_first(weighted_matrix @ pattern.T).new(mask=mask.S)
        pair_indices = gb.binary.first(mask & product).new(np.int64).to_coo(rows=False, columns=False)[2]
        scores = np.zeros(len(pairs))
        scores[pair_indices] = product.to_coo(rows=False, columns=False)[2]
        return scores

    return score_pairs


@job.add_setup("python-graphblas")
def prepare_graphblas(matrix, id_pairs, encode_ids, has_text_ids):
    score_pairs = make_graphblas_scorer(matrix, with_scipy.compute_inverse_degrees(matrix))
    if not has_text_ids:
        id_pairs = np.asfortranarray(id_pairs, np.uint64)  # The layout that GraphBLAS reads without a copy.
    return TimedCall(lambda: score_pairs(encode_ids(id_pairs)))


@job.add_setup("graph-tool")
def prepare_graph_tool(graph_tool, graph_tool_graph, id_pairs, encode_ids):
    return TimedCall(
        lambda: graph_tool.topology.vertex_similarity(graph_tool_graph, "resource-allocation", encode_ids(id_pairs))
    )


@job.add_setup("floor: ensmallen, pairs already sorted", input_pattern=INTEGER_ID_INPUTS)
def prepare_ensmallen(edges, pairs, n_nodes):
    """ensmallen scores the edges of a second graph. Building that graph and restoring the order are not timed."""
    graph = peers.to_ensmallen(edges, n_nodes)
    pair_graph = peers.to_ensmallen(pairs, n_nodes, directed=True)
    return TimedCall(
        lambda: graph.get_resource_allocation_index_scores(subgraph=pair_graph),
        lambda scores: restore_pair_order(scores, pairs),
    )


@job.add_setup("NetworKit", input_pattern="^(?!fresh|.*text ids)")
def prepare_networkit(networkit, networkit_graph, pairs):
    pair_list = list(map(tuple, pairs.tolist()))
    return TimedCall(
        lambda: networkit.linkprediction.ResourceAllocationIndex(networkit_graph).runOn(pair_list),
        lambda scored_pairs: restore_pair_order([score for _, score in scored_pairs], pairs),
    )


@job.add_setup("SciPy")
def prepare_scipy(pattern, id_pairs, encode_ids):
    weights = with_scipy.compute_inverse_degrees(pattern)
    return TimedCall(lambda: with_scipy.sum_common_neighbors(pattern, encode_ids(id_pairs), weights))


@job.add_setup("NetworkX", input_pattern="openflights")
def prepare_networkx(networkx_graph, pairs):
    pair_list = pairs.tolist()
    return TimedCall(lambda: [score for *_, score in nx.resource_allocation_index(networkx_graph, pair_list)])
