"""Translate the exceptions of other libraries' parsers into errors that name the format."""

import contextlib
from collections.abc import Iterator

from fastgraph.errors import InputError


@contextlib.contextmanager
def translate_parse_errors(format_name: str) -> Iterator[None]:
    """Raise an `InputError` for any exception in the block, because parsers raise almost any type on bad input."""
    try:
        yield
    except InputError, ImportError, MemoryError:
        raise
    except Exception as error:
        raise InputError(f"not a valid {format_name} file: {error or type(error).__name__}") from error
