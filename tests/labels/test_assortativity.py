import networkx as nx
import pytest

import fastgraph as fg


@pytest.mark.parametrize("directed", [False, True])
def test_assortativity_equals_networkx(directed):
    network = nx.gnp_random_graph(40, 0.2, seed=0, directed=directed)
    labels = {node: "abc"[node * node % 3] for node in network}
    nx.set_node_attributes(network, labels, "label")
    actual = fg.label_assortativity(fg.Graph.from_edges(network.edges, directed=directed), labels)
    assert actual == pytest.approx(nx.attribute_assortativity_coefficient(network, "label"))
