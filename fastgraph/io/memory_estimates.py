"""Estimate the memory that reading a file needs, without holding its content."""

import os
from collections.abc import Iterable
from typing import Any

from fastgraph.execution.memory import has_memory_for, require_memory
from fastgraph.io.partitions import Partition, is_file
from fastgraph.io.sources import DecompressedStream, Source, SourceOptions, open_source

_BYTES_PER_TEXT_BYTE = 3
_BYTES_PER_COMPRESSED_BYTE = 8
_BYTES_PER_ROW = 32
_SAMPLE_BYTES = 1 << 16
_SCAN_BYTES = 1 << 24
_DECOMPRESSOR_BUFFER_BYTES = 1 << 18  # An upper bound on the input that a decompressor buffers.
_MAX_TYPICAL_COMPRESSION_RATIO = 20
_SMALL_FILE_BYTES = 1 << 20


def require_memory_to_read(path: Any, partitions: Iterable[Partition], options: SourceOptions, advice: str) -> None:
    """Raise a `MemoryError` that ends with `advice` if the `partitions` of `path` cannot be read into memory."""
    require_memory(estimate_memory_to_read(partitions, options), f"reading {path}", advice)


def estimate_memory_to_read(partitions: Iterable[Partition], options: SourceOptions) -> int:
    """Return a lower estimate of the peak bytes of reading `partitions`. Streams and stored graphs count as 0."""
    total_bytes = 0
    for path in filter(is_file, (partition.path for partition in partitions)):
        with open_source(path, options, check_memory=False) as source:
            total_bytes += _estimate_source_bytes(source, os.path.getsize(path))
    return total_bytes


def _estimate_source_bytes(source: Source, file_size: int) -> int:
    if source.format == "stored":
        return 0
    if source.path is None and isinstance(getattr(source.stream, "raw", None), DecompressedStream):
        return _estimate_compressed_bytes(source, file_size)
    if source.format == "parquet":
        from pyarrow import parquet

        row_count = parquet.read_metadata(source.stream).num_rows
        return int(max(_BYTES_PER_COMPRESSED_BYTE * file_size, _BYTES_PER_ROW * row_count))
    if source.format == "text" and file_size > _SMALL_FILE_BYTES:
        return int(file_size * _estimate_expansion_factor(source.stream.read(_SAMPLE_BYTES)))
    return _BYTES_PER_TEXT_BYTE * file_size


def _estimate_expansion_factor(sample: bytes) -> float:
    """Return the bytes of memory for each byte of text like `sample`. Short rows need more."""
    return max(_BYTES_PER_TEXT_BYTE, _BYTES_PER_ROW * sample.count(b"\n") / max(len(sample), 1))


def _estimate_compressed_bytes(source: Source, file_size: int) -> int:
    """Decompress and discard data while the compression ratio is unusually high, or until the estimate cannot fit."""
    sample = source.stream.read(_SAMPLE_BYTES)
    expansion_factor = _estimate_expansion_factor(sample)
    decompressed_size = len(sample)
    while has_memory_for(expansion_factor * decompressed_size):
        block_size = len(source.stream.read(min(decompressed_size, _SCAN_BYTES)))
        decompressed_size += block_size
        compressed_size = source.stream.raw.get_compressed_offset() - _DECOMPRESSOR_BUFFER_BYTES
        if not block_size or decompressed_size < _MAX_TYPICAL_COMPRESSION_RATIO * compressed_size:
            break
    else:  # The part that was read already cannot fit, and the rest is assumed to be like it.
        decompressed_size = decompressed_size * file_size // source.stream.raw.get_compressed_offset()
    return int(max(expansion_factor * decompressed_size, _BYTES_PER_COMPRESSED_BYTE * file_size))
