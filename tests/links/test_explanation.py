import numpy as np
import pytest
from hypothesis import given

import fastgraph as fg
from tests.oracles import compute_score_matrix, generate_examples

GRAPH = fg.Graph.from_edges([("a", "x"), ("b", "x"), ("a", "y"), ("b", "y"), ("c", "y"), ("a", "z")])


@given(generate_examples(smallest=4, largest=15))
def test_contributions_of_source_neighbors_sum_to_score(example):
    for method in example.list_methods():
        if method == "degree_product":
            continue
        expected_scores = compute_score_matrix(example, method)
        for source, target in np.argwhere(example.is_valid_pair)[::17]:
            explanation = fg.explain(example.graph, example.nodes[source], example.nodes[target], method)
            assert explanation.score == pytest.approx(expected_scores[source, target])
            assert (example.matrix[source, explanation.indices] > 0).all()


def test_explanation_lists_each_common_neighbor():
    explanation = fg.explain(GRAPH, "a", "b")
    contributions = dict(zip(explanation.via, explanation.contribution, strict=True))
    assert contributions == pytest.approx({"x": 1 / 2, "y": 1 / 3})


def test_explain_rejects_method_without_paths():
    with pytest.raises(fg.InputError, match="does not support method='degree_product'"):
        fg.explain(GRAPH, "a", "b", "degree_product")
