"""Divide work into ranges, and run it on a thread pool that exists for one call.

Numba's `parallel=True` hangs after a fork or aborts when two Python threads call it, depending on its threading
layer, and a pool that is kept between calls also hangs after a fork. A pool per call costs a fraction of a
millisecond, and lets `KeyboardInterrupt` be raised between ranges. Range boundaries never depend on the thread
count, so results do not either.
"""

import contextlib
import functools
import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgraph.errors import InputError, check_count
from fastgraph.execution.cgroups import list_cpu_quotas
from fastgraph.execution.progress import track_progress

Range = tuple[int, int]
"""The start and the exclusive stop of consecutive indices."""

_BUFFERED_ITEMS_PER_THREAD = 2


class _ThreadState(threading.local):
    is_serial = False
    """Whether work that starts on this thread must stay on it. This prevents nested pools."""
    shared_pool: ThreadPoolExecutor | None = None


_thread_state = _ThreadState()
_configured_thread_count: int | None = None
_list_cpu_quotas_once = functools.cache(list_cpu_quotas)


def set_threads(count: int | None) -> None:
    """Set the number of threads for all later calls in this process.

    Results do not depend on the number of threads.

    Parameters
    ----------
    count : int or None
        The number of threads. `None` restores the default, which `get_threads` describes.

    Raises
    ------
    InputError
        If `count` is neither `None` nor an integer of at least 1.

    Examples
    --------
    >>> import fastgraph as fg
    >>> fg.set_threads(2)
    >>> fg.get_threads()
    2
    >>> fg.set_threads(None)
    """
    global _configured_thread_count
    _configured_thread_count = None if count is None else check_count("threads", count)


def get_threads() -> int:
    """Return the number of threads that a call uses.

    Returns
    -------
    int
        The count passed to `set_threads`, or else the environment variable `FASTGRAPH_THREADS`, or else the number
        of cores that this process may use under its CPU affinity and cgroup quotas.

    Raises
    ------
    InputError
        If `FASTGRAPH_THREADS` applies and is not an integer of at least 1.

    Examples
    --------
    >>> import fastgraph as fg
    >>> fg.get_threads() >= 1
    True
    """
    if _configured_thread_count:
        return _configured_thread_count
    if setting := os.environ.get("FASTGRAPH_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"FASTGRAPH_THREADS must be a whole number of at least 1, not {setting!r}")
        return int(setting)
    return min([os.process_cpu_count() or 1, *_list_cpu_quotas_once()])


def split_range(count: int, max_size: int) -> list[Range]:
    """Divide `range(count)` into the fewest ranges of at most `max_size` indices. Their sizes differ by at most 1."""
    range_count = -(-count // max_size)  # Ceiling division.
    return [(count * index // range_count, count * (index + 1) // range_count) for index in range(range_count)]


def split_by_work(cumulative_work: NDArray[Any], work_per_range: float) -> list[Range]:
    """Divide items into ranges of about `work_per_range` units of work.

    `cumulative_work[i]` is the work of all items before item `i`, so the array starts at 0 and ends with the total.
    """
    item_count = len(cumulative_work) - 1
    total_work = cumulative_work[-1]
    range_count = int(total_work // work_per_range) + 1
    if range_count == 1:
        return [(0, item_count)] if item_count else []
    start_work = np.linspace(0, total_work, range_count, endpoint=False).astype(cumulative_work.dtype)
    starts = np.searchsorted(cumulative_work, start_work).tolist()
    return list(itertools.pairwise(sorted({*starts, item_count})))


def align_ranges(ranges: list[Range], block_size: int) -> list[Range]:
    """Move the inner boundaries of consecutive `ranges` to multiples of `block_size`, dropping empty ranges."""
    if block_size == 1 or not ranges:
        return ranges
    _, last_stop = ranges[-1]
    starts = {start - start % block_size for start, _ in ranges}
    return list(itertools.pairwise(sorted({*starts, last_stop})))


@contextlib.contextmanager
def use_shared_pool() -> Iterator[ThreadPoolExecutor]:
    """Let all calls of `map_in_threads` inside the block share one pool, whose threads start on demand."""
    if _thread_state.shared_pool is not None:
        yield _thread_state.shared_pool
        return
    pool = ThreadPoolExecutor(max(get_threads() - 1, 1))  # The calling thread also works.
    _thread_state.shared_pool = pool
    try:
        yield pool
    finally:
        _thread_state.shared_pool = None
        pool.shutdown()


@contextlib.contextmanager
def use_current_thread() -> Iterator[None]:
    """Run all work inside the block on this thread, for example because the thread already belongs to a pool."""
    was_serial = _thread_state.is_serial
    _thread_state.is_serial = True
    try:
        yield
    finally:
        _thread_state.is_serial = was_serial


def stream_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], label: str = ""
) -> Iterable[Result]:
    """Yield `function(item)` for each item in order, computing a bounded number of results in advance.

    A non-empty `label` names the job in progress reports.
    """
    item_count = len(items) if isinstance(items, Sized) else None
    if item_count is not None and item_count <= 1:
        return map(function, items)
    thread_count = 1 if _thread_state.is_serial else get_threads()
    results = map(function, items) if thread_count == 1 else _stream_from_pool(function, items, thread_count)
    return track_progress(results, label, item_count)


def _stream_from_pool[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], thread_count: int
) -> Iterator[Result]:
    pool = ThreadPoolExecutor(thread_count, initializer=_mark_thread_serial)
    try:
        yield from pool.map(function, items, buffersize=_BUFFERED_ITEMS_PER_THREAD * thread_count)
    finally:
        pool.shutdown(cancel_futures=True)


def _mark_thread_serial() -> None:
    _thread_state.is_serial = True


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], label: str = ""
) -> list[Result]:
    """Return `[function(item) for item in items]`, computed on all threads.

    The calling thread also processes items, and there is no future per item. Both matter when an item takes only a
    millisecond. A non-empty `label` names the job in progress reports.
    """
    item_count = len(items)
    thread_count = 1 if item_count <= 1 or _thread_state.is_serial else min(get_threads(), item_count)
    if thread_count == 1:
        return list(stream_in_threads(function, items, label))
    results: list[Any] = [None] * item_count
    pending_indices = deque(range(item_count))

    def claim_indices(pop_index: Callable[[], int]) -> Iterator[int]:
        with contextlib.suppress(IndexError):  # The deque is empty.
            while True:
                yield pop_index()

    def process_items(indices: Iterable[int]) -> None:
        try:
            with use_current_thread():
                for index in indices:
                    results[index] = function(items[index])
        finally:
            pending_indices.clear()  # Stops the other threads after an exception, including KeyboardInterrupt.

    # The pool's threads start from the last item and the calling thread from the first, so that repeated passes find
    # their data in the cache of the same core.
    with use_shared_pool() as pool:
        futures = [pool.submit(process_items, claim_indices(pending_indices.pop)) for _ in range(thread_count - 1)]
        items_per_thread = -(-item_count // thread_count)  # Ceiling division.
        process_items(track_progress(claim_indices(pending_indices.popleft), label, items_per_thread))
        for future in futures:
            # A future may never start: a forked child inherits the pool without its threads.
            if not future.cancel():
                future.result()
    return results


def run_ranges[Result](
    kernel: Callable[..., Result], ranges: Sequence[Range], *arguments: Any, label: str = ""
) -> list[Result]:
    """Return `kernel(*arguments, start, stop)` for each range, computed on all threads."""
    return map_in_threads(lambda index_range: kernel(*arguments, *index_range), ranges, label)
