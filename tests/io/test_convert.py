"""`convert` within a memory budget."""

import numpy as np
import pytest

import fastgraph as fg
from fastgraph.io import convert, external_sort
from fastgraph.io.disk_conversion import RESERVED_BYTES
from fastgraph.io.tables import text_blocks
from fastgraph.io.write import save_table
from tests.io.examples import KIND_SUGGESTIONS, make_ratings
from tests.io.helpers import format_rows, list_suggestions
from tests.oracles import GRAPH_KINDS, ID_STYLES, assert_same_graph


@pytest.fixture
def small_budget(monkeypatch):
    """Return a budget that splits a few thousand edges into many runs and ranges."""
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", 2048)
    monkeypatch.setattr(external_sort, "_KEY_SAMPLING_INTERVAL", 8)
    monkeypatch.setattr(convert, "MIN_WORKING_BYTES", 0)
    return RESERVED_BYTES + 400_000


@pytest.mark.parametrize("kind", GRAPH_KINDS)
@pytest.mark.parametrize("style", ["gaps", "huge", "long text"])
def test_building_on_disk_equals_building_in_memory(kind, style, small_budget, tmp_path):
    rng = np.random.default_rng(0)
    directory = tmp_path / "parts"
    directory.mkdir()
    for name in "a.csv", "b.tsv.gz", "c.parquet":
        endpoints = rng.zipf(1.3, (2, 1500)) % 200
        source, target = (list(map(ID_STYLES[style], column)) for column in endpoints.tolist())
        save_table([{"source": source, "target": target, "w": rng.random(1500)}], directory / name)
    options = {word: True for word in ("directed", "bipartite") if word in kind.split()}
    options |= {"weight": "w"} if "weighted" in kind else {}
    fg.convert(directory, tmp_path / "g.fg", memory=small_budget, **options)
    actual = fg.read_graph(tmp_path / "g.fg")
    expected = fg.read_graph(directory, **options)
    assert_same_graph(actual, expected)
    np.testing.assert_array_equal(actual.csr.indices, expected.csr.indices)
    assert actual.cleaning == expected.cleaning
    assert sorted(path.name for path in tmp_path.iterdir()) == ["g.fg", "parts"]


@pytest.mark.parametrize(
    "text", ["1,2,5\n2,1,5\n" * 900, "1,2,1\n" * 2000 + "2,x,1\n", "1,1,1\n" * 2000, "1,2,1\n" * 900 + "2,3.0,1\n"]
)
def test_convert_on_disk_handles_mirrored_weights_late_text_ids_and_no_edges(text, small_budget, tmp_path):
    (tmp_path / "e.csv").write_text(text * 3)
    fg.convert(tmp_path / "e.csv", tmp_path / "g.fg", weight=2, memory=small_budget)
    assert_same_graph(fg.read_graph(tmp_path / "g.fg"), fg.read_graph(tmp_path / "e.csv", weight=2))


def test_convert_reports_the_budget_that_the_ids_require(small_budget, tmp_path):
    (tmp_path / "e.csv").write_text("".join(f"n{n},n{n + 1}\n" for n in range(9000)))
    with pytest.raises(MemoryError, match=r"need a budget above \d+ MB"):
        fg.convert(tmp_path / "e.csv", tmp_path / "g.fg", memory=small_budget)
    assert not (tmp_path / "g.fg").exists()


@pytest.mark.parametrize(("memory", "message"), [("10MB", "at least 600 MB"), ("lots", "like 2GB")])
def test_convert_rejects_invalid_budget(memory, message, tmp_path):
    with pytest.raises(fg.InputError, match=message):
        fg.convert("e.csv", tmp_path / "g.fg", memory=memory)


def test_convert_on_disk_checks_ids_written_as_floats(tmp_path, force_disk_conversion):
    path = tmp_path / "ratings.csv"
    path.write_text(format_rows(make_ratings(0, 100, 300, 3000)[:, :2].astype(float)))
    memory = RESERVED_BYTES + 10**7
    assert list_suggestions(lambda: fg.convert(path, tmp_path / "a.fg", memory=memory)) == KIND_SUGGESTIONS
