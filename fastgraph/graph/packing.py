"""Write a graph in the stored format of docs/format.md. `unpacking` reads it."""

import json
from typing import Any

import numpy as np

from fastgraph.coercion import columns
from fastgraph.errors import InputError
from fastgraph.graph.base import GraphData
from fastgraph.graph.ids.mapping import BipartiteIds, NodeIds
from fastgraph.protocols import PathLike
from fastgraph.storage.container import write_container

CONTAINER_KIND = "graph"
FORMAT_VERSION = 1


def save_graph(graph: GraphData, path: PathLike) -> None:
    metadata, arrays = pack_graph(graph)
    write_container(path, CONTAINER_KIND, FORMAT_VERSION, metadata, arrays)


def pack_graph(graph: GraphData) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the JSON metadata and the named arrays from which `unpack_graph` restores `graph`."""
    metadata = {
        "directed": graph.directed,
        "weighted": graph.weighted,
        "cleaning": dict(graph.cleaning),
        "attributes": list(graph.attributes),
    }
    arrays = {"indptr": graph.csr.indptr, "indices": graph.csr.indices, "weights": graph.csr.weights}
    arrays |= _pack_ids(graph.ids)
    for name, values in graph.attributes.items():
        arrays |= _pack_column(f"attribute.{name}", columns.as_column(values))
    if graph.events is not None:
        arrays |= {f"events.{name}": values for name, values in graph.events._asdict().items()}
    return metadata, arrays


def _pack_ids(ids: NodeIds) -> dict[str, np.ndarray]:
    if isinstance(ids, BipartiteIds):
        return _pack_column("left", ids.left.column) | _pack_column("right", ids.right.column)
    return _pack_column("ids", ids.column)


def _pack_column(name: str, column: columns.Column) -> dict[str, np.ndarray]:
    """Encode integers as int64, strings as Arrow's offsets and bytes, and other values as JSON."""
    if columns.is_integer(column):
        return {name: column.astype(np.int64, copy=False)}
    if columns.is_text(column):
        offsets, data = columns.get_text_buffers(column.cast("large_string").combine_chunks())
        return {f"{name}.offsets": offsets - offsets[0], f"{name}.text": data[offsets[0] : offsets[-1]]}
    json_text = json.dumps(column.tolist(), default=_convert_numpy_number)
    return {f"{name}.json": np.frombuffer(json_text.encode(), np.uint8)}


def _convert_numpy_number(value: object) -> Any:
    """Convert a value that `json` cannot encode. Only NumPy's numbers are supported."""
    if not isinstance(value, np.number):
        raise InputError(f"the id {value!r} cannot be stored: ids must be numbers, text or tuples of these")
    return value.item()
