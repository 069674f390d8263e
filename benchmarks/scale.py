"""Time and peak memory of each main call as the graph grows: `python -m benchmarks.scale DIRECTORY [EDGES ...]`.

Each call runs once in a new process, so this script does not use pytest-benchmark, which times calls in its own
process. Memory is the peak of the process's private resident pages, which excludes the memory-mapped graph. `convert`
runs under an operating-system limit of 2 GB on its data. DIRECTORY needs about 50 bytes for each edge.
"""

import argparse
import multiprocessing
import resource
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import psutil

import fastgraph as fg
from benchmarks.tables import format_rows
from fastgraph.graph.structure import count_two_hop_paths
from fastgraph.io.write import save_table

DEFAULT_EDGE_COUNTS = [2_000_000, 20_000_000, 200_000_000]
MEMORY_LIMIT_BYTES = 2_000_000_000
EDGES_PER_BATCH = 2_000_000
MAX_SOURCE_COUNT = 200_000
SAMPLING_INTERVAL_SECONDS = 0.01


def write_edges(path, edge_count):
    """Write a Chung-Lu graph with exponent 2.5, ten edges per node and shuffled ids, one batch at a time."""
    rng = np.random.default_rng(1)
    n_nodes = edge_count // 10
    ids = rng.permutation(n_nodes)

    def sample_endpoints(count):
        # The cube of a uniform value has density proportional to rank^(-2/3), which gives the exponent 2.5.
        ranks = (rng.uniform(1, (n_nodes + 1) ** (1 / 3), count) ** 3).astype(int) - 1
        return ids[ranks]

    batch_sizes = (min(EDGES_PER_BATCH, edge_count - start) for start in range(0, edge_count, EDGES_PER_BATCH))
    save_table(({"source": sample_endpoints(size), "target": sample_endpoints(size)} for size in batch_sizes), path)


# Each `prepare_` function returns the call to time, and its amount of work or `None` for the file's row count.


def prepare_convert(table_path, stored_path):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
    return lambda: fg.convert(table_path, stored_path, memory=MEMORY_LIMIT_BYTES), None


def prepare_text_reading(table_path, _stored_path):
    return lambda: fg.read_graph(table_path), None


def prepare_stored_reading(_table_path, stored_path):
    return lambda: fg.read_graph(stored_path), None


def prepare_pair_scoring(_table_path, stored_path):
    graph = fg.read_graph(stored_path)
    pairs = np.random.default_rng(0).choice(graph.nodes, (graph.n_edges // 10, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    return lambda: fg.score_pairs(graph, pairs), graph.n_edges


def prepare_graph_call(function_name, _table_path, stored_path):
    graph = fg.read_graph(stored_path)
    return lambda: getattr(fg, function_name)(graph), graph.n_edges


def prepare_top_ten(_table_path, stored_path):
    graph = fg.read_graph(stored_path)
    # The ids are shuffled, so evenly spaced nodes are a random sample.
    stride = max(round(graph.n_nodes / MAX_SOURCE_COUNT), 1)
    sources = np.arange(0, graph.n_nodes, stride, dtype=np.int32)
    path_count = int(count_two_hop_paths(graph.csr, sources).sum())
    return lambda: sum(map(len, fg.recommend_batches(graph, nodes=graph.nodes[sources]))), path_count


def prepare_propagation(_table_path, stored_path):
    graph = fg.read_graph(stored_path)
    known_labels = {node: node % 2 for node in graph.nodes[::100].tolist()}
    return lambda: fg.propagate_labels(graph, known_labels, 0.9), graph.n_edges


# `convert` comes first, because it writes the stored graph that the others read.
CALLS = {
    "convert, 2 GB": prepare_convert,
    "read_graph, text": prepare_text_reading,
    "read_graph, stored": prepare_stored_reading,
    "score_pairs, edges / 10": prepare_pair_scoring,
    "split_edges": partial(prepare_graph_call, "split_edges"),
    "evaluate_links": partial(prepare_graph_call, "evaluate_links"),
    "top 10 of 200,000 nodes": prepare_top_ten,
    "propagate_labels, 2 classes": prepare_propagation,
}


def measure_call(call_name, table_path, stored_path):
    """Return the seconds, the peak private memory in bytes, and the amount of work of one call."""
    process = psutil.Process()
    memory_samples = [0]

    def sample_memory():
        while True:
            time.sleep(SAMPLING_INTERVAL_SECONDS)
            memory = process.memory_info()
            memory_samples.append(memory.rss - memory.shared)

    run, work = CALLS[call_name](table_path, stored_path)
    threading.Thread(target=sample_memory, daemon=True).start()
    start_time = time.perf_counter()
    run()
    seconds = time.perf_counter() - start_time
    time.sleep(2 * SAMPLING_INTERVAL_SECONDS)  # Even the shortest call gets a sample.
    return seconds, max(memory_samples), work


def measure_in_new_process(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure_call, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("edge_counts", metavar="edges", type=int, nargs="*", default=DEFAULT_EDGE_COUNTS)
    arguments = parser.parse_args()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    rows_by_call = {call_name: [] for call_name in CALLS}
    for edge_count in arguments.edge_counts:
        table_path = arguments.directory / f"{edge_count}.csv"
        stored_path = table_path.with_suffix(".fg")
        if not table_path.exists():
            write_edges(table_path, edge_count)
        for call_name, rows in rows_by_call.items():
            if not rows:
                measure_in_new_process(call_name, table_path, stored_path)  # Fills the kernel cache.
            seconds, peak_bytes, work = measure_in_new_process(call_name, table_path, stored_path)
            row = {
                "call": call_name,
                "edges": edge_count,
                "seconds": seconds,
                "peak MB": round(peak_bytes / 1e6),
                "ns per edge or path": 1e9 * seconds / (work or edge_count),
            }
            rows.append(row)
            print(row, file=sys.stderr)
    print(format_rows([row for rows in rows_by_call.values() for row in rows]))


if __name__ == "__main__":
    main()
