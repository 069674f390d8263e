"""Values and scratch arrays that are kept with a graph between calls."""

import contextlib
import functools
from collections.abc import Callable, Hashable, Iterator
from typing import Any, Protocol, cast

_MAX_VALUE_COUNT = 16


class GraphCache:
    """The memoized values of one graph, and its idle workspaces. It is never pickled."""

    def __init__(self) -> None:
        self.values: dict[Hashable, Any] = {}
        self.idle_workspaces: dict[Hashable, list[Any]] = {}


class _CacheOwner(Protocol):
    @property
    def _cache(self) -> GraphCache: ...

    @property
    def n_nodes(self) -> int: ...


def cache_per_graph[Function: Callable[..., Any]](function: Function) -> Function:
    """Memoize `function(graph, *hashable_arguments)` on the graph. Graphs are immutable, so no value becomes stale.

    Callers share the value and must not modify it. `None` is not cached.
    """

    @functools.wraps(function)
    def get_cached_value(graph: _CacheOwner, *arguments: Hashable) -> Any:
        values = graph._cache.values
        key = (get_cached_value, arguments)
        value = values.get(key)
        if value is None:
            if len(values) >= _MAX_VALUE_COUNT:
                values.clear()
            value = values[key] = function(graph, *arguments)
        return value

    return cast(Function, get_cached_value)


def is_cached(function: Callable[..., Any], graph: _CacheOwner, *arguments: Hashable) -> bool:
    """Return whether `function`, which is decorated with `cache_per_graph`, has a value for these arguments."""
    return (function, arguments) in graph._cache.values


@contextlib.contextmanager
def borrow_workspaces[Workspace](
    graph: _CacheOwner, create_workspace: Callable[[int], Workspace], count: int = 1
) -> Iterator[list[Workspace]]:
    """Lend `count` results of `create_workspace(graph.n_nodes)` to this thread, so a small query avoids O(nodes) work.

    The block must leave each workspace in its initial state. After an exception the workspaces are discarded.
    """
    idle_workspaces = graph._cache.idle_workspaces.setdefault(create_workspace, [])
    workspaces = []
    for _ in range(count):
        try:
            workspaces.append(idle_workspaces.pop())
        except IndexError:
            workspaces.append(create_workspace(graph.n_nodes))
    yield workspaces
    idle_workspaces.extend(workspaces)
