import itertools
import math
from collections import Counter

import numpy as np
import pytest

import fastgraph as fg
from fastgraph.evaluation.negative_sampling.pool import NegativePool
from fastgraph.evaluation.negative_sampling.sampling import sample_negatives
from fastgraph.evaluation.negative_sampling.warm_pairs import WarmPairs
from tests.oracles import GRAPH_KINDS, Example, make_path


def test_negatives_are_uniform():
    graph = make_path(4)
    counts = Counter(tuple(fg.split_edges(graph, 0.4, seed).negatives[0].tolist()) for seed in range(900))
    assert counts == pytest.approx({(0, 2): 300, (0, 3): 300, (1, 3): 300}, abs=50)


def test_error_for_too_many_negatives_states_the_maximum():
    graph = fg.Graph.from_edges(set(itertools.combinations(range(5), 2)) - {(0, 1), (2, 3)})
    assert fg.split_edges(graph, 0.25).negatives.tolist() == [[0, 1], [2, 3]]
    with pytest.raises(fg.InputError, match="at most 2"):
        fg.split_edges(graph, 0.25, negative_ratio=1.5)


@pytest.mark.parametrize("kind", GRAPH_KINDS[::2])
def test_warm_negatives_are_uniform(kind):
    example = Example(3, 14, 0.2 if kind == "bipartite" else 0.1, kind)
    graph = example.graph
    components = graph.components()
    is_expected = example.is_non_edge & (components[:, None] == components)
    expected = set(map(tuple, np.argwhere(is_expected if graph.directed else np.triu(is_expected)).tolist()))
    pool = NegativePool(graph, graph, WarmPairs(graph, graph))
    assert pool.size == len(expected)

    rng = np.random.default_rng(0)
    counts = Counter()
    for _ in range(1000):
        negatives = sample_negatives("uniform", pool, 2, rng)
        counts.update(zip(negatives.source, negatives.target, strict=True))
    assert counts.keys() == expected
    expected_count = 2000 / len(expected)
    assert max(abs(count - expected_count) for count in counts.values()) < 4 * math.sqrt(expected_count)
