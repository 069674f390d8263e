"""Directories and glob patterns, which are read as one table with one schema."""

import json

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
import pytest

import fastgraph as fg
from fastgraph.cli import main
from tests.io.examples import INTEGER_GRAPH

GRAPH = fg.Graph.from_edges([(1, 2), (2, 3), (3, 4), (4, 5)])


def write_files(directory, texts):
    for name, text in texts.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(text)


def test_first_header_applies_to_all_partitions(tmp_path):
    write_files(
        tmp_path / "in",
        {"xaa": "score;target;source\n9;2;1\n", "xab": "8;3;2\n", "xac": "source;score;target\n3;7;4\n"},
    )
    expected = [[1, 2], [2, 3], [3, 4]]
    assert fg.read_graph(tmp_path / "in", directed=True).edges().tolist() == expected
    pairs, scores = fg.read_scores(tmp_path / "in")
    assert (pairs.tolist(), scores.tolist()) == (expected, [9, 8, 7])
    outputs = fg.score_parts(GRAPH, tmp_path / "in", tmp_path / "out")
    assert [pyarrow.parquet.read_table(output)["source"].to_pylist() for output in outputs] == [[1], [2], [3]]


def test_later_partition_with_text_ids_needs_no_header(tmp_path):
    write_files(tmp_path, {"a.csv": "class,node\np,ann\n", "b.csv": "q,bo\nq,cy\n"})
    assert fg.read_labels(tmp_path) == {"ann": "p", "bo": "q", "cy": "q"}


@pytest.mark.parametrize(
    ("text", "message"), [("id,name\n1,x\n2,y\n3,z\n", "no column 'source'"), ("1,2,3\n", "3 columns")]
)
def test_partition_with_other_columns_is_named(text, message, tmp_path):
    write_files(tmp_path, {"edges.csv": "source,target\n1,2\n", "nodes.csv": text})
    with pytest.raises(fg.InputError, match=rf"nodes\.csv: .*{message}"):
        fg.read_graph(tmp_path)


def test_glob_selects_files(tmp_path, capsys):
    write_files(tmp_path, {"e1.csv": "1,2\n", "e2.csv": "2,3\n", "other.csv": "7,8\n", "sub/e3.csv": "3,4\n"})
    assert fg.read_graph(tmp_path / "e*.csv").nodes.tolist() == [1, 2, 3]
    assert fg.read_pairs(f"{tmp_path}/**/e?.csv").tolist() == [[1, 2], [2, 3], [3, 4]]
    with pytest.raises(fg.InputError, match="no file matches"):
        fg.read_graph(tmp_path / "*.tsv")
    assert main(["convert", f"{tmp_path}/e*.csv", "-o", str(tmp_path / "e1.csv")]) == 1
    assert "would change the input" in capsys.readouterr().err


@pytest.mark.parametrize("file_format", ["parquet", "csv"])
@pytest.mark.parametrize("keys", [["source"], ["day"], ["target", "source"]])
def test_hive_keys_are_columns(file_format, keys, tmp_path):
    table = pa.table({"source": ["a/1", "a/1", "b 2"], "target": ["b 2", "c=3", "c=3"], "day": [5, 6, 6]})
    pyarrow.dataset.write_dataset(table, tmp_path, format=file_format, partitioning=keys, partitioning_flavor="hive")
    graph = fg.read_graph(tmp_path, weight="day", directed=True)
    assert graph.to_arrow().to_pydict() == table.rename_columns(["source", "target", "weight"]).to_pydict()


def test_hive_key_is_not_a_feature_but_may_be_the_class(tmp_path):
    write_files(tmp_path, {"class=0/a.csv": "node,x\n1,1\n2,2\n", "class=1/a.csv": "node,x\n3,3\n4,4\n5,5\n"})
    assert fg.read_features(tmp_path, GRAPH).tolist() == [[1], [2], [3], [4], [5]]
    assert fg.read_labels(tmp_path, GRAPH) == {1: 0, 2: 0, 3: 1, 4: 1, 5: 1}


def test_delta_table_excludes_removed_files(tmp_path):
    for name, source in ("old.parquet", 1), ("new file.parquet", 3):
        pyarrow.parquet.write_table(pa.table({"source": [source], "target": [2]}), tmp_path / name)
    commits = [
        [{"add": {"path": "old.parquet"}}],
        [{"remove": {"path": "old.parquet"}}, {"add": {"path": "new%20file.parquet"}}],
    ]
    for version, actions in enumerate(commits):
        write_files(tmp_path, {f"_delta_log/{version:020}.json": "\n".join(map(json.dumps, actions))})
    assert fg.read_graph(tmp_path).nodes.tolist() == [2, 3]
    (tmp_path / f"_delta_log/{0:020}.json").unlink()
    with pytest.raises(fg.InputError, match="Delta table"):
        fg.read_graph(tmp_path)


def test_existing_file_name_is_not_expanded_as_a_glob(tmp_path):
    (tmp_path / "a[1].csv").write_text("1,2\n")
    (tmp_path / "a1.csv").write_text("3,4\n")
    assert fg.read_graph(tmp_path / "a[1].csv").nodes.tolist() == [1, 2]


def test_directory_may_mix_formats_markers_and_empty_files(tmp_path):
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "a.csv").write_text("source,target\n1,2\n")
    (tmp_path / "empty.csv").touch()
    pyarrow.parquet.write_table(pa.table({"target": [3], "source": [2]}), tmp_path / "b.parquet")
    assert fg.read_graph(tmp_path, directed=True).edges().tolist() == [[1, 2], [2, 3]]


def test_node_data_partitions_are_read_as_one_table(tmp_path):
    (tmp_path / "a.csv").write_text("id,class\n1,0\n2,1\n")
    (tmp_path / "b.csv").write_text("id,class\n3,1\n4,other\n")
    assert fg.read_labels(tmp_path, INTEGER_GRAPH) == {1: "0", 2: "1", 3: "1", 4: "other"}
    (tmp_path / "b.csv").write_text("id,class\n3,1\n4,1\n1,7\n")
    with pytest.raises(fg.InputError, match="line 4: node 1 has other features"):
        fg.read_features(tmp_path, INTEGER_GRAPH)
