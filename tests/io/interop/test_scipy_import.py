import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import fastgraph as fg


@pytest.mark.parametrize("dtype", [np.float64, np.int8])
def test_duplicate_entries_of_one_are_summed_without_overflow(dtype):
    rows = [0] * 200 + [1]
    columns = [1] * 200 + [2]
    matrix = sparse.coo_array((np.ones(201, dtype), (rows, columns)), (3, 3))
    assert fg.from_scipy(matrix).weights().tolist() == [200, 1]


def test_labels_of_pandas_frame_become_ids():
    frame = nx.to_pandas_adjacency(nx.DiGraph([("a", "b"), ("b", "c")]))
    assert fg.from_scipy(frame[["c", "a", "b"]]).edges().tolist() == [["a", "b"], ["b", "c"]]
    assert fg.from_scipy(frame.set_axis(["x", "y", "z"], axis=1)).edges().tolist() == [["a", "y"], ["b", "z"]]
