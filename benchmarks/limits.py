"""How close the main kernels come to the machine's memory limits: `python -m benchmarks.limits [PYTEST OPTIONS]`.

For each kernel, one test times a microbenchmark that makes only the kernel's random reads, and the next times the
kernel. The adjacency product has no public call, so this file imports internal modules.
"""

import functools
import sys
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
import pytest

import fastgraph as fg
from benchmarks import inputs
from benchmarks.launcher import run_pytest
from benchmarks.workload import TrainingWorkload, Workload
from fastgraph.execution.threads import map_in_threads, split_range
from fastgraph.features.aggregation import get_node_ranges
from fastgraph.kernels.propagation.conjugate_gradient import multiply_adjacency
from fastgraph.kernels.simd import allocate_padded_block, prefetch

ROUND_COUNT = 15
PREFETCH_DISTANCE = 128
RANDOM_READ_COUNT = 20_000_000
RANDOM_READ_CHUNKS = 8
STREAM_LENGTH = 2**27
STREAM_CHUNK_LENGTH = 2**24


class Kernel(NamedTuple):
    """A call, and the least memory traffic that its job needs."""

    run: Callable[[], object]
    random_read_count: int
    array_bytes: int
    """The size of the array that the random reads access."""
    streamed_bytes: int
    read_indices: np.ndarray | None = None
    """The int32 elements that are read, or `None` for uniform ones. Skewed indices hit the cache more often."""


def prepare_adjacency_product(class_count):
    graph = Workload("large").graph
    values = allocate_padded_block(graph.n_nodes, class_count, np.float32)
    values[:] = 1
    product = allocate_padded_block(graph.n_nodes, class_count)
    row_scale = np.ones(graph.n_nodes)
    lanes = (0,) * class_count

    def multiply_rows(row_range):
        multiply_adjacency(graph.csr, row_scale, values, product, lanes, *row_range)

    return Kernel(
        run=lambda: map_in_threads(multiply_rows, get_node_ranges(graph)),
        random_read_count=len(graph.csr.indices),
        array_bytes=values.nbytes,
        streamed_bytes=graph.csr.indices.nbytes + product.nbytes,
        read_indices=graph.csr.indices * class_count,
    )


def prepare_pair_scoring():
    """A pair must read two row offsets, and at least one cache line of each row."""
    workload = TrainingWorkload("large")
    return Kernel(
        run=functools.partial(fg.score_pairs, workload.graph, workload.pairs),
        random_read_count=4 * len(workload.pairs),
        array_bytes=workload.graph.csr.indices.nbytes,
        streamed_bytes=0,
    )


def prepare_top_ten():
    """Each two-hop path streams a 4-byte index and updates an 8-byte score."""
    graph = Workload("uniform").graph
    path_count = int(np.square(graph.degree()).sum())
    return Kernel(
        run=functools.partial(fg.recommend, graph),
        random_read_count=path_count,
        array_bytes=8 * graph.n_nodes,
        streamed_bytes=4 * path_count,
    )


KERNELS = {
    "product, 2 classes": functools.partial(prepare_adjacency_product, 2),
    "product, 16 classes": functools.partial(prepare_adjacency_product, 16),
    "pair scoring": prepare_pair_scoring,
    "top 10, uniform graph": prepare_top_ten,
}


@numba.njit(nogil=True)
def gather(values, indices):
    """Sum `values[indices]` with independent, prefetched reads."""
    total = 0
    for position in range(len(indices) - PREFETCH_DISTANCE):
        prefetch(values, indices[position + PREFETCH_DISTANCE])
        total += values[np.uint64(indices[position])]
    return total


def measure_seconds(benchmark, run):
    benchmark.pedantic(run, rounds=1 if inputs.QUICK else ROUND_COUNT, warmup_rounds=1)
    return benchmark.stats["min"]


@pytest.fixture(scope="module")
def rates():
    """Bytes per second under "streaming", and random reads per second under each kernel's name."""
    return {}


@pytest.fixture(scope="module", params=KERNELS)
def kernel_name(request):
    return request.param


@pytest.fixture(scope="module")
def kernel(kernel_name):
    return KERNELS[kernel_name]()


def test_streaming_reads(benchmark, summary_tables, rates):
    values = np.ones(inputs.scale_size(STREAM_LENGTH), np.int32)
    chunks = [values[start:stop] for start, stop in split_range(len(values), STREAM_CHUNK_LENGTH)]
    rates["streaming"] = values.nbytes / measure_seconds(benchmark, lambda: map_in_threads(np.max, chunks))
    summary_tables["machine"]["streaming reads"] = {"GB/s": rates["streaming"] / 1e9, "threads": fg.get_threads()}


def test_random_reads(benchmark, rates, kernel_name, kernel):
    benchmark.group = kernel_name
    values = np.ones(kernel.array_bytes // 4, np.int32)
    indices = kernel.read_indices
    if indices is None:
        read_count = inputs.scale_size(RANDOM_READ_COUNT)
        indices = np.random.default_rng(0).integers(len(values), size=read_count, dtype=np.int32)
    chunks = np.array_split(indices, RANDOM_READ_CHUNKS)
    seconds = measure_seconds(benchmark, lambda: map_in_threads(functools.partial(gather, values), chunks))
    rates[kernel_name] = len(indices) / seconds


def test_kernel(benchmark, summary_tables, rates, kernel_name, kernel):
    if not {"streaming", kernel_name} <= rates.keys():
        pytest.skip("the streaming and random read rates were not measured")
    benchmark.group = kernel_name
    seconds = measure_seconds(benchmark, kernel.run)
    minimum_seconds = max(kernel.random_read_count / rates[kernel_name], kernel.streamed_bytes / rates["streaming"])
    summary_tables["kernel"][kernel_name] = {
        "seconds": seconds,
        "random reads": kernel.random_read_count,
        "array MB": kernel.array_bytes // 10**6,
        "machine's reads per second": rates[kernel_name],
        "fraction of the limit": f"{minimum_seconds / seconds:.0%}",
    }


if __name__ == "__main__":
    sys.exit(run_pytest(__file__, sys.argv[1:]))
