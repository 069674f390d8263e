"""`read_features`."""

import io

import numpy as np
import pytest

import fastgraph as fg
from tests.io.examples import INTEGER_GRAPH


def test_features_are_matched_by_id(tmp_path):
    text = "node,a,b\n4,4,0\n9,9,9\n3,3,0\n1,1,0\n"
    assert fg.read_features(io.StringIO(text + "2,2,0.5\n"), INTEGER_GRAPH)[:, 0].tolist() == [1, 2, 3, 4]
    with pytest.raises(fg.InputError, match="node 2 has 0 rows"):
        fg.read_features(io.StringIO(text), INTEGER_GRAPH)
    np.save(tmp_path / "x.npy", np.eye(4))
    assert fg.read_features(tmp_path / "x.npy", INTEGER_GRAPH).shape == (4, 4)


@pytest.mark.parametrize(
    "text",
    [
        ",0,1\n4,1,8\n3,0,7\n2,0,6\n1,1,5\n",
        ",paper,a,b\n1,4,1,8\n2,3,0,7\n3,2,0,6\n4,1,1,5\n",
        "4 2\n4 1 8\n3 0 7\n2 0 6\n1 1 5\n",
        "a,b,id\nTrue,8,4\nFalse,7,3\nFalse,6,2\nTrue,5,1\n",
    ],
)
def test_read_features_accepts_output_of_pandas_r_and_node2vec(text):
    assert fg.read_features(io.StringIO(text), INTEGER_GRAPH).tolist() == [[1, 5], [0, 6], [0, 7], [1, 8]]


def test_feature_partitions_must_have_the_same_columns(tmp_path):
    (tmp_path / "a.csv").write_text("Details,Values,\nid,a,b\n1,0,9\n2,0,9\n")
    (tmp_path / "b.csv").write_text("id,b,a\n3,9,0\n4,9,0\n")
    with pytest.raises(fg.InputError, match=r"b\.csv: its columns of features differ"):
        fg.read_features(tmp_path, INTEGER_GRAPH)


def test_invalid_feature_error_names_its_column():
    with pytest.raises(fg.InputError, match=r"line 3: the column 'x_\{1\}' value 'n/a' is not a number"):
        fg.read_features(io.StringIO("id,x_{1}\n1,0\n2,n/a\n"), INTEGER_GRAPH)
