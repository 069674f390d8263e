"""Convert graphs to and from other libraries. The peer does the same conversion to or from a SciPy matrix."""

import itertools

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import fastgraph as fg
from benchmarks import peers
from benchmarks.checks import assert_equal
from benchmarks.job import Job, Topic
from benchmarks.scripts.with_scipy import build_adjacency, list_edges


def build_matrix_from_tuples(edge_tuples, n_nodes):
    edges = np.fromiter(itertools.chain.from_iterable(edge_tuples), np.int32).reshape(-1, 2)
    return build_adjacency(*edges.T, n_nodes)


def iter_edge_tuples(matrix):
    return zip(*list_edges(matrix).T.tolist(), strict=True)


def convert_matrix_to_networkx(matrix):
    graph = nx.empty_graph(matrix.shape[0])
    graph.add_edges_from(iter_edge_tuples(matrix))
    return graph


def convert_matrix_to_edge_index(matrix):
    import torch

    return torch.from_numpy(np.array(matrix.tocoo(copy=False).coords, np.int64))


def convert_edge_index_to_matrix(edge_index, n_nodes):
    from torch_geometric.utils import to_scipy_sparse_matrix

    return to_scipy_sparse_matrix(edge_index, num_nodes=n_nodes).tocsr()


def check_symmetry_and_copy(matrix):
    assert not (matrix != matrix.T).nnz
    return matrix.copy()


GRAPH_CONVERSIONS = {
    "from_networkx": {
        "fastgraph": lambda networkx_graph: fg.from_networkx(networkx_graph),
        "NetworkX + SciPy": lambda networkx_graph, n_nodes: build_matrix_from_tuples(networkx_graph.edges, n_nodes),
    },
    "from_igraph": {
        "fastgraph": lambda igraph_graph: fg.from_igraph(igraph_graph),
        "igraph + SciPy": lambda igraph_graph, n_nodes: build_matrix_from_tuples(igraph_graph.get_edgelist(), n_nodes),
    },
    "from_graph_tool": {
        "fastgraph": lambda graph_tool_graph: fg.from_graph_tool(graph_tool_graph),
        "graph-tool + SciPy": lambda graph_tool_graph, n_nodes: build_adjacency(
            *graph_tool_graph.get_edges().T, n_nodes
        ),
    },
    "from_edge_index": {
        "fastgraph": lambda edge_index: fg.from_edge_index(edge_index),
        "PyG + SciPy": convert_edge_index_to_matrix,
    },
    "from_scipy": {
        "fastgraph": lambda matrix: fg.from_scipy(matrix),
        "baseline: a symmetry test and a copy": check_symmetry_and_copy,
    },
    "Graph.to_networkx": {
        "fastgraph": lambda graph: graph.to_networkx(),
        "SciPy + NetworkX": convert_matrix_to_networkx,
    },
    "Graph.to_igraph": {
        "fastgraph": lambda graph: graph.to_igraph(),
        "SciPy + igraph": lambda matrix: igraph.Graph(matrix.shape[0], iter_edge_tuples(matrix)),
    },
    "Graph.to_graph_tool": {
        # Requesting `graph_tool` skips the job if that library is not installed.
        "fastgraph": lambda graph, graph_tool: graph.to_graph_tool(),
        "SciPy + graph-tool": lambda matrix: peers.to_graph_tool(list_edges(matrix), matrix.shape[0]),
    },
    "Graph.to_edge_index": {
        "fastgraph": lambda graph: graph.to_edge_index()[0],
        "SciPy + PyTorch": convert_matrix_to_edge_index,
    },
    "Graph.to_scipy": {
        "fastgraph": lambda graph: graph.to_scipy(),
        "baseline: a copy": lambda matrix: matrix.copy(),
    },
}
for name, contenders in GRAPH_CONVERSIONS.items():
    Job(Topic.INTERCHANGE, name, ["enron"], contenders, check=assert_equal, get_answer=peers.get_sorted_degrees)


def get_edge_columns(matrix):
    source, target = list_edges(matrix).T
    return {"source": source, "target": target}


TABLE_CONVERSIONS = {
    "Graph.to_arrow": {
        "fastgraph": lambda graph: graph.to_arrow(),
        "SciPy + pyarrow": lambda matrix: pa.table(get_edge_columns(matrix)),
    },
    "Graph.to_pandas": {
        "fastgraph": lambda graph: graph.to_pandas(),
        "SciPy + pandas": lambda matrix: pd.DataFrame(get_edge_columns(matrix)),
    },
    "Graph.to_polars": {
        "fastgraph": lambda graph: graph.to_polars(),
        "SciPy + polars": lambda matrix: pl.DataFrame(get_edge_columns(matrix)),
    },
}
for name, contenders in TABLE_CONVERSIONS.items():
    Job(Topic.INTERCHANGE, name, ["dblp"], contenders, check=assert_equal, get_answer=np.asarray)
