"""A table with the header user,item, whose two columns use the same integers."""

from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def rating_files(cli):
    """Users below 20 rate the items from 20 on, and the other users rate the items below 20."""
    users, item_offsets = np.random.default_rng(0).integers([40, 20], size=(400, 2)).T
    items = item_offsets + 20 * (users < 20)
    rating_lines = [f"{user},{item}\n" for user, item in zip(users, items, strict=True)]
    Path("ratings.csv").write_text("user,item\n" + "".join(rating_lines))
    Path("known.csv").write_text("id,class\n" + "".join(f"{node},{'ab'[node // 20]}\n" for node in range(0, 40, 2)))


def test_inferred_bipartite_kind_is_logged_and_can_be_overridden(cli):
    assert cli.read_json("info ratings.csv")["nodes"] == 80
    assert "bipartite (--no-bipartite undoes that)" in cli.stderr
    assert cli.read_json("info ratings.csv --no-bipartite")["nodes"] == 40


@pytest.mark.parametrize(("option", "kind"), [("", "bipartite"), ("--no-bipartite", "undirected")])
def test_training_table_takes_kind_from_split_directory(cli, option, kind):
    cli.run(f"split ratings.csv -o split {option}")
    assert cli.read_json("info split/train.csv")["kind"] == kind
    assert cli.read_json("info split/train.csv --no-bipartite")["kind"] == "undirected"
    for command in "audit", "evaluate":
        cli.run(f"{command} split/train.csv --test split/test.csv --test-negatives split/negatives.csv")
    cli.run("convert split/train.csv -o converted.fg")
    assert cli.read_json("info converted.fg")["kind"] == kind


def test_table_ignores_stored_graph_outside_split_directory(cli):
    Path("train.csv").write_text("source,target\n1,2\n2,3\n")
    cli.run("convert train.csv -o train.fg --bipartite")
    assert cli.read_json("info train.csv")["kind"] == "undirected"


@pytest.mark.parametrize("command", ["convert", "split"])
def test_writing_text_table_warns_that_reading_needs_bipartite_flag(cli, command):
    cli.run(f"{command} ratings.csv -o table.csv")
    assert "read it with --bipartite" in cli.stderr


def test_labels_with_shared_ids_require_label_side(cli):
    assert "--label-side left" in cli.read_error("classify ratings.csv known.csv")


@pytest.mark.parametrize("side", ["left", "right"])
def test_label_side_selects_labeled_nodes(cli, side):
    rows = cli.read_json(f"classify ratings.csv known.csv --label-side {side} --alpha 0.5")
    assert len(rows) == 80
    for row in rows:
        classes = "ab" if row["side"] == side else "ba"  # Edges join low ids to high ids.
        assert row["class"] == classes[row["node"] // 20]
    command = f"evaluate ratings.csv --labels known.csv --label-side {side} --two-step --labelled-fraction 0.7"
    assert cli.read_json(command)["rows"][0]["accuracy"] == 1


def test_label_side_requires_bipartite_graph_and_labels(cli):
    assert "bipartite" in cli.read_error("classify edges.csv labels.csv --label-side left")
    assert "--labels" in cli.read_error("evaluate ratings.csv --label-side left")
