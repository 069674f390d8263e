"""Write a graph as a table of edges, with the options that are needed to read it back."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fastgraph.execution.threads import split_range
from fastgraph.graph import structure
from fastgraph.graph.graph import Graph
from fastgraph.graph.pair_sampling import get_edges_by_rank

_METADATA_KEY = b"fastgraph.read_options"
_OPTION_NAMES = ("directed", "bipartite", "weight", "time")
_BATCH_ROW_COUNT = 1 << 20


def make_pair_columns(graph: Graph, source: np.ndarray, target: np.ndarray) -> dict[str, Any]:
    """Return the ids of the node indices `source` and `target` as Arrow columns."""
    return {"source": graph.ids.to_arrow(source), "target": graph.ids.to_arrow(target)}


def iterate_edge_batches(graph: Graph) -> Iterator[dict[str, Any]]:
    """Yield at least one batch of edge columns. A graph with times has a row for each event, so that none is lost."""
    row_count = len(graph.events.time) if graph.events else graph.n_edges
    for start, stop in split_range(row_count, _BATCH_ROW_COUNT) or [(0, 0)]:
        if graph.events:
            source, target, time, weight = (column[start:stop] for column in graph.events)
        else:
            source, target = get_edges_by_rank(graph, np.arange(start, stop))
            if graph.weighted:
                weight = graph.csr.weights[structure.find_entries(graph.csr, source, target)]
        batch = make_pair_columns(graph, source, target)
        if graph.weighted:
            batch["weight"] = weight
        if graph.events:
            batch["time"] = time
        yield batch


def get_read_options(graph: Graph) -> dict[str, Any]:
    """Return the options with which `read_graph` rebuilds `graph` from its table of edges."""
    options = {
        "directed": graph.directed,
        "bipartite": graph.bipartite,
        "weight": "weight" if graph.weighted else None,
        "time": "time" if graph.events is not None else None,
    }
    return {name: value for name, value in options.items() if value}


def encode_read_options(graph: Graph) -> dict[bytes, str]:
    """Return `get_read_options(graph)` as Parquet metadata."""
    return {_METADATA_KEY: json.dumps(get_read_options(graph))}


def decode_read_options(metadata: Mapping[bytes, bytes] | None, column_names: list[str]) -> dict[str, Any]:
    """Return the recorded options, except for columns that another program has since removed."""
    options = json.loads((metadata or {}).get(_METADATA_KEY, b"{}"))
    return {name: options[name] for name in _OPTION_NAMES if options.get(name) in (True, *column_names)}
