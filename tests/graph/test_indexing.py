import numpy as np
from hypothesis import given

from fastgraph.graph.indexing import list_edge_pairs, remove_edge_pairs
from fastgraph.graph.structure import find_entries
from tests.oracles import generate_examples


@given(generate_examples())
def test_remove_edge_pairs_removes_both_entries_and_keeps_other_weights(example):
    graph = example.graph
    removed_ranks = np.arange(0, graph.n_edges, 3)
    removed = list_edge_pairs(graph).select(removed_ranks)

    subgraph = remove_edge_pairs(graph, removed)

    assert subgraph.weights().tolist() == np.delete(graph.weights(), removed_ranks).tolist()
    reverse_entries = find_entries(subgraph.csr, removed.target + subgraph.csr.incoming, removed.source)
    assert (reverse_entries < 0).all()
