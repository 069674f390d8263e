"""The readings that an `AmbiguousInputError` suggests are tried first."""

import fastgraph as fg
from fastgraph.io.ambiguity import verify_readings
from tests.io.helpers import list_suggestions, read_text


def test_suggestion_also_resolves_a_second_ambiguity(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("winner,loser,label\n1,2,1\n2,3,1\n1,3,1\n3,4,0\n")
    suggestions = list_suggestions(lambda: fg.read_graph(path))
    assert [sorted(options) for options in suggestions] == [["bipartite", "edge_label"]] * 4
    assert [fg.read_graph(path, **options).n_edges for options in suggestions] == [3, 3, 4, 4]


def test_failing_reading_is_explained_and_not_suggested():
    error = fg.AmbiguousInputError("cannot tell", {"first": {"sep": ";"}, "second": {"sep": ","}})
    verified = verify_readings(error, lambda options: read_text("1,2\n2,3\n", **options))
    assert verified.readings == {"second": {"sep": ","}}
    assert "Reading it as 'first' fails" in str(verified)
