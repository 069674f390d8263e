import fastgraph as fg


def test_iterating_over_result_yields_rows_of_python_values():
    graph = fg.Graph.from_edges([(1, 2), (2, 3)])
    rows = list(fg.recommend(graph))
    assert rows == [(1, 3, 0.5), (3, 1, 0.5)]
    assert [type(value) for value in rows[0]] == [int, int, float]
    assert [row[:2] for row in fg.propagate_labels(graph, {1: "a"})] == [(1, "a"), (2, "a"), (3, "a")]
