from collections import Counter

import fastgraph as fg


def test_stratified_split_keeps_every_class():
    graph = fg.datasets.block_model("mixed").graph
    labels = {node: "common" if node > 1 else "rare" for node in range(102)}
    split = fg.split_nodes(graph, labels, 0.1, stratify=True)
    assert Counter(split.known.values()) == {"common": 10, "rare": 1}
    assert split.known | split.held_out == labels
    assert split.known.keys().isdisjoint(split.held_out)
