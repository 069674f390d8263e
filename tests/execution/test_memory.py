"""Jobs that cannot fit are rejected by an estimate, not by a failed allocation. `benchmarks.growth` times this."""

import gzip
import zipfile
from compression import zstd

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

import fastgraph as fg
from fastgraph.execution import memory
from tests.processes import run_python, run_with_memory_limit

REJECTION = "needs about"
OVERSIZED_JOBS = [
    "fg.kfold_splits(fg.datasets.chung_lu(50_000, 200_000), 10**5)",
    "fg.best_pairs(fg.datasets.chung_lu(200_000, 2_000_000), 10**9)",
    "fg.evaluate_links(fg.datasets.chung_lu(100, 300), repeats=10**9)",
    "fg.evaluate_labels(*fg.datasets.block_model('mixed'), repeats=10**8)",
    "fg.sweep(fg.datasets.chung_lu(100, 300), {'seed': range(10**5), 'k': range(1, 10**5)})",
    "fg.datasets.chung_lu(10**6, 10**10)",
    "fg.datasets.clustered(10**6, 10**6, 10**3)",
    "fg.datasets.block_model(sizes=[10**6], probabilities=[[0.5]])",
    "fg.Graph.from_edges([(0, 1)], nodes=10**9)",
]


def write_compressed_rows(path, open_compressed, block_count):
    """Write `block_count` blocks of 16 MiB, in which all rows are equal."""
    with open_compressed(path, "wb") as file:
        for _ in range(block_count):
            file.write(b"1,2\n" * (1 << 22))


@pytest.fixture(scope="module")
def oversized_zstd_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("compressed") / "rows.zst"
    write_compressed_rows(path, zstd.open, 120)
    return str(path)


@pytest.mark.parametrize("reader", ["read_graph", "read_pairs", "read_labels"])
def test_compressed_file_that_cannot_fit_is_rejected(reader, oversized_zstd_path):
    assert REJECTION in run_with_memory_limit(f"fg.{reader}({oversized_zstd_path!r})")


def test_compressed_stream_that_cannot_fit_is_rejected(oversized_zstd_path):
    assert REJECTION in run_with_memory_limit(f"fg.read_graph(open({oversized_zstd_path!r}, 'rb'))")


def test_highly_compressed_file_that_fits_is_read(tmp_path):
    write_compressed_rows(tmp_path / "rows.gz", gzip.open, 1)
    assert run_with_memory_limit(f"print(fg.read_graph({str(tmp_path / 'rows.gz')!r}).n_edges)") == "1\n"


def test_parquet_file_with_too_many_rows_is_rejected(tmp_path):
    table = pa.table({"source": np.zeros(10**7, np.int8), "target": np.ones(10**7, np.int8)})
    with pyarrow.parquet.ParquetWriter(tmp_path / "rows.parquet", table.schema) as writer:
        for _ in range(7):
            writer.write_table(table)
    assert REJECTION in run_with_memory_limit(f"fg.read_graph({str(tmp_path / 'rows.parquet')!r})")


def test_parquet_file_with_long_repeated_ids_is_rejected(tmp_path):
    ids = pa.DictionaryArray.from_arrays(np.arange(800_000, dtype=np.int32) % 2, ["a" * 2000, "b" * 2000])
    pyarrow.parquet.write_table(pa.table({"source": ids, "target": ids}), tmp_path / "rows.parquet", store_schema=False)
    assert REJECTION in run_with_memory_limit(f"fg.read_graph({str(tmp_path / 'rows.parquet')!r})")


@pytest.fixture(scope="module")
def oversized_job_output():
    """The output of one process that attempts each of `OVERSIZED_JOBS`."""
    return run_with_memory_limit(*OVERSIZED_JOBS).splitlines()


@pytest.mark.parametrize("statement", OVERSIZED_JOBS)
def test_job_that_cannot_fit_is_rejected(statement, oversized_job_output):
    assert any(line.startswith(statement) and REJECTION in line for line in oversized_job_output)


def test_rejection_states_required_and_available_memory(monkeypatch):
    graph = fg.datasets.chung_lu(30_000, 250_000)
    monkeypatch.setattr(memory, "get_available_memory", lambda: 10**8)
    with pytest.raises(MemoryError, match=r"needs about [\d.]+ GB, but 100 MB is free; stream"):
        fg.recommend(graph, 10_000)
    with pytest.raises(MemoryError, match=r"5,000 classes .* needs about"):
        fg.propagate_labels(graph, dict(zip(graph.nodes[:5000].tolist(), range(5000), strict=True)))


def test_resource_limit_bounds_available_memory():
    code = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
from fastgraph.execution.memory import get_available_memory
print(get_available_memory())
"""
    stdout, _ = run_python(code)
    assert 0 < int(stdout) < 10**9


def test_zip_archive_that_cannot_fit_is_rejected(tmp_path):
    with zipfile.ZipFile(tmp_path / "rows.zip", "w", zipfile.ZIP_ZSTANDARD) as archive:
        write_compressed_rows("rows.csv", lambda name, _: archive.open(name, "w"), 60)
    assert REJECTION in run_with_memory_limit(f"fg.read_graph({str(tmp_path / 'rows.zip')!r})")


def test_compressed_arrow_file_that_cannot_fit_is_rejected(tmp_path):
    table = pa.table({"source": np.zeros(10**6, np.int64), "target": np.ones(10**6, np.int64)})
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_file(tmp_path / "rows.arrow", table.schema, options=options) as writer:
        for _ in range(150):
            writer.write_table(table)
    assert REJECTION in run_with_memory_limit(f"fg.read_graph({str(tmp_path / 'rows.arrow')!r})")
