"""Temporary files and directories that a later run removes if their process was killed.

A writer holds an exclusive `flock` on its temporary path. The operating system releases the lock when the process
ends, so a path that can be locked is an orphan. Windows has no `flock`, and orphans are not removed there.
"""

import contextlib
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

if sys.platform != "win32":
    import fcntl

TEMPORARY_NAME = re.compile(r"\.[0-9a-f]{12}\.part")


@contextlib.contextmanager
def create_temporary_path(target: Path, is_directory: bool) -> Iterator[Path]:
    """Yield a new, locked file or directory beside `target`, and remove it unless the block has renamed it."""
    while True:
        path = target.with_name(f".{secrets.token_hex(6)}.part")
        with contextlib.ExitStack() as stack:
            stack.callback(_remove_path, path)
            try:
                if is_directory:
                    path.mkdir()
                else:
                    path.touch(exist_ok=False)
            except PermissionError as error:
                raise PermissionError(error.errno, error.strerror, str(target)) from None
            with contextlib.suppress(OSError):  # Some network file systems have no locks.
                stack.enter_context(_lock_path(path, blocking=True))
            if path.exists():  # Otherwise another process removed it between its creation and the lock.
                yield path
                return


def remove_orphaned_paths(directory: Path) -> None:
    """Remove the temporary paths in `directory` that no running process has locked."""
    if sys.platform == "win32" or not os.access(directory, os.R_OK):
        return
    for name in filter(TEMPORARY_NAME.fullmatch, os.listdir(directory)):
        with contextlib.suppress(OSError), _lock_path(directory / name, blocking=False):
            _remove_path(directory / name)


@contextlib.contextmanager
def _lock_path(path: Path, blocking: bool) -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    # NFS grants an exclusive lock only on a descriptor that is open for writing.
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if blocking else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def _remove_path(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink(missing_ok=True)
