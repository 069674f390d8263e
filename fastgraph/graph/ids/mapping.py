"""Map node ids to indices and back, with one implementation for each type of id."""

import itertools
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fastgraph.coercion import columns
from fastgraph.coercion.columns import Column
from fastgraph.errors import AmbiguousNodeError, InputError, NodeTypeMismatchError, UnknownNodeError
from fastgraph.execution.threads import map_in_threads, split_range
from fastgraph.graph.ids.key_table import KeyTable
from fastgraph.kernels.ids import keys as key_kernels
from fastgraph.kernels.ids import strings as string_kernels
from fastgraph.protocols import NodeId, NodesLike
from fastgraph.tables import to_arrow_column

type Chunk = tuple[Any, np.ndarray]
"""A slice of a column, and the matching slice of an output array."""
type ChunkLookup = Callable[[Any, np.ndarray], object]
"""A function that writes the index of each id in a chunk, or -1, into the chunk's output array."""

CHUNK_SIZE = 1 << 17
_DICT_INSERTS_PER_ARRAY_LOOKUP = 256
"""About how many ids can be inserted into a dict in the time of one call of `NodeIds.find`."""
_MAX_SCALAR_LOOKUPS = 16
_MIN_PARALLEL_TAKE_SIZE = 1 << 12
_MAX_INTEGER_ID_LENGTH = 39
_MAX_SALT_COUNT = 8
_FULL_CONVERSION_RATIO = 8
"""Taking more than one in this many string ids converts all of them to Python strings, which are then cached."""
_DIRECT_SLOTS_PER_ID = 16
_MIN_DIRECT_SLOTS = 1024
_IDENTITY_TABLE = np.empty(0, np.int32)


def make_read_only(array: np.ndarray) -> np.ndarray:
    """Clear the `writeable` flag of `array`, and return it."""
    array.flags.writeable = False
    return array


def split_into_chunks(column: Column, output: np.ndarray) -> list[Chunk]:
    """Split `column`, and an `output` array of the same length, into matching slices for threads."""
    chunks = []
    offset = 0
    for array in column.chunks if columns.is_text(column) else [column]:
        for start, stop in split_range(len(array), CHUNK_SIZE):
            chunks.append((array[start:stop], output[offset + start : offset + stop]))
        offset += len(array)
    return chunks


def map_chunks[Result](function: Callable[[Any, np.ndarray], Result], chunks: list[Chunk]) -> list[Result]:
    """Return `function(values, output)` for each chunk. Use all threads if there are enough ids to justify it."""
    # A string takes longer to process than an integer.
    max_serial_count = 2 * CHUNK_SIZE if chunks and columns.is_integer(chunks[0][0]) else CHUNK_SIZE // 2
    if sum(len(output) for _, output in chunks) <= max_serial_count:
        return list(itertools.starmap(function, chunks))
    return map_in_threads(lambda chunk: function(*chunk), chunks)


def gather_values(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return `table.take(indices)` for an integer `table`, on all threads and without an int64 copy of `indices`."""
    values = np.empty(indices.shape, table.dtype)
    chunks = split_into_chunks(indices.ravel(), values.ravel())
    map_chunks(lambda chunk, output: key_kernels.lookup_direct(chunk, 0, len(table), table, output), chunks)
    return values


def is_compact(span: int, count: int) -> bool:
    """Return whether a direct-address table over `span` integers is no larger than a hash table of `count` keys."""
    return span <= min(_DIRECT_SLOTS_PER_ID * count + _MIN_DIRECT_SLOTS, 2**31 - 1)


def compute_text_keys(strings: Any, salt: int) -> np.ndarray:
    """Return an int64 key for each string of an Arrow array. Distinct long strings can have the same key."""
    keys = np.empty(len(strings), np.int64)
    string_kernels.compute_text_keys(*columns.get_text_buffers(strings), salt, keys)
    return keys


class NodeIds:
    """The distinct ids of a graph's nodes, in index order.

    This base class supports any hashable id, through a dict. `make_node_ids` chooses a faster subclass if one applies.
    """

    _scalar_lookup_count = 0

    def __init__(self, column: Column) -> None:
        self.column = column

    def __len__(self) -> int:
        return len(self.column)

    @cached_property
    def values(self) -> np.ndarray:
        """The ids as a read-only array: int64 for integers, and objects otherwise."""
        return make_read_only(columns.as_objects(self.column) if columns.is_text(self.column) else self.column)

    @cached_property
    def _index_by_id(self) -> dict[NodeId, int]:
        return dict(zip(self.values.tolist(), itertools.count()))

    @cached_property
    def _arrow_column(self) -> Any:
        return to_arrow_column(self.column)

    def take(self, indices: np.ndarray) -> np.ndarray:
        """Return the ids at `indices`, in the same shape."""
        return self.values.take(indices)

    def to_arrow(self, indices: np.ndarray) -> Any:
        """Return the ids at `indices` as an Arrow column, without creating a Python string for each."""
        if columns.is_integer(self.column):
            return to_arrow_column(self.take(indices))
        return self._arrow_column.take(to_arrow_column(indices))

    def select(self, indices: np.ndarray) -> NodeIds:
        """Return the mapping of the subgraph that has the nodes at `indices`."""
        return make_node_ids(self.column.take(indices))

    def find(self, column: Column) -> np.ndarray:
        """Return the int32 index of each id in `column`, or -1 where the id is unknown."""
        indices = np.empty(len(column), np.int32)
        if lookup := self._get_chunk_lookup(column):
            map_chunks(lookup, split_into_chunks(column, indices))
        else:
            indices[:] = [self._index_by_id.get(node, -1) for node in columns.as_objects(column)]
        return indices

    def index(self, column: Column, where: str = "the graph") -> np.ndarray:
        """Return the int32 index of each id in `column`. An `UnknownNodeError` says that an id is not in `where`."""
        indices = self.find(column)
        if len(indices) and indices.min() < 0:
            raise self.make_unknown_node_error(columns.get_value(column, int(indices.argmin())), where)
        return indices

    def try_get_index(self, node: NodeId) -> int:
        """Return the index of one id from a dict, or -1 if the caller must fall back to `find` or `index`.

        The dict of all ids is built only after enough calls to amortize its cost. Until then, the result is -1.
        """
        self._scalar_lookup_count += 1
        if self._scalar_lookup_count * _DICT_INSERTS_PER_ARRAY_LOOKUP > len(self):
            return self._index_by_id.get(node, -1)
        return -1

    def index_requested_nodes(self, nodes: NodesLike, where: str = "the graph") -> np.ndarray:
        """Apply `index` to any container of ids. A short list uses the dict, which is faster than building arrays."""
        if type(nodes) is list and 0 < len(nodes) <= _MAX_SCALAR_LOOKUPS and set(map(type, nodes)) <= {int, str}:
            indices = list(map(self.try_get_index, nodes))
            if min(indices) >= 0:
                return np.array(indices, np.int32)
        return self.index(columns.as_column(nodes), where)

    def make_unknown_node_error(self, node: NodeId, where: str) -> UnknownNodeError:
        """Return the error for an id that is not in `where`. It says so if only the type or whitespace differs."""
        message = f"node {node!r} is not in {where}"
        similar_node: int | str
        if not isinstance(node, str):
            similar_node = str(node)
        elif node.removeprefix("-").isdecimal() and len(node) <= _MAX_INTEGER_ID_LENGTH:
            similar_node = int(node)
        else:
            similar_node = node.strip()
        if self.find(columns.as_column([similar_node]))[0] >= 0:
            return NodeTypeMismatchError(f"{message}, but {similar_node!r} is: ids must match in type and spelling")
        return UnknownNodeError(message)

    def _get_chunk_lookup(self, column: Column) -> ChunkLookup | None:
        """Return a compiled lookup for the chunks of `column`, or `None` if there is none for its type."""
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        return make_node_ids, (self.column,)


class _IdRange(NamedTuple):
    """Integer ids lie in `range(low, low + span)`. `is_consecutive` means that they equal that range, in order."""

    low: int
    span: int
    is_consecutive: bool


class IntegerIds(NodeIds):
    """Integer ids, found by subtraction if they are consecutive, and otherwise in a direct-address or hash table."""

    def __init__(self, column: Column) -> None:
        self.column = np.ascontiguousarray(column, np.int64)

    @cached_property
    def _range(self) -> _IdRange:
        if not len(self):
            return _IdRange(low=0, span=0, is_consecutive=True)
        low = int(self.column.min())
        span = int(self.column.max()) - low + 1
        is_consecutive = span == len(self) and not np.any(self.column[1:] < self.column[:-1])
        return _IdRange(low, span, is_consecutive)

    @cached_property
    def _chunk_lookup(self) -> ChunkLookup:
        low, span, is_consecutive = self._range
        if not is_compact(span, len(self)):
            hash_table = KeyTable()
            hash_table.add(self.column, np.empty(len(self), np.int32))
            return hash_table.find
        direct_table = _IDENTITY_TABLE
        if not is_consecutive:
            direct_table = np.full(span, -1, np.int32)
            direct_table[self.column - low] = np.arange(len(self))
        return lambda chunk, indices: key_kernels.lookup_direct(chunk, low, span, direct_table, indices)

    def take(self, indices: np.ndarray) -> np.ndarray:
        if indices.size < _MIN_PARALLEL_TAKE_SIZE:
            return self.column.take(indices)
        if not self._range.is_consecutive:
            return gather_values(self.column, indices)
        first_id = np.int64(self._range.low)
        ids = np.empty(indices.shape, np.int64)
        chunks = split_into_chunks(indices.ravel(), ids.ravel())
        map_chunks(lambda chunk, output: np.add(chunk, first_id, out=output), chunks)
        return ids

    def _get_chunk_lookup(self, column: Column) -> ChunkLookup | None:
        return self._chunk_lookup if columns.is_integer(column) else None


class TextIds(NodeIds):
    """String ids in one Arrow array, found by hash and then compared byte for byte."""

    def __init__(self, column: Column) -> None:
        import pyarrow as pa

        self.array = column.cast(pa.large_string()).combine_chunks()
        self.column = pa.chunked_array([self.array])

    def take(self, indices: np.ndarray) -> np.ndarray:
        has_cached_values = "values" in self.__dict__
        if has_cached_values or indices.size > len(self) // _FULL_CONVERSION_RATIO:
            return super().take(indices)
        return columns.as_objects(self.column.take(indices.ravel())).reshape(indices.shape)

    @cached_property
    def _salted_table(self) -> tuple[KeyTable, int]:
        """The table of the ids' keys, and the first salt for which no two of these keys collide."""
        for salt in range(_MAX_SALT_COUNT):
            table = KeyTable()
            table.add(compute_text_keys(self.array, salt), np.empty(len(self), np.int32))
            if table.count == len(self):
                return table, salt
        raise InputError("the graph's ids are not distinct")

    def _get_chunk_lookup(self, column: Column) -> ChunkLookup | None:
        if not (columns.is_text(column) and len(self)):
            return None
        table, salt = self._salted_table

        def find_chunk(chunk: Any, indices: np.ndarray) -> None:
            table.find(compute_text_keys(chunk, salt), indices)
            id_buffers = columns.get_text_buffers(self.array)
            string_kernels.drop_collisions(*columns.get_text_buffers(chunk), *id_buffers, indices)

        return find_chunk


class BipartiteIds(NodeIds):
    """The left nodes of a bipartite graph, followed by the right nodes. The same id may occur on both sides."""

    def __init__(self, left: NodeIds, right: NodeIds) -> None:
        self.left = left
        self.right = right
        if isinstance(left, TextIds) and isinstance(right, TextIds):
            import pyarrow as pa

            self.column = pa.chunked_array([pa.concat_arrays([left.array, right.array])])
        else:
            self.column = np.concatenate([left.values, right.values])

    def select(self, indices: np.ndarray) -> NodeIds:
        is_left = indices < len(self.left)
        left = self.left.select(indices[is_left])
        right = self.right.select(indices[~is_left] - len(self.left))
        return BipartiteIds(left, right)

    def find(self, column: Column) -> np.ndarray:
        """Search both sides. An id that occurs on both raises an `InputError`."""
        left_indices = self.left.find(column)
        right_indices = self.right.find(column)
        is_ambiguous = (left_indices >= 0) & (right_indices >= 0)
        if is_ambiguous.any():
            raise AmbiguousNodeError(
                f"{columns.get_value(column, int(is_ambiguous.argmax()))!r} names a node on each side of the graph"
            )
        return np.where(right_indices >= 0, right_indices + len(self.left), left_indices)

    def __reduce__(self) -> tuple[Any, ...]:
        return BipartiteIds, (self.left, self.right)


def make_node_ids(column: Column) -> NodeIds:
    """Return the mapping for a column of distinct ids, in the column's order."""
    if columns.is_text(column):
        return TextIds(column)
    if columns.is_integer(column):
        return IntegerIds(column)
    return NodeIds(column)
