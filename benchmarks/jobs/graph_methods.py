"""The methods of `Graph`, against the same operation on a peer's own data structure."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import fastgraph as fg
from benchmarks.checks import assert_equal
from benchmarks.job import Job, Topic
from benchmarks.peers import get_sorted_degrees
from benchmarks.scripts import with_scipy
from benchmarks.workload import Workload

# com-DBLP is connected, so it would leave nothing for `largest_component` to remove.
DISCONNECTED_INPUT = "medium"


class GraphKindsWorkload(Workload):
    """Adds a weighted and a directed version of the graph."""

    @cached_property
    def weighted_graph(self):
        weights = 1 + self.rng.random(len(self.shuffled_edges))
        return fg.Graph.from_edges(self.shuffled_edges, self.n_nodes, weights)

    @cached_property
    def weighted_matrix(self):
        return self.weighted_graph.to_scipy()

    @cached_property
    def directed_graph(self):
        return fg.Graph.from_edges(self.shuffled_edges, self.n_nodes, directed=True)

    @cached_property
    def directed_matrix(self):
        return self.directed_graph.to_scipy().astype(bool)


def define_method_job(method, fastgraph_call, scipy_call, input_name="dblp", **options):
    return Job(
        Topic.GRAPHS,
        f"Graph.{method}",
        [input_name],
        {"fastgraph": fastgraph_call, "SciPy": scipy_call},
        check=assert_equal,
        workload_class=GraphKindsWorkload,
        **options,
    )


def list_weights_with_scipy(weighted_matrix):
    rows = np.repeat(np.arange(weighted_matrix.shape[0], dtype=np.int32), np.diff(weighted_matrix.indptr))
    return weighted_matrix.data[rows < weighted_matrix.indices]


def find_components_with_scipy(matrix):
    """On a symmetric matrix the strong components are the components, and need no transpose."""
    return connected_components(matrix, connection="strong")[1]


def find_components_with_graph_tool(graph_tool, graph_tool_graph):
    return graph_tool.topology.label_components(graph_tool_graph)[0].a.copy()


def find_components_with_networkit(networkit, networkit_graph):
    algorithm = networkit.components.ConnectedComponents(networkit_graph)
    algorithm.run()
    return algorithm.getPartition()


def extract_largest_component_with_scipy(matrix):
    component_ids = find_components_with_scipy(matrix)
    is_member = component_ids == np.bincount(component_ids).argmax()
    return matrix if is_member.all() else matrix[is_member][:, is_member]


def drop_weights_with_scipy(weighted_matrix):
    ones = np.ones(weighted_matrix.nnz, bool)
    return sparse.csr_array((ones, weighted_matrix.indices, weighted_matrix.indptr), shape=weighted_matrix.shape)


def get_sorted_component_sizes(component_ids):
    sizes = np.bincount(component_ids)
    return np.sort(sizes[sizes > 0])


def get_out_degrees(graph_or_matrix):
    return graph_or_matrix.degree("out") if isinstance(graph_or_matrix, fg.Graph) else np.diff(graph_or_matrix.indptr)


define_method_job("edges", lambda graph: graph.edges(), with_scipy.list_edges)
define_method_job("weights", lambda weighted_graph: weighted_graph.weights(), list_weights_with_scipy)
define_method_job("degree", lambda graph: graph.degree(), lambda matrix: np.diff(matrix.indptr))
define_method_job("has_edges", lambda graph, pairs: graph.has_edges(pairs), lambda pattern, pairs: pattern[*pairs.T])
components_job = define_method_job(
    "components",
    lambda graph: graph.components(),
    find_components_with_scipy,
    DISCONNECTED_INPUT,
    get_answer=get_sorted_component_sizes,
)
components_job.add("graph-tool", find_components_with_graph_tool)
components_job.add(
    "NetworKit",
    find_components_with_networkit,
    get_answer=lambda partition: get_sorted_component_sizes(partition.getVector()),
)
define_method_job(
    "largest_component",
    lambda graph: graph.largest_component(),
    extract_largest_component_with_scipy,
    DISCONNECTED_INPUT,
    get_answer=get_sorted_degrees,
)
define_method_job(
    "unweighted",
    lambda weighted_graph: weighted_graph.unweighted(),
    drop_weights_with_scipy,
    get_answer=get_sorted_degrees,
)
define_method_job(
    "undirected",
    lambda directed_graph: directed_graph.undirected(),
    lambda directed_matrix: directed_matrix + directed_matrix.T,
    get_answer=get_sorted_degrees,
)
define_method_job(
    "reversed",
    lambda directed_graph: directed_graph.reversed(),
    lambda directed_matrix: directed_matrix.T.tocsr(),
    get_answer=get_out_degrees,
)


def set_fastgraph_threads():
    fg.set_threads(fg.get_threads())
    thread_count = fg.get_threads()
    fg.set_threads(None)
    return thread_count


def set_graph_tool_threads(graph_tool):
    graph_tool.openmp_set_num_threads(graph_tool.openmp_get_num_threads())
    return graph_tool.openmp_get_num_threads()


Job(
    Topic.GRAPHS,
    "set_threads, get_threads",
    ["none"],
    {"fastgraph": set_fastgraph_threads, "baseline: graph-tool's own setting": set_graph_tool_threads},
    check=assert_equal,
    covers=["set_threads", "get_threads"],
)
