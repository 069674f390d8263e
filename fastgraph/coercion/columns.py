"""Convert any container of ids to a `Column`: an integer array, Arrow strings, or an object array.

pandas, polars and Arrow objects are recognized by their module and attributes, so that none of these libraries is
imported unless the input needs it.
"""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, cast

import numpy as np

from fastgraph.errors import InputError

Column = Any
"""An int32 or int64 array, an Arrow chunked array of strings, or an object array."""

UNNAMED_INDEX = "__index_level_0__"
"""The column in which Arrow keeps the unnamed index of a pandas frame."""
_TARGET_FIRST_NAMES = (["target", "source"], ["dst", "src"], ["to", "from"], ["destination", "source"])
_MISSING_ID_MESSAGE = "an id is missing (None or NaN)"


def is_integer(column: Column) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind == "i"


def is_text(column: Column) -> bool:
    return not isinstance(column, np.ndarray)


def is_missing(value: object) -> bool:
    """Return whether `value` is `None`, NaN, `pandas.NA`, `pandas.NaT` or `numpy.ma.masked`."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def as_objects(column: Column) -> np.ndarray:
    """Return `column` as an object array of Python values."""
    return column.to_numpy() if is_text(column) else column.astype(object, copy=False)


def as_list(column: Column) -> list[Any]:
    """Return `column` as a list of Python values."""
    array = as_objects(column) if is_text(column) else column
    return cast(list[Any], array.tolist())


def get_value(column: Column, index: int) -> Any:
    """Return `column[index]` as a Python value."""
    if is_text(column):
        return column[int(index)].as_py()
    return as_objects(column[index : index + 1])[0]


def as_column(values: Any) -> Column:
    """Convert the ids in an iterable, an array, or a pandas, polars or Arrow column. An invalid id is an error."""
    library = _get_library(values)
    if library == "pyarrow":
        return _convert_arrow(values)
    if library == "polars":
        return _convert_arrow(values.to_arrow())
    if library == "pandas" and getattr(values, "nlevels", 1) == 1:  # A MultiIndex has no single backing array.
        array = values.array if hasattr(type(values), "array") else values
        if hasattr(array, "__arrow_array__"):
            return _convert_arrow(array.__arrow_array__())
    if hasattr(values, "__array__"):
        return _convert_numpy(np.asarray(values))
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"expected a sequence of ids, not {values!r}")
    return _convert_list(list(values))


def _get_library(value: object) -> str:
    """Return the top-level package that defines the type of `value`."""
    return type(value).__module__.partition(".")[0]


def _convert_arrow(values: Any) -> Column:
    import pyarrow as pa

    if not isinstance(values, pa.ChunkedArray):
        values = pa.chunked_array([values])
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if values.null_count:
        raise InputError(f"{_MISSING_ID_MESSAGE} at position {values.is_null().index(True)}")
    if pa.types.is_string_view(values.type):
        return values.cast(pa.large_string())
    if values.type in (pa.string(), pa.large_string()):
        return values
    return _convert_numpy(values.to_numpy())


def _convert_numpy(values: np.ndarray) -> Column:
    if values.ndim != 1:
        raise InputError(f"expected one column of ids, not an array of shape {values.shape}")
    if values.dtype in (np.int32, np.int64):
        return values
    if not len(values) or (values.dtype.kind in "iu" and values.max() < 2**63):
        return values.astype(np.int64)
    if values.dtype.kind == "f":
        exact_limit = 2.0 ** (np.finfo(values.dtype).nmant + 1)  # From here on, distinct integers share a float.
        is_exact_integer = (values == np.rint(values)) & (np.abs(values) < exact_limit)
        if not is_exact_integer.all():
            position = int(is_exact_integer.argmin())
            raise InputError(
                f"the id {values[position]} at position {position} is a float that is not an exact integer; "
                "pass ids as integers or text"
            )
        return values.astype(np.int64)
    return _convert_list(values.tolist())


def _convert_list(values: list[Any]) -> Column:
    value_types = set(map(type, values))
    if all(issubclass(value_type, int | np.integer) and value_type is not bool for value_type in value_types):
        try:
            return np.fromiter(values, np.int64, len(values))
        except OverflowError:
            pass  # Integers beyond int64 stay Python objects.
    elif all(issubclass(value_type, str) for value_type in value_types):
        import pyarrow as pa

        try:
            return pa.chunked_array([pa.array(values, pa.large_string())])
        except UnicodeEncodeError as error:
            raise InputError(f"{error.object!r} cannot be an id: it is not valid Unicode") from None
    for position, value in enumerate(values):
        try:
            hash(value)
        except TypeError:
            raise InputError(f"{value!r} at position {position} cannot be an id: it is unhashable") from None
        if is_missing(value):
            raise InputError(f"{_MISSING_ID_MESSAGE} at position {position}")
    return np.fromiter(values, object, len(values))


def collect_table(value: Any) -> Any:
    """Load a lazy table, such as a polars `LazyFrame` or a DuckDB relation, into memory. Other values are unchanged."""
    if type(value).__name__ == "LazyFrame":
        return value.collect()
    library = _get_library(value)
    is_in_memory = library in ("pandas", "polars") or (library == "pyarrow" and not hasattr(value, "read_all"))
    if is_in_memory or not hasattr(value, "__arrow_c_stream__"):
        return value
    import pyarrow as pa

    return pa.table(value)


def get_column_names(table: object) -> Iterable[Any] | None:
    """Return the column names of an in-memory pandas, polars or Arrow table, or `None` for any other value."""
    names = getattr(table, "column_names", getattr(table, "columns", None))
    return None if callable(names) else names


def get_table_columns(table: Any) -> dict[Any, Any] | None:
    """Return the columns of a pandas, polars or Arrow table by name, or `None` for any other value."""
    table = collect_table(table)
    names = get_column_names(table)
    return None if names is None else {name: table[name] for name in names}


def get_pair_columns(pairs: Any) -> tuple[Column, Column]:
    """Return the sources and the targets of an (m, 2) array, a two-column table, or an iterable of pairs.

    A table's first column holds the sources, unless the names, such as `target,source`, say otherwise.
    """
    table_columns = get_table_columns(pairs)
    if table_columns is not None:
        sources, targets = _split_table(table_columns)
    elif hasattr(pairs, "shape") and hasattr(pairs, "__array__") and np.ndim(pairs) != 1:
        array = np.asarray(pairs)
        if array.ndim != 2 or array.shape[1] != 2:
            raise InputError(f"pairs must have the shape (m, 2), not {array.shape}")
        sources, targets = array.T
    elif isinstance(pairs, str | bytes) or not isinstance(pairs, Iterable):
        raise InputError(f"expected pairs of ids, not {pairs!r}")
    else:
        sources, targets = _split_rows(list(pairs))
    return as_column(sources), as_column(targets)


def _split_table(table_columns: dict[Any, Any]) -> tuple[Any, Any]:
    table_columns.pop(UNNAMED_INDEX, None)
    if len(table_columns) != 2:
        raise InputError(f"expected a table of two columns, not of {len(table_columns)}: {list(table_columns)}")
    first, second = table_columns.values()
    is_target_first = [str(name).casefold() for name in table_columns] in _TARGET_FIRST_NAMES
    return (second, first) if is_target_first else (first, second)


def _split_rows(rows: list[Any]) -> tuple[list[Any], list[Any]]:
    # This test avoids a Python loop over the rows in the common case.
    has_only_plain_pairs = set(map(type, rows)) <= {tuple, list} and set(map(len, rows)) <= {2}
    if not has_only_plain_pairs:
        for position, row in enumerate(rows):
            if isinstance(row, str | bytes | Mapping) or not hasattr(row, "__len__") or len(row) != 2:
                raise InputError(f"expected a pair of ids at position {position}, not {row!r}")
    endpoints = list(itertools.chain.from_iterable(rows))
    return endpoints[0::2], endpoints[1::2]


def get_text_buffers(strings: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the `len(strings) + 1` offsets and the bytes of an unchunked Arrow string array, without copying."""
    _validity_buffer, offset_buffer, data_buffer = strings.buffers()
    offset_dtype = np.int64 if str(strings.type) == "large_string" else np.int32
    offsets = np.frombuffer(offset_buffer, offset_dtype)[strings.offset : strings.offset + len(strings) + 1]
    return offsets, np.frombuffer(data_buffer or b"", np.uint8)


def make_text_array(offsets: np.ndarray, data: np.ndarray) -> Any:
    """Return the Arrow string array over int64 `offsets` and the bytes `data`, without copying."""
    import pyarrow as pa

    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)
