"""Read text formats with a line for each node: adjacency lists, SIF and METIS; and the two rows of an `edge_index`."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastgraph.coercion import columns
from fastgraph.coercion.column_names import find_named_pairs
from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph, build_graph_from_columns
from fastgraph.graph.ids.numbering import factorize_ids
from fastgraph.io.format_detection import is_metis_header
from fastgraph.io.formats.graph_request import GraphRequest, validate_node_count
from fastgraph.io.sources import PREVIEW_ROW_COUNT, Source, describe_decoding_error, make_preview
from fastgraph.io.tables import values
from fastgraph.io.tables.inference.endpoint_statistics import EndpointStatistics
from fastgraph.io.tables.inference.graph_kind import validate_single_id_space

_MAX_REPORTED_ROW_COUNT = 5


class _Tokens(NamedTuple):
    """The fields of all lines, and for each field its line and its position in that line."""

    texts: pa.ChunkedArray
    lines: np.ndarray
    positions: np.ndarray


def _split_tokens(source: Source, text: str, separator_pattern: str, comment_pattern: str) -> _Tokens:
    if "\0" in text:
        raise InputError(describe_decoding_error(source.encoding))
    lines = pc.list_flatten(pc.split_pattern_regex(pa.array([text], pa.large_string()), r"\r\n?|\n"))
    source.first_rows = make_preview(lines[:PREVIEW_ROW_COUNT].to_pylist())
    lines = pc.replace_substring_regex(lines, comment_pattern, "")
    fields = pc.split_pattern_regex(lines, separator_pattern)
    texts = pc.ascii_trim_whitespace(pc.list_flatten(fields))
    is_present = pc.binary_length(texts).to_numpy() > 0
    line_indices = pc.list_parent_indices(fields).to_numpy()[is_present]
    first_token_indices = line_indices.searchsorted(line_indices)
    positions = np.arange(len(line_indices)) - first_token_indices
    return _Tokens(pa.chunked_array([texts.filter(is_present)]), line_indices, positions)


def _build_graph(tokens: _Tokens, is_target: np.ndarray, request: GraphRequest) -> Graph:
    """Join the first token of each line to that line's targets. A line without targets is an isolated node."""
    request.reject_weights()
    is_source = tokens.positions == 0
    line_ids = values.join_ids([tokens.texts.filter(is_source)], force_text=True)
    targets = values.join_ids([tokens.texts.filter(is_target)], force_text=True)
    if not request.options.text_ids:
        integer_columns = [values.as_integers(line_ids), values.as_integers(targets)]
        if request.bipartite or all(map(columns.is_integer, integer_columns)):
            line_ids, targets = integer_columns
    sources = line_ids.take(is_source.cumsum()[is_target] - 1)
    if request.bipartite is None and len(sources):
        statistics = EndpointStatistics()
        statistics.add_rows(sources, targets)
        validate_single_id_space(statistics, request.directed, requires_loops=True)
    nodes: Any
    if request.bipartite:
        nodes = (factorize_ids(line_ids)[0].column, factorize_ids(targets)[0].column)
    else:
        nodes = factorize_ids(line_ids, targets)[0].column
    return build_graph_from_columns(sources, targets, nodes, None, bool(request.directed), bool(request.bipartite))


def _make_separator_pattern(separator: str | None) -> str:
    if separator is None:
        return r"[ \t\xa0,;]+|:\s|:$"
    return r"[ \t]+" if separator == " " else rf"\Q{separator}\E"


def read_adjacency_list(source: Source, request: GraphRequest) -> Graph:
    """Read lines of a node and its neighbors. The node may end with a colon."""
    separator_pattern = _make_separator_pattern(request.options.sep)
    tokens = _split_tokens(source, source.read_text(), separator_pattern, comment_pattern=r"(^|\s)#.*|^%.*")
    return _build_graph(tokens, tokens.positions > 0, request)


def _is_sif_header(line: str) -> bool:
    """Return whether the first and third fields have conventional endpoint names, such as "source" and "target"."""
    named_pairs = find_named_pairs(line.split()[:3])
    return any(pair.rank == 0 and pair.source == 0 and pair.target == 2 for pair in named_pairs)


def read_sif(source: Source, request: GraphRequest) -> Graph:
    """Read Cytoscape's lines of a node, a relation and its targets. If the file has a tab, only tabs separate."""
    text = source.read_text()
    first_line, line_end, other_lines = text.partition("\n")
    has_header = _is_sif_header(first_line) if request.options.header is None else request.options.header
    if has_header:
        text = line_end + other_lines  # The empty line keeps the line numbers.
    separator_pattern = r"\t+" if "\t" in text else r"[ \xa0]+"
    tokens = _split_tokens(source, text, separator_pattern, comment_pattern=r"^#.*")
    has_two_fields = np.bincount(tokens.lines) == 2
    if has_two_fields.any():
        raise InputError(
            f"line {has_two_fields.argmax() + 1:,} has two fields, but SIF has a node, a relation and a target; "
            "for a table of edges, pass format='text'"
        )
    return _build_graph(tokens, tokens.positions > 1, request)


def read_edge_index(source: Source, request: GraphRequest) -> Graph:
    """Read a row of sources and a row of targets."""
    request.reject_weights()
    tokens = _split_tokens(source, source.read_text(), r"[ \t,;]+", comment_pattern=r"^#.*")
    row_lengths = np.unique_counts(tokens.lines).counts
    if len(row_lengths) != 2 or row_lengths[0] != row_lengths[1]:
        first_lengths = row_lengths[:_MAX_REPORTED_ROW_COUNT].tolist()
        raise InputError(f"an edge_index has two rows of equal length, but the first rows have {first_lengths} fields")
    ids = tokens.texts if request.options.text_ids else values.as_integers(tokens.texts)
    edge_count = row_lengths[0]
    return build_graph_from_columns(
        ids[:edge_count], ids[edge_count:], directed=bool(request.directed), bipartite=bool(request.bipartite)
    )


class _MetisHeader(NamedTuple):
    """The first line of a METIS file. Each other line starts with `node_field_count` sizes and node weights."""

    node_count: int
    edge_count: int
    node_field_count: int
    has_edge_weights: bool


def _parse_metis_header(fields: list[str]) -> _MetisHeader:
    """Parse `n m [fmt [ncon]]`. The digits of `fmt` declare node sizes, `ncon` node weights, and edge weights."""
    if not is_metis_header(fields):
        raise InputError(
            "a METIS file starts with its node count and edge count; for a table of edges, pass format='text'"
        )
    format_code = int(fields[2]) if len(fields) > 2 else 0
    node_weight_count = int(fields[3]) if len(fields) > 3 else 1
    has_sizes, has_node_weights, has_edge_weights = (digit == "1" for digit in f"{format_code:03}"[-3:])
    node_field_count = has_sizes + has_node_weights * node_weight_count
    return _MetisHeader(int(fields[0]), int(fields[1]), node_field_count, has_edge_weights)


def read_metis(source: Source, request: GraphRequest) -> Graph:
    """Read a header, then the neighbors of nodes 1 to n. Node sizes and node weights are skipped."""
    lines = [line for line in source.read_text().splitlines() if not line.startswith("%")]
    header = _parse_metis_header(lines[0].split() if lines else [])
    tokens = _split_tokens(source, "\n".join(lines[1:]), r"\s+", comment_pattern="^$")
    numbers = values.as_integers(tokens.texts)
    if not columns.is_integer(numbers):
        raise InputError("a METIS file holds only integers, and this file has other text")

    fields_per_neighbor = 2 if header.has_edge_weights else 1
    list_positions = tokens.positions - header.node_field_count
    is_in_list = list_positions >= 0
    neighbor_tokens = np.flatnonzero(is_in_list & (list_positions % fields_per_neighbor == 0))
    neighbor_count = len(neighbor_tokens)
    if neighbor_count != 2 * header.edge_count or np.count_nonzero(is_in_list) != neighbor_count * fields_per_neighbor:
        raise InputError(
            f"the METIS header declares {header.edge_count:,} edges, "
            f"but the lines list {neighbor_count:,} neighbors, not twice that"
        )
    sources = tokens.lines[neighbor_tokens] + 1
    targets = numbers[neighbor_tokens]
    if neighbor_count and (targets.min() < 1 or max(targets.max(), sources.max()) > header.node_count):
        raise InputError(f"the METIS header declares the nodes 1 to {header.node_count:,}, but the lines use others")
    validate_node_count(header.node_count, len(lines))

    if request.bipartite:
        raise InputError("a METIS file has one id space, so bipartite=True does not apply")
    if not header.has_edge_weights:
        request.reject_weights()
    weights = numbers[neighbor_tokens + 1] if header.has_edge_weights and request.weight is not False else None
    nodes = np.arange(1, header.node_count + 1)
    return build_graph_from_columns(sources, targets, nodes, weights, bool(request.directed))
