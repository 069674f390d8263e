import io
import os
import signal
import stat
import subprocess

import numpy as np
import pytest

import fastgraph as fg
from fastgraph.cli import main
from tests.oracles import make_path
from tests.processes import open_python, read_first_line, run_python

EDGE_TEXT = "source,target\n1,2\n2,3\n"


@pytest.fixture
def edge_file(tmp_path):
    (tmp_path / "input").mkdir()
    (tmp_path / "input" / "a.csv").write_text(EDGE_TEXT)
    return tmp_path / "input" / "a.csv"


@pytest.mark.parametrize("alias", ["same", "relative", "symlink", "hardlink", "file object", "inside directory"])
def test_convert_rejects_output_that_is_its_input(alias, edge_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "symlink").symlink_to(edge_file)
    (tmp_path / "hardlink").hardlink_to(edge_file)
    with edge_file.open("rb") as file:
        source, output = {
            "same": (edge_file, edge_file),
            "relative": (edge_file, "input/../input/a.csv"),
            "file object": (file, edge_file),
            "inside directory": (edge_file.parent, "input/graph.fg"),
        }.get(alias, (edge_file, alias))
        with pytest.raises(fg.InputError, match="would change the input"):
            fg.convert(source, output)
    assert edge_file.read_text() == EDGE_TEXT


def test_save_does_not_replace_a_table(edge_file):
    with pytest.raises(fg.InputError, match="data file"):
        fg.read_graph(edge_file).save(edge_file)
    assert edge_file.read_text() == EDGE_TEXT


def test_score_parts_rejects_output_inside_its_input(edge_file):
    with pytest.raises(fg.InputError, match="would change the input"):
        fg.score_parts(fg.read_graph(edge_file), edge_file.parent, edge_file.parent / "scores")


@pytest.mark.parametrize("memory", [None, "600MB"])
def test_failed_write_names_the_output_and_the_cause(memory, tmp_path):
    np.savetxt(tmp_path / "edges.csv", np.random.default_rng(0).integers(10**5, size=(500_000, 2)), "%d", ",")
    code = f"""
import resource, fastgraph as fg
fg.convert("edges.csv", "warm.fg", memory={memory!r})
resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))
try:
    fg.convert("edges.csv", "output.fg", memory={memory!r})
except Exception as error:
    print(error)
"""
    message, _ = run_python(code, cwd=tmp_path)
    assert "output.fg" in message
    assert "File too large" in message
    assert "damaged" not in message
    assert sorted(os.listdir(tmp_path)) == ["edges.csv", "warm.fg"]


@pytest.mark.parametrize("arguments", [["convert", "-o", "graph.fg"], ["split", "-o", "split"]])
def test_next_run_removes_temporary_paths_of_killed_process_only(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = [arguments[0], "assortative", "-q", *arguments[1:]]
    code = f"""
import os, sys
from fastgraph.cli import main

def block_until_killed(descriptor):
    print("writing", flush=True)
    sys.stdin.read()

os.fsync = block_until_killed
main({command})
"""
    with open_python("-c", code, stdin=subprocess.PIPE) as writer:
        assert read_first_line(writer.stdout) == "writing\n"
        (temporary_name,) = os.listdir()
        make_path(3).save("other.fg")
        assert temporary_name in os.listdir()
        writer.send_signal(signal.SIGKILL)
    assert main(command) == 0
    assert sorted(os.listdir()) == sorted(["other.fg", arguments[-1]])


def test_directory_is_synced_after_the_rename(tmp_path, monkeypatch):
    calls = []

    def record_sync(descriptor):
        is_directory = stat.S_ISDIR(os.fstat(descriptor).st_mode)
        is_renamed = (tmp_path / "graph.fg").exists()
        calls.append((is_directory, is_renamed))

    monkeypatch.setattr(os, "fsync", record_sync)
    fg.convert(io.StringIO(EDGE_TEXT), tmp_path / "graph.fg")
    assert calls == [(False, False), (True, True)]
