import io
import json
import shlex

import pandas as pd
import pytest

import fastgraph as fg
from fastgraph.cli import main
from fastgraph.io.write import save_table


class CommandRunner:
    """Runs `fastgraph` in this process. `stderr` is the standard error of the last command."""

    def __init__(self, capfd):
        self._capfd = capfd
        self.stderr = ""

    def run(self, command, expected_status=0):
        """Assert the exit status, and return the standard output."""
        status = main(shlex.split(command))
        stdout, self.stderr = self._capfd.readouterr()
        assert status == expected_status, self.stderr
        return stdout

    def read_json(self, command):
        return json.loads(self.run(f"{command} --json"))

    def read_frame(self, command):
        return pd.read_csv(io.StringIO(self.run(command)))

    def read_error(self, command):
        """Assert that the command fails with one line, or with a list of readings, and return the message."""
        assert self.run(f"{command} --quiet", expected_status=1) == ""
        assert self.stderr.startswith("fastgraph: error: ")
        assert self.stderr.count("\n") == 1 or "\nPass one of:\n" in self.stderr
        return self.stderr


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """A runner whose working directory holds edges.csv and labels.csv.

    The nodes n0 to n39 form one community with class "a", and n40 to n79 another with class "b". Half are labeled.
    """
    monkeypatch.chdir(tmp_path)
    graph, classes = fg.datasets.block_model(sizes=[40, 40], probabilities=[[0.25, 0.02], [0.02, 0.25]])
    sources, targets = ([f"n{node}" for node in endpoints] for endpoints in graph.edges().T)
    save_table([{"source": sources, "target": targets, "km": range(len(sources))}], "edges.csv")
    labeled_nodes = range(0, 80, 2)
    class_names = ["ab"[classes[node]] for node in labeled_nodes]
    save_table([{"node": [f"n{node}" for node in labeled_nodes], "class": class_names}], "labels.csv")
    return CommandRunner(capfd)
