import contextlib
import multiprocessing
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastgraph as fg
from fastgraph.execution import threads
from fastgraph.storage.fingerprints import compute_fingerprint
from tests.processes import TIMEOUT_SECONDS, open_python, read_first_line

ignore_fork_warning = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded:DeprecationWarning")


@pytest.fixture(scope="module")
def edges():
    """Enough edges that each job is divided into several ranges."""
    return fg.datasets.chung_lu(30_000, 250_000).edges()


@pytest.fixture(scope="module")
def expected_fingerprint(edges):
    return compute_result_fingerprint(edges, shuffle_seed=0)


@contextlib.contextmanager
def use_threads(count):
    fg.set_threads(count)
    try:
        yield
    finally:
        fg.set_threads(None)


def compute_result_fingerprint(edges, shuffle_seed):
    """Shuffle the rows and the endpoints of `edges`, and return a digest of the main results on their graph."""
    rng = np.random.default_rng(shuffle_seed)
    graph = fg.Graph.from_edges(rng.permuted(rng.permutation(edges), axis=1))
    split = fg.split_edges(graph, seed=3)
    known_labels = dict(zip(graph.nodes[:99].tolist(), "abc" * 33, strict=True))
    labels = fg.propagate_labels(graph, known_labels, 0.5)
    scores = fg.score_pairs(split.train, split.positives, ["aa", "cn"])
    return compute_fingerprint([split.negatives, scores, fg.recommend(graph, 2).target, labels.scores])


def call_in_forked_process(function, *arguments, timeout):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(function, arguments).get(timeout)


@pytest.mark.parametrize("thread_count", [1, 5])
def test_results_depend_on_neither_thread_count_nor_row_order(thread_count, edges, expected_fingerprint):
    with use_threads(thread_count):
        assert compute_result_fingerprint(edges, shuffle_seed=thread_count) == expected_fingerprint


def test_concurrent_calls_on_one_graph_give_equal_results(edges):
    graph = fg.Graph.from_edges(edges)
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(fg.recommend, graph, 2) for _ in range(4)]
        fingerprints = {compute_fingerprint(future.result(TIMEOUT_SECONDS).score) for future in futures}
    assert len(fingerprints) == 1


@ignore_fork_warning
def test_calls_work_after_fork(edges, expected_fingerprint):
    assert call_in_forked_process(compute_result_fingerprint, edges, 1, timeout=300) == expected_fingerprint


@ignore_fork_warning
def test_score_function_may_fork_and_call_library(edges):
    graph = fg.Graph.from_edges(edges)
    pairs = np.tile(edges, (2, 1))

    def score_in_child_process(graph, pairs):
        return call_in_forked_process(fg.score_pairs, graph, pairs, timeout=120)

    with use_threads(2):
        assert np.array_equal(fg.score_pairs(graph, pairs), fg.score_pairs(graph, pairs, score_in_child_process))


@pytest.mark.parametrize("map_function", [threads.map_in_threads, threads.stream_in_threads])
def test_exception_stops_remaining_items(map_function):
    started_items = []

    def process_item(item):
        started_items.append(item)
        if len(started_items) == 3:
            raise ZeroDivisionError
        np.sort(np.arange(100_000))

    with pytest.raises(ZeroDivisionError):
        list(map_function(process_item, range(10_000)))
    assert len(started_items) < 5000


def test_sigint_stops_long_running_job():
    # The first call loads the kernels. The second would take hours, and logs a warning about that when it starts.
    code = """
import fastgraph as fg
graph = fg.datasets.chung_lu(300_000, 3_000_000)
fg.recommend(graph, method="katz:max_length=6", nodes=[0])
fg.recommend(graph, method="katz:max_length=6")
"""
    with open_python("-c", code) as process:
        assert "paths" in read_first_line(process.stderr)
        process.send_signal(signal.SIGINT)
        _, stderr = process.communicate(timeout=120)
    assert "KeyboardInterrupt" in stderr
