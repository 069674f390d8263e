import warnings

import numpy as np
import pytest
import torch

import fastgraph as fg
from tests.oracles import make_path

with warnings.catch_warnings():
    # Importing PyG calls `torch.jit.script`, which warns on Python 3.14.
    warnings.filterwarnings("ignore", "`torch.jit.script` is not supported", FutureWarning)
    from torch_geometric.data import Data, HeteroData

EDGE_INDEX = torch.tensor([[0, 1], [1, 2]])
WEIGHTS = torch.tensor([2.0, 5.0])


def test_data_keeps_isolated_nodes():
    edge_index, _ = make_path(3).to_edge_index()
    graph = fg.from_edge_index(Data(edge_index=edge_index, num_nodes=5))
    assert (graph.kind, graph.n_nodes, graph.n_edges) == ("undirected", 5, 2)


def test_parallel_edges_of_weight_one_are_summed():
    edge_index = np.transpose([(0, 1), (0, 1), (1, 2)])
    assert fg.from_edge_index(edge_index, weights=[1] * 3).weights().tolist() == [2, 1]


def test_zero_weight_edge_without_reverse_makes_graph_directed():
    assert fg.from_edge_index([[0, 1, 1], [1, 0, 2]], weights=[2, 2, 0]).directed


@pytest.mark.parametrize("attribute", [{"weight": WEIGHTS}, {"edge_attr": WEIGHTS[:, None]}, {"edge_weight": WEIGHTS}])
def test_weights_are_read_unless_weight_is_false(attribute):
    data = Data(edge_index=EDGE_INDEX, num_nodes=3, **attribute)
    assert fg.from_edge_index(data).weights().tolist() == [2, 5]
    assert not fg.from_edge_index(data, weight=False).weighted


def test_edge_attr_with_several_columns_is_not_read_as_weights():
    assert not fg.from_edge_index(Data(edge_index=EDGE_INDEX, num_nodes=3, edge_attr=torch.rand(2, 3))).weighted


@pytest.fixture
def ratings():
    data = HeteroData(user={"num_nodes": 2}, item={"num_nodes": 4})
    data["user", "rates", "item"].update({"edge_index": EDGE_INDEX, "edge_weight": WEIGHTS})
    data["item", "rev_rates", "user"].edge_index = EDGE_INDEX.flip(0)
    return data


def test_hetero_data_with_two_node_types_is_bipartite(ratings):
    graph = fg.from_edge_index(ratings)
    assert (graph.kind, graph.n_nodes, graph.edges().tolist()) == ("weighted, bipartite", 6, [[0, 1], [1, 2]])


def test_hetero_data_with_two_edge_types_raises(ratings):
    ratings["user", "follows", "user"].edge_index = torch.tensor([[0], [1]])
    with pytest.raises(fg.InputError, match="one edge type"):
        fg.from_edge_index(ratings)
