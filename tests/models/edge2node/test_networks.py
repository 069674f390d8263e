"""Compare the mini-batch networks with full-graph reference implementations."""

import sys

import numpy as np
import pytest
from hypothesis import assume, given

import fastgraph as fg
from fastgraph.graph.indexing import index_pairs
from fastgraph.models.edge2node.batches import BatchBuilder
from tests import oracles

torch = pytest.importorskip("torch")

HIDDEN_WIDTH = 8
LOG_DEGREE_CENTER = 2


def make_random_network(batch, is_gcn, rng):
    from fastgraph.models.edge2node.networks import Edge2NodeNetwork

    network = Edge2NodeNetwork(batch, HIDDEN_WIDTH, is_gcn, rng).requires_grad_(False)
    for bias in network.biases:
        bias += torch.from_numpy(rng.uniform(0, 0.5, len(bias)))
    return network


@pytest.mark.filterwarnings("ignore:Failing to pass a value to the 'type_params':DeprecationWarning:torch_geometric")
@pytest.mark.skipif(sys.version_info >= (3, 15), reason="torch-geometric 2.8 cannot build layers under Python 3.15")
@pytest.mark.parametrize("is_gcn", [False, True])
def test_published_mode_matches_pyg_on_full_augmented_graph(is_gcn):
    pyg_layers = pytest.importorskip("torch_geometric.nn")
    rng = np.random.default_rng(0)
    augmented = fg.edge2node_graph(oracles.Example(0, 40, 0.1, hubs=1).graph)
    features = rng.normal(size=(40, 3)).astype(np.float32)
    dummy_inputs = np.empty((augmented.pair_indices.size, 0))
    builder = BatchBuilder(augmented.graph, features, dummy_inputs, is_gcn)
    batch = builder.build_batch(augmented.pair_indices, dummy_inputs)
    network = make_random_network(batch, is_gcn, rng)

    data = augmented.to_pyg(features)
    # The network's columns start with the centered log degree and then the dummy flag. `to_pyg` has the opposite order.
    activations = data.x[:, [1, 0, 2, 3, 4]].double() - torch.tensor([LOG_DEGREE_CENTER, 0, 0, 0, 0])
    for weight, bias in zip(list(network.weights)[:3], network.biases, strict=False):
        if is_gcn:
            layer = pyg_layers.GCNConv(activations.shape[1], HIDDEN_WIDTH)
            state = {"lin.weight": weight, "bias": bias}
        else:
            root_weight, neighbor_weight = weight.chunk(2, dim=1)
            layer = pyg_layers.SAGEConv(activations.shape[1], HIDDEN_WIDTH)
            state = {"lin_r.weight": root_weight, "lin_l.weight": neighbor_weight, "lin_l.bias": bias}
        layer.double().load_state_dict(state)
        activations = layer(activations, data.edge_index).relu().detach()
    expected = (activations[data.dummy_mask] @ network.weights[3][0] + network.biases[3]).numpy()
    assert expected.std() > 1e-3
    np.testing.assert_allclose(network.predict_log_odds(batch), expected, atol=1e-5)


def list_relations(adjacency, directed):
    return [adjacency, adjacency.T] if directed else [adjacency]


def apply_dense_layer(network, layer_index, relations, activations):
    blocks = [] if network.is_gcn else [activations]
    for adjacency in relations:
        if network.is_gcn:
            with_self_loops = adjacency + np.eye(len(adjacency))
            degree_products = np.outer(with_self_loops.sum(axis=1), with_self_loops.sum(axis=0))
            blocks.append(with_self_loops / np.sqrt(degree_products) @ activations)
        else:
            blocks.append(oracles.divide_or_zero(adjacency, adjacency.sum(axis=1)[:, None]) @ activations)
    weight = network.weights[layer_index].numpy()
    bias = network.biases[layer_index].numpy()
    return np.maximum(np.hstack(blocks) @ weight.T + bias, 0)


def compute_dense_log_odds(network, example, features, source, target, dummy_input):
    dummy = len(example.matrix)  # The index of the query's dummy node.
    mean_weight = example.matrix[example.matrix > 0].mean()
    adjacency = np.pad(example.matrix / mean_weight, (0, 1))
    triangle = np.zeros_like(adjacency)
    triangle[[source, source, dummy], [target, dummy, target]] = 1
    query_adjacency = adjacency + triangle + (0 if example.directed else triangle.T)
    if example.graph.weighted:
        features = np.column_stack([features, np.log1p(example.graph.degree()) - LOG_DEGREE_CENTER])

    def apply_first_layer(relations):
        log_degrees = np.log1p([relation.sum(axis=1) for relation in relations]).T - LOG_DEGREE_CENTER
        dummy_columns = np.outer(np.arange(dummy + 1) == dummy, [1, *dummy_input])
        inputs = np.hstack([log_degrees, dummy_columns, np.pad(features, [(0, 1), (0, 0)])])
        return apply_dense_layer(network, 0, relations, inputs)

    # Only the query's three nodes see the query in the first layer.
    local_nodes = [source, target, dummy]
    query_relations = list_relations(query_adjacency, example.directed)
    activations = apply_first_layer(list_relations(adjacency, example.directed))
    activations[local_nodes] = apply_first_layer(query_relations)[local_nodes]
    for layer_index in 1, 2:
        activations = apply_dense_layer(network, layer_index, query_relations, activations)
    return activations[dummy] @ network.weights[3][0].numpy() + network.biases[3].item()


@pytest.mark.parametrize("is_gcn", [False, True])
@given(example=oracles.generate_examples(smallest=6))
def test_batch_matches_inserting_each_query_separately(is_gcn, example):
    graph = example.graph
    rng = np.random.default_rng(0)
    nonadjacent_pairs = rng.permutation(np.argwhere(example.is_non_edge & (example.matrix.T == 0)))
    assume(graph.n_edges and len(nonadjacent_pairs) >= 4)
    pairs = index_pairs(graph, example.to_id_pairs(nonadjacent_pairs[:4]))
    features = rng.normal(size=(graph.n_nodes, 2))
    dummy_inputs = rng.random((4, 3))
    batch = BatchBuilder(graph, features, dummy_inputs[:0], is_gcn).build_batch(pairs, dummy_inputs)
    network = make_random_network(batch, is_gcn, rng)
    expected = [
        compute_dense_log_odds(network, example, features, source, target, dummy_input)
        for source, target, dummy_input in zip(pairs.source, pairs.target, dummy_inputs, strict=True)
    ]
    np.testing.assert_allclose(network.predict_log_odds(batch), expected, atol=1e-5)
