"""The command line as a process: imports, pipes, signals and a full disk."""

import signal

import pandas as pd
import pytest

import fastgraph as fg
from tests.processes import TIMEOUT_SECONDS, open_python, read_first_line, run_python, wait_for_process, wait_until

INTERRUPTED_STATUS = 130


@pytest.fixture(scope="module")
def graph_path(tmp_path_factory):
    """A stored graph that is large enough for a command to be interrupted while it writes."""
    path = tmp_path_factory.mktemp("graph") / "graph.fg"
    fg.datasets.chung_lu(60_000, 400_000).save(path)
    return path


def open_command(*arguments):
    return open_python("-m", "fastgraph", *arguments)


def wait_for_file(directory, pattern, process):
    """Wait until the running `process` has created a file that matches `pattern`."""

    def has_file():
        if any(directory.glob(pattern)):
            return True
        assert process.poll() is None, process.stderr.read()
        return False

    wait_until(has_file, pattern)


def test_help_has_examples_and_imports_neither_numpy_nor_numba():
    code = """
import contextlib, sys
from fastgraph.cli import main
for command in "demo info convert score recommend explain fit classify evaluate sweep split audit".split():
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
print({"numba", "numpy"} & set(sys.modules))
"""
    stdout, _ = run_python(code)
    assert stdout.count("examples:") == 12
    assert stdout.endswith("set()\n")


def test_closed_pipe_prints_no_error(graph_path):
    with open_command("recommend", graph_path, "-q") as process:
        assert read_first_line(process.stdout) == "source,target,score\n"
        process.stdout.close()
        _, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert stderr == ""


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_interrupted_write_keeps_previous_file(signal_number, graph_path, tmp_path):
    output_path = tmp_path / "top.csv"
    output_path.write_text("old")
    with open_command("recommend", graph_path, "-m", "l3", "-o", output_path) as process:
        wait_for_file(tmp_path, ".*.part", process)
        process.send_signal(signal_number)
        process.communicate(timeout=120)
    assert output_path.read_text() == "old"
    if signal_number == signal.SIGKILL:
        assert process.returncode == -signal.SIGKILL
    else:
        assert process.returncode == INTERRUPTED_STATUS
        assert list(tmp_path.iterdir()) == [output_path]


def test_killed_job_resumes(graph_path, tmp_path):
    arguments = ["recommend", graph_path, "-m", "jaccard", "--parts", tmp_path / "top"]
    with open_command(*arguments) as process:
        wait_for_file(tmp_path, "top/part-*", process)
        process.kill()
    assert not (tmp_path / "top/_SUCCESS").exists()
    with open_command(*arguments) as process:
        wait_for_process(process)
    expected = fg.recommend(fg.read_graph(graph_path), 10, "jaccard").to_pandas()
    assert pd.read_parquet(tmp_path / "top").equals(expected)


@pytest.mark.parametrize("name", ["out.fg", "out.csv", "out.parquet"])
def test_full_disk_keeps_previous_file(name, graph_path, tmp_path):
    (tmp_path / name).write_text("old")
    code = """
import resource, runpy
resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
runpy.run_module("fastgraph", run_name="__main__")
"""
    with open_python("-c", code, "convert", graph_path, "-q", "-o", tmp_path / name) as process:
        _, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 1
    assert stderr.count("\n") == 1
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]
