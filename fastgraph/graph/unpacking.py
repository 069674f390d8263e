"""Read and validate a graph in the stored format of docs/format.md. `packing` writes it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fastgraph.coercion import columns
from fastgraph.execution.threads import run_ranges, split_range, use_shared_pool
from fastgraph.graph.events import Events
from fastgraph.graph.graph import Graph
from fastgraph.graph.ids.mapping import BipartiteIds, NodeIds, make_node_ids
from fastgraph.graph.ids.numbering import check_node_count
from fastgraph.graph.packing import CONTAINER_KIND, FORMAT_VERSION
from fastgraph.graph.structure import make_csr
from fastgraph.kernels.csr.arrays import Csr, is_in_range
from fastgraph.protocols import PathLike
from fastgraph.storage.container import make_corruption_error, read_container
from fastgraph.storage.mapping import find_mapped_file

type _Arrays = Mapping[str, np.ndarray]

_EDGE_ARRAY_PREFIXES = ("indptr", "indices", "weights", "events")
_INDICES_PER_TASK = 1 << 21


@use_shared_pool()
def open_graph(path: PathLike) -> Graph:
    """Open a stored graph, and record the file in its `origin`."""
    container = read_container(path, CONTAINER_KIND, FORMAT_VERSION)
    arrays = dict(container.arrays)
    for name, array in container.arrays.items():
        # Derived graphs and results share the ids without checking the file, so only the edges stay mapped.
        if _get_prefix(name) not in _EDGE_ARRAY_PREFIXES and find_mapped_file(array) is not None:
            arrays[name] = array.copy()
    graph = unpack_graph(container.meta, arrays, path)
    graph.origin.update(path=str(Path(path).resolve()), digest=container.digest)
    return graph


def unpack_graph(metadata: Mapping[str, Any], arrays: _Arrays, path: PathLike) -> Graph:
    """Return the graph over the output of `pack_graph`, without copying its edge arrays.

    Kernels check no bounds, so every size and index is validated here. A `CorruptFileError` names `path`.
    """
    try:
        ids = _unpack_ids(arrays)
        node_count = check_node_count(len(ids))
        directed = bool(metadata["directed"])
        weighted = bool(metadata["weighted"])
        csr = _unpack_csr(arrays, node_count, directed, weighted)
        attributes = {
            name: columns.as_objects(_unpack_column(arrays, f"attribute.{name}")) for name in metadata["attributes"]
        }
        events = _unpack_events(arrays, node_count, weighted) if "events.time" in arrays else None
        return Graph(csr, ids, directed, weighted, dict(metadata["cleaning"]), attributes, events)
    except (ValueError, KeyError, TypeError) as error:
        raise make_corruption_error(path, str(error)) from None


def _get_prefix(array_name: str) -> str:
    return array_name.partition(".")[0]


def _unpack_ids(arrays: _Arrays) -> NodeIds:
    if "left" not in map(_get_prefix, arrays):
        return make_node_ids(_unpack_column(arrays, "ids"))
    left_ids = make_node_ids(_unpack_column(arrays, "left"))
    right_ids = make_node_ids(_unpack_column(arrays, "right"))
    return BipartiteIds(left_ids, right_ids)


def _unpack_csr(arrays: _Arrays, node_count: int, directed: bool, weighted: bool) -> Csr:
    incoming = node_count if directed else 0
    indptr = _get_vector(arrays, "indptr", np.int64, node_count + incoming + 1)
    if node_count == 0 or indptr[0] != 0 or np.any(indptr[1:] < indptr[:-1]):
        raise ValueError("indptr has no rows, does not start at 0, or decreases")
    indices = _get_node_indices(arrays, "indices", node_count, indptr[-1])
    weights = _get_vector(arrays, "weights", np.float64, len(indices) if weighted else 0)
    return make_csr(indptr, indices, weights, incoming)


def _unpack_events(arrays: _Arrays, node_count: int, weighted: bool) -> Events:
    time = _get_vector(arrays, "events.time", np.float64)
    source = _get_node_indices(arrays, "events.source", node_count, len(time))
    target = _get_node_indices(arrays, "events.target", node_count, len(time))
    weight = _get_vector(arrays, "events.weight", np.float64, len(time) if weighted else 0)
    return Events(source, target, time, weight)


def _unpack_column(arrays: _Arrays, name: str) -> columns.Column:
    if name in arrays:
        return _get_vector(arrays, name, np.int64)
    if f"{name}.json" in arrays:
        values = json.loads(arrays[f"{name}.json"].tobytes())
        return columns.as_column(_convert_lists_to_tuples(values))
    text = columns.make_text_array(_get_vector(arrays, f"{name}.offsets", np.int64), arrays[f"{name}.text"])
    text.validate(full=True)
    return columns.as_column(text)


def _convert_lists_to_tuples(value: Any) -> Any:
    return tuple(map(_convert_lists_to_tuples, value)) if isinstance(value, list) else value


def _get_vector(arrays: _Arrays, name: str, dtype: type, length: int | None = None) -> np.ndarray:
    """Return `arrays[name]` if it is one-dimensional, and has this `dtype` and, if given, this `length`."""
    array = arrays[name]
    if array.dtype != dtype or array.ndim != 1 or length not in (None, len(array)):
        raise ValueError(f"{name} is {array.dtype} of shape {array.shape}")
    return array


def _get_node_indices(arrays: _Arrays, name: str, node_count: int, length: int) -> np.ndarray:
    """Return `arrays[name]` if it is a vector of `length` valid node indices."""
    array = _get_vector(arrays, name, np.int32, length)
    if not all(run_ranges(is_in_range, split_range(len(array), _INDICES_PER_TASK), array, node_count)):
        raise ValueError(f"{name} has a node index that is out of range")
    return array
