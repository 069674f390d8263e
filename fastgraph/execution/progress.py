"""Report the progress of long jobs. The library displays nothing unless a caller installs a reporter."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any

type ProgressReporter = Callable[[Iterator[Any], str, int | None], Iterable[Any]]
"""A function of the steps, their label and their total count that yields the same steps, as `tqdm` does."""

_current_reporter: ContextVar[ProgressReporter | None] = ContextVar("progress_reporter", default=None)


@contextlib.contextmanager
def use_progress_reporter(reporter: ProgressReporter) -> Iterator[None]:
    """Pass the steps of each labeled job inside the block through `reporter`."""
    token = _current_reporter.set(reporter)
    try:
        yield
    finally:
        _current_reporter.reset(token)


def track_progress[Item](steps: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Return `steps`, wrapped by the current reporter if there is one and `label` is not empty."""
    reporter = _current_reporter.get()
    if reporter is None or not label:
        return steps
    return reporter(iter(steps), label, total)
