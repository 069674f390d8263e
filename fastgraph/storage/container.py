"""Store named arrays and JSON metadata in one checksummed file that can be memory-mapped. See docs/format.md.

A file has three sections: the body (`MAGIC` and the aligned arrays), a JSON index, and a fixed-size footer.
"""

import json
import math
import os
import struct
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest as compute_checksum

from fastgraph.errors import CorruptFileError, InputError
from fastgraph.execution.threads import map_in_threads
from fastgraph.protocols import PathLike
from fastgraph.storage.atomic import check_parent_directory, replace_atomically
from fastgraph.storage.mapping import MappedFile

MAGIC = b"\x89FGRAPH\n"
MIN_MAPPED_BYTES = 1 << 24
_FOOTER = struct.Struct("<QQ8s")
"""The size of the index, the checksum of the index, and `MAGIC`."""
_ARRAY_ALIGNMENT = 64
_CHECKSUM_BLOCK_SIZE = 1 << 22
_DATA_FILE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".txt", ".json", ".parquet", ".npy", ".npz"),
    *(".gz", ".bz2", ".xz", ".zst"),
    *(".mtx", ".gt", ".graphml", ".xml", ".gexf", ".gml", ".net", ".paj", ".pajek"),
}


class Container(NamedTuple):
    """The content of a container file.

    `digest` is the checksum of the index. The index holds the checksums of the body, so `digest` identifies the file.
    """

    version: int
    meta: dict[str, Any]
    arrays: dict[str, np.ndarray]
    digest: int


def make_corruption_error(path: PathLike, cause: str) -> CorruptFileError:
    return CorruptFileError(f"{path} is damaged: {cause}")


def check_container_output(path: PathLike) -> None:
    """Raise an error if a container cannot be written to `path`, or would replace a data file such as a CSV table."""
    check_parent_directory(path)
    target = Path(path)
    if target.is_file() and target.suffix.lower() in _DATA_FILE_SUFFIXES:
        with target.open("rb") as file:
            if file.read(len(MAGIC)) not in (b"", MAGIC):
                raise InputError(f"{path} is a data file, which a stored graph or model would replace; use a .fg name")


def write_container(
    path: PathLike,
    kind: str,
    version: int,
    metadata: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray | Iterable[np.ndarray]],
) -> None:
    """Write numeric `arrays` atomically. An array that does not fit in memory may be an iterable of 1-D chunks."""
    check_container_output(path)
    with replace_atomically(path) as temporary_path, temporary_path.open("w+b") as file:
        file.write(MAGIC)
        array_entries = {name: _write_array(file, values) for name, values in arrays.items()}
        body_size = file.tell()
        file.seek(0)
        checksums = [
            compute_checksum(file.read(min(_CHECKSUM_BLOCK_SIZE, body_size - start)))
            for start in range(0, body_size, _CHECKSUM_BLOCK_SIZE)
        ]
        index = {"kind": kind, "version": version, "meta": metadata, "arrays": array_entries, "checksums": checksums}
        index_bytes = json.dumps(index).encode()
        file.write(index_bytes + _FOOTER.pack(len(index_bytes), compute_checksum(index_bytes), MAGIC))


def _write_array(file: BinaryIO, values: np.ndarray | Iterable[np.ndarray]) -> dict[str, Any]:
    """Write `values` in little-endian order at the next aligned offset, and return its entry for the index."""
    padding_size = -file.tell() % _ARRAY_ALIGNMENT
    file.write(bytes(padding_size))
    offset = file.tell()
    chunks = [values] if isinstance(values, np.ndarray) else values
    element_count = 0
    for chunk in chunks:
        dtype = chunk.dtype.newbyteorder("<")
        file.write(np.ascontiguousarray(chunk, dtype).ravel().data)
        element_count += chunk.size
    shape = values.shape if isinstance(values, np.ndarray) else [element_count]
    return {"dtype": dtype.str, "shape": shape, "offset": offset}


def read_container(path: PathLike, kind: str, max_version: int, allow_mapping: bool = True) -> Container:
    """Open a file of this `kind` with a format version of at most `max_version`, and verify all its checksums.

    A large file is mapped if `allow_mapping` is set. Other files are copied, so later writes to them are harmless.
    """
    body, index_bytes, digest = _split_sections(path, _load_file(path, kind, allow_mapping))
    try:
        index = json.loads(bytes(index_bytes))
        stored_kind = index["kind"]
        version = int(index["version"])
        metadata = dict(index["meta"])
        if stored_kind != kind:
            raise InputError(f"{path} holds a {stored_kind}, not a {kind}")
        if version > max_version:
            raise InputError(
                f"{path} has format version {version}, and this fastgraph reads up to {max_version}; upgrade"
            )
        if _compute_block_checksums(body) != index["checksums"]:
            raise make_corruption_error(path, "its arrays fail their checksum")
        arrays = {name: _get_array_view(body, **entry) for name, entry in index["arrays"].items()}
    except InputError:  # A subclass of ValueError, which the next clause would catch.
        raise
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        raise make_corruption_error(path, f"its index is not valid ({error!r})") from None
    return Container(version, metadata, arrays, digest)


def _load_file(path: PathLike, kind: str, allow_mapping: bool) -> memoryview:
    """Return a read-only view of the whole file, after checking that it starts with `MAGIC`."""
    with Path(path).open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise InputError(f"{path} is not a stored fastgraph {kind}, or its start is damaged")
        file_size = file.seek(0, os.SEEK_END)
        if allow_mapping and file_size >= MIN_MAPPED_BYTES:
            return memoryview(MappedFile.map_file(file))
        buffer = np.empty(file_size, np.uint8)
        file.seek(0)
        byte_count = file.readinto(buffer.data)
        return buffer.data[:byte_count].toreadonly()


def _split_sections(path: PathLike, data: memoryview) -> tuple[memoryview, memoryview, int]:
    """Return the body, the index and the verified checksum of the index."""
    if len(data) < len(MAGIC) + _FOOTER.size or data[-len(MAGIC) :] != MAGIC:
        raise make_corruption_error(path, "its footer is missing, so it was probably cut short")
    footer_offset = len(data) - _FOOTER.size
    index_size, index_checksum, _ = _FOOTER.unpack(data[footer_offset:])
    index_offset = footer_offset - index_size
    if index_offset < len(MAGIC) or compute_checksum(data[index_offset:footer_offset]) != index_checksum:
        raise make_corruption_error(path, "its index fails its checksum")
    return data[:index_offset], data[index_offset:footer_offset], index_checksum


def _compute_block_checksums(body: memoryview) -> list[int]:
    block_starts = range(0, len(body), _CHECKSUM_BLOCK_SIZE)
    return map_in_threads(lambda start: compute_checksum(body[start : start + _CHECKSUM_BLOCK_SIZE]), block_starts)


def _get_array_view(body: memoryview, dtype: str, shape: list[int], offset: int) -> np.ndarray:
    is_numeric = np.dtype(dtype).kind in "biuf"
    if not is_numeric or offset % _ARRAY_ALIGNMENT or min(shape, default=0) < 0:
        raise ValueError(f"an array of {dtype} and shape {shape} at byte {offset}")
    return np.frombuffer(body, dtype, math.prod(shape), offset).reshape(shape)
