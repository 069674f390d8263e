import numpy as np
import pytest

from fastgraph.graph.indexing import contains_pairs
from fastgraph.models.link_predictor.pair_features import PairFeatures
from tests.models.helpers import make_quick_predictor
from tests.oracles import GRAPH_KINDS, Example


@pytest.mark.parametrize("kind", GRAPH_KINDS[::2])
def test_examples_are_absent_from_graph_that_computes_their_features(kind, monkeypatch):
    graph = Example(0, 40, 0.2, kind).graph
    compute_columns = PairFeatures.compute_columns
    leaked_edge_counts = []
    positive_counts = []

    def record_edge_counts(features, pairs):
        leaked_edge_counts.append(contains_pairs(features.graph, pairs).sum())
        positive_counts.append(contains_pairs(graph, pairs).sum())
        return compute_columns(features, pairs)

    monkeypatch.setattr(PairFeatures, "compute_columns", record_edge_counts)
    make_quick_predictor().fit(graph)
    assert np.sum(leaked_edge_counts) == 0
    assert np.sum(positive_counts) == 8 * graph.n_edges  # The split of a small graph is repeated 8 times.
