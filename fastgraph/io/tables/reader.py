"""Read the selected columns of one table in batches. All readers of tables use this."""

import contextlib
import dataclasses
import functools
import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from fastgraph.errors import AmbiguousInputError, InputError, RowError
from fastgraph.io.format_detection import HEAD_BYTES, TABLE_FORMATS, UNTYPED_FORMATS
from fastgraph.io.sources import PREVIEW_ROW_COUNT, Source, make_preview
from fastgraph.io.tables import roles
from fastgraph.io.tables.batch import Batch
from fastgraph.io.tables.batch_conversion import BatchConverter
from fastgraph.io.tables.delimited import TextTable
from fastgraph.io.tables.edge_export import decode_read_options
from fastgraph.io.tables.inference.columns import ColumnChooser
from fastgraph.io.tables.inference.evidence import TableEvidence
from fastgraph.io.tables.inference.header import has_conventional_names, verify_first_row_is_data
from fastgraph.io.tables.numbers import join_number_chunks, parse_floats, parse_weights
from fastgraph.io.tables.options import TableOptions
from fastgraph.io.tables.schema import Row, TableRequest, TableSchema
from fastgraph.io.tables.times import convert_to_times
from fastgraph.io.tables.typed import TypedTable, open_typed_table

_ROW_COUNT_ROLE = "label of no role"
"""A column that is read only for its length, when all requested columns are partition keys."""
_log = logging.getLogger("fastgraph")


class TableReader:
    """One partition's columns, by role. Ids come as integers or text, and other columns as Arrow has them.

    The first partition infers its schema, and the others receive it as `known_schema`. The `key_values` of Hive
    directory names become further columns. `typed_table` is the content of `source`, if the caller has parsed it.

    Attributes:
        schema: how the table is read, or `None` if the partition has no rows.
        positions: the column position of each role. A caller may add roles before it reads the batches.
        column_names: the header, or `None` if there is none.
        column_count: the number of columns, including partition keys.
        stored_column_count: the number of columns in the file itself.
        is_text: whether the format has no column types.
        comments: the comment lines above a text table.
        recorded_options: the options of `read_graph` that fastgraph stored in the file's metadata.
        skipped: the number of lines that were not rows, by reason. It is complete after the last batch.
    """

    def __init__(
        self,
        source: Source,
        request: TableRequest,
        options: TableOptions,
        known_schema: TableSchema | None = None,
        key_values: Mapping[str, str | None] | None = None,
        typed_table: TypedTable | None = None,
    ) -> None:
        if source.format not in TABLE_FORMATS:
            raise InputError(f"expected a table, not a {source.format} file; for delimited text, pass format='text'")
        self.source = source
        self.options = options
        self.skipped: Counter[str] = Counter()
        self.column_names: list[str] | None = None
        self.comments: list[str] = []
        self.recorded_options: dict[str, Any] = {}
        self._request = request
        self._separator: str | None = None
        self.stored_column_count = 0
        self._index_position: int | None = None
        self.is_text = source.format in UNTYPED_FORMATS
        self._table = self._open_text(known_schema) if self.is_text else self._open_typed(typed_table)

        stored_names = self.column_names or [""] * self.stored_column_count
        self._key_values = {key: value for key, value in (key_values or {}).items() if key not in stored_names}
        if self._key_values:
            self.column_names = [*(self.column_names or map(str, range(self.stored_column_count))), *self._key_values]
        self.column_count = self.stored_column_count + len(self._key_values)
        self.positions: dict[str, int] = {}
        self.schema = None
        if self.stored_column_count:
            self.positions = self._apply_schema(known_schema) if known_schema else self._choose_positions()
            names = tuple(self.column_names) if self.column_names else None
            self.schema = known_schema or TableSchema(source.format, self._separator, names, dict(self.positions))

    @property
    def unread_positions(self) -> list[int]:
        """The stored columns that have no role, except those that a header leaves without a name."""
        used_positions = set(self.positions.values())
        has_names = any(self.column_names or ())
        return [
            position
            for position in range(self.stored_column_count)
            if position not in used_positions and (not has_names or self.get_column_name(position) != "")
        ]

    def _open_text(self, known_schema: TableSchema | None) -> TextTable:
        source = self.source
        options = self.options
        if source.format == "xlsx":
            from fastgraph.io.tables.xlsx import convert_sheet_to_text

            source = convert_sheet_to_text(source, options.sheet)
            options = dataclasses.replace(options, sep=",", quote='"', comment=options.comment or "")
        elif known_schema and known_schema.separator and options.sep is None:
            first_line = source.stream.peek(HEAD_BYTES).lstrip().partition(b"\n")[0]
            if known_schema.separator.encode() in first_line:
                options = dataclasses.replace(options, sep=known_schema.separator)
        known_header = (known_schema.column_names or ()) if known_schema else None
        try:
            table = TextTable(source, self._request, options, known_header)
        finally:  # For a worksheet, the preview was set on its text copy.
            self.source.first_rows = source.first_rows
        if layout := table.layout:
            self.column_names = layout.column_names
            self.comments = layout.comments
            self.skipped += layout.skipped
            self.stored_column_count = layout.field_count
            self._separator = layout.separator if self.source.format == "text" else None
            has_index = self.column_names and not self.column_names[0] and any(row[0] for row in layout.first_rows)
            self._index_position = 0 if has_index else None
        return table

    def _open_typed(self, table: TypedTable | None) -> TypedTable:
        table = table or open_typed_table(self.source)
        names = table.schema.names
        self.recorded_options = decode_read_options(table.schema.metadata, names)
        self.column_names = ["" if name.startswith("__index_level_") else name for name in names]
        self.stored_column_count = len(names)
        if "node" in self._request.roles:
            index_names = (table.schema.pandas_metadata or {}).get("index_columns", [])
            self._index_position = next((position for position, name in enumerate(names) if name in index_names), None)
        return table

    @property
    def _is_header_undecided(self) -> bool:
        layout = self._table.layout if isinstance(self._table, TextTable) else None
        return layout is not None and layout.is_header_undecided

    def _choose_positions(self) -> dict[str, int]:
        evidence = TableEvidence(
            self.column_names, self.column_count, self.stored_column_count, self._index_position, lambda: self.sample
        )
        try:
            return ColumnChooser(evidence, self._request).choose_positions()
        except AmbiguousInputError as error:
            if self._is_header_undecided:  # Each reading must then decide the header too.
                error.readings = {
                    f"{description}, {'with' if header else 'without'} a header": {**options, "header": header}
                    for description, options in error.readings.items()
                    for header in (False, True)
                }
            raise

    def _apply_schema(self, schema: TableSchema) -> dict[str, int]:
        """Return the positions of the first partition's columns in this one."""
        if schema.column_names:
            has_header = not self.is_text or bool(self.skipped["header rows"])
            if has_header and self.column_names != list(schema.column_names):
                return schema.match_by_name(self.column_names or ())
            self.column_names = list(schema.column_names)
        return schema.match_by_position(self.column_count)

    @functools.cached_property
    def sample(self) -> list[Row]:
        """Some rows as text, for inference."""
        key_texts = [value or "" for value in self._key_values.values()]
        rows = self._table.read_sample()
        if not self.is_text:
            self.source.first_rows = make_preview(map(",".join, [self.column_names or (), *rows[:PREVIEW_ROW_COUNT]]))
        return [[*row, *key_texts] for row in rows] if key_texts else rows

    def sample_column(self, position: int) -> list[str]:
        return [row[position] for row in self.sample if position < len(row)]

    def get_column_name(self, position: int) -> str | int:
        return roles.get_column_name(self.column_names, position)

    def log_columns(self) -> None:
        """Log which columns were chosen, unless their names make that obvious or further columns are read."""
        names = self.column_names
        has_further_roles = any(role not in self._request.roles for role in self.positions)
        if not names or has_further_roles:
            return
        if self.unread_positions or not has_conventional_names(names, self._request):
            choices = [f"{role} is column {names[position]!r}" for role, position in self.positions.items()]
            _log.info("%s", ", ".join(choices))

    def iterate_batches(self) -> Iterator[Batch]:
        """Yield the columns at `positions`, in batches that are not empty."""
        if not self.positions:
            return
        key_values = list(self._key_values.values())
        stored_positions = {}
        partition_keys = {}
        for role, position in self.positions.items():
            if position < self.stored_column_count:
                stored_positions[role] = position
            else:
                partition_keys[role] = key_values[position - self.stored_column_count]
        stored_positions = stored_positions or {_ROW_COUNT_ROLE: 0}
        converter = BatchConverter(
            format=self.source.format,
            separator=self._separator,
            column_names=self.column_names,
            positions=self.positions,
            partition_keys=partition_keys,
            options=self.options,
            sample_column=self.sample_column,
        )
        if isinstance(self._table, TextTable):
            yield from self._iterate_text_batches(self._table, stored_positions, converter)
            return
        for batch in self._table.iterate_batches(stored_positions, self.source):
            with self.locate_row_errors([batch]):
                converted_batch = converter.convert(batch)
            yield converted_batch

    def _iterate_text_batches(
        self, table: TextTable, positions: dict[str, int], converter: BatchConverter
    ) -> Iterator[Batch]:
        # Where pandas' header ",0,1" is repeated, only its empty first field distinguishes it from an edge.
        has_default_header = self.column_names == ["", *map(str, range(self.column_count - 1))]
        if "source" in positions and has_default_header and 0 not in positions.values():
            positions = positions | {roles.INDEX_ROLE: 0}
        integer_roles = () if self.options.text_ids else (*roles.ID_ROLES, "label")
        all_batches = table.iterate_batches(positions, converter.convert, self.skipped, integer_roles)
        batches = (batch for batch in all_batches if len(batch.lines))
        return verify_first_row_is_data(batches, self._request) if self._is_header_undecided else batches

    @contextlib.contextmanager
    def locate_row_errors(self, batches: list[Batch]) -> Iterator[None]:
        """Translate a `RowError` about the concatenated `batches` into an `InputError` that names the line."""
        try:
            yield
        except RowError as error:
            row = error.row
            for batch in batches:
                if row < len(batch.lines):
                    unit = "line" if self.source.format == "text" else "row"
                    raise InputError(f"{unit} {batch.first_line + batch.lines[row]:,}: {error}") from None
                row -= len(batch.lines)
            raise

    def parse_numbers(self, batches: list[Batch], role: str) -> Any:
        """Return a role's column over `batches`: `Times` for the role "time", and otherwise finite floats."""
        name = roles.describe_role(role, self.column_names)
        chunks = [chunk for batch in batches for chunk in batch.columns[role].chunks]
        with self.locate_row_errors(batches):
            column = join_number_chunks(chunks, name, self.options)
            if role == "time":
                return convert_to_times(column, self.options)
            if role == "weight":
                return parse_weights(column, self.options, self._separator)
            return parse_floats(column, name, self.options, self._separator)
