"""Show the library's log messages and progress on standard error."""

import contextlib
import logging
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from fastgraph.cli.messages import translate_keywords
from fastgraph.execution.progress import use_progress_reporter

logger = logging.getLogger("fastgraph")
_COMPILE_LOGGER_NAME = "fastgraph.compile"
_PROGRESS_DELAY_SECONDS = 0.5


class _StandardErrorHandler(logging.Handler):
    """Prints each record in terms of flags, and one notice in place of all records about compilation."""

    _has_reported_compilation = False

    def emit(self, record: logging.LogRecord) -> None:
        if record.name != _COMPILE_LOGGER_NAME:
            print(translate_keywords(record.getMessage()), file=sys.stderr)
        elif not self._has_reported_compilation:
            self._has_reported_compilation = True
            print("Compiling the kernels that this command needs; they are cached for later runs.", file=sys.stderr)


def _create_progress_bar(steps: Iterator[Any], label: str, total: int | None) -> Iterable[Any]:
    from tqdm import tqdm

    return tqdm(steps, label, total, leave=False, delay=_PROGRESS_DELAY_SECONDS, unit=" steps")


@contextlib.contextmanager
def show_diagnostics(quiet: bool) -> Iterator[None]:
    """Print log messages inside the block, and progress bars on a terminal. With `quiet`, print only errors."""
    handler = _StandardErrorHandler(logging.ERROR if quiet else logging.INFO)
    with contextlib.ExitStack() as stack:
        stack.callback(logger.setLevel, logger.level)
        stack.callback(logger.removeHandler, handler)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        if sys.stderr.isatty() and not quiet:
            stack.enter_context(use_progress_reporter(_create_progress_bar))
        yield
