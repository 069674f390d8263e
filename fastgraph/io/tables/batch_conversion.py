"""Validate a parsed batch and give its columns their types. This runs on the threads that parse the blocks."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pyarrow as pa

from fastgraph.coercion import columns
from fastgraph.errors import RowError
from fastgraph.io.format_detection import UNTYPED_FORMATS
from fastgraph.io.tables import roles, values
from fastgraph.io.tables.arrow_columns import contains_bytes, has_string_type
from fastgraph.io.tables.batch import Batch
from fastgraph.io.tables.formulas import restore_formulas
from fastgraph.io.tables.numbers import cast_plain_numbers
from fastgraph.io.tables.options import TableOptions

_FIRST_PRINTABLE_BYTE = ord(" ")
_FORBIDDEN_ID_BYTES = list(b"\0\r\n")


@dataclasses.dataclass(frozen=True)
class BatchConverter:
    """Converts the batches of one partition.

    Attributes:
        format: the file format, such as "text" or "parquet".
        separator: the field separator of delimited text, and otherwise `None`.
        column_names: the header, or `None` if there is none.
        positions: the column position of each role.
        partition_keys: the constant value of each role whose column comes from a Hive directory name.
        options: the caller's options.
        sample_column: returns some values of the column at a position, as text.
    """

    format: str
    separator: str | None
    column_names: Sequence[str] | None
    positions: Mapping[str, int]
    partition_keys: Mapping[str, str | None]
    options: TableOptions
    sample_column: Callable[[int], list[str]]

    def convert(self, batch: Batch) -> Batch:
        """Add the partition keys, reject missing values, convert the types, and remove repeated headers."""
        if not self.partition_keys and all(map(columns.is_integer, batch.columns.values())):
            return batch
        index = batch.columns.pop(roles.INDEX_ROLE, None)
        if index is not None and index.null_count:
            return self._remove_header_rows(batch, index.is_null().to_numpy())
        for role, value in self.partition_keys.items():
            batch.columns[role] = pa.chunked_array([pa.repeat(pa.scalar(value, pa.string()), len(batch.lines))])
        self._reject_missing_values(batch)
        original_columns = dict(batch.columns)
        self._convert_types(batch.columns)
        is_header = self._find_repeated_headers(batch)
        if is_header is None:
            return batch
        batch.columns = original_columns  # Converting twice would remove two escape characters from a formula.
        return self._remove_header_rows(batch, is_header)

    def _reject_missing_values(self, batch: Batch) -> None:
        for role, column in batch.columns.items():
            if getattr(column, "null_count", 0) and not roles.is_nullable_role(role):
                row = column.is_null().index(True).as_py()
                raise RowError(row, f"the {roles.describe_role(role, self.column_names)} is missing")

    def _convert_types(self, table: dict[str, columns.Column]) -> None:
        for role in roles.ID_ROLES:
            if role in table:
                is_untyped = self.format in UNTYPED_FORMATS or role in self.partition_keys
                table[role] = self._parse_ids(table[role], role) if is_untyped else columns.as_column(table[role])
        for role in filter(roles.is_float_role, table):
            table[role] = cast_plain_numbers(table[role], self.options, self.separator)
        if self.format == "text" and "label" in table and columns.is_text(table["label"]):
            table["label"] = restore_formulas(table["label"])

    def _parse_ids(self, column: columns.Column, role: str) -> columns.Column:
        if not self.options.text_ids:
            column = values.as_integers(column)
        if not columns.is_text(column):
            return column
        _reject_line_breaks(column, role)
        return restore_formulas(column) if self.format == "text" else column

    def _find_repeated_headers(self, batch: Batch) -> np.ndarray | None:
        """Return which rows repeat the header, as in files that were concatenated, or `None` if no row does."""
        if self.format not in UNTYPED_FORMATS or not self.column_names:
            return None
        if not all(columns.is_text(column) and has_string_type(column) for column in batch.columns.values()):
            return None
        first_role, first_column = next(iter(batch.columns.items()))
        first_name = self.column_names[self.positions[first_role]]
        if not first_name or not contains_bytes(first_column, first_name.encode()):
            return None
        if first_name.isdecimal() and any(map(str.isdecimal, self.sample_column(self.positions[first_role]))):
            return None  # Below pandas' default names 0 and 1, such a row is an edge.
        import pyarrow.compute as pc

        is_header = np.ones(len(batch.lines), bool)
        for role, column in batch.columns.items():
            name = self.column_names[self.positions[role]]
            is_header &= pc.equal(column, name).fill_null(False).to_numpy()
            if not is_header.any():
                return None
        return is_header

    def _remove_header_rows(self, batch: Batch, is_header: np.ndarray) -> Batch:
        """Return the other rows, converted again because their columns may now be numeric."""
        batch.skipped["header rows"] += int(is_header.sum())
        return self.convert(batch.select_rows(~is_header))


def _reject_line_breaks(column: pa.ChunkedArray, role: str) -> None:
    """Raise a `RowError` for an id with a line break or a NUL byte, which indicates stray quotes or UTF-16."""
    for chunk in filter(len, column.chunks):
        offsets, data = columns.get_text_buffers(chunk)
        text_bytes = data[offsets[0] : offsets[-1]]
        if text_bytes.min(initial=_FIRST_PRINTABLE_BYTE) >= _FIRST_PRINTABLE_BYTE:
            continue
        is_forbidden = np.isin(text_bytes, _FORBIDDEN_ID_BYTES)
        if is_forbidden.any():
            row = np.searchsorted(offsets, offsets[0] + is_forbidden.argmax(), "right") - 1
            raise RowError(row, f"the {role} holds a line break or a NUL byte; check the quotes and encoding=")
