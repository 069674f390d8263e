import functools
import itertools
import os
import signal
import socket

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import fastgraph as fg
from fastgraph.cli import main
from fastgraph.execution.cluster import SharedValue, connect_to_scheduler
from fastgraph.execution.threads import split_range
from fastgraph.labels.solver.products import ClusterSystemRows, SystemRows
from tests.processes import wait_until

CLUSTER_OPTIONS = {"threads_per_worker": 1, "dashboard_address": "127.0.0.1:0", "host": "127.0.0.1"}
RESTART_TIMEOUT_SECONDS = 120
RESULT_TIMEOUT_SECONDS = 120
TERMINATED_ADDRESSES = set()
DASK_SETTINGS = {
    # By default, the cluster permanently removes a worker that is down 15 seconds after any earlier termination.
    "distributed.deploy.lost-worker-timeout": "1h",
    # The memory manager removes replicas at arbitrary times, and some tests count them.
    "distributed.scheduler.active-memory-manager.start": False,
}


@pytest.fixture(scope="module")
def client():
    with (
        dask.config.set(DASK_SETTINGS),
        LocalCluster(n_workers=2, **CLUSTER_OPTIONS) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module", params=["in memory", "stored"])
def graph(request, tmp_path_factory):
    """A graph that is sent to the workers, or one that they open from its file."""
    edges = fg.datasets.chung_lu(20_000, 120_000).edges()
    graph = fg.Graph.from_edges(np.char.add("n", edges.astype(str)))
    if request.param == "in memory":
        return graph
    path = tmp_path_factory.mktemp("graph") / "graph.fg"
    graph.save(path)
    return fg.read_graph(path)


def wait_for_restarts(client):
    """Wait until two workers are listed and neither is a terminated one that the scheduler has yet to remove."""

    def has_two_live_workers():
        addresses = client.nthreads().keys()
        return len(addresses) >= 2 and addresses.isdisjoint(TERMINATED_ADDRESSES)

    wait_until(has_two_live_workers, "a worker to restart", poll_interval=0.05, timeout=RESTART_TIMEOUT_SECONDS)


def kill_worker(client):
    wait_for_restarts(client)
    address, process_id = min(client.run(os.getpid).items())
    TERMINATED_ADDRESSES.add(address)
    os.kill(process_id, signal.SIGKILL)


def test_cluster_scores_equal_local_scores(client, graph, tmp_path):
    frame = pd.DataFrame(graph.edges()[::50], columns=["source", "target"])
    expected = fg.score_pairs(graph, frame, ["ra", "jaccard"])
    for pairs in frame, dd.from_pandas(frame, 3):
        np.testing.assert_array_equal(fg.score_pairs(graph, pairs, ["ra", "jaccard"], client=client), expected)
    fg.score_parts(graph, dd.from_pandas(frame, 3), tmp_path / "scores", client=client)
    assert pd.read_parquet(tmp_path / "scores").score.tolist() == expected[:, 0].tolist()


def test_cluster_recommendations_equal_local_recommendations(client, graph, tmp_path):
    expected = fg.recommend(graph, 3)
    assert fg.recommend(graph, 3, client=client).to_arrow() == expected.to_arrow()
    fg.recommend_parts(graph, tmp_path / "top", 3, client=client)
    assert pd.read_parquet(tmp_path / "top").equals(expected.to_pandas())


def test_killed_worker_does_not_change_result(client, graph):
    batches = fg.recommend_batches(graph, 3, client=client)
    received_batches = [next(batches)]
    kill_worker(client)
    received_batches += batches
    assert len(received_batches) > 10
    targets = np.concatenate([batch.target for batch in received_batches])
    assert targets.tolist() == fg.recommend(graph, 3).target.tolist()


@pytest.mark.parametrize("two_step", [False, True])
def test_cluster_propagation_is_bit_identical(client, graph, two_step):
    known = dict(zip(graph.nodes[::200].tolist(), itertools.cycle("abc")))
    expected = fg.propagate_labels(graph, known, 0.5, two_step)
    actual = fg.propagate_labels(graph, known, 0.5, two_step, client=client)
    np.testing.assert_array_equal(actual.scores, expected.scores)


def test_each_worker_holds_one_partition_and_lost_partition_is_resent(client):
    wait_for_restarts(client)
    graph = fg.datasets.chung_lu(20_000, 120_000)
    rows = SystemRows(graph.csr, *np.ones((2, graph.n_nodes)), split_range(graph.n_nodes, 5000))
    cluster_rows = ClusterSystemRows(rows, client)
    values = np.ones((graph.n_nodes, 2))
    for _ in range(2):
        product = np.zeros_like(values)
        cluster_rows.multiply(values, product)
    workers_by_key = client.who_has([partition.get_future() for partition in cluster_rows.partitions])
    assert sorted(map(list, workers_by_key.values())) == [[worker] for worker in sorted(client.nthreads())]
    kill_worker(client)
    recovered_product = np.zeros_like(values)
    cluster_rows.multiply(values, recovered_product)
    assert product[:, 0].tolist() == recovered_product[:, 1].tolist() == graph.degree().tolist()


def test_cluster_evaluations_equal_local_evaluations(client):
    graph, labels = fg.datasets.block_model("mixed")
    for evaluate in (
        functools.partial(fg.evaluate_links, graph, None, ["uniform", "degree"], 3),
        functools.partial(fg.evaluate_links, graph, ["ra", "l3", lambda graph, pairs: pairs[:, 0]], "all"),
        functools.partial(fg.evaluate_recommendations, graph, "ra", repeats=2),
        functools.partial(fg.evaluate_labels, graph, labels, repeats=3),
        functools.partial(fg.sweep, graph, {"alpha": [0.1, 0.5]}, labels),
    ):
        assert evaluate(client=client).rows == evaluate().rows


def test_scheduler_option_does_not_change_output(client, capfd):
    assert main(["recommend", "mixed", "--scheduler", client.scheduler.address]) == 0
    cluster_output = capfd.readouterr().out
    assert main(["recommend", "mixed"]) == 0
    assert capfd.readouterr().out == cluster_output


def test_replaced_or_missing_graph_file_is_reported_by_worker(client, tmp_path):
    fg.datasets.chung_lu(50, 100).save(tmp_path / "g.fg")
    graph = fg.read_graph(tmp_path / "g.fg")
    fg.datasets.chung_lu(50, 101).save(tmp_path / "g.fg")
    with pytest.raises(fg.InputError, match="a worker sees another graph"):
        fg.recommend(graph, client=client)
    (tmp_path / "g.fg").unlink()
    with pytest.raises(fg.InputError, match=r"a worker cannot open .*g\.fg"):
        fg.recommend(graph, client=client)


def test_unreachable_scheduler_raises_connection_error():
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionError, match=r"cannot reach a Dask scheduler at tcp://127\.0\.0\.1"):
            connect_to_scheduler(f"tcp://127.0.0.1:{unused_socket.getsockname()[1]}", timeout=0.3)


def test_client_of_wrong_type_is_rejected():
    with pytest.raises(fg.InputError, match="not str"):
        fg.recommend(fg.datasets.chung_lu(50, 100), client="not a client")


def test_shared_value_skips_listed_worker_that_has_died(client, monkeypatch):
    wait_for_restarts(client)
    thread_counts = client.nthreads()
    future = SharedValue(client, [0]).get_future()
    assert sorted(client.who_has([future])[future.key]) == sorted(thread_counts)
    kill_worker(client)
    monkeypatch.setattr(client, "nthreads", lambda: thread_counts)
    assert SharedValue(client, [1, 2]).get_future().result(RESULT_TIMEOUT_SECONDS) == [1, 2]


def test_graph_larger_than_the_worker_memory_limit_is_rejected(tmp_path):
    edges = np.random.default_rng(0).integers(10**6, size=(4 * 10**6, 2))
    fg.Graph.from_edges(edges, 10**6, np.ones(len(edges))).save(tmp_path / "graph.fg")
    with (
        LocalCluster(n_workers=1, memory_limit="300MB", **CLUSTER_OPTIONS) as cluster,
        Client(cluster, set_as_default=False) as small_client,
        pytest.raises(MemoryError, match="memory_limit of at least"),
    ):
        fg.score_pairs(fg.read_graph(tmp_path / "graph.fg"), [(1, 2)], client=small_client)
