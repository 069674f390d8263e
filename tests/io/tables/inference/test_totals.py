"""Rule 2: totals below the table."""

import io

import pytest

import fastgraph as fg
from tests.io.examples import KARATE_EDGES
from tests.io.helpers import format_rows, read_text


@pytest.mark.parametrize("ids", [(10, 20, 30), ("ann", "bo", "cy")])
@pytest.mark.parametrize(
    "footer", ["Total,2,", "TOTAL,,9.5", ",Grand Total,3", "Total edges:,3,\n\n,,", "Sum,,9\nMean,,3", "(3 rows)"]
)
def test_totals_below_the_table_are_skipped_and_counted(ids, footer):
    a, b, c = ids
    text = f"from,to,km\n{a},{b},1\n{b},{c},2\n{c},{a},3\n{footer}\n"
    graph = read_text(text, weight="km")
    assert graph.nodes.tolist() == list(ids)
    assert graph.n_edges + sum(graph.cleaning.values()) == text.count("\n")


def test_total_in_a_later_block_is_skipped(small_blocks):
    assert read_text(format_rows(KARATE_EDGES) + "Total,78").nodes.tolist() == list(range(34))


def test_word_total_may_be_a_node():
    for text in "Shell,BP\nTotal,BP\n", "word,total\ntotal,count\n", "Total,1\nShell,1\nTotal,2\n":
        assert read_text(text).n_edges == text.count("\n")
    text = "Shell,1\nBP,1\nTotal,2\n"
    with pytest.raises(fg.InputError, match=r"(?s)footer=True.*footer=False"):
        read_text(text)
    assert [read_text(text, footer=footer).n_edges for footer in (True, False)] == [2, 3]
    graph = fg.Graph.from_edges([("Shell", "BP")])
    assert fg.read_labels(io.StringIO(text), graph) == {"Shell": 1, "BP": 1}
