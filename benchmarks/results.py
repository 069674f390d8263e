"""Read and write results.csv, the committed measurements from which the tables and the chart are generated."""

import csv
import functools
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import NamedTuple

import fastgraph as fg
from benchmarks.job import Role, get_role
from benchmarks.jobs import list_cases

RESULTS_FILE = Path(__file__).with_name("results.csv")
COLUMNS = ["job", "input", "contender", "seconds", "MB"]
REPORTED_PACKAGES = [
    "numba",
    "numpy",
    "scipy",
    "pyarrow",
    "polars",
    "pandas",
    "python-graphblas",
    "sparse-dot-topn",
    "ensmallen",
    "networkit",
    "igraph",
    "networkx",
    "scikit-learn",
    "torch-geometric",
    "pytest-benchmark",
]


class Results(NamedTuple):
    environment: str | None
    """The hardware and versions that all rows share, or `None` if the file does not exist."""
    rows_by_case: dict[tuple[str, str], list[dict]]
    """The rows for each (job, input), with fastgraph's first."""


@functools.cache
def describe_environment():
    """Return one line with the processor, the thread count and the package versions."""
    from cpuinfo import get_cpu_info

    cpu = get_cpu_info()
    processor = cpu.get("brand_raw")
    for flag in "avx512f", "avx2":
        if flag in cpu.get("flags", ()):
            processor = f"{processor} with {flag.upper()}"
            break
    installed = {package.name.lower().replace("_", "-"): package.version for package in metadata.distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in REPORTED_PACKAGES if name in installed)
    return f"{processor}, {fg.get_threads()} threads; Python {python_version()}, {versions}."


def find_fastest_peer(rows):
    """Return the row of the fastest peer, or `None` if no row is a peer's."""
    peer_rows = [row for row in rows if get_role(row["contender"]) == Role.PEER]
    return min(peer_rows, key=lambda row: row["seconds"], default=None)


def load_results():
    if not RESULTS_FILE.exists():
        return Results(None, {})
    comment_line, *csv_lines = RESULTS_FILE.read_text("utf-8").splitlines()
    rows_by_case = {}
    for row in csv.DictReader(csv_lines):
        row["seconds"] = float(row["seconds"])
        rows_by_case.setdefault((row["job"], row["input"]), []).append(row)
    return Results(comment_line.removeprefix("# "), rows_by_case)


def save_rows(rows):
    """Replace the rows of one case. Rows from another environment, or of jobs that no longer exist, are dropped."""
    saved_environment, rows_by_case = load_results()
    if saved_environment != describe_environment():
        rows_by_case = {}
    rows_by_case[rows[0]["job"], rows[0]["input"]] = rows
    temporary_path = RESULTS_FILE.with_suffix(".part")
    with temporary_path.open("w", encoding="utf-8", newline="") as file:
        file.write(f"# {describe_environment()}\n")
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        for case in list_cases():
            writer.writerows(row | {"seconds": f"{row['seconds']:.4g}"} for row in rows_by_case.get(case.key, []))
    temporary_path.replace(RESULTS_FILE)
