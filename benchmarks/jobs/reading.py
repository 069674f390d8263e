"""Read and write files. Peers are told the layout and the type of the ids, which fastgraph infers."""

from functools import cached_property

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import fastgraph as fg
from benchmarks import inputs, peers
from benchmarks.checks import assert_close, assert_equal, assert_nested_equal
from benchmarks.job import Job, TimedCall, Topic
from benchmarks.peers import get_sorted_degrees
from benchmarks.scripts import with_polars, with_scipy
from benchmarks.workload import Workload

DBLP_INPUTS = ["dblp", "dblp, text ids"]
# On 10M edges ensmallen and NetworKit are several times slower than polars, so they read only one such file.
SLOW_READER_INPUTS = "^(?!fresh|large, text)"
FEATURE_COUNT = 8


def read_graph_with_polars(edge_file, has_text_ids):
    return with_polars.to_matrix(with_polars.read_pairs(edge_file, with_polars.make_id_dtype(has_text_ids)))


def read_graph_with_ensmallen(edge_file, has_text_ids, n_nodes):
    return peers.read_ensmallen(edge_file, None if has_text_ids else n_nodes)


def read_graph_with_networkit(networkit, edge_file, has_text_ids):
    return networkit.graphio.EdgeListReader("\t", 0, continuous=not has_text_ids).read(str(edge_file))


def save_graph(graph):
    path = inputs.make_temporary_path("graph.fg")
    graph.save(path)
    return path


def save_matrix(pattern):
    """Unlike fastgraph, this does not flush the file to disk."""
    path = inputs.make_temporary_path("graph.npz")
    sparse.save_npz(path, pattern, compressed=False)
    return path


def convert_with_fastgraph(edge_file):
    path = inputs.make_temporary_path("graph.fg")
    fg.convert(edge_file, path)
    return path


def read_sorted_degrees(path):
    return get_sorted_degrees(sparse.load_npz(path) if path.suffix == ".npz" else fg.read_graph(path))


reading_job = Job(
    Topic.FILES,
    "file to graph",
    [
        *(graph + suffix for graph in ("large", "fresh", "dblp", "openflights") for suffix in ("", ", text ids")),
        *("tolokers", "uniform", "grid"),
    ],
    {"fastgraph": lambda edge_file: fg.read_graph(edge_file), "polars + SciPy": read_graph_with_polars},
    check=assert_equal,
    get_answer=get_sorted_degrees,
    covers=["read_graph"],
)
reading_job.add("ensmallen", read_graph_with_ensmallen, input_pattern=SLOW_READER_INPUTS)
reading_job.add("NetworKit", read_graph_with_networkit, input_pattern=SLOW_READER_INPUTS)


@reading_job.add_setup("fastgraph, stored", input_pattern="large|dblp")
def prepare_stored_graph(edge_file):
    path = save_graph(fg.read_graph(edge_file))
    return TimedCall(lambda: fg.read_graph(path))


Job(
    Topic.FILES,
    "Graph.save",
    ["dblp"],
    {"fastgraph": save_graph, "SciPy": save_matrix},
    check=assert_equal,
    get_answer=read_sorted_degrees,
)
Job(
    Topic.FILES,
    "convert",
    ["dblp"],
    {
        "fastgraph": convert_with_fastgraph,
        "polars + SciPy": lambda edge_file, has_text_ids: save_matrix(read_graph_with_polars(edge_file, has_text_ids)),
    },
    check=assert_equal,
    get_answer=read_sorted_degrees,
)


class FormatWorkload(Workload):
    """Adds the graph's edges in other file formats."""

    @cached_property
    def parquet_file(self):
        return write_temporary_file("edges.parquet", self.edge_frame.write_parquet)

    @cached_property
    def feather_file(self):
        return write_temporary_file("edges.feather", self.edge_frame.write_ipc)

    @cached_property
    def json_lines_file(self):
        return write_temporary_file("edges.jsonl", self.edge_frame.write_ndjson)

    @cached_property
    def xlsx_file(self):
        return write_temporary_file("edges.xlsx", lambda path: self.edge_frame.to_pandas().to_excel(path, index=False))

    @cached_property
    def adjacency_list_file(self):
        return write_temporary_file("edges.adjlist", lambda path: nx.write_adjlist(self.networkx_graph, path))


def write_temporary_file(file_name, write):
    path = inputs.make_temporary_path(file_name)
    write(path)
    return path


FORMAT_CONTENDERS = {
    "Parquet": {
        "fastgraph": lambda parquet_file: fg.read_graph(parquet_file),
        "polars + SciPy": lambda parquet_file, has_text_ids: with_polars.encode_as_matrix(
            pl.read_parquet(parquet_file), has_text_ids
        ),
    },
    "Feather": {
        "fastgraph": lambda feather_file: fg.read_graph(feather_file),
        "polars + SciPy": lambda feather_file, has_text_ids: with_polars.encode_as_matrix(
            pl.read_ipc(feather_file), has_text_ids
        ),
    },
    "JSON Lines": {
        "fastgraph": lambda json_lines_file: fg.read_graph(json_lines_file),
        "polars + SciPy": lambda json_lines_file, has_text_ids: with_polars.encode_as_matrix(
            pl.read_ndjson(json_lines_file), has_text_ids
        ),
    },
    "xlsx": {
        "fastgraph": lambda xlsx_file: fg.read_graph(xlsx_file),
        "pandas + SciPy": lambda xlsx_file: with_scipy.build_adjacency(*pd.read_excel(xlsx_file).to_numpy().T),
    },
    "adjacency list": {
        "fastgraph": lambda adjacency_list_file: fg.read_graph(adjacency_list_file),
        "NetworkX": lambda adjacency_list_file: nx.read_adjlist(adjacency_list_file, nodetype=int),
    },
}
# The peers for these formats parse in Python, and a worksheet cannot hold all edges of com-DBLP.
SMALLER_FORMAT_INPUTS = {"xlsx": ["openflights"], "adjacency list": ["enron"]}
for format_name, contenders in FORMAT_CONTENDERS.items():
    Job(
        Topic.FILES,
        f"{format_name} to graph",
        SMALLER_FORMAT_INPUTS.get(format_name, DBLP_INPUTS),
        contenders,
        check=assert_equal,
        get_answer=get_sorted_degrees,
        covers=["read_graph"],
        workload_class=FormatWorkload,
    )


class TableWorkload(Workload):
    """Adds files of scores, labels and features."""

    @cached_property
    def score_file(self):
        scores = self.rng.random(len(self.edge_frame))
        return inputs.write_table(self.edge_frame.with_columns(score=scores), "scores.csv")

    @cached_property
    def label_file(self):
        return self._write_node_table({"class": self.labels})

    @cached_property
    def feature_file(self):
        return self._write_node_table({f"x{index}": self.rng.random(self.n_nodes) for index in range(FEATURE_COUNT)})

    def _write_node_table(self, columns):
        """Write a row for each node, in random order."""
        order = self.rng.permutation(self.n_nodes)
        shuffled_columns = {name: values[order] for name, values in columns.items()}
        return inputs.write_table({"node": self.to_ids(order)} | shuffled_columns, "nodes.csv")


def read_pairs_with_polars(edge_file):
    return pl.read_csv(edge_file, separator="\t", has_header=False).to_numpy()


def read_scores_with_polars(score_file):
    frame = pl.read_csv(score_file)
    return frame[:, :2].to_numpy(), frame["score"].to_numpy()


def read_labels_with_polars(label_file):
    nodes, classes = pl.read_csv(label_file)
    return dict(zip(nodes.to_list(), classes.to_list(), strict=True))


def read_features_with_polars(feature_file, encode_ids):
    frame = pl.read_csv(feature_file)
    features = np.empty((len(frame), frame.width - 1))
    features[encode_ids(frame["node"])] = frame.drop("node").to_numpy(order="c")
    return features


def define_table_job(name, fastgraph_call, polars_call, check=assert_nested_equal):
    contenders = {"fastgraph": fastgraph_call, "polars": polars_call}
    Job(Topic.FILES, name, DBLP_INPUTS, contenders, check=check, workload_class=TableWorkload)


define_table_job("read_pairs", lambda edge_file: fg.read_pairs(edge_file), read_pairs_with_polars)
define_table_job("read_scores", lambda score_file: fg.read_scores(score_file), read_scores_with_polars)
define_table_job("read_labels", lambda label_file: fg.read_labels(label_file), read_labels_with_polars)
define_table_job(
    "read_features",
    lambda feature_file, graph: fg.read_features(feature_file, graph),
    read_features_with_polars,
    check=assert_close,
)
