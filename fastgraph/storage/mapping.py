"""Memory maps that detect when their file is modified in place, as by `cp`."""

import mmap
import os
import weakref
from typing import Any, BinaryIO, Self

import numpy as np

from fastgraph.errors import InputError


class MappedFile(mmap.mmap):
    """A read-only map of a whole file.

    After an in-place write the map shows other data, and after a truncation reading it raises SIGBUS. Replacing
    the file by a rename is harmless, because the descriptor and the map keep the old inode.
    """

    _name: str
    _descriptor: int
    _signature: tuple[int, int]

    @classmethod
    def map_file(cls, file: BinaryIO) -> Self:
        """Map `file`, which the caller may then close."""
        mapped_file = cls(file.fileno(), 0, access=mmap.ACCESS_READ)
        mapped_file._name = str(file.name)
        mapped_file._descriptor = os.dup(file.fileno())
        weakref.finalize(mapped_file, os.close, mapped_file._descriptor)
        mapped_file._signature = mapped_file._read_signature()
        return mapped_file

    def check_unmodified(self) -> None:
        """Raise an `InputError` if the size or the modification time of the file has changed since it was mapped."""
        if self._read_signature() != self._signature:
            raise InputError(
                f"{self._name} was modified after it was opened as a memory map; open it again with read_graph"
            )

    def _read_signature(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns


def find_mapped_file(array: np.ndarray) -> MappedFile | None:
    """Return the map that holds the data of `array`, if there is one."""
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return owner if isinstance(owner, MappedFile) else None
