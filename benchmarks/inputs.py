"""The graphs and files that benchmarks run on. Each is built once in a run."""

import functools
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest

import fastgraph as fg

QUICK = False  # Set by the --quick option.
QUICK_MODE_MAX_SIZE = 2000
MAX_TEST_EDGES = 500_000
GRID_SIDE = 700
EDGE_FILES = {
    "dblp": "com_dblp/edges.tsv.gz",
    "enron": "files/email-Enron.txt.gz",
    "tolokers": "tolokers/edges.tsv.gz",
}
# Node count, edge count, exponent and seed. `fresh` is held out from tuning: if it is used for that, change its seed.
CHUNG_LU_ARGUMENTS = {
    "medium": (100_000, 1_000_000, 2.5, 0),
    "large": (1_000_000, 10_000_000, 2.5, 0),
    "fresh": (1_250_000, 10_000_000, 2.4, 86_117),
}

_temporary_directory = tempfile.TemporaryDirectory(prefix="fastgraph-bench-")


def get_data_path(relative_path):
    """Return a path under $FASTGRAPH_DATA, or skip the benchmark if it does not exist."""
    path = Path(os.environ.get("FASTGRAPH_DATA", "")) / relative_path
    if not path.exists():
        pytest.skip(f"{relative_path} is not under $FASTGRAPH_DATA")
    return path


def make_temporary_path(file_name):
    """Return a path that does not exist yet, in a directory that is removed after the run."""
    return Path(tempfile.mkdtemp(dir=_temporary_directory.name)) / file_name


def scale_size(size):
    """Return `size`, or a small size under --quick."""
    return min(size, QUICK_MODE_MAX_SIZE) if QUICK else size


@functools.cache
def get_graph(name):
    """Return the named graph with the ids 0..n-1, which every peer requires."""
    if name in EDGE_FILES:
        edges = np.loadtxt(get_data_path(EDGE_FILES[name]), np.int64)
        return fg.Graph.from_edges(edges, nodes=int(edges.max()) + 1)
    if name == "tiny":
        return _extract_largest_component(fg.datasets.clustered(1500, 2000))
    if name == "openflights":
        return _extract_largest_component(fg.datasets.openflights())
    if name == "uniform":
        n_nodes = 500_000
        return fg.Graph.from_edges(np.random.default_rng(0).integers(n_nodes, size=(3_000_000, 2)), n_nodes)
    if name == "grid":
        return _make_grid(GRID_SIDE)
    return fg.datasets.chung_lu(*CHUNG_LU_ARGUMENTS[name])


def _extract_largest_component(graph):
    """Return the largest component, with its nodes renumbered from 0."""
    component = graph.largest_component()
    return fg.Graph.from_edges(np.searchsorted(component.nodes, component.edges()))


def _make_grid(side):
    nodes = np.arange(side * side).reshape(side, side)
    edges = [np.stack([grid[:-1].ravel(), grid[1:].ravel()], axis=1) for grid in (nodes, nodes.T)]
    return fg.Graph.from_edges(np.concatenate(edges))


@functools.cache
def get_shuffled_edges(name):
    """Return the edges in random order, each with its endpoints in random order."""
    rng = np.random.default_rng(0)
    edges = get_graph(name).edges()
    return rng.permuted(edges[rng.permutation(len(edges))], axis=1)


@functools.cache
def get_split(name):
    """Return a split that holds out a tenth of the edges, or `MAX_TEST_EDGES` if that is fewer."""
    graph = get_graph(name)
    return fg.split_edges(graph, min(0.1, MAX_TEST_EDGES / graph.n_edges))


def to_text_ids(indices):
    """Return text ids of 6 to 12 bytes, as an Arrow array."""
    import pyarrow as pa
    import pyarrow.compute as pc

    return pc.binary_join_element_wise("user_", pa.array(indices).cast(pa.string()), "")


def write_table(columns, file_name="table.tsv"):
    """Write a temporary file and return its path. A .tsv file has no header, and a .csv file has one."""
    import polars as pl

    path = make_temporary_path(file_name)
    is_tsv = file_name.endswith(".tsv")
    pl.DataFrame(columns).write_csv(path, separator="\t" if is_tsv else ",", include_header=not is_tsv)
    return path


@functools.cache
def get_edge_file(name, has_text_ids):
    source, target = (to_text_ids(column) if has_text_ids else column for column in get_shuffled_edges(name).T)
    return write_table({"source": source, "target": target})
