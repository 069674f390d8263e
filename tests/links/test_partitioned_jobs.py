import functools
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import fastgraph as fg
from fastgraph.io.write import save_table

GRAPH = fg.datasets.chung_lu(5000, 40_000)
STORED_DIRECTORY = Path(__file__).parent / "stored"


def test_resumed_job_keeps_finished_partitions(tmp_path):
    paths = fg.recommend_parts(GRAPH, tmp_path / "top", 3)
    assert len(paths) > 2
    modification_time = paths[0].stat().st_mtime_ns
    paths[1].unlink()
    GRAPH.save(tmp_path / "g.fg")
    assert fg.recommend_parts(fg.read_graph(tmp_path / "g.fg"), tmp_path / "top", 3) == paths
    assert paths[0].stat().st_mtime_ns == modification_time
    assert pd.read_parquet(tmp_path / "top").equals(fg.recommend(GRAPH, 3).to_pandas())


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (fg.datasets.chung_lu(5000, 40_000, seed=1), {}, "different graph"),
        (GRAPH, {"k": 2}, "different settings"),
        (GRAPH, {"method": "aa"}, "different settings"),
        (GRAPH, {"max_degree": 9}, "different settings"),
        (GRAPH, {"exclude": [(1, 2)]}, "different settings"),
    ],
)
def test_directory_of_different_job_is_rejected(graph, options, message, tmp_path):
    fg.recommend_parts(GRAPH, tmp_path, nodes=[1])
    with pytest.raises(fg.InputError, match=message):
        fg.recommend_parts(graph, tmp_path, nodes=[1], **options)


@pytest.mark.parametrize("write_parts", [fg.score_parts, fg.recommend_parts])
def test_function_resumes_only_under_the_same_key(write_parts, tmp_path):
    state = {"score": 1.0}

    def read_score_from_state(graph, pairs):
        return np.full(len(pairs), state["score"])

    def run_job(name, **options):
        inputs = {"pairs": [(1, 2)]} if write_parts is fg.score_parts else {"nodes": [1]}
        write_parts(GRAPH, folder=tmp_path / name, method=read_score_from_state, **inputs, **options)
        return set(pd.read_parquet(tmp_path / name)["score"])

    assert run_job("no key") == {1.0}
    with pytest.raises(fg.InputError, match="resume_key"):
        run_job("no key")
    assert run_job("key", resume_key="first") == {1.0}
    state["score"] = 2.0
    assert run_job("key", resume_key="first") == {1.0}
    with pytest.raises(fg.InputError, match="different resume_key"):
        run_job("key", resume_key="second")


@pytest.mark.parametrize("model_type", [fg.LinkPredictor, functools.partial(fg.Edge2Node, steps=5)])
def test_built_in_model_resumes_without_a_key(model_type, tmp_path):
    graph = fg.datasets.clustered(40, 30)
    for _ in range(2):  # The second call resumes the job with a separately fitted, equal model.
        fg.score_parts(graph, [(1, 2)], tmp_path, model_type(seed=0).fit(graph))
    with pytest.raises(fg.InputError, match="different settings"):
        fg.score_parts(graph, [(1, 2)], tmp_path, model_type(seed=1).fit(graph))


def test_interrupted_job_cannot_be_read_until_it_is_finished(tmp_path, monkeypatch):
    def fail_at_second_partition(batches, path, **options):
        if path.name == "part-000001.parquet":
            raise KeyboardInterrupt
        save_table(batches, path, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("fastgraph.links.partitioned_jobs.save_table", fail_at_second_partition)
        fg.recommend_parts(GRAPH, tmp_path / "top", 3)
    for read in fg.read_graph, fg.read_pairs, fg.read_scores:
        for directory in tmp_path, tmp_path / "top":
            with pytest.raises(fg.InputError, match="unfinished job"):
                read(directory)
    with pytest.raises(ValueError, match="job-is-unfinished"):
        pd.read_parquet(tmp_path / "top")
    paths = fg.recommend_parts(GRAPH, tmp_path / "top", 3)
    assert len(fg.read_pairs(tmp_path / "top")) == len(fg.recommend(GRAPH, 3))
    paths[-1].unlink()
    with pytest.raises(fg.InputError, match=f"{paths[-1].name} is missing"):
        fg.read_pairs(tmp_path / "top")


@pytest.mark.parametrize("name", ["recommend_v1", "score_v1", "model_v1"])
def test_version_1_directory_is_read_and_resumed(name, tmp_path):
    """The directories in `stored/` were written by version 0.2.0, and must never be written again."""
    model = fg.LinkPredictor.load(STORED_DIRECTORY.parents[1] / "models/stored/predictor_v1_undirected.fg")
    graph = model.graph_
    nodes = graph.nodes
    directory = (STORED_DIRECTORY / name).copy(tmp_path / name)
    pairs = [(nodes[0], nodes[5]), (nodes[1], nodes[7])]
    expected = pd.read_parquet(directory)
    assert fg.read_pairs(directory).tolist() == expected[["source", "target"]].to_numpy().tolist()
    (directory / "part-000000.parquet").unlink()
    if name == "recommend_v1":
        fg.recommend_parts(graph, directory, 2, "jaccard", nodes[:3], exclude=pairs)
    elif name == "model_v1":
        fg.recommend_parts(graph, directory, 2, model, nodes[:3], n_candidates=20)
    else:
        fg.score_parts(graph, pairs, directory, ["ra", "katz:beta=0.01"])
    pd.testing.assert_frame_equal(pd.read_parquet(directory), expected)


def test_methods_with_the_same_name_each_get_a_column(tmp_path):
    fg.score_parts(GRAPH, [(1, 2)], tmp_path, [lambda graph, pairs: [1], lambda graph, pairs: [2]])
    assert pd.read_parquet(tmp_path).iloc[0].to_dict() == {"source": 1, "target": 2, "<lambda>": 1, "<lambda> #2": 2}


def test_directory_with_other_files_is_rejected(tmp_path):
    (tmp_path / "part-000000.parquet").write_text("unrelated data")
    with pytest.raises(fg.InputError, match="other files"):
        fg.recommend_parts(GRAPH, tmp_path)


def test_score_parts_accepts_pandas_dask_and_directory_input(tmp_path):
    frame = pd.DataFrame(GRAPH.edges()[:90], columns=["source", "target"])
    (tmp_path / "in").mkdir()
    for start in 0, 45:
        save_table([frame[start : start + 45].to_dict("list")], tmp_path / "in" / f"{start:02}.parquet")
    for number, pairs in enumerate([frame, dd.from_pandas(frame, 3), tmp_path / "in"]):
        fg.score_parts(GRAPH, pairs, tmp_path / str(number), ["cn", "l3"])
        expected = np.column_stack([frame, fg.score_pairs(GRAPH, frame, ["cn", "l3"])])
        np.testing.assert_array_equal(pd.read_parquet(tmp_path / str(number)), expected)
    with pytest.raises(fg.InputError, match="different input"):
        fg.score_parts(GRAPH, dd.from_pandas(frame + 1, 3), tmp_path / "1", ["cn", "l3"])
