"""Run tasks that need a graph, either in this process or on the workers of a Dask cluster."""

import functools
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from fastgraph.errors import InputError
from fastgraph.execution.cluster import SharedValue, map_tasks, require_worker_memory
from fastgraph.execution.progress import track_progress
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import count_bytes
from fastgraph.protocols import DaskClient

_MAX_OPEN_GRAPH_COUNT = 2
_BYTES_PER_NODE_ID = 8
_open_lock = threading.Lock()


def map_with_graph[Result](
    graph: Graph,
    function: Callable[..., Result],
    *argument_lists: Sequence[Any],
    client: DaskClient | None,
    label: str = "",
) -> Iterable[Result]:
    """Evaluate `map(function, repeat(graph), *argument_lists)` on the workers of `client`, or else serially.

    Workers map a stored graph from its file. Any other graph is sent to them once, and so is `function`, which may hold
    a fitted model. An argument that is a Dask collection is computed first. `label` names the progress bar.
    """
    tasks = list(zip(*argument_lists, strict=True))
    if client is None:
        results = (function(graph, *map(_compute_if_lazy, arguments)) for arguments in tasks)
        return track_progress(results, label if len(tasks) > 1 else "", len(tasks))

    require_worker_memory(client, count_bytes(graph) + _BYTES_PER_NODE_ID * graph.n_nodes)
    shared_function = SharedValue(client, function)
    if graph.origin:
        stored_graph_arguments = (shared_function, graph.origin["path"], graph.origin["digest"])
        return map_tasks(client, _call_with_stored_graph, [stored_graph_arguments + task for task in tasks], label)
    shared_arguments = (shared_function, SharedValue(client, graph))
    return map_tasks(client, _call_with_graph, [shared_arguments + task for task in tasks], label)


def _compute_if_lazy(value: Any) -> Any:
    return value.compute() if hasattr(value, "dask") else value


def _call_with_graph[Result](function: Callable[..., Result], graph: Graph, *arguments: Any) -> Result:
    return function(graph, *arguments)


def _call_with_stored_graph[Result](function: Callable[..., Result], path: str, digest: int, *arguments: Any) -> Result:
    with _open_lock:  # `lru_cache` alone would let concurrent tasks each open the file.
        graph = _open_stored_graph(path, digest)
    return function(graph, *arguments)


@functools.lru_cache(_MAX_OPEN_GRAPH_COUNT)
def _open_stored_graph(path: str, digest: int) -> Graph:
    """Open a stored graph once per worker process, and verify that it has the client's `digest`."""
    from fastgraph.graph.unpacking import open_graph

    advice = "put the stored graph at a path that every worker shares"
    try:
        graph = open_graph(path)
    except OSError as error:
        raise InputError(f"a worker cannot open {path} ({error.strerror}); {advice}") from None
    if graph.origin["digest"] != digest:
        raise InputError(f"a worker sees another graph at {path}; {advice}")
    return graph
