"""Rule 7: whether the ids of the endpoint columns are one id space or two."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import fastgraph as fg
from fastgraph.io.disk_conversion import RESERVED_BYTES
from tests.io.examples import KIND_SUGGESTIONS, make_ratings
from tests.io.helpers import describe_graph, format_rows, list_suggestions, read_text
from tests.oracles import assert_same_graph


def make_social_rows(seed, node_count, row_count):
    """Return rows on one id space, with skewed degrees, both orders of a pair and no self-loops."""
    rng = np.random.default_rng(seed)
    rows = make_ratings(seed, 1, 1, row_count)
    rows[:, :2] = node_count * rng.random((row_count, 2)) ** [3, 2]
    return rows[rows[:, 0] != rows[:, 1]]


def make_skewed_ratings(seed, id_count, row_count):
    """Return two independent, skewed numberings of the same range."""
    rng = np.random.default_rng(seed)
    return np.column_stack(
        [rng.permutation(id_count)[(id_count * rng.random(row_count) ** 2).astype(int)] for _ in range(2)]
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("sizes", [(40, 70, 400), (943, 1682, 20_000), (600, 400, 9000), (50, 500, 300)])
@pytest.mark.parametrize("column_count", [2, 4])
def test_unnamed_users_and_items_are_not_merged(seed, sizes, column_count):
    rows = make_ratings(seed, *sizes)[:, :column_count]
    if column_count == 2:
        rows[0] = 1  # Without further columns, the evidence includes a self-loop.
    for ordered_rows in rows, rows[rows[:, 0].argsort()]:
        text = format_rows(ordered_rows, "\t")
        assert list_suggestions(lambda: read_text(text)) == KIND_SUGGESTIONS  # noqa: B023
    assert read_text(text, bipartite=True).n_nodes == len(set(rows[:, 0])) + len(set(rows[:, 1]))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("sizes", [(20, 30), (100, 400), (3000, 9000)])
@pytest.mark.parametrize("positions", [[0, 1], [0, 1, 2], [0, 1, 3], [0, 1, 2, 3]])
def test_one_id_space_needs_no_option(seed, sizes, positions):
    uniform_rows = make_ratings(seed, 1, 1, sizes[1])
    uniform_rows[:, :2] = np.random.default_rng(seed).integers(sizes[0], size=(sizes[1], 2))
    for rows in make_social_rows(seed, *sizes), uniform_rows:
        expected = fg.Graph.from_edges(rows[:, :2])
        for ordered_rows in rows, rows[rows[:, 0].argsort()]:
            assert_same_graph(read_text(format_rows(ordered_rows[:, positions], " ")), expected)


def test_start_of_a_sorted_list_needs_no_option():
    targets = np.random.default_rng(0).integers(5000, size=300)
    assert read_text(format_rows((row // 3, target) for row, target in enumerate(targets))).kind == "undirected"


@pytest.mark.parametrize(
    "header", ["user_id,friend_id", "employee_id,manager_id", "protein1,protein2", "From Station,To Station", "x,y"]
)
def test_related_names_give_one_id_space(header):
    assert describe_graph(read_text(f"{header}\n1,1\n1,2\n2,3\n")) == ("undirected", 3, 2)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(1, 10), (2, 10), (2, 11)], "bipartite"),
        ([("u1", "i1"), ("u2", "i1"), ("u2", "i2")], "bipartite"),
        ([("u1", "u2"), ("u2", "u3"), ("u3", "u4")], "undirected"),
        (make_social_rows(0, 50, 600)[:, :2].tolist(), "undirected"),
        (list(nx.balanced_tree(2, 5).edges), None),
        ([(1, 2), (2, 3), (1, 3)], None),
        (make_ratings(0, 50, 50, 600)[:, :2].tolist(), None),
        ([(f"u{n}", f"i{n}") for n in range(30)] + [("u1", "u2")], None),
    ],
)
def test_ids_decide_the_kind_under_unrelated_names(rows, expected, tmp_path, small_blocks, force_disk_conversion):
    frame = pd.DataFrame(rows, columns=["winner", "loser"])
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet")

    def convert_on_disk():
        fg.convert(tmp_path / "a.csv", tmp_path / "a.fg", memory=RESERVED_BYTES + 10**6)
        return fg.read_graph(tmp_path / "a.fg")

    readers = [lambda: fg.read_graph(tmp_path / "a.csv"), lambda: fg.read_graph(tmp_path / "a.parquet")]
    for read in [*readers, lambda: fg.from_table(frame), convert_on_disk]:
        if expected is None:
            assert list_suggestions(read) == KIND_SUGGESTIONS
        else:
            assert_same_graph(read(), fg.Graph.from_edges(rows, bipartite=expected == "bipartite"))


@pytest.mark.parametrize("header", ["", "source,target\n", "u,v\n"])
@pytest.mark.parametrize("rows", [make_ratings(0, 943, 1682, 20_000)[:, :2], make_skewed_ratings(0, 800, 20_000)])
def test_two_numberings_are_detected_under_any_header(header, rows):
    assert list_suggestions(lambda: read_text(header + format_rows(rows))) == KIND_SUGGESTIONS


def test_directed_option_does_not_merge_two_numberings():
    text = "user,item\n" + format_rows(make_ratings(0, 943, 1682, 20_000)[:, :2])
    suggestions = list_suggestions(lambda: read_text(text, directed=True))
    kinds = [read_text(text, **{"directed": True} | options).kind for options in suggestions]
    assert kinds == ["bipartite", "directed"]


def test_repeated_events_do_not_hide_two_numberings():
    rows = np.repeat(make_ratings(0, 100, 900, 1500)[:, :2], 40, axis=0)
    assert list_suggestions(lambda: read_text(format_rows(rows))) == KIND_SUGGESTIONS


@pytest.mark.parametrize("seed", range(5))
def test_skewed_graph_with_self_loops_needs_no_option(seed):
    rows = (1000 * np.random.default_rng(seed).random((20_000, 2)) ** [3, 2]).astype(int)
    assert_same_graph(read_text("source,target\n" + format_rows(rows)), fg.Graph.from_edges(rows))
