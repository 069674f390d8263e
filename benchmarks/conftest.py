"""The benchmarks' own pytest options, and the reporting and publishing that follow a run."""

import os
from collections import defaultdict

import pytest

from benchmarks import inputs, results
from benchmarks.measurements import Recorder
from benchmarks.tables import format_rows

RECORDER_KEY = pytest.StashKey[Recorder]()
SUMMARY_TABLES_KEY = pytest.StashKey[defaultdict]()


def pytest_addoption(parser):
    parser.addoption("--publish", action="store_true", help="replace these jobs' rows in results.csv and the docs")
    parser.addoption("--quick", action="store_true", help="check every answer on tiny inputs, with one round")
    parser.addoption("--fastgraph-only", action="store_true", help="do not run peers, floors, baselines or variants")
    parser.addoption("--representative", action="store_true", help="run a short list of cases on the main code paths")


def pytest_configure(config):
    inputs.QUICK = config.option.quick
    config.stash[RECORDER_KEY] = Recorder(config.option.publish)
    config.stash[SUMMARY_TABLES_KEY] = defaultdict(dict)
    if config.option.publish:
        validate_publish_options(config.option)


def validate_publish_options(options):
    for name in "quick", "fastgraph_only", "benchmark_disable":
        if getattr(options, name):
            raise pytest.UsageError(f"--publish cannot be combined with --{name.replace('_', '-')}")
    if os.environ.get("NUMBA_BOUNDSCHECK", "0") != "0":
        raise pytest.UsageError("--publish requires NUMBA_BOUNDSCHECK to be unset, because it slows the kernels")
    is_partial_run = options.keyword or options.representative
    if is_partial_run and results.load_results().environment not in (None, results.describe_environment()):
        raise pytest.UsageError(
            f"{results.RESULTS_FILE} was measured with other hardware or versions; publish all jobs, or delete the file"
        )


@pytest.fixture
def recorder(pytestconfig):
    return pytestconfig.stash[RECORDER_KEY]


@pytest.fixture
def summary_tables(pytestconfig):
    """Tables to print after the run, as `summary_tables[title][row_name] = {column: value}`."""
    return pytestconfig.stash[SUMMARY_TABLES_KEY]


def pytest_terminal_summary(terminalreporter, config):
    for title, rows_by_name in config.stash[SUMMARY_TABLES_KEY].items():
        rows = [{title: name} | row for name, row in rows_by_name.items()]
        terminalreporter.write_line(f"\n{format_rows(rows)}")
    report_cases(terminalreporter, config)


def report_cases(terminalreporter, config):
    """Print each complete case with its memory, which pytest-benchmark's table lacks, and publish if requested."""
    recorder = config.stash[RECORDER_KEY]
    if config.option.publish:
        for case in recorder.incomplete_cases:
            terminalreporter.write_line(f"Not published, because a contender failed or was deselected: {case.key}")
    if not recorder.complete_cases:
        return
    rows = []
    for case in recorder.complete_cases:
        case_rows = recorder.get_rows(case)
        fastgraph_seconds = case_rows[0]["seconds"]
        rows += [row | {"ratio": f"{row['seconds'] / fastgraph_seconds:.3g}x"} for row in case_rows]
    if inputs.QUICK:
        heading = "Tiny inputs: the answers were checked, but the times are not meaningful."
    else:
        heading = results.describe_environment()
    terminalreporter.write_line(f"\n{heading}\n\n{format_rows(rows)}")
    if config.option.publish:
        from benchmarks.publish import publish_results  # Imports Matplotlib.

        publish_results()
