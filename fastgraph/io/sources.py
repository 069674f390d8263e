"""Open a file, standard input or a file object as decompressed bytes, and detect its format."""

import bz2
import contextlib
import dataclasses
import errno
import gzip
import io
import itertools
import lzma
import math
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from compression import zstd
from pathlib import Path
from typing import Any

import pyarrow as pa

from fastgraph.errors import AmbiguousInputError, CorruptFileError, InputError
from fastgraph.execution.memory import require_memory
from fastgraph.io.format_detection import (
    HEAD_BYTES,
    detect_format,
    detect_zip_container,
    get_format_suffix,
    has_metis_line_count,
)
from fastgraph.io.parse_errors import translate_parse_errors
from fastgraph.io.partitions import is_file

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_STREAM_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, pa.ArrowException)
_AUXILIARY_MEMBER = re.compile(r"(^|/)(\.|__MACOSX|readme|licen[cs]e)", re.IGNORECASE)
_MAX_SUGGESTED_MEMBER_COUNT = 20
PREVIEW_ROW_COUNT = 4
_PREVIEW_WIDTH = 100
_MEMORY_CHECK_INTERVAL_BYTES = 1 << 25


@dataclasses.dataclass(frozen=True)
class SourceOptions:
    """The options that apply to opening any file. The docstring of `read_graph` describes them."""

    format: str | None = None
    sheet: str | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        try:
            b"a".decode(self.encoding, "ignore")
        except LookupError:
            raise InputError(f"unknown encoding {self.encoding!r}") from None


@dataclasses.dataclass
class Source:
    """An open input.

    Attributes:
        name: the input's name in messages.
        stream: the decompressed bytes.
        format: the name of the format, such as "text" or "parquet".
        path: the file, if it is a regular and uncompressed one, which libraries may map or seek.
        encoding: the text encoding of `stream`.
        check_memory: whether to raise a `MemoryError` if the content cannot be held in memory.
        first_rows: a preview that a reader sets, and that an `AmbiguousInputError` then shows.
    """

    name: str
    stream: Any
    format: str
    path: Path | None = None
    encoding: str = "utf-8"
    check_memory: bool = True
    first_rows: Sequence[str] = ()

    def read_text(self) -> str:
        """Return the rest of the stream as text, without a byte-order mark."""
        try:
            return str(self.stream.read(), self.encoding).removeprefix("\ufeff")
        except UnicodeError:
            raise InputError(describe_decoding_error(self.encoding)) from None

    def get_seekable_stream(self) -> Any:
        """Return the stream if it can seek, and otherwise a copy of its content in memory."""
        if self.path or isinstance(self.stream, io.BytesIO):
            return self.stream
        return io.BytesIO(self.stream.read())


def describe_decoding_error(encoding: str) -> str:
    return f"this is not {encoding} text; pass the file's encoding=, such as cp1252 or utf-16"


def make_preview(lines: Iterable[str]) -> list[str]:
    """Return the first `lines`, shortened and without control characters, for an error message."""
    shortened = (line[:_PREVIEW_WIDTH] for line in itertools.islice(lines, PREVIEW_ROW_COUNT))
    return ["".join(char if char.isprintable() or char == "\t" else "?" for char in line) for line in shortened]


class DecompressedStream(io.RawIOBase):
    """Decompressed bytes. With `check_memory`, reading raises `MemoryError` once the output cannot be parsed in memory.

    This covers streams, whose size is unknown in advance, and files whose compression ratio rises after their start.
    """

    def __init__(self, name: str, compressed: Any, decompress: Callable[[Any], Any], check_memory: bool) -> None:
        self._name = name
        self._compressed = compressed
        self._decompressed = decompress(compressed)
        self._next_check_size = _MEMORY_CHECK_INTERVAL_BYTES if check_memory else math.inf
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        byte_count = int(self._decompressed.readinto(buffer))
        self._size += byte_count
        if self._size >= self._next_check_size:
            self._next_check_size = self._size + _MEMORY_CHECK_INTERVAL_BYTES
            require_memory(2 * self._size, f"decompressing more of {self._name}", "read a smaller file")
        return byte_count

    def get_compressed_offset(self) -> int:
        return int(self._compressed.tell())


def require_memory_to_unzip(stream: Any, name: str, advice: str) -> None:
    """Raise a `MemoryError` that ends with `advice` if the members of the zip archive in `stream` cannot be parsed."""
    with zipfile.ZipFile(stream) as archive:
        decompressed_size = sum(member.file_size for member in archive.infolist())
    require_memory(2 * decompressed_size, f"decompressing {name}", advice)


def _select_member(archive: zipfile.ZipFile, requested: str | None) -> str:
    """Return the name of the `requested` member, or of the only one that is not hidden or documentation."""
    names = [member.filename for member in archive.infolist() if not member.is_dir()]
    names = [name for name in names if not _AUXILIARY_MEMBER.search(name)]
    if requested is not None and requested in names:
        return requested
    if not names:
        raise InputError("the archive holds no table")
    if len(names) > 1:
        readings = {
            f"for file {number}": {"sheet": name} for number, name in enumerate(names[:_MAX_SUGGESTED_MEMBER_COUNT], 1)
        }
        raise AmbiguousInputError(f"the archive holds {len(names):,} files", readings)
    return names[0]


def _decompress_stream(source: Source, decompress: Callable[[Any], Any]) -> None:
    source.stream = io.BufferedReader(DecompressedStream(source.name, source.stream, decompress, source.check_memory))
    source.path = None


def _open_zip(source: Source, options: SourceOptions, stack: contextlib.ExitStack) -> None:
    """Set the format of `source` to that of a zip-based container, or else replace its stream by a member's."""
    source.stream = source.get_seekable_stream()
    with translate_parse_errors("zip"):
        archive = stack.enter_context(zipfile.ZipFile(source.stream))
    if container_format := detect_zip_container(archive.namelist()):
        source.format = container_format
        source.stream.seek(0)
        return
    member_name = _select_member(archive, options.sheet)
    try:
        _decompress_stream(source, lambda _: stack.enter_context(archive.open(member_name)))
    except (RuntimeError, ValueError) as error:  # Encryption, an unknown compression method or an invalid offset.
        raise InputError(f"cannot open {member_name}: {error}") from None
    source.format = detect_format(member_name, source.stream.peek(HEAD_BYTES), options.format)


def _unpack_source(source: Source, options: SourceOptions, stack: contextlib.ExitStack) -> None:
    """Decompress `source` and set its format."""
    first_bytes = source.stream.peek(HEAD_BYTES)
    for signature, decompress in _DECOMPRESSORS.items():
        if first_bytes.startswith(signature):
            _decompress_stream(source, decompress)
    source.format = detect_format(source.name, source.stream.peek(HEAD_BYTES), options.format)
    if source.format == "zip":
        _open_zip(source, options, stack)
    if source.format == "metis" and options.format is None and get_format_suffix(source.name) == ".graph":
        data = source.stream.read()  # Edge lists have this suffix too.
        source.stream = io.BufferedReader(io.BytesIO(data))
        source.format = "metis" if has_metis_line_count(data) else "text"


@contextlib.contextmanager
def open_source(path: Any, options: SourceOptions, check_memory: bool = True) -> Iterator[Source]:
    """Open a path, "-" for standard input, or a file object. Errors inside the block are prefixed with its name.

    A caller that does not keep the content in memory passes `check_memory=False`.
    """
    with contextlib.ExitStack() as stack:
        source = Source(get_source_name(path), None, "text", encoding=options.encoding, check_memory=check_memory)
        if isinstance(path, io.TextIOBase):
            source.stream = io.BufferedReader(io.BytesIO(path.read().encode()))
            source.encoding = "utf-8"
        elif hasattr(path, "read") or path == "-":
            raw_stream: Any = sys.stdin.buffer if path == "-" else path
            source.stream = io.BufferedReader(raw_stream)
            stack.callback(source.stream.detach)
        else:
            source.stream = stack.enter_context(Path(path).open("rb"))
            source.path = Path(path) if is_file(path) else None
        try:
            _unpack_source(source, options, stack)
            yield source
        except InputError as error:
            add_error_context(error, source.name, source.first_rows)
            raise
        except _STREAM_ERRORS as error:
            # A system call that failed, such as a write to a full disk, says nothing about the input's content.
            if isinstance(error, MemoryError) or getattr(error, "errno", None) not in (None, errno.EINVAL):
                raise
            raise CorruptFileError(f"{source.name} is damaged or truncated: {error}") from error


def get_source_name(path: Any) -> str:
    if hasattr(path, "read"):
        return str(getattr(path, "name", "the text" if isinstance(path, io.TextIOBase) else "the file"))
    return "standard input" if path == "-" else str(path)


def add_error_context(error: InputError, name: str, first_rows: Sequence[str]) -> None:
    """Prefix the message of `error` with the input's `name`, and give an ambiguous table's error its `first_rows`."""
    if name not in error.args[0]:
        error.args = (f"{name}: {error.args[0]}",)
    if isinstance(error, AmbiguousInputError) and not error.first_rows:
        error.first_rows = first_rows
