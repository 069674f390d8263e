"""Overwriting a stored graph in place. Each case runs in a subprocess, because the failure mode is SIGBUS."""

import pytest

from tests.processes import run_python

COPIED_EDGE_COUNT = 200_000
MAPPED_EDGE_COUNT = 1_000_000
"""The file of a graph with this many timed edges is larger than `MIN_MAPPED_BYTES`."""
SETUP = """
import shutil, numpy as np, fastgraph as fg
edges = np.random.default_rng(0).integers(50_000, size=({edge_count}, 2))
fg.Graph.from_edges(edges, times=np.arange(len(edges))).save("graph.fg")
fg.Graph.from_edges([(0, 1)]).save("other.fg")
graph = fg.read_graph("graph.fg")
pairs = [(1, 2), (3, 4)]
expected = fg.score_pairs(graph, pairs, "l3")
"""


def run_with_stored_graph(code, edge_count, directory):
    """Run `SETUP` and `code` in a subprocess, and return its standard output."""
    stdout, _ = run_python(SETUP.format(edge_count=edge_count) + code, cwd=directory)
    return stdout


def test_small_stored_graph_is_independent_of_its_file(tmp_path):
    code = """
shutil.copyfile("other.fg", "graph.fg")
print((fg.score_pairs(graph, pairs, "l3") == expected).all(), len(graph.edges()) == graph.n_edges)
"""
    assert run_with_stored_graph(code, COPIED_EDGE_COUNT, tmp_path) == "True True\n"


@pytest.mark.parametrize(
    "overwrite", ['shutil.copyfile("other.fg", "graph.fg")', 'open("graph.fg", "r+b").write(b"x")']
)
def test_modified_mapped_file_is_an_error_at_the_next_call(overwrite, tmp_path):
    code = f"""
derived = graph.unweighted()
split = fg.split_edges(graph)
links = fg.recommend(graph, nodes=[1])
fg.score_pairs(graph, pairs)
{overwrite}
calls = [
    lambda: fg.score_pairs(graph, pairs), lambda: fg.recommend(derived), graph.edges, graph.degree,
    lambda: graph.events.time.sum(), lambda: graph.has_edges(pairs), lambda: graph.save("copy.fg"),
]
for call in calls:
    try:
        call()
    except fg.InputError as error:
        print("graph.fg was modified" in str(error))
print(len(links.target), len(split.train.edges()) == split.train.n_edges)
"""
    assert run_with_stored_graph(code, MAPPED_EDGE_COUNT, tmp_path) == "True\n" * 7 + "10 True\n"


def test_saving_over_a_mapped_graph_keeps_it_usable(tmp_path):
    code = """
fg.read_graph("other.fg").save("graph.fg")
print((fg.score_pairs(graph, pairs, "l3") == expected).all())
"""
    assert run_with_stored_graph(code, MAPPED_EDGE_COUNT, tmp_path) == "True\n"
