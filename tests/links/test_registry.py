import pytest

import fastgraph as fg
from tests.oracles import make_cycle


@pytest.mark.parametrize(
    ("method", "settings"), [("katz", {"beta": 0.1}), ("Katz:beta=0.1", {}), (fg.Method("katz", beta=0.1), {})]
)
def test_settings_are_accepted_as_keywords_text_or_method(method, settings):
    assert fg.score_pairs(make_cycle(4), [(0, 1)], method, **settings) == pytest.approx(0.104)


@pytest.mark.parametrize("weight", [1e-200, 1e200])
def test_weights_whose_products_exceed_float64_are_rejected(weight):
    graph = fg.Graph.from_edges([(0, 1), (1, 2)], weights=[weight, 1])
    with pytest.raises(fg.InputError, match="rescale"):
        fg.score_pairs(graph, [(0, 2)], "cosine")


def test_overlap_score_is_rejected_on_bipartite_graph():
    with pytest.raises(fg.InputError, match="use l3"):
        fg.score_pairs(fg.Graph.from_edges([(1, 1)], bipartite=True), [(1, 1)], "cn")
