import numpy as np
import pytest

import fastgraph as fg
from tests import oracles


def compute_inverse_sqrt_degrees(adjacency):
    return oracles.divide_or_zero(1.0, np.sqrt(adjacency.sum(axis=1)))


@pytest.mark.parametrize("kind", ["undirected", "bipartite"])
def test_propagation_solves_query_nodes_with_other_nodes_fixed(kind):
    example = oracles.Example(1, 20, 0.2, kind)
    alpha = 0.7
    augmented = fg.edge2node_graph(example.graph)
    dummy = augmented.n_nodes  # The index of the query's dummy node, which is isolated in `adjacency`.
    adjacency = np.zeros((dummy + 1, dummy + 1))
    adjacency[tuple(augmented.graph.edges().T)] = 1
    adjacency += adjacency.T
    one_hot_classes = np.pad(np.eye(3)[augmented.classes], [(0, 1), (0, 0)])
    class_scores = oracles.solve_propagation(adjacency, one_hot_classes, alpha)
    fixed_messages = compute_inverse_sqrt_degrees(adjacency)[:, None] * class_scores

    queries = np.argwhere(example.is_valid_pair)
    expected = []
    for u, v in queries:
        local_nodes = [u, v, dummy]
        local_block = np.ix_(local_nodes, local_nodes)
        query_edges = np.zeros_like(adjacency)
        query_edges[local_block] = 1 - np.eye(3)
        scales = compute_inverse_sqrt_degrees(adjacency + query_edges)
        inflow = scales[local_nodes, None] * (adjacency[local_nodes] @ fixed_messages)
        local_operator = (scales[:, None] * query_edges * scales)[local_block]
        right_hand_side = alpha * inflow + (1 - alpha) * one_hot_classes[local_nodes]
        _, _, dummy_scores = np.linalg.solve(np.eye(3) - alpha * local_operator, right_hand_side)
        expected.append(dummy_scores[1] / dummy_scores.sum())

    model = fg.Edge2Node("propagation", alpha=alpha).fit(example.graph)
    np.testing.assert_allclose(model.score_pairs(example.to_id_pairs(queries)), expected, atol=1e-9)
