"""Split a stream of text into blocks of whole lines, which threads can parse independently."""

import codecs
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from fastgraph.errors import InputError
from fastgraph.io.sources import Source, describe_decoding_error

BLOCK_BYTES = 1 << 21
MAX_ROW_BYTES = 1 << 24
_TAIL_BYTES = 1 << 12


def read_blocks(source: Source) -> Iterator[memoryview]:
    """Yield blocks of UTF-8 that each end with a line end. One is added to the last line if it has none."""
    stream = source.stream
    read_size = BLOCK_BYTES
    if codecs.lookup(source.encoding).name != "utf-8":
        stream = pa.transcoding_input_stream(pa.PythonFile(stream, "r"), source.encoding, "utf-8")
    elif source.path:
        read_size = min(read_size, source.path.stat().st_size + 1)
    remainder = b""
    while True:
        block = np.empty(len(remainder) + read_size, np.uint8).data  # Unlike a bytearray, it is not zeroed first.
        block[: len(remainder)] = remainder
        try:
            size = len(remainder) + stream.readinto(block[len(remainder) :])
        except UnicodeError as error:
            raise InputError(f"{describe_decoding_error(source.encoding)} ({error})") from None
        if size < len(block):  # The stream has ended.
            if size and block[size - 1] not in b"\r\n":
                block[size] = ord("\n")
                size += 1
            if size:
                yield block[:size]
            return
        end = _find_last_line_end(block)
        remainder = bytes(block[end:])
        if len(remainder) > MAX_ROW_BYTES:
            raise InputError(f"a line is longer than the limit of {MAX_ROW_BYTES:,} bytes")
        if end:
            yield block[:end]


def _find_last_line_end(block: memoryview) -> int:
    """Return the offset after the last complete line of `block`, or 0 if there is none."""
    for tail_size in (_TAIL_BYTES, len(block)):  # Searching needs a copy, so a short tail is tried first.
        tail = bytes(block[-tail_size:])
        index = tail.rfind(b"\n")
        if index < 0:
            index = tail.rfind(b"\r", 0, -1)  # A carriage return in the last byte may be half of a CRLF.
        if index >= 0:
            return len(block) - len(tail) + index + 1
    return 0
