"""Run Python in a subprocess. Every wait has a timeout."""

import contextlib
import os
import select
import subprocess
import sys
import time

TIMEOUT_SECONDS = 500
"""Long enough to compile the kernels, and shorter than the timeout of a whole test."""
_POLL_INTERVAL_SECONDS = 0.005
_MEMORY_LIMIT_BYTES = 2 * 10**9


def start_python(*arguments, env=None, **popen_options):
    """Start the interpreter with text pipes for its output. `env` is added to the current environment."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **popen_options}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env={**os.environ, **(env or {})}, **options)


@contextlib.contextmanager
def open_python(*arguments, **options):
    """Yield `start_python(...)`. When the block ends, kill the process if it still runs, and close its pipes."""
    with start_python(*arguments, **options) as process:
        try:
            yield process
        finally:
            process.kill()
            process.wait(TIMEOUT_SECONDS)


def wait_for_process(process):
    """Assert that `process` succeeds, and return its standard output and standard error."""
    stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 0, stderr
    return stdout, stderr


def wait_until(condition, description, poll_interval=_POLL_INTERVAL_SECONDS, timeout=TIMEOUT_SECONDS):
    """Poll until `condition()` is true, or fail with `description` after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {description}"
        time.sleep(poll_interval)


def read_first_line(pipe):
    """Return the first line that a subprocess writes to `pipe`."""
    readable_pipes, _, _ = select.select([pipe], [], [], TIMEOUT_SECONDS)
    assert readable_pipes, "timed out waiting for output"
    return pipe.readline()


def run_python(code, **options):
    """Assert that `code` succeeds in a subprocess, and return its standard output and standard error."""
    with open_python("-c", code, **options) as process:
        return wait_for_process(process)


def run_with_memory_limit(*statements):
    """Run one-line `statements` in a subprocess with `fg` imported and a 2 GB limit, and return its standard output.

    A statement that raises `MemoryError` prints the statement and the message on one line.
    """
    code = f"""
import resource
resource.setrlimit(resource.RLIMIT_DATA, ({_MEMORY_LIMIT_BYTES}, {_MEMORY_LIMIT_BYTES}))
import fastgraph as fg
for statement in {statements!r}:
    try:
        exec(statement)
    except MemoryError as error:
        print(statement, error)
"""
    stdout, _ = run_python(code)
    return stdout
