"""Read the partitions of an edge table with one schema, and build the graph."""

import dataclasses
import functools
import itertools
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from fastgraph.coercion import columns
from fastgraph.coercion.columns import Column
from fastgraph.coercion.times import Times, as_times
from fastgraph.errors import InputError
from fastgraph.execution.threads import map_in_threads
from fastgraph.graph.graph import Graph, build_graph_from_indices, check_kind
from fastgraph.graph.ids.mapping import BipartiteIds, NodeIds, gather_values
from fastgraph.graph.ids.numbering import factorize_ids
from fastgraph.graph.indexing import get_side_ids
from fastgraph.graph.pairs import Pairs
from fastgraph.graph.weights import as_weights
from fastgraph.io.format_detection import UNTYPED_FORMATS
from fastgraph.io.sources import Source, add_error_context, make_preview
from fastgraph.io.tables import values
from fastgraph.io.tables.batch import Batch
from fastgraph.io.tables.id_validation import validate_text_ids
from fastgraph.io.tables.inference import graph_kind
from fastgraph.io.tables.inference.declarations import apply_declarations
from fastgraph.io.tables.inference.endpoint_statistics import EndpointStatistics
from fastgraph.io.tables.inference.header import reject_count_line
from fastgraph.io.tables.options import TableOptions, is_column_requested
from fastgraph.io.tables.reader import TableReader
from fastgraph.io.tables.roles import ENDPOINT_ROLES
from fastgraph.io.tables.row_flags import FLAG_ROLE, RowFlag, apply_row_flag, find_row_flag
from fastgraph.io.tables.schema import TableRequest, TableSchema
from fastgraph.io.tables.typed import TypedTable

_VALUE_ROLES = ("weight", "time")
_GRAPH_OPTIONS = (*ENDPOINT_ROLES, *_VALUE_ROLES, "edge_label", "directed", "bipartite")
_PREVIEW_ROW_COUNT = 3
_MAX_SERIAL_CHUNK_COUNT = 2
_log = logging.getLogger("fastgraph")


type EdgeChunks = dict[str, list[Any]]
"""The chunks of the source, the target and optionally the weight and the time column, by role."""


@dataclasses.dataclass
class EdgeReader:
    """The arguments of `read_graph`, and the state that accumulates over the partitions. The first one sets `schema`.

    A reader with `is_trial` only checks a suggested reading, and logs nothing.
    """

    source: Any
    target: Any
    weight: Any
    time: Any
    edge_label: Any
    directed: bool | None
    bipartite: bool | None
    options: TableOptions
    is_trial: bool = False
    schema: TableSchema | None = None
    cleaning: Counter[str] = dataclasses.field(default_factory=Counter)

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Return a reader for keyword arguments of `read_graph`."""
        text_options = dict(options)
        graph_options = {name: text_options.pop(name, None) for name in _GRAPH_OPTIONS}
        return cls(**graph_options, options=TableOptions(**text_options))

    def make_trial_reader(self, options: Mapping[str, Any]) -> Self:
        """Return a new reader with the arguments of this one, updated by `options`."""
        arguments = {name: getattr(self, name) for name in _GRAPH_OPTIONS} | dataclasses.asdict(self.options)
        return dataclasses.replace(self.from_options(arguments | dict(options)), is_trial=True)

    def __post_init__(self) -> None:
        self._statistics = EndpointStatistics()
        self._has_further_columns = False
        self._error_context: tuple[str, Sequence[str]] = ("", ())  # The first partition's name and preview.

    def iterate_chunks(
        self,
        source: Source,
        key_values: Mapping[str, str | None],
        is_streamed: bool = False,
        typed_table: TypedTable | None = None,
    ) -> Iterator[EdgeChunks]:
        """Yield a partition's columns: for each batch if `is_streamed`, and otherwise all at once.

        When they are parsed all at once, one notation of numbers and dates applies to the whole partition.
        """
        reader = TableReader(source, self._make_request(), self.options, self.schema, key_values, typed_table)
        if reader.schema is None:
            return
        flag = self._prepare_reader(reader)
        value_roles = [role for role in _VALUE_ROLES if role in reader.positions]
        all_batches = reader.iterate_batches()
        batch_groups = ([batch] for batch in all_batches) if is_streamed else [list(all_batches)]
        row_count = 0
        for batches in batch_groups:
            if flag:
                batches = self._apply_flag(reader, flag, batches)
            for batch in batches:
                row_count += len(batch.lines)
                self._collect_statistics(batch)
            if batches:
                endpoints = {role: [batch.columns[role] for batch in batches] for role in ENDPOINT_ROLES}
                yield endpoints | {role: [reader.parse_numbers(batches, role)] for role in value_roles}
        self._record_cleaning(reader, row_count)

    def _make_request(self) -> TableRequest:
        """Return the columns to look for. A weight or a time is read only if it is requested."""
        roles = {"source": self.source, "target": self.target}
        for role in _VALUE_ROLES:
            column = getattr(self, role)
            if is_column_requested(column) and column != "":
                roles[role] = column
        return TableRequest(roles, bipartite=False if self.directed else self.bipartite)

    def _prepare_reader(self, reader: TableReader) -> RowFlag | None:
        """Add the recorded columns and the flag column to `reader`, and return the flag. This may set `schema`."""
        self._add_recorded_roles(reader)
        is_bipartite = self.schema is not None and self.schema.bipartite
        flag = find_row_flag(reader, self.edge_label, use_direction=self.directed is not False and not is_bipartite)
        if self.schema is None:
            self.schema = self._infer_schema(reader, flag)
            self._has_further_columns = reader.column_count > 2
            self._error_context = (reader.source.name, reader.source.first_rows)
            if not self.is_trial:
                reader.log_columns()
        if flag is None or (flag.meaning == "direction" and self.schema.bipartite):
            return None
        reader.positions[FLAG_ROLE] = flag.position
        return flag

    def _add_recorded_roles(self, reader: TableReader) -> None:
        """Select the weight and time columns that fastgraph recorded in the file, unless an option overrides them."""
        for role in _VALUE_ROLES:
            if getattr(self, role) is not None or role not in reader.recorded_options or role in reader.positions:
                continue
            if self.schema is not None:
                raise InputError(
                    "only some partitions record weights or times; pass weight= and time=, or False for none"
                )
            if reader.column_names:
                reader.positions[role] = reader.column_names.index(reader.recorded_options[role])

    def _infer_schema(self, reader: TableReader, flag: RowFlag | None) -> TableSchema:
        """Add the graph kind to the first partition's schema: from the options, its metadata or its declarations."""
        assert reader.schema is not None
        directed = self.directed
        bipartite = self.bipartite
        if directed is None and bipartite is None:
            directed = reader.recorded_options.get("directed")
            bipartite = reader.recorded_options.get("bipartite")
        schema = dataclasses.replace(
            reader.schema, positions=dict(reader.positions), directed=directed, bipartite=bipartite
        )
        gephi_types = reader.sample_column(flag.position) if flag and flag.meaning == "direction" else []
        return apply_declarations(schema, reader.comments, gephi_types)

    def _record_cleaning(self, reader: TableReader, row_count: int) -> None:
        assert self.schema is not None
        self.cleaning.update({f"{reason} skipped": count for reason, count in reader.skipped.items() if count > 0})
        if self.schema.directed is None and reader.comments and "Directed graph" in reader.comments[0]:
            # This is only a note, because SNAP writes that comment above undirected graphs too.
            self.cleaning["edges read without direction (directed=True keeps it)"] += row_count
        if reader.unread_positions and self.weight is None:
            self.cleaning["other columns ignored (weight= reads one as weights)"] = len(reader.unread_positions)

    def _apply_flag(self, reader: TableReader, flag: RowFlag, batches: list[Batch]) -> list[Batch]:
        assert self.schema is not None
        name = reader.get_column_name(flag.position)
        edge_batches = []
        for batch in batches:
            with reader.locate_row_errors([batch]):
                edge_batches += apply_row_flag(batch, flag, name, bool(self.schema.directed), reader.skipped)
        return [batch for batch in edge_batches if len(batch.lines)]

    def _collect_statistics(self, batch: Batch) -> None:
        """Add `batch` to the evidence for `resolve_kind`, if it will need any."""
        schema = self.schema
        assert schema is not None
        if schema.bipartite is not None and not self._can_have_count_line(schema):
            return
        endpoints = [batch.columns["source"], batch.columns["target"]]
        name, first_rows = self._error_context
        if not first_rows:  # A typed table has no lines of text to show in an error.
            header = [schema.get_column("source"), schema.get_column("target")]
            rows = zip(*(columns.as_objects(column[:_PREVIEW_ROW_COUNT]) for column in endpoints), strict=True)
            self._error_context = name, make_preview(f"{source},{target}" for source, target in [header, *rows])
        if self.infers_id_type and self._statistics.is_integer:
            endpoints = list(map(values.parse_whole_floats, endpoints))
        self._statistics.add_rows(*endpoints)

    def _can_have_count_line(self, schema: TableSchema) -> bool:
        return schema.format == "text" and not schema.column_names and self.options.header is None

    @property
    def infers_id_type(self) -> bool:
        """Whether text such as "2.0" becomes integers. A typed format's text stays text."""
        return self.schema is not None and self.schema.format in UNTYPED_FORMATS and not self.options.text_ids

    @property
    def may_be_bipartite(self) -> bool:
        """Whether the distinct ids of each endpoint column are needed separately."""
        assert self.schema is not None
        return graph_kind.may_be_bipartite(self.schema)

    def resolve_kind(self, sides: Sequence[NodeIds] = ()) -> TableSchema:
        """Complete the schema after all rows are read. If `may_be_bipartite`, `sides` has each one's distinct ids."""
        assert self.schema is not None
        try:
            if self._can_have_count_line(self.schema):
                reject_count_line(self._statistics)
            self.schema = graph_kind.resolve_kind(self.schema, self._statistics, sides, self._has_further_columns)
        except InputError as error:
            add_error_context(error, *self._error_context)
            raise
        if self.schema.bipartite and self.bipartite is None and not self.is_trial:
            _log.info("the columns hold two kinds of node, so the graph is bipartite (bipartite=False undoes that)")
        return self.schema

    def build_graph(self, chunks: EdgeChunks) -> Graph:
        """Build the graph from all of its `chunks`, which this empties to free their memory."""
        ids, pairs = self._index_endpoints(chunks)
        graph = self.build_indexed_graph(ids, pairs, chunks)
        if not self.options.text_ids:
            for side_ids in set(get_side_ids(graph)):
                validate_text_ids(side_ids)
        return dataclasses.replace(graph, cleaning={**self.cleaning, **graph.cleaning})

    def build_indexed_graph(self, ids: NodeIds, pairs: Pairs, chunks: EdgeChunks) -> Graph:
        """Build the graph of `pairs`, with the weights and times that this removes from `chunks`."""
        assert self.schema is not None
        weights = as_weights(np.concatenate(chunks.pop("weight")), pairs.size) if "weight" in chunks else None
        times = as_times(Times.concatenate(chunks.pop("time")), pairs.size) if "time" in chunks else None
        directed = bool(self.schema.directed)
        check_kind(directed, bool(self.schema.bipartite))
        return build_graph_from_indices(pairs, ids, directed, weights, times, merge_mirrors=True)

    def _index_endpoints(self, chunks: EdgeChunks) -> tuple[NodeIds, Pairs]:
        """Remove the endpoints from `chunks`, resolve the graph kind, and return the ids and the edges' indices."""
        sources, targets = self._join_endpoints(chunks.pop("source"), chunks.pop("target"))
        if self.infers_id_type:
            sources, targets = self._parse_float_ids(sources, targets)
        if self.may_be_bipartite:
            return self.index_sides(sources, targets, values.join_ids)
        self.resolve_kind()
        ids, indices = factorize_ids(sources, targets)
        return ids, Pairs(*indices)

    def _join_endpoints(self, source_chunks: list[Column], target_chunks: list[Column]) -> list[Column]:
        """Concatenate each endpoint column. In one id space, text in either column makes both text."""
        has_text = not all(map(columns.is_integer, itertools.chain(source_chunks, target_chunks)))
        force_text = self.options.text_ids or (has_text and not self.may_be_bipartite)
        join = functools.partial(values.join_ids, force_text=force_text)
        if len(source_chunks) <= _MAX_SERIAL_CHUNK_COUNT:
            return [join(source_chunks), join(target_chunks)]
        return map_in_threads(join, [source_chunks, target_chunks])

    def _parse_float_ids(self, sources: Column, targets: Column) -> list[Column]:
        """Convert ids such as "2.0" to integers. In one id space, that applies to both columns or to neither."""
        parsed_columns = [values.parse_whole_floats(sources), values.parse_whole_floats(targets)]
        if self.may_be_bipartite or all(map(columns.is_integer, parsed_columns)):
            return parsed_columns
        return [sources, targets]

    def index_sides(
        self, sources: Column, targets: Column, concatenate: Callable[[list[Column]], Column]
    ) -> tuple[NodeIds, Pairs]:
        """Factorize each endpoint column separately, and resolve the graph kind from their distinct ids.

        If they are one id space, only the distinct ids are joined, by `concatenate`, and factorized again.
        """
        left, (source_indices,) = factorize_ids(sources)
        right, (target_indices,) = factorize_ids(targets)
        if self.resolve_kind([left, right]).bipartite:
            target_indices += len(left)
            return BipartiteIds(left, right), Pairs(source_indices, target_indices)
        ids, (merged_indices,) = factorize_ids(concatenate([left.column, right.column]))
        return ids, Pairs(
            gather_values(merged_indices[: len(left)], source_indices),
            gather_values(merged_indices[len(left) :], target_indices),
        )
