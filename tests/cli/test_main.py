"""Behavior that all commands share: usage, errors and log messages."""

import re
from pathlib import Path

import pytest


def read_working_directory():
    return {path: path.read_bytes() for path in Path().iterdir()}


def test_missing_command_prints_help(cli):
    assert cli.run("", expected_status=2) == ""
    assert "recommend" in cli.stderr


@pytest.mark.parametrize(
    ("command", "pattern"),
    [
        ("info missing.csv", "missing.csv: No such file"),
        ("info edges.csv --weight miles", "no column 'miles' for --weight;"),
        ("info labels.csv --sep tab", "expected 2 columns"),
        ("score edges.csv ambiguous.csv", "    --no-table-header    #"),
        ("info ambiguous.csv", "    --no-header    #"),
        ("score edges.csv labels.csv --table-header", "labels.csv: line 2: node 'a' is not in the graph"),
        ("score edges.csv edges.csv --communities labels.csv", "--communities"),
        ("recommend edges.csv --node n99", "node 'n99'"),
        ("recommend edges.csv -m jacard", "did you mean 'jaccard'"),
        ("recommend edges.csv -o top.ods", "cannot write a table as top.ods"),
        ("recommend edges.csv -o nowhere/top.csv", "no directory"),
        ("convert edges.csv -o edges.csv", "would change the input"),
        ("split edges.csv -o all.csv --format parquet", "--format"),
        ("evaluate edges.csv --test-fraction 2", "--test-fraction must be .* not 2"),
        ("evaluate edges.csv --folds 3 --test-fraction 0.2", "error: --test-fraction cannot"),
        ("evaluate edges.csv --alpha 0.5", "--labels"),
        ("evaluate edges.csv --scores labels.csv", "--scores cannot be used without --test"),
        ("classify edges.csv labels.csv --directed", "use --undirected"),
        ("evaluate edges.csv --cut 2024-06-01", "give --time when reading it$"),
        ("evaluate edges.csv --features labels.csv", "--features cannot be used without -m learned"),
        ("audit edges.csv", "--test"),
        ("info openflights --weight km", "--weight cannot be used with a data set"),
        ("info edges.csv --threads 0", "threads .* not 0"),
    ],
)
def test_error_names_flags_and_modifies_no_file(cli, command, pattern):
    Path("ambiguous.csv").write_text("gene,partner\nab,cd\n")
    original_files = read_working_directory()
    assert re.search(pattern, cli.read_error(command))
    assert read_working_directory() == original_files


@pytest.mark.parametrize("command", ["info", "split", "explain x y", "audit --test x", "convert"])
def test_invalid_output_is_rejected_before_graph_is_read(cli, command):
    name, _, arguments = command.partition(" ")
    assert "cannot write a table" in cli.read_error(f"{name} missing.csv {arguments} -o out.ods")


def test_count_of_one_is_logged_in_singular(cli):
    cli.run("recommend edges.csv")
    assert "1 header row skipped; 1 other column ignored (--weight reads one as weights)" in cli.stderr
