"""Each command against the script that it replaces, as whole processes with their startup time.

The "first run" variant starts with an empty kernel cache. It is timed on the first input of each command.
"""

import json
import os
import pickle
import re
import subprocess
import sys
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import fastgraph as fg
from benchmarks import inputs
from benchmarks.checks import assert_close, assert_equal, make_accuracy_check, make_tolerance_check
from benchmarks.job import Job, TimedCall, Topic
from benchmarks.jobs.reading import read_sorted_degrees
from benchmarks.scripts import with_scipy
from benchmarks.workload import Workload

REPOSITORY_ROOT = Path(__file__).parents[2]
OUTPUT_PLACEHOLDER = "{output}"


class CommandWorkload(Workload):
    """Supplies the values of the `{placeholders}` in a command line."""

    @property
    def id_type(self):
        return "text" if self.has_text_ids else "integer"

    @property
    def openflights_directory(self):
        return inputs.get_data_path("openflights").resolve()

    @cached_property
    def pair_file(self):
        """The pairs whose endpoints both occur in `edge_file`."""
        return inputs.write_table(self.to_frame(self.pairs[self.degrees[self.pairs].all(axis=1)]))

    @cached_property
    def label_file(self):
        return inputs.write_table([list(self.known_labels), list(self.known_labels.values())])

    @cached_property
    def train_file(self):
        return inputs.write_table(self.to_frame(self.split.train.edges()))

    @cached_property
    def test_file(self):
        return inputs.write_table(self.to_frame(self.split.positives))

    @cached_property
    def negative_file(self):
        return inputs.write_table(self.to_frame(self.split.negatives))

    @property
    def largest_hub(self):
        return np.argsort(self.degrees)[-1]

    @property
    def second_hub(self):
        return np.argsort(self.degrees)[-2]


class CommandResult(NamedTuple):
    output_path: Path
    stdout: str
    workload: CommandWorkload


def run_python_module(arguments, extra_environment):
    """Run `python -m` with `arguments` on fastgraph's current thread count, and return its standard output."""
    environment = {**os.environ, "FASTGRAPH_THREADS": str(fg.get_threads()), **extra_environment}
    command = [sys.executable, "-m", *map(str, arguments)]
    process = subprocess.run(command, env=environment, cwd=REPOSITORY_ROOT, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


def prepare_command(workload, command_line, output_suffix=".csv", empty_cache=False):
    """Fill the placeholders of `command_line` from `workload`. `{output}` is a new path in every round."""
    arguments = [
        getattr(workload, word.strip("{}")) if word.startswith("{") and word != OUTPUT_PLACEHOLDER else word
        for word in command_line.split()
    ]

    def run():
        output_path = inputs.make_temporary_path(f"output{output_suffix}")
        environment = {"NUMBA_CACHE_DIR": str(inputs.make_temporary_path("cache"))} if empty_cache else {}
        full_arguments = [output_path if str(argument) == OUTPUT_PLACEHOLDER else argument for argument in arguments]
        return CommandResult(output_path, run_python_module(full_arguments, environment), workload)

    return TimedCall(run)


def define_command_job(
    name, input_names, arguments, script, get_answer, check=assert_close, *, suffix=".csv", peer="polars + SciPy"
):
    """Define the job `fastgraph NAME ARGUMENTS`. `script` is a command of scripts/commands.py and its arguments."""
    job = Job(
        Topic.COMMANDS,
        f"command: {name}",
        input_names,
        check=check,
        get_answer=get_answer,
        covers=[f"command:{name.split()[0]}"],
        workload_class=CommandWorkload,
    )
    command_line = f"fastgraph {name} {arguments}"

    @job.add_setup("fastgraph")
    def prepare_fastgraph(workload):
        return prepare_command(workload, command_line, suffix)

    @job.add_setup("fastgraph, first run", input_pattern=f"^{re.escape(input_names[0])}$")
    def prepare_first_run(workload):
        return prepare_command(workload, command_line, suffix, empty_cache=True)

    @job.add_setup(peer)
    def prepare_script(workload):
        script_name, script_arguments = script.split(maxsplit=1)
        script_line = f"benchmarks.scripts.commands {script_name} {{id_type}} {{output}} {script_arguments}"
        return prepare_command(workload, script_line, ".npz" if suffix == ".fg" else suffix)

    return job


def parse_graph_summary(result):
    summary = json.loads(result.stdout)
    return [summary[key] for key in ("edges", "max_degree", "largest_component")]


def read_sorted_scores(result):
    return np.sort(pl.read_csv(result.output_path)[:, -1].to_numpy())


def count_split_rows(result):
    return [len(pl.read_csv(result.output_path / f"{name}.csv")) for name in ("train", "test", "negatives")]


def compute_label_accuracy(result):
    nodes, predictions = (column.to_numpy() for column in pl.read_csv(result.output_path)[:, :2])
    return np.mean(result.workload.labels[nodes] == predictions)


def compute_model_auc(result):
    """Both models were trained on these edges, so the AUC only shows that each file holds a working model."""
    split = result.workload.split
    pairs = np.concatenate([split.positives, split.negatives])
    content = result.output_path.read_bytes()
    if content.startswith(pickle.PROTO):
        features = with_scipy.compute_standard_scores(result.workload.pattern, pairs)
        scores = pickle.loads(content).decision_function(features)
    else:
        scores = fg.LinkPredictor.load(result.output_path).score_pairs(pairs)
    return fg.metrics.roc_auc(*np.split(scores, 2))


def parse_aucs(result):
    """Return the AUCs in the scripts' order: for each test fraction, uniform negatives before degree-matched ones."""
    report = json.loads(result.stdout)
    if isinstance(report, list):  # A script's output.
        return report
    rows = report.get("links", report)["rows"]
    sorted_rows = sorted(rows, key=lambda row: (row.get("test_fraction"), not row["negatives"].startswith("uniform")))
    return [row["auc"] for row in sorted_rows]


def assert_aucs_close(fastgraph_aucs, other_aucs):
    """A floor may compute only the first of fastgraph's AUCs."""
    np.testing.assert_allclose(other_aucs, fastgraph_aucs[: len(other_aucs)], rtol=0.03)


DBLP_INPUTS = ["dblp", "dblp, text ids"]

define_command_job("info", DBLP_INPUTS, "{edge_file} --json", "info {edge_file}", parse_graph_summary, assert_equal)
define_command_job(
    "convert",
    DBLP_INPUTS,
    "{edge_file} -o {output}",
    "convert {edge_file}",
    lambda result: read_sorted_degrees(result.output_path),
    assert_equal,
    suffix=".fg",
)
define_command_job(
    "score", DBLP_INPUTS, "{edge_file} {pair_file} -o {output}", "score {edge_file} {pair_file}", read_sorted_scores
)
define_command_job(
    "recommend",
    [*DBLP_INPUTS, "medium", "medium, text ids"],
    "{edge_file} -o {output}",
    "recommend {edge_file}",
    read_sorted_scores,
    peer="polars + sparse-dot-topn",
)
define_command_job(
    "explain",
    ["dblp"],
    "{edge_file} {largest_hub} {second_hub} -o {output}",
    "explain {edge_file} {largest_hub} {second_hub}",
    read_sorted_scores,
)
define_command_job(
    "split", DBLP_INPUTS, "{edge_file} -o {output}", "split {edge_file}", count_split_rows, assert_equal, suffix=""
)
define_command_job(
    "audit",
    ["dblp"],
    "{train_file} --test {test_file} --test-negatives {negative_file} --json",
    "audit {train_file} {test_file} {negative_file}",
    lambda result: json.loads(result.stdout)["ok"],
    assert_equal,
)
define_command_job(
    "classify --alpha 0.9",
    ["dblp"],
    "{edge_file} {label_file} -o {output}",
    "classify {edge_file} {label_file}",
    compute_label_accuracy,
    make_tolerance_check(atol=0.002),
)
define_command_job(
    "classify",
    ["dblp"],
    "{edge_file} {label_file} -o {output}",
    "classify {edge_file} {label_file}",
    compute_label_accuracy,
    make_accuracy_check(margin=0.01),
    peer="baseline: polars + SciPy, one propagation",
)
define_command_job(
    "fit",
    ["openflights"],
    "{edge_file} -o {output}",
    "fit {edge_file}",
    compute_model_auc,
    make_accuracy_check(margin=0.05),
    suffix=".fgm",
    peer="baseline: boosted trees on four scores",
)

# The next three commands evaluate ten splits, each against uniform and degree-matched negatives.
define_command_job(
    "sweep",
    ["openflights"],
    "openflights --over test_fraction=0.05,0.2 --negatives uniform,degree --json",
    "sweep {openflights_directory} 0.05 0.2",
    parse_aucs,
    assert_aucs_close,
    peer="SciPy",
)
define_command_job(
    "demo",
    ["openflights"],
    "--json",
    "evaluate {openflights_directory}",
    parse_aucs,
    assert_aucs_close,
    peer="floor: SciPy, the links alone",
)
evaluate_job = define_command_job(
    "evaluate",
    ["openflights"],
    "openflights --json",
    "evaluate {openflights_directory}",
    parse_aucs,
    assert_aucs_close,
    peer="SciPy",
)


@evaluate_job.add_setup("floor: NetworkX, one split")
def prepare_networkx_script(workload):
    return prepare_command(workload, "benchmarks.scripts.networkx_evaluation {openflights_directory}")
