import shutil
from pathlib import Path

import pytest

import fastgraph
from fastgraph.kernels import jit
from tests.processes import run_python, start_python, wait_for_process

AUC_SCRIPT = """
import logging
import fastgraph as fg
logging.basicConfig(level="INFO")
print(fg.metrics.roc_auc([2, 3], [1, 2]))
"""
"""Calls one small kernel, and logs its compilation to standard error."""
AUC_OUTPUT = "0.875\n"
PACKAGE_DIRECTORY = Path(fastgraph.__file__).parent


@pytest.fixture(scope="module")
def warm_cache_directory(tmp_path_factory):
    """A `NUMBA_CACHE_DIR` in which `AUC_SCRIPT` is compiled. Tests modify only a copy of it."""
    directory = tmp_path_factory.mktemp("warm_cache")
    run_python(AUC_SCRIPT, env={"NUMBA_CACHE_DIR": str(directory)})
    return directory


def copy_package(directory):
    shutil.copytree(PACKAGE_DIRECTORY, directory / "fastgraph", ignore=shutil.ignore_patterns("__pycache__"))


def test_concurrent_cold_starts_write_usable_cache(tmp_path):
    environment = {"FASTGRAPH_CACHE": str(tmp_path), "NUMBA_CACHE_DIR": ""}
    processes = [start_python("-c", AUC_SCRIPT, env=environment) for _ in range(8)]
    results = [wait_for_process(process) for process in processes]
    assert {output for output, _ in results} == {AUC_OUTPUT}
    assert any("compiling" in log for _, log in results)
    assert run_python(AUC_SCRIPT, env=environment) == (AUC_OUTPUT, "")


@pytest.mark.parametrize(("pattern", "kept_byte_count"), [("*.nbi", 0), ("*.nbc", 0), ("*.nb?", 99)])
def test_truncated_cache_file_is_recompiled_and_repaired(pattern, kept_byte_count, warm_cache_directory, tmp_path):
    cache_directory = warm_cache_directory.copy(tmp_path / "cache")
    environment = {"NUMBA_CACHE_DIR": str(cache_directory)}
    for path in cache_directory.rglob(pattern):
        path.write_bytes(path.read_bytes()[:kept_byte_count])
    output, log = run_python(AUC_SCRIPT, env=environment)
    assert output == AUC_OUTPUT
    assert "compiling" in log
    assert run_python(AUC_SCRIPT, env=environment) == (AUC_OUTPUT, "")


def test_unwritable_cache_leaves_installation_unchanged(tmp_path):
    copy_package(tmp_path)
    original_paths = set(tmp_path.rglob("*"))
    environment = {"FASTGRAPH_CACHE": "/dev/null/cache", "NUMBA_CACHE_DIR": "", "PYTHONDONTWRITEBYTECODE": "1"}
    output, _ = run_python(AUC_SCRIPT + "print(fg.__file__)", env=environment, cwd=tmp_path)
    assert output.startswith(f"{AUC_OUTPUT}{tmp_path}")
    assert set(tmp_path.rglob("*")) == original_paths


def test_editing_imported_module_recompiles_its_callers(warm_cache_directory, tmp_path):
    copy_package(tmp_path)
    environment = {"NUMBA_CACHE_DIR": str(warm_cache_directory.copy(tmp_path / "cache"))}
    assert run_python(AUC_SCRIPT, env=environment, cwd=tmp_path) == (AUC_OUTPUT, "")
    with (tmp_path / "fastgraph/kernels/csr/arrays.py").open("a") as file:
        file.write("\n")
    _, log = run_python(AUC_SCRIPT, env=environment, cwd=tmp_path)
    assert "compiling" in log


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from fastgraph.kernels.links.walks import WalkSettings", ["links.walks"]),
        ("from fastgraph.kernels.simd import (\n    load_vector,\n    store_vector,\n)", ["simd"]),
        ("from fastgraph.kernels import jit, simd", ["jit", "simd"]),
        ("from fastgraph.kernels.links import (\n    top_k as ranking,\n    walks,\n)", ["links.top_k", "links.walks"]),
        ("def run():\n    import fastgraph.kernels.simd as vectors", ["simd"]),
        ("from fastgraph.directories import get_cache_directory", []),
    ],
)
def test_cache_key_covers_each_import_form(source, expected):
    assert list(jit._iterate_imported_modules(source)) == expected
