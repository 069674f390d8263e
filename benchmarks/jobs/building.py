"""Build an undirected graph from shuffled edges in memory, and generate graphs.

Peers are told the number of nodes. Only fastgraph and SciPy also merge duplicate edges, of which the input has none.
"""

import igraph
import numpy as np

import fastgraph as fg
from benchmarks import inputs, peers
from benchmarks.checks import assert_equal, make_tolerance_check
from benchmarks.job import Job, Topic
from benchmarks.peers import get_sorted_degrees
from benchmarks.scripts import with_polars, with_scipy
from benchmarks.scripts.commands import read_openflights_pattern

DEGREE_EXPONENT = 2.5
CLIQUE_SIZE = 4

edges_job = Job(
    Topic.GRAPHS,
    "edges to graph",
    ["large", "fresh", "dblp", "tolokers", "uniform", "grid", "openflights"],
    {
        "fastgraph": lambda shuffled_edges: fg.Graph.from_edges(shuffled_edges),
        "SciPy": lambda shuffled_edges, n_nodes: with_scipy.build_adjacency(*shuffled_edges.T, n_nodes),
    },
    check=assert_equal,
    get_answer=get_sorted_degrees,
    covers=["Graph", "Graph.from_edges"],
)
edges_job.add(
    "graph-tool",
    lambda shuffled_edges, n_nodes: peers.to_graph_tool(shuffled_edges, n_nodes),
    input_pattern="^(?!fresh)",
)
edges_job.add(
    "NetworKit",
    lambda shuffled_edges, n_nodes: peers.to_networkit(shuffled_edges, n_nodes),
    input_pattern="^(?!fresh|large)",
)

Job(
    Topic.GRAPHS,
    "from_table",
    ["dblp", "dblp, text ids", "fresh, text ids"],
    {"fastgraph": lambda edge_frame: fg.from_table(edge_frame), "polars + SciPy": with_polars.encode_as_matrix},
    check=assert_equal,
    get_answer=get_sorted_degrees,
)


def get_node_count():
    return inputs.scale_size(100_000)


def get_clique_count():
    return inputs.scale_size(150_000)


def get_block_model_arguments():
    """Return two equal blocks in which a node has 16 neighbors inside its block and 4 outside, on average."""
    block_size = inputs.scale_size(50_000)
    inside = 16 / block_size
    outside = 4 / block_size
    return [block_size, block_size], [[inside, outside], [outside, inside]]


def sample_power_law_nodes(shape, rng):
    weights = np.arange(1, get_node_count() + 1) ** (-1 / (DEGREE_EXPONENT - 1))
    counts = rng.multinomial(np.prod(shape), weights / weights.sum())
    return rng.permutation(np.repeat(rng.permutation(len(weights)), counts)).reshape(shape)


def build_without_self_loops(edges):
    return with_scipy.build_adjacency(*edges[edges[:, 0] != edges[:, 1]].T)


def generate_chung_lu_with_numpy(rng):
    return build_without_self_loops(sample_power_law_nodes((10 * get_node_count(), 2), rng))


def generate_clustered_with_numpy(rng):
    cliques = sample_power_law_nodes((get_clique_count(), CLIQUE_SIZE), rng)
    member_pairs = np.transpose(np.triu_indices(CLIQUE_SIZE, 1))
    return build_without_self_loops(cliques[:, member_pairs].reshape(-1, 2))


def generate_block_model_with_fastgraph():
    sizes, probabilities = get_block_model_arguments()
    return fg.datasets.block_model(sizes=sizes, probabilities=probabilities).graph


def generate_block_model_with_igraph():
    sizes, probabilities = get_block_model_arguments()
    return igraph.Graph.SBM(probabilities, sizes)


def count_edges(graph):
    return get_sorted_degrees(graph).sum() / 2


GENERATOR_CONTENDERS = {
    "datasets.chung_lu": {
        "fastgraph": lambda: fg.datasets.chung_lu(get_node_count(), 10 * get_node_count()),
        "NumPy + SciPy": generate_chung_lu_with_numpy,
    },
    "datasets.clustered": {
        "fastgraph": lambda: fg.datasets.clustered(get_node_count(), get_clique_count()),
        "NumPy + SciPy": generate_clustered_with_numpy,
    },
    "datasets.block_model": {
        "fastgraph": generate_block_model_with_fastgraph,
        "igraph": generate_block_model_with_igraph,
    },
}
for name, contenders in GENERATOR_CONTENDERS.items():
    # The random draws differ, so the edge counts are compared.
    Job(Topic.GRAPHS, name, ["100k nodes"], contenders, check=make_tolerance_check(rtol=0.03), get_answer=count_edges)


def load_openflights_with_fastgraph():
    inputs.get_data_path("openflights")  # Skips the job if the files are missing.
    return fg.datasets.openflights(download=False)


Job(
    Topic.GRAPHS,
    "datasets.openflights",
    ["openflights"],
    {
        "fastgraph": load_openflights_with_fastgraph,
        "csv + SciPy": lambda: read_openflights_pattern(inputs.get_data_path("openflights")),
    },
    check=assert_equal,
    get_answer=get_sorted_degrees,
)
