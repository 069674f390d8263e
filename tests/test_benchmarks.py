"""The benchmarks cover the whole public interface, and publish only complete measurements."""

import inspect
import typing

import pytest

import fastgraph as fg
from benchmarks import publish, results
from benchmarks.job import Role, get_role
from benchmarks.jobs import REPRESENTATIVE_CASES, list_cases
from benchmarks.measurements import FASTEST_PEER, Recorder, plan_measurements
from fastgraph.cli.parser import build_parser
from fastgraph.links.registry import METHODS

# This call is a download followed by `read_graph`.
NAMES_WITHOUT_JOB = {"datasets.netzschleuder"}
# Other exported classes need a job only if they are estimators, as opposed to results, exceptions and protocols.
INPUT_CLASSES = (fg.Graph, fg.Method, fg.Split)
# Methods that the table, cache and fingerprint code call, and users do not.
GRAPH_HOOKS = {"to_columns"}


def is_public_call(value):
    if not inspect.isclass(value):
        return callable(value)
    return value in INPUT_CLASSES or (hasattr(value, "fit") and not typing.is_protocol(value))


def iter_public_names():
    yield from (name for name in fg.__all__ if is_public_call(getattr(fg, name)))
    yield from (f"datasets.{name}" for name in fg.datasets.__all__ if is_public_call(getattr(fg.datasets, name)))
    for name, function in inspect.getmembers(fg.metrics, inspect.isfunction):
        if function.__module__ == fg.metrics.__name__ and not name.startswith("_"):
            yield f"metrics.{name}"
    for name, _ in inspect.getmembers(fg.Graph, lambda member: inspect.isfunction(member) or inspect.ismethod(member)):
        if not name.startswith("_") and name not in GRAPH_HOOKS:
            yield f"Graph.{name}"
    yield from METHODS
    (commands,) = build_parser()._subparsers._group_actions
    yield from (f"command:{name}" for name in commands.choices)


def test_every_public_name_and_command_has_a_job():
    covered_names = {name for case in list_cases() for name in case.job.covers}
    assert set(iter_public_names()) - covered_names == NAMES_WITHOUT_JOB


def test_case_keys_are_unique():
    keys = [case.key for case in list_cases()]
    assert len(set(keys)) == len(keys)


def test_every_case_has_a_peer_baseline_or_floor():
    for case in list_cases():
        assert set(map(get_role, case.list_contenders())) & {Role.PEER, Role.BASELINE, Role.FLOOR}, case.key


def test_representative_cases_exist():
    assert {case.key for case in list_cases()} >= REPRESENTATIVE_CASES


def test_every_committed_row_belongs_to_a_contender():
    contenders_by_case = {case.key: case.list_contenders() for case in list_cases()}
    for key, rows in results.load_results().rows_by_case.items():
        assert {row["contender"] for row in rows} <= set(contenders_by_case[key]), key


@pytest.fixture
def results_page(tmp_path, monkeypatch):
    """Redirect results.csv, the page and the chart to a temporary directory, and return the page's path."""
    page = tmp_path / "page.md"
    page.write_text(f"before\n{publish.START_MARKER}\nold\n{publish.END_MARKER}\nafter\n")
    monkeypatch.setattr(results, "RESULTS_FILE", tmp_path / "results.csv")
    monkeypatch.setattr(results, "describe_environment", lambda: "A processor, 2 threads.")
    monkeypatch.setattr(publish, "RESULTS_PAGE", page)
    monkeypatch.setattr(publish, "CHART_FILE", tmp_path / "speed.png")
    return page


def save_pair_scoring_rows(input_name, seconds_by_contender):
    rows = [
        {"job": "pair scoring", "input": input_name, "contender": contender, "seconds": seconds, "MB": 1}
        for contender, seconds in seconds_by_contender.items()
    ]
    results.save_rows(rows)


def test_publish_replaces_only_measured_cases_and_never_ranks_a_floor_as_peer(results_page):
    save_pair_scoring_rows("dblp", {"fastgraph": 1, "removed": 9})
    save_pair_scoring_rows("large", {"fastgraph": 2, "slow": 8, "fast": 1, "floor: a part": 0.5})
    save_pair_scoring_rows("dblp", {"fastgraph": 1, "baseline: simpler": 3})
    publish.publish_results()
    lines = results_page.read_text("utf-8").splitlines()
    assert (lines[0], lines[2], lines[-1]) == ("before", "A processor, 2 threads.", "after")
    assert lines[-4:-2] == [
        "| pair scoring | large | 2 s | 1 | fast | 1 s | 1 | **0.5x** | floor: a part 500 ms (0.25x) |",
        "| pair scoring | dblp | 1 s | 1 | none |  |  |  | baseline: simpler 3 s (3x) |",
    ]


def test_publish_rejects_page_without_markers(results_page):
    save_pair_scoring_rows("dblp", {"fastgraph": 1})
    results_page.write_text("no markers")
    with pytest.raises(SystemExit, match="must contain"):
        publish.publish_results()
    assert results_page.read_text() == "no markers"


def test_save_rows_drops_rows_from_another_environment(results_page, monkeypatch):
    save_pair_scoring_rows("dblp", {"fastgraph": 1})
    monkeypatch.setattr(results, "describe_environment", lambda: "Another processor.")
    save_pair_scoring_rows("large", {"fastgraph": 1})
    assert list(results.load_results().rows_by_case) == [("pair scoring", "large")]


@pytest.fixture
def case():
    """A case whose contenders are fastgraph and NumPy."""
    return next(case for case in list_cases() if case.key == ("degree_product", "dblp"))


def test_recorder_saves_best_of_both_passes_after_last_measurement(results_page, case):
    recorder = Recorder(publish=True)
    for measurement, seconds in zip(plan_measurements(case, second_pass=True), [2, 3, 1, 4], strict=True):
        assert not results.RESULTS_FILE.exists()
        contender_name = "NumPy" if measurement.contender_name == FASTEST_PEER else measurement.contender_name
        recorder.record(measurement, contender_name, seconds, megabytes=0)
    rows = results.load_results().rows_by_case[case.key]
    assert [(row["contender"], row["seconds"]) for row in rows] == [("fastgraph", 1), ("NumPy", 3)]


def test_recorder_does_not_save_case_with_failed_peer(results_page, case):
    recorder = Recorder(publish=True)
    for measurement in plan_measurements(case, second_pass=True):
        if measurement.contender_name == "fastgraph":
            recorder.record(measurement, "fastgraph", seconds=1, megabytes=0)
        elif measurement.contender_name == FASTEST_PEER:
            recorder.mark_ended(measurement)
    assert recorder.incomplete_cases == [case]
    assert not results.RESULTS_FILE.exists()
