"""Speedup of the main calls with the thread count: `python -m benchmarks.thread_scaling [--edges N] [PYTEST OPTIONS]`.

Each time is the best of three rounds after one warm-up round. The thread count doubles from 1 up to the number of
usable cores. This file also runs alone, as `python thread_scaling.py`, so it needs only fastgraph, NumPy, pytest and
pytest-benchmark.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

import fastgraph as fg

THREAD_COUNTS = [2**power for power in range(fg.get_threads().bit_length())]
EDGES_PER_NODE = 10
PAGERANK_SOURCE_COUNT = 1024
CLASS_COUNT = 16
KNOWN_NODE_STRIDE = 101


class Inputs:
    """A large graph, a medium one with a tenth of its edges, and the arguments of the calls."""

    def __init__(self, edge_count):
        self.large_graph = fg.datasets.chung_lu(edge_count // EDGES_PER_NODE, edge_count)
        self.medium_graph = fg.datasets.chung_lu(edge_count // 10 // EDGES_PER_NODE, edge_count // 10)
        split = fg.split_edges(self.large_graph, 0.05)
        self.train_graph = split.train
        self.pairs = np.concatenate([split.positives, split.negatives])
        self.edges = self.large_graph.edges()
        self.sources = self.medium_graph.nodes[:PAGERANK_SOURCE_COUNT]
        known_nodes = range(0, self.large_graph.n_nodes, KNOWN_NODE_STRIDE)
        self.known_labels = {node: node % CLASS_COUNT for node in known_nodes}


JOBS = {
    "score_pairs": lambda inputs: fg.score_pairs(inputs.train_graph, inputs.pairs),
    "recommend": lambda inputs: fg.recommend(inputs.medium_graph),
    "recommend_ppr": lambda inputs: fg.recommend(inputs.medium_graph, 10, "ppr", inputs.sources),
    "propagate_labels": lambda inputs: fg.propagate_labels(inputs.large_graph, inputs.known_labels),
    "from_edges": lambda inputs: fg.Graph.from_edges(inputs.edges),
    "evaluate_links": lambda inputs: fg.evaluate_links(inputs.large_graph),
}


@pytest.fixture(scope="module")
def inputs(pytestconfig):
    return Inputs(pytestconfig.option.edges)


@pytest.mark.parametrize("thread_count", THREAD_COUNTS)
@pytest.mark.parametrize("job_name", JOBS)
def test_scaling(benchmark, record_property, inputs, job_name, thread_count):
    benchmark.group = job_name
    fg.set_threads(thread_count)
    try:
        benchmark.pedantic(JOBS[job_name], args=[inputs], rounds=3, warmup_rounds=1)
    finally:
        fg.set_threads(None)
    if benchmark.enabled:
        record_property("timing", (job_name, thread_count, benchmark.stats["min"]))


class SpeedupPlugin:
    """Adds the `--edges` option, and prints each job's speedup over one thread."""

    def pytest_addoption(self, parser):
        parser.addoption("--edges", type=int, default=10_000_000, help="the number of edges of the large graph")

    def pytest_terminal_summary(self, terminalreporter):
        timings = [value for report in terminalreporter.getreports("passed") for _, value in report.user_properties]
        serial_seconds = {job_name: seconds for job_name, thread_count, seconds in timings if thread_count == 1}
        terminalreporter.section("speedup over one thread")
        for job_name, reference_seconds in serial_seconds.items():
            speedups = [
                f"{thread_count} threads {reference_seconds / seconds:.1f}x"
                for name, thread_count, seconds in timings
                if name == job_name and thread_count > 1
            ]
            terminalreporter.write_line(f"{job_name:18}1 thread {reference_seconds:.3f} s  {'  '.join(speedups)}")


if __name__ == "__main__":
    options = [
        # Ignore the repository's configuration, whose conftest.py would enable bounds checks in every kernel.
        "--noconftest",
        f"--config-file={os.devnull}",
        f"--rootdir={Path(__file__).parent}",
        "--quiet",
        "--benchmark-disable-gc",
        "--benchmark-columns=min,median,max,rounds",
    ]
    sys.exit(pytest.main([__file__, *options, *sys.argv[1:]], plugins=[SpeedupPlugin()]))
