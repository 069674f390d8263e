"""Import the optional peer libraries with fastgraph's thread count, and build graphs in their data structures."""

import numpy as np
from scipy import sparse

import fastgraph as fg
from benchmarks import inputs


def import_graphblas():
    import graphblas

    graphblas.ss.config["nthreads"] = fg.get_threads()
    return graphblas


def import_networkit():
    import networkit

    networkit.setNumberOfThreads(fg.get_threads())
    return networkit


def import_graph_tool():
    import graph_tool.generation
    import graph_tool.topology

    graph_tool.openmp_set_num_threads(fg.get_threads())
    return graph_tool


def to_scipy(graph):
    """Return the adjacency matrix with float64 ones and int32 indices."""
    matrix = graph.to_scipy()
    csr_arrays = np.ones(matrix.nnz), matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return sparse.csr_array(csr_arrays, shape=matrix.shape)


def to_graphblas(matrix):
    """Return the sparsity pattern as an iso-valued matrix, for which GraphBLAS stores no values."""
    pattern = import_graphblas().io.from_scipy_sparse(matrix)
    pattern(pattern.S) << 1.0
    pattern.wait()
    return pattern


def to_networkit(edges, n_nodes):
    return import_networkit().GraphFromCoo(tuple(np.ascontiguousarray(edges.T, np.uint64)), n_nodes)


def to_graph_tool(edges, n_nodes):
    graph = import_graph_tool().Graph(n_nodes, directed=False)
    graph.add_edge_list(edges)
    return graph


def read_ensmallen(path, n_nodes=None, directed=False):
    """Read a .tsv edge list. Passing `n_nodes` declares that the ids are 0..n-1."""
    import ensmallen

    integer_id_options = {"edge_list_numeric_node_ids": True, "number_of_nodes": n_nodes} if n_nodes else {}
    return ensmallen.Graph.from_csv(
        directed=directed,
        edge_path=str(path),
        edge_list_separator="\t",
        edge_list_header=False,
        sources_column_number=0,
        destinations_column_number=1,
        verbose=False,
        **integer_id_options,
    )


def to_ensmallen(edges, n_nodes, directed=False):
    """Return an ensmallen graph with the optional lookup vectors that trade memory for speed.

    Call its methods with keyword arguments: under Python 3.14, a positional argument crashes ensmallen 0.8.
    """
    graph = read_ensmallen(inputs.write_table(edges), n_nodes, directed)
    graph.enable(vector_sources=True)
    return graph


def get_sorted_degrees(graph):
    """Return the nonzero degrees of any library's graph in ascending order, which is independent of node order."""
    match type(graph).__module__.partition(".")[0]:
        case "fastgraph" | "igraph":
            degrees = graph.degree()
        case "scipy":
            degrees = np.diff(graph.tocsr().indptr)
        case "networkx":
            degrees = [degree for _, degree in graph.degree]
        case "networkit":
            degrees = [graph.degree(node) for node in graph.iterNodes()]
        case "graph_tool":
            degrees = graph.get_total_degrees(graph.get_vertices())
        case "torch":  # An edge_index tensor.
            degrees = np.bincount(graph[0])
        case _:  # ensmallen
            degrees = graph.get_node_degrees()
    sorted_degrees = np.sort(degrees)
    return sorted_degrees[sorted_degrees > 0]
