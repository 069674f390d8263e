"""Behavior on unfavorable inputs: `python -m benchmarks.growth [PYTEST OPTIONS]`. This needs Linux.

The first table gives the time to reject jobs that cannot fit under an operating-system limit of 2 GB. The second gives
the time and the increase in peak memory of jobs that could be quadratic, at two sizes ten times apart. Each of these
runs once, after a warm-up on a small input.
"""

import io
import resource
import sys
from compression import zstd
from functools import partial

import numpy as np
import pytest

import fastgraph as fg
from benchmarks import inputs
from benchmarks.launcher import run_pytest
from benchmarks.memory import track_peak_memory

MEMORY_LIMIT_BYTES = 2 * 10**9
SIZES = {"100k": 10**5, "1M": 10**6}
WARMUP_SIZE = 10_000
SECONDS_PER_YEAR = 366 * 86_400


def make_star(size, hub_count=1, weighted=False):
    """Return a graph in which each of `size` leaves is connected to every hub."""
    hubs = np.repeat(np.arange(hub_count), size)
    leaves = np.tile(np.arange(size) + hub_count, hub_count)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(hubs)) if weighted else None
    return fg.Graph.from_edges(np.stack([hubs, leaves], axis=1), weights=weights)


def make_uniform_graph(size):
    return fg.Graph.from_edges(np.random.default_rng(0).integers(size, size=(5 * size, 2)))


def prepare_weighted_hubs(hub_count, method, size):
    return partial(fg.recommend, make_star(size, hub_count, weighted=True), 10, method)


def prepare_path(size):
    graph = fg.Graph.from_edges(np.stack([np.arange(size - 1), np.arange(1, size)], axis=1))
    return partial(fg.propagate_labels, graph, {0: "a", size - 1: "b"})


def prepare_dates(size):
    offsets = np.random.default_rng(0).integers(SECONDS_PER_YEAR, size=size).astype("timedelta64[s]")
    timestamps = (np.datetime64("2024-01-01") + offsets).tolist()
    text = "".join(f"{row},{row + 1},{timestamp:%m/%d/%Y %H:%M:%S}\n" for row, timestamp in enumerate(timestamps))
    return partial(fg.read_graph, io.BytesIO(text.encode()), source=0, target=1, time=2)


def prepare_compressed_file():
    """Write 2 GB of identical rows, which compress to a small file."""
    path = inputs.make_temporary_path("rows.zst")
    with zstd.open(path, "wb") as file:
        for _ in range(120):
            file.write(b"1,2\n" * 2**22)
    return partial(fg.read_graph, path)


def score_by_degree(graph, pairs):
    return fg.score_pairs(graph, pairs, "degree_product")


# Each value builds the input and returns the call to time.
REJECTED_JOBS = {
    "read_graph, 2 GB of rows in a small .zst": prepare_compressed_file,
    "kfold_splits, 100,000 folds": lambda: partial(fg.kfold_splits, make_uniform_graph(40_000), 10**5),
    "best_pairs, k = 10^9": lambda: partial(fg.best_pairs, fg.datasets.chung_lu(200_000, 2_000_000), 10**9),
    "evaluate_links, 10^9 repeats": lambda: partial(fg.evaluate_links, make_uniform_graph(100), repeats=10**9),
    "chung_lu, 10^10 edges": lambda: partial(fg.datasets.chung_lu, 10**6, 10**10),
}
GROWTH_JOBS = {
    "best_pairs, k = n, uniform graph": lambda size: partial(fg.best_pairs, make_uniform_graph(size), size),
    "best_pairs, k = n, star": lambda size: partial(fg.best_pairs, make_star(size), size),
    "top 10, star, Jaccard": lambda size: partial(fg.recommend, make_star(size), 10, "jaccard"),
    "top 10, weighted star": lambda size: partial(fg.recommend, make_star(size, weighted=True)),
    "top 10, weighted star, Jaccard": partial(prepare_weighted_hubs, 1, "jaccard"),
    "top 10, weighted star, cosine": partial(prepare_weighted_hubs, 1, "cosine"),
    "top 10, three shared hubs": lambda size: partial(fg.recommend, make_star(size, 3)),
    "top 10, three shared hubs, weighted, Jaccard": partial(prepare_weighted_hubs, 3, "jaccard"),
    "top 10, three shared hubs, weighted, cosine": partial(prepare_weighted_hubs, 3, "cosine"),
    "propagate_labels, path": prepare_path,
    "read_graph, dates such as 06/01/2024 10:00:00": prepare_dates,
    "evaluate_links without cold pairs": lambda size: partial(
        fg.evaluate_links, make_uniform_graph(size), score_by_degree
    ),
}


@pytest.fixture
def memory_limit():
    original_limits = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, original_limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, original_limits)


# This test comes first, because memory that the process retains after a large job would count toward the limit.
@pytest.mark.benchmark(group="rejection")
@pytest.mark.parametrize("job_name", REJECTED_JOBS)
def test_rejection(benchmark, summary_tables, memory_limit, job_name):
    run = REJECTED_JOBS[job_name]()
    error_info = benchmark.pedantic(pytest.raises, args=[MemoryError, run], rounds=1)
    summary_tables["rejection"][job_name] = {"seconds": benchmark.stats["min"], "message": str(error_info.value)}


@pytest.mark.benchmark(group="growth")
@pytest.mark.parametrize("size_name", SIZES)
@pytest.mark.parametrize("job_name", GROWTH_JOBS)
def test_growth(benchmark, summary_tables, job_name, size_name):
    prepare = GROWTH_JOBS[job_name]
    prepare(inputs.scale_size(WARMUP_SIZE))()
    run = prepare(inputs.scale_size(SIZES[size_name]))
    with track_peak_memory() as peak_memory:
        benchmark.pedantic(run, rounds=1)
    megabytes = benchmark.extra_info["MB"] = round(peak_memory.byte_count / 1e6)
    row = summary_tables["growth"].setdefault(job_name, {})
    row[f"n = {size_name}"] = f"{benchmark.stats['min']:.2f} s, {megabytes} MB"


if __name__ == "__main__":
    sys.exit(run_pytest(__file__, sys.argv[1:]))
