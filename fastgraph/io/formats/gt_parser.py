"""Parse graph-tool's binary `.gt` format without graph-tool. Pickled properties are skipped, never loaded."""

from typing import Any, NamedTuple

import numpy as np

from fastgraph.coercion import columns
from fastgraph.errors import CorruptFileError, InputError
from fastgraph.kernels.parsing.binary_records import PREFIX_BYTES, copy_record_items, read_record_lengths

_MAGIC = "⛾ gt".encode()
_SUPPORTED_VERSION = 1
# The codes of a property's value type. Codes 0 to 5 are scalars, and 7 to 12 are vectors of the same types.
_SCALAR_DTYPES = ("u1", "i2", "i4", "i8", "f8", "V16")  # The last is a long double, which is not read.
_STRING_TYPE = 6
_FIRST_VECTOR_TYPE = 7
_STRING_VECTOR_TYPE = 13
_PICKLE_TYPE = 14

type Properties = dict[str, Any]
"""Values by property name: a NumPy array of numbers, an Arrow array of text, or `None` for any other type."""


class GtFile(NamedTuple):
    """The content of a `.gt` file. `source` and `target` are the vertex indices of each edge."""

    directed: bool
    n_nodes: int
    source: np.ndarray
    target: np.ndarray
    graph_properties: Properties
    node_properties: Properties
    edge_properties: Properties


class _BinaryReader:
    """Reads sequentially, and checks each size against the remaining bytes before it allocates memory.

    Each method takes a `description` of the field, for the error message.
    """

    def __init__(self, data: bytes) -> None:
        self.byte_order = "<"
        self._data = np.frombuffer(data, np.uint8)
        self._offset = 0

    def read_numbers(self, dtype: str, count: int, description: str) -> np.ndarray:
        size = np.dtype(dtype).itemsize * count
        self._require_bytes(size, description)
        start = self._offset
        self._offset += size
        return self._data[start : self._offset].view(self.byte_order + dtype)

    def read_integer(self, dtype: str, description: str) -> int:
        return int(self.read_numbers(dtype, 1, description)[0])

    def skip_records(self, count: int, item_size: int, description: str) -> np.ndarray:
        """Advance past `count` length-prefixed lists, and return their lengths."""
        self._require_bytes(PREFIX_BYTES * count, description)
        lengths = np.empty(count, np.int64)
        end = read_record_lengths(self._data, self._offset, item_size, self.byte_order == ">", lengths)
        if end < 0:
            raise self._make_truncation_error(description)
        self._offset = end
        return lengths

    def read_records(self, count: int, item_size: int, description: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the lengths of `count` length-prefixed lists, and the concatenated bytes of their items."""
        start = self._offset
        lengths = self.skip_records(count, item_size, description)
        item_bytes = np.empty(self._offset - start - PREFIX_BYTES * count, np.uint8)
        copy_record_items(self._data, start, item_size, lengths, item_bytes)
        return lengths, item_bytes

    def _require_bytes(self, size: int, description: str) -> None:
        if size > len(self._data) - self._offset:
            raise self._make_truncation_error(description)

    def _make_truncation_error(self, description: str) -> CorruptFileError:
        return CorruptFileError(f"damaged or truncated: the {description} at byte {self._offset} extends past the end")


def parse_gt(data: bytes) -> GtFile:
    """Parse the uncompressed bytes of a `.gt` file."""
    if not data.startswith(_MAGIC):
        raise CorruptFileError("this is not a graph-tool file, or its start is damaged")
    reader = _BinaryReader(data)
    header = reader.read_numbers("u1", len(_MAGIC) + 2, "header")
    version, is_big_endian = header[len(_MAGIC) :]
    if version != _SUPPORTED_VERSION:
        raise InputError(f"only version {_SUPPORTED_VERSION} of the .gt format is read, not {version}")
    reader.byte_order = ">" if is_big_endian else "<"
    reader.skip_records(1, 1, "comment")
    directed = bool(reader.read_integer("u1", "direction"))
    node_count = reader.read_integer("u8", "node count")
    sources, targets = _read_edges(reader, node_count)
    return GtFile(directed, node_count, sources, targets, *_read_properties(reader, node_count, len(targets)))


def _read_edges(reader: _BinaryReader, node_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Read each vertex's out-neighbors, which have the smallest unsigned type that holds `node_count`."""
    index_size = np.min_scalar_type(node_count).itemsize
    out_degrees, item_bytes = reader.read_records(node_count, index_size, "adjacency list")
    targets = item_bytes.view(f"{reader.byte_order}u{index_size}")
    if len(targets) and targets.max() >= node_count:
        raise CorruptFileError(f"damaged: an edge points to node {targets.max()} of {node_count}")
    return np.repeat(np.arange(node_count), out_degrees), targets.astype(np.int64)


def _read_properties(reader: _BinaryReader, node_count: int, edge_count: int) -> list[Properties]:
    """Return the properties of the graph, of the vertices and of the edges, whose key types are 0, 1 and 2."""
    value_counts = [1, node_count, edge_count]
    properties: list[Properties] = [{}, {}, {}]
    for _ in range(reader.read_integer("u8", "property count")):
        key_type = reader.read_integer("u1", "property")
        _, name_bytes = reader.read_records(1, 1, "property name")
        name = name_bytes.tobytes().decode(errors="replace")
        if key_type >= len(properties):
            raise CorruptFileError(f"damaged: the property {name!r} has the unknown key type {key_type}")
        value_type = reader.read_integer("u1", "property type")
        properties[key_type][name] = _read_values(reader, value_type, value_counts[key_type], f"property {name!r}")
    return properties


def _read_values(reader: _BinaryReader, value_type: int, count: int, description: str) -> Any:
    """Return `count` numbers or strings. Values of any other type are skipped, and the result is `None`."""
    if value_type < _STRING_TYPE:
        numbers = reader.read_numbers(_SCALAR_DTYPES[value_type], count, description)
        return None if numbers.dtype.kind == "V" else numbers
    if value_type == _STRING_TYPE:
        lengths, text_bytes = reader.read_records(count, 1, description)
        return columns.make_text_array(np.concatenate([[0], lengths.cumsum()]), text_bytes)
    if value_type < _STRING_VECTOR_TYPE:
        item_size = np.dtype(_SCALAR_DTYPES[value_type - _FIRST_VECTOR_TYPE]).itemsize
        reader.skip_records(count, item_size, description)
    elif value_type == _STRING_VECTOR_TYPE:
        for _ in range(count):
            string_count = reader.read_integer("u8", description)
            reader.skip_records(string_count, 1, description)
    elif value_type == _PICKLE_TYPE:
        reader.skip_records(count, 1, description)
    else:
        raise CorruptFileError(f"damaged: the {description} has the unknown type {value_type}")
    return None
