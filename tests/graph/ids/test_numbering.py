import numpy as np
import pandas as pd
import pytest

import fastgraph as fg
from fastgraph.graph.ids import mapping, numbering
from tests.oracles import ID_STYLES


@pytest.mark.parametrize("style", ["huge", "text", "long text"])
def test_ids_are_numbered_across_many_chunks(style, monkeypatch):
    monkeypatch.setattr(mapping, "CHUNK_SIZE", 50)
    make_id = ID_STYLES[style]
    index_pairs = np.random.default_rng(0).integers(900, size=(2000, 2)).tolist()
    edges = [(make_id(source), make_id(target)) for source, target in index_pairs]
    expected = sorted({(source, target) for source, target in edges if source != target})
    assert list(map(tuple, fg.Graph.from_edges(edges, directed=True).edges().tolist())) == expected


def test_hash_collision_does_not_merge_nodes(monkeypatch):
    def compute_keys_that_collide_for_first_salt(strings, salt):
        keys = mapping.compute_text_keys(strings, salt)
        return np.zeros_like(keys) if salt == 0 else keys

    monkeypatch.setattr(numbering, "compute_text_keys", compute_keys_that_collide_for_first_salt)
    assert fg.Graph.from_edges([("a long name", "a long game")]).n_nodes == 2


@pytest.mark.parametrize(
    "nodes",
    [
        pd.Categorical([4, 3, 2, 1]),
        pd.array([4, 3, 2, 1]),
        pd.Series(list("dcba"), dtype="string").unique(),
        pd.MultiIndex.from_tuples([(1, 1), (1, 0), (0, 1), (0, 0)]),
    ],
)
def test_nodes_from_pandas_array_keep_their_order(nodes):
    assert fg.Graph.from_edges([tuple(nodes[:2])], nodes=nodes).nodes.tolist() == list(nodes)
