"""Write results to a directory of Parquet files. The sorted scores in the files are compared."""

import numpy as np
import polars as pl

import fastgraph as fg
from benchmarks import inputs
from benchmarks.job import Job, TimedCall, Topic
from benchmarks.jobs.pair_scoring import make_graphblas_scorer
from benchmarks.jobs.top_k import TopKWorkload, recommend_with_topn
from benchmarks.scripts import with_scipy
from benchmarks.workload import TrainingWorkload


def write_links(source, target, score):
    """Write one Parquet file, and return a list with its path."""
    path = inputs.make_temporary_path("part.parquet")
    pl.DataFrame({"source": source, "target": target, "score": score}).write_parquet(path, compression="snappy")
    return [path]


def read_sorted_scores(paths):
    return np.sort(pl.read_parquet(paths)[:, -1].to_numpy())


def write_recommendations_with_topn(topn, left_factor, right_factor, source_indices, decode_ids):
    return write_links(*recommend_with_topn(topn, left_factor, right_factor, source_indices, decode_ids))


Job(
    Topic.TOP_K,
    "recommend_parts",
    ["dblp"],
    {
        "fastgraph": lambda graph: fg.recommend_parts(graph, inputs.make_temporary_path("parts")),
        "sparse-dot-topn + polars": write_recommendations_with_topn,
    },
    get_answer=read_sorted_scores,
    workload_class=TopKWorkload,
)

scoring_job = Job(
    Topic.SCORES,
    "score_parts",
    ["dblp"],
    {"fastgraph": lambda graph, pairs: fg.score_parts(graph, pairs, inputs.make_temporary_path("parts"))},
    get_answer=read_sorted_scores,
    workload_class=TrainingWorkload,
)


@scoring_job.add_setup("python-graphblas + polars")
def prepare_graphblas(matrix, pairs):
    score_pairs = make_graphblas_scorer(matrix, with_scipy.compute_inverse_degrees(matrix))
    return TimedCall(lambda: write_links(*pairs.T, score_pairs(pairs)))


def write_scores_with_graph_tool(graph_tool, graph_tool_graph, pairs):
    return write_links(*pairs.T, graph_tool.topology.vertex_similarity(graph_tool_graph, "resource-allocation", pairs))


scoring_job.add("graph-tool + polars", write_scores_with_graph_tool)
