import numpy as np

from fastgraph.graph.indexing import contains_pairs, remove_edge_pairs
from fastgraph.models.edge2node.inputs import NetworkInputs
from fastgraph.models.edge2node.training import generate_held_out_rounds
from tests import oracles


def test_held_out_pairs_are_absent_from_graph_that_computes_their_inputs():
    graph = oracles.Example(0, 60, 0.2).graph
    inputs = NetworkInputs(graph, features=None, use_pair_features=True, hold_out=True, seed=0)
    rng = np.random.default_rng(0)
    rounds = list(
        generate_held_out_rounds(
            graph, inputs, is_gcn=False, step_count=50, batch_size=32, negative_ratio=1 / 3, rng=rng
        )
    )
    assert sum(training_round.step_count for training_round in rounds) == 50
    for batch_builder, pairs, dummy_inputs, is_edge, _ in rounds:
        assert not contains_pairs(batch_builder.graph, pairs).any()
        assert contains_pairs(graph, pairs).tolist() == is_edge.tolist()
        assert (~is_edge).sum() == is_edge.sum() // 3
        remaining_graph = remove_edge_pairs(graph, pairs.select(is_edge))
        np.testing.assert_array_equal(dummy_inputs, inputs.compute_dummy_inputs(remaining_graph, pairs))
