"""Run every example in the README, the manual and `--help`, and check the links and the API reference."""

import contextlib
import dataclasses
import inspect
import os
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import fastgraph as fg
from fastgraph.cli import main
from fastgraph.io.tables.options import TableOptions
from tests.data import get_data_path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND_TABLE = (ROOT / "docs/command-line.md").read_text("utf-8").partition("\n## ")[0]
COMMANDS = re.findall(r"(?:^\||,) `(\w+)`(?=[^|\n]*\| )", COMMAND_TABLE, re.MULTILINE)
SHELL_STUBS = f"""
make() {{ command make --dry-run -C {shlex.quote(str(ROOT))} "$@"; }}
dask() {{ command dask "$@" --help; }}
pip() {{ :; }}
source() {{ :; }}
"""
"""For the lines of `shell` blocks that install, take minutes or do not terminate. `.ci/run` tests the installation."""
SCHEDULER_PLACEHOLDER = "tcp://HOST:8786"


def list_code_blocks(page):
    """Return the language and the code of each block. Sphinx directives are left out."""
    blocks = re.findall(r"^```(\S*)[^\n]*\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in blocks if not language.startswith("{")]


@pytest.fixture
def example_directory(tmp_path, monkeypatch):
    """The working directory, with the files that the examples read."""
    directory = tmp_path / "files"
    runpy.run_path(str(ROOT / "docs/example_files.py"))["write_files"](directory)
    monkeypatch.chdir(directory)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return directory


@pytest.fixture
def scheduler_address(example_directory):
    """The address of a local cluster, whose shared directory holds a graph and pairs."""
    from distributed import LocalCluster

    (example_directory / "shared/pairs").mkdir(parents=True)
    (example_directory / "shared/pairs/0.csv").write_text("source,target\nn1,n2\n")
    fg.read_graph("edges.csv").save(example_directory / "shared/graph.fg")
    with LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address="127.0.0.1:0", host="127.0.0.1") as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, example_directory, request):
    """A page's blocks run in order. Python blocks share a namespace, which has `fg` if the page never imports it."""
    namespace = {"__name__": "example"}
    if "import fastgraph" not in page.read_text("utf-8"):
        namespace["fg"] = fg
    replacements = {
        "/shared/": f"{example_directory}/shared/",
        "/tmp/": f"{example_directory}/",
        "python docs/": f"python {ROOT}/docs/",
    }
    for language, code in list_code_blocks(page):
        if "openflights" in code:
            get_data_path("openflights")
        code = re.sub("|".join(replacements), lambda match: replacements[match[0]], code)
        if SCHEDULER_PLACEHOLDER in code:
            code = code.replace(SCHEDULER_PLACEHOLDER, request.getfixturevalue("scheduler_address"))
        if language in ("python", "py"):
            exec(compile(code, page.name, "exec"), namespace)
        elif language in ("sh", "shell"):
            subprocess.run(["bash", "-euc", SHELL_STUBS + code if language == "shell" else code], check=True)
        else:
            assert language in ("", "text"), f"no test runs {language} blocks"
    if "client" in namespace:
        namespace["client"].close()


def test_documented_extras_exist():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    documented_extras = re.findall(r'"\.\[(.*?)\]"', "".join(page.read_text("utf-8") for page in PAGES))
    assert documented_extras
    assert set(",".join(documented_extras).split(",")) <= extras.keys()


def get_help_text(capfd, *command):
    with contextlib.suppress(SystemExit):
        main([*command, "--help"])
    return capfd.readouterr().out


def test_manual_lists_every_command(capfd):
    assert sorted(re.findall(r"^    (\w+)", get_help_text(capfd), re.MULTILINE)) == sorted(COMMANDS)


def test_every_reading_option_has_a_flag_and_is_documented(capfd):
    help_text = get_help_text(capfd, "info")
    for field in dataclasses.fields(TableOptions):
        assert f"--{field.name.replace('_', '-')}" in help_text
        assert re.search(rf"\b{field.name}\b", inspect.getdoc(fg.read_graph))


@pytest.mark.parametrize("command", COMMANDS)
def test_examples_in_help_run(command, example_directory, capfd):
    examples = get_help_text(capfd, command).partition("examples:\n")[2].splitlines()
    assert examples
    for example in ["fastgraph split edges.csv -o split", "fastgraph score split split/pairs.csv -o mine.csv"]:
        assert main(example.split()[1:]) == 0
    Path("pairs.csv").write_text("n1,n2\n")
    for example in examples:
        if "openflights" in example:
            get_data_path("openflights")
        if "--memory" in example:  # The budget is for a whole process.
            subprocess.run(example.split(), check=True)
        else:
            assert main(example.split()[1:]) == 0, example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_exist(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_api_reference_lists_every_public_name():
    listed_names = re.findall(r"^   (\w[\w.]*)$", (ROOT / "docs/api.md").read_text("utf-8"), re.MULTILINE)
    public_names = set(fg.__all__) - {"datasets", "metrics"}
    for module_name in "datasets", "metrics":
        module = getattr(fg, module_name)
        public_names |= {f"{module_name}.{name}" for name in module.__all__ if callable(getattr(module, name))}
    assert set(listed_names) == public_names


RESULT_MEMBERS = {
    "Links": "source target score",
    "Explanation": "score via contribution",
    "NodeLabels": "nodes classes scores labels decided converged to_dict",
    "Classification": "nodes classes scores labels decided converged to_dict confidence summary",
    "Split": "train positives negatives validation counts",
    "NodeSplit": "known held_out",
    "Audit": "ok summary to_dict",
    "LinkReport": "rows settings summary to_dict figures save_html",
    "Tuning": "best table",
    "Sweep": "rows plot",
}


def test_results_have_exported_types_and_documented_members():
    graph, labels = fg.datasets.block_model(sizes=[20, 20], probabilities=[[0.4, 0.05], [0.05, 0.4]])
    split = fg.split_edges(graph)
    results = [
        fg.recommend(graph),
        fg.explain(graph, 0, 1),
        fg.propagate_labels(graph, labels),
        fg.classify_nodes(graph, labels, method="harmonic"),
        split,
        fg.split_nodes(graph, labels),
        fg.audit_split(split.train, split.positives),
        fg.evaluate_links(split),
        fg.tune_method(graph, "l3"),
        fg.sweep(graph, {"test_fraction": [0.2]}),
    ]
    for result, (type_name, members) in zip(results, RESULT_MEMBERS.items(), strict=True):
        assert type(result) is getattr(fg, type_name)
        assert [member for member in members.split() if not hasattr(result, member)] == []
