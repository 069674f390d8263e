"""Run functions as tasks on a Dask cluster, and recover when a worker dies."""

import contextlib
import itertools
import math
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING, Any

from fastgraph.errors import InputError, import_optional
from fastgraph.execution.memory import format_size
from fastgraph.execution.progress import track_progress
from fastgraph.execution.threads import use_current_thread

if TYPE_CHECKING:
    from distributed import Client, Future

_MAX_ATTEMPTS = 4
_PENDING_TASKS_PER_THREAD = 4
_WORKER_TIMEOUT_SECONDS = 30
_WORKER_BASE_BYTES = 200_000_000
"""The resident memory of a worker process with NumPy and Numba loaded."""
_WORKER_PAUSE_FRACTION = 0.8
"""The default of Dask's setting `distributed.worker.memory.pause`."""
_MEMORY_ADVICE = "start the workers with a higher memory_limit (dask worker --memory-limit), or with 0 for no limit"


class SharedValue:
    """A task argument that is sent to the workers once, and sent again if all workers that hold it die.

    By default every worker receives it. With `thread_index`, only the worker that has that thread does, counting the
    threads of all workers in the order of their addresses.
    """

    def __init__(self, client: Client, value: object, thread_index: int | None = None) -> None:
        self._client = client
        self._value = value
        self._thread_index = thread_index
        self._future: Future | None = None

    def get_future(self) -> Future:
        """Return the future of the value, sending the value first if no worker holds it."""
        if self._future is None or self._future.status != "finished":
            self._future = self._scatter()
        return self._future

    def _scatter(self) -> Future:
        """Send the value to one worker at a time. Dask's broadcast never returns if a worker dies during it."""
        count_threads(self._client)  # Waits for a worker.
        key = _create_key()
        future = None
        for worker in self._select_workers():
            with contextlib.suppress(KeyError, OSError):  # The worker died after it was listed.
                futures = self._client.scatter({key: self._value}, workers=[worker], timeout=_WORKER_TIMEOUT_SECONDS)
                future = futures[key]
        if future is None:
            raise ConnectionError("no Dask worker accepted the data")
        return future

    def _select_workers(self) -> list[str]:
        thread_counts = dict(sorted(self._client.nthreads().items()))
        if self._thread_index is None or not thread_counts:
            return list(thread_counts)
        worker_of_thread = [worker for worker, thread_count in thread_counts.items() for _ in range(thread_count)]
        return [worker_of_thread[self._thread_index % len(worker_of_thread)]]


def connect_to_scheduler(address: str, timeout: float = 10) -> Client:
    """Return a client of the scheduler at `address`, or raise `ConnectionError` after `timeout` seconds."""
    distributed = import_optional("distributed", 'pip install "dask[distributed]"')
    try:
        return distributed.Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"cannot reach a Dask scheduler at {address}: {error}") from error


def count_threads(client: Client) -> int:
    """Validate `client`, wait until it has a worker, and return the total thread count of its workers."""
    if not hasattr(client, "submit") or not hasattr(client, "nthreads"):
        raise InputError(f"client must be a dask.distributed Client, not {type(client).__name__}")
    if client.status != "running":
        raise ConnectionError(f"the Dask client is {client.status}; connect a new one to a running scheduler")
    with contextlib.suppress(TimeoutError):
        client.wait_for_workers(1, timeout=_WORKER_TIMEOUT_SECONDS)
    thread_count = sum(client.nthreads().values())
    if not thread_count:
        raise ConnectionError("the Dask scheduler has no workers; start some with `dask worker ADDRESS`")
    return thread_count


def require_worker_memory(client: Client, graph_size: int) -> None:
    """Raise `MemoryError` if a graph of `graph_size` bytes would make a worker pause or restart.

    Dask compares a worker's resident memory, which includes mapped files, with its `memory_limit`.
    """
    count_threads(client)  # Waits for a worker.
    limits = [worker["memory_limit"] for worker in client.scheduler_info(n_workers=-1)["workers"].values()]
    smallest_limit = min(filter(None, limits), default=math.inf)
    required_limit = (graph_size + _WORKER_BASE_BYTES) / _WORKER_PAUSE_FRACTION
    if required_limit > smallest_limit:
        raise MemoryError(
            f"the graph takes {format_size(graph_size)} on each Dask worker, which needs a memory_limit of at least "
            f"{format_size(required_limit)}, but a worker has {format_size(smallest_limit)}; {_MEMORY_ADVICE}"
        )


def map_tasks(
    client: Client, function: Callable[..., Any], argument_lists: Sequence[Sequence[Any]], label: str = ""
) -> Iterable[Any]:
    """Yield `function(*arguments)` for each of `argument_lists` in order, with a bounded number of pending tasks.

    An argument that is a `SharedValue` or a Dask collection reaches `function` as its value. A non-empty `label`
    names the job in progress reports.
    """
    max_pending_count = _PENDING_TASKS_PER_THREAD * count_threads(client)
    results = _TaskRunner(client, function).iterate_results(argument_lists, max_pending_count)
    return track_progress(results, label, len(argument_lists))


class _TaskRunner:
    """Submits calls of one function, and resubmits those whose data was lost."""

    def __init__(self, client: Client, function: Callable[..., Any]) -> None:
        from distributed.comm import CommClosedError

        self._client = client
        self._function = function
        # Dask recomputes a lost task itself, but not one whose arguments were lost or in transit to a dead worker.
        self._data_loss_errors = (CancelledError, CommClosedError, ConnectionError, TimeoutError)

    def iterate_results(self, argument_lists: Iterable[Sequence[Any]], max_pending_count: int) -> Iterator[Any]:
        unsubmitted = iter(argument_lists)
        pending: deque[tuple[Sequence[Any], Future | None]] = deque()
        try:
            while True:
                for arguments in itertools.islice(unsubmitted, max_pending_count - len(pending)):
                    try:
                        pending.append((arguments, self._submit_task(arguments)))
                    except self._data_loss_errors:
                        pending.append((arguments, None))
                if not pending:
                    return
                yield self._wait_for_result(*pending.popleft())
        finally:
            for _, future in pending:
                if future is not None:
                    future.release()

    def _submit_task(self, arguments: Sequence[Any]) -> Future:
        task_arguments = [self._convert_argument(argument) for argument in arguments]
        return self._client.submit(_run_task, self._function, *task_arguments, key=_create_key())

    def _convert_argument(self, argument: object) -> object:
        if isinstance(argument, SharedValue):
            return argument.get_future()
        is_dask_collection = hasattr(argument, "dask")
        return self._client.compute(argument) if is_dask_collection else argument

    def _wait_for_result(self, arguments: Sequence[Any], future: Future | None) -> Any:
        """Return the result of `future`. Submit the task again if `future` is `None` or its data is lost."""
        from distributed import KilledWorker

        for _ in range(_MAX_ATTEMPTS):
            try:
                if future is None:
                    future = self._submit_task(arguments)
                return future.result()
            except KilledWorker as error:
                raise MemoryError(
                    f"one task killed several Dask workers; if they ran out of memory, {_MEMORY_ADVICE}"
                ) from error
            except self._data_loss_errors:
                count_threads(self._client)  # Waits for a worker.
                future = None
        raise ConnectionError(f"the cluster lost the data of one task {_MAX_ATTEMPTS} times")


def _run_task(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function` on a worker. Dask already runs one task per thread, so the task starts no threads."""
    with use_current_thread():
        return function(*arguments)


def _create_key() -> str:
    return f"fastgraph-{uuid.uuid4().hex}"
