import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastgraph as fg
from tests.oracles import compute_score_matrix, generate_examples, make_star

GRAPH = fg.datasets.clustered(300, 250)


def score_by_hash(graph, pairs):
    return (pairs.min(axis=1) * 7919 + pairs.max(axis=1) * 104_729) % 1_000_003


def list_best_distinct(links, k):
    """Return the best `k` unordered pairs of `links`, as (negated score, smaller id, larger id)."""
    rows = {(-score, min(source, target), max(source, target)) for source, target, score in links}
    return sorted(rows)[:k]


@given(generate_examples(smallest=4), st.sampled_from([1, 5, 50]))
def test_best_pairs_match_brute_force(example, k):
    for method in example.list_methods()[:4]:
        scores = np.where(example.is_non_edge, compute_score_matrix(example, method), 0)
        if not example.directed:
            scores = np.triu(scores)
        links = fg.best_pairs(example.graph, k, method)
        np.testing.assert_allclose(links.score, np.sort(scores[scores > 0])[::-1][:k])
        indices = example.to_index_pairs(zip(links.source, links.target, strict=True))
        distinct_pairs = {pair if example.directed else frozenset(pair) for pair in indices}
        assert len(distinct_pairs) == len(links)


@pytest.mark.parametrize("k", [1, 7, 300, 10**5])
@pytest.mark.parametrize(("graph", "method"), [(GRAPH, "cn"), (GRAPH, "jaccard"), (make_star(200), "ra")])
def test_best_pairs_equal_top_of_all_recommendations(graph, method, k):
    expected = list_best_distinct(fg.recommend(graph, graph.n_nodes, method), k)
    assert [(-score, *sorted(pair)) for *pair, score in fg.best_pairs(graph, k, method)] == expected


@pytest.mark.parametrize("k", [1, 10, 500])
def test_function_selects_among_candidates_of_recommend(k):
    expected = list_best_distinct(fg.recommend(GRAPH, 100, score_by_hash), k)
    assert list_best_distinct(fg.best_pairs(GRAPH, k, score_by_hash), k) == expected


def test_candidate_pool_does_not_depend_on_k():
    sources = GRAPH.nodes[GRAPH.degree() > 20]
    top_1 = fg.recommend(GRAPH, 1, score_by_hash, nodes=sources)
    top_30 = fg.recommend(GRAPH, 30, score_by_hash, nodes=sources)
    np.testing.assert_array_equal(top_1.target, top_30.target[::30])
