"""Start pytest on a benchmark file, with settings that are the same for fastgraph and its peers."""

import compileall
import os
import subprocess
import sys
from pathlib import Path

import fastgraph as fg

BENCHMARK_DIRECTORY = Path(__file__).parent
THREAD_COUNT_VARIABLES = ("OMP_NUM_THREADS", "RAYON_NUM_THREADS", "POLARS_MAX_THREADS")
TIMEOUT_SECONDS = 600
DEFAULT_OPTIONS = [
    "--quiet",
    "--tb=short",
    "--pythonwarnings=ignore",
    # Saved runs are matched by test id, which is relative to this directory.
    f"--rootdir={BENCHMARK_DIRECTORY.parent}",
    # The repository's top-level conftest.py would enable bounds checks in every kernel.
    f"--confcutdir={BENCHMARK_DIRECTORY}",
    # A contender that exceeds the timeout fails. Native code ignores that signal, so faulthandler then ends the run.
    f"--timeout={TIMEOUT_SECONDS}",
    f"--override-ini=faulthandler_timeout={TIMEOUT_SECONDS + 60}",
    "--override-ini=faulthandler_exit_on_timeout=true",
    "--benchmark-disable-gc",
    "--benchmark-min-rounds=2",
    "--benchmark-columns=min,median,max,rounds",
    "--benchmark-name=short",
]


def run_pytest(test_file, arguments):
    """Run `test_file` in a new process and return its exit status. `arguments` override the default options."""
    # An installed package has bytecode, which a checkout lacks under PYTHONDONTWRITEBYTECODE.
    for directory in BENCHMARK_DIRECTORY, Path(fg.__file__).parent:
        compileall.compile_dir(directory, quiet=1)
    # The peers read these variables at import time, which is why the process must be new.
    thread_counts = dict.fromkeys(THREAD_COUNT_VARIABLES, str(fg.get_threads()))
    command = [sys.executable, "-m", "pytest", str(test_file), *DEFAULT_OPTIONS, *arguments]
    return subprocess.call(command, env=os.environ | thread_counts)
