"""Write a file or a directory atomically and durably, without overwriting an input."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from fastgraph.errors import InputError
from fastgraph.protocols import PathLike
from fastgraph.storage.temporary import create_temporary_path, remove_orphaned_paths

_WRITE_ERROR_CODES = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS}
_STDIN_DESCRIPTOR = 0


@contextlib.contextmanager
def replace_atomically(path: PathLike, *, is_directory: bool = False, remove_orphans: bool = True) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block raises no exception.

    Readers that have the old file open or mapped keep it. A device or pipe is written directly.
    `remove_orphans` first deletes what killed processes left in the directory, which costs a directory scan.
    """
    if Path(path).is_dir() and not is_directory:
        raise IsADirectoryError(f"cannot write {path}: it is a directory")
    with attribute_write_errors(path):
        is_special_file = Path(path).exists() and not Path(path).is_file() and not is_directory
        if is_special_file:
            yield Path(path)
            return
        check_parent_directory(path)
        target = Path(path).resolve()
        if remove_orphans:
            remove_orphaned_paths(target.parent)
        with create_temporary_path(target, is_directory) as temporary_path:
            if target.exists():
                shutil.copymode(target, temporary_path)
            yield temporary_path
            if not is_directory:
                with temporary_path.open("r+b") as file:
                    os.fsync(file.fileno())
            temporary_path.replace(target)
        sync_directory(target.parent)


def sync_directory(directory: Path) -> None:
    """Make the renames in `directory` durable. Windows and some network file systems do not support this."""
    with contextlib.suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def attribute_write_errors(path: PathLike) -> Iterator[None]:
    """Name `path` in errors such as a full disk, which the operating system reports without a file name."""
    try:
        yield
    except OSError as error:
        if error.errno not in _WRITE_ERROR_CODES:
            raise
        raise OSError(error.errno, f"cannot write the output ({os.strerror(error.errno)})", str(path)) from error


def check_parent_directory(path: PathLike) -> None:
    """Raise `FileNotFoundError` if the directory that would hold `path` does not exist."""
    if not Path(path).resolve().parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no directory {Path(path).parent}")


def check_inputs_preserved(output: PathLike, inputs: Iterable[Any]) -> None:
    """Raise an `InputError` if `output` is one of `inputs` under any name, or lies inside an input directory.

    An input is a path, a file object, or "-" for standard input.
    """
    resolved_output = Path(output).resolve()
    affected_paths = [path for path in (resolved_output, *resolved_output.parents) if path.is_file() or path.is_dir()]
    for source in inputs:
        try:
            source_status = _read_file_status(source)
        except OSError, AttributeError:  # The name of a data set, or a stream that is not a file.
            continue
        if any(os.path.samestat(source_status, path.stat()) for path in affected_paths):
            name = getattr(source, "name", "file") if hasattr(source, "read") else source
            raise InputError(f"the output {output} would change the input {name}; choose another name")


def _read_file_status(source: Any) -> os.stat_result:
    if hasattr(source, "read"):
        return os.stat(source.fileno())
    return os.stat(_STDIN_DESCRIPTOR if source == "-" else source)
