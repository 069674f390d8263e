"""Write and read the file of a link predictor. docs/link-predictor.md specifies the format."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fastgraph.errors import check_count
from fastgraph.features.encoding import VECTOR_WIDTH_MULTIPLE, Content, FeatureEncoder
from fastgraph.features.transfer import FeatureSchema
from fastgraph.graph import structure
from fastgraph.graph.graph import Graph
from fastgraph.graph.packing import pack_graph
from fastgraph.graph.unpacking import unpack_graph
from fastgraph.models.boosting import unpack_trees
from fastgraph.models.link_predictor.fitted_state import FeatureEncoding, Fitted, clip_budget
from fastgraph.models.link_predictor.negative_sampling import Mix
from fastgraph.models.link_predictor.pair_features import list_feature_names
from fastgraph.models.link_predictor.training_set import MIN_EDGE_COUNT
from fastgraph.protocols import PathLike
from fastgraph.storage.container import make_corruption_error, read_container, write_container

_CONTAINER_KIND = "link predictor"
_FORMAT_VERSION = 1
_SPARSE_ARRAY_DTYPES = {"data": np.float32, "indices": np.int64, "indptr": np.int64}

type _Arrays = Mapping[str, np.ndarray]
type _Metadata = Mapping[str, Any]


def write_predictor(
    path: PathLike, fitted: Fitted, encoding: FeatureEncoding | None, settings: Mapping[str, int | None]
) -> None:
    """Write a model that has `fitted.trees`. `settings` holds the constructor's `seed` and `budget`."""
    assert fitted.trees is not None
    graph_metadata, graph_arrays = pack_graph(fitted.graph)
    metadata = {
        "graph": graph_metadata,
        "settings": settings,
        "budget": fitted.budget,
        "mix": fitted.mix._asdict(),
        "discount": fitted.popularity_discount,
        "features": fitted.feature_names,
    }
    groups = {"graph": graph_arrays, "trees": {**fitted.trees._asdict(), "importances": fitted.feature_importances}}
    if fitted.content is not None:
        groups["content"] = {"values": fitted.content.values, "vectors": fitted.content.vectors}
        sparse_vectors = fitted.content.sparse_vectors
        if sparse_vectors is not None:
            metadata["sparse_columns"] = int(sparse_vectors.shape[1])
            groups["sparse"] = {
                name: getattr(sparse_vectors, name).astype(dtype) for name, dtype in _SPARSE_ARRAY_DTYPES.items()
            }
    if encoding is not None:
        metadata["feature_columns"] = encoding.schema.names
        groups["encoder"] = encoding.encoder._asdict()
    arrays = {f"{group}.{name}": array for group, members in groups.items() for name, array in members.items()}
    write_container(path, _CONTAINER_KIND, _FORMAT_VERSION, metadata, arrays)


def read_predictor(path: PathLike) -> tuple[Fitted, FeatureEncoding | None, dict[str, Any]]:
    """Return the arguments that `write_predictor` stored, after validating every size and index."""
    _, metadata, arrays, _ = read_container(path, _CONTAINER_KIND, _FORMAT_VERSION, allow_mapping=False)
    graph = unpack_graph(metadata.get("graph", {}), _select_group(arrays, "graph"), path)
    try:
        _validate_graph(graph)
        content = _read_content(arrays, metadata, graph)
        encoding = _read_encoding(arrays, metadata, content)
        feature_names = _read_feature_names(metadata, graph, content)
        fitted = Fitted(
            graph=graph,
            content=content,
            mix=_read_mix(metadata, graph),
            popularity_discount=_read_popularity_discount(metadata),
            budget=clip_budget(check_count("budget", metadata["budget"]), graph),
            feature_names=feature_names,
            trees=unpack_trees(_select_group(arrays, "trees"), len(feature_names)),
            feature_importances=arrays["trees.importances"].reshape(len(feature_names)),
        )
        settings = {name: metadata["settings"][name] for name in ("seed", "budget")}
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise make_corruption_error(path, str(error)) from None
    return fitted, encoding, settings


def _select_group(arrays: _Arrays, group: str) -> dict[str, np.ndarray]:
    """Return the arrays whose keys start with `group` and a dot, without that prefix."""
    prefix = f"{group}."
    return {key.removeprefix(prefix): array for key, array in arrays.items() if key.startswith(prefix)}


def _validate_graph(graph: Graph) -> None:
    """Raise `ValueError` unless `graph` has the invariants that the feature kernels rely on."""
    if graph.n_edges < MIN_EDGE_COUNT:
        raise ValueError(f"its graph has {graph.n_edges} edges")
    csr = graph.csr
    outgoing_entry_count = csr.indptr[graph.n_nodes]
    sources = structure.get_entry_rows(csr)[:outgoing_entry_count]
    targets = csr.indices[:outgoing_entry_count]
    rebuilt_csr, _ = structure.build_csr(sources, targets, graph.n_nodes, graph.directed)
    if not (np.array_equal(rebuilt_csr.indptr, csr.indptr) and np.array_equal(rebuilt_csr.indices, csr.indices)):
        raise ValueError("its graph's rows are not sorted, or do not list each edge at both endpoints")
    if not (np.isfinite(csr.weights) & (csr.weights >= 0)).all():
        raise ValueError("its graph has a weight that is negative or not finite")


def _read_content(arrays: _Arrays, metadata: _Metadata, graph: Graph) -> Content | None:
    dense_arrays = _select_group(arrays, "content")
    if not dense_arrays:
        return None
    for name, width_multiple in ("values", 1), ("vectors", VECTOR_WIDTH_MULTIPLE):
        array = dense_arrays[name]
        has_row_per_node = array.ndim == 2 and array.size > 0 and len(array) == graph.n_nodes
        has_valid_shape = has_row_per_node and array.shape[1] % width_multiple == 0
        if not (has_valid_shape and array.dtype == np.float32 and np.isfinite(array).all()):
            raise ValueError(
                f"content.{name}, {array.dtype} of shape {array.shape}, does not hold a finite float32 row of a "
                "valid width for each node"
            )
    return Content(dense_arrays["values"], dense_arrays["vectors"], _read_sparse_vectors(arrays, metadata, graph))


def _read_sparse_vectors(arrays: _Arrays, metadata: _Metadata, graph: Graph) -> csr_array | None:
    sparse_arrays = _select_group(arrays, "sparse")
    if not sparse_arrays:
        return None
    csr_arrays = tuple(sparse_arrays[name].astype(dtype, casting="no") for name, dtype in _SPARSE_ARRAY_DTYPES.items())
    column_count = check_count("sparse_columns", metadata["sparse_columns"])
    matrix = csr_array(csr_arrays, (graph.n_nodes, column_count))
    matrix.check_format(full_check=True)
    if np.any(np.diff(matrix.indptr) < 0) or not (matrix.has_canonical_format and np.isfinite(matrix.data).all()):
        raise ValueError("the sparse features are not sorted rows of finite numbers")
    return matrix


def _read_encoding(arrays: _Arrays, metadata: _Metadata, content: Content | None) -> FeatureEncoding | None:
    """Return the encoding, if one is stored. Its output must have the same layout as `content`."""
    encoder_arrays = _select_group(arrays, "encoder")
    if not encoder_arrays:
        return None
    encoder = FeatureEncoder(**encoder_arrays)
    column_names = metadata["feature_columns"]
    if content is None or encoder.scales.ndim != 1 or not all(np.isfinite(array).all() for array in encoder):
        raise ValueError("the feature encoder is not valid")
    column_count = len(encoder.scales)
    sample_content = encoder.encode_features(np.ones((1, column_count), np.float32))
    has_valid_names = column_names is None or len(column_names) == column_count
    if _get_layout(sample_content) != _get_layout(content) or not has_valid_names:
        raise ValueError("the feature encoder does not match the features")
    return FeatureEncoding(FeatureSchema(column_count, column_names), encoder)


def _get_layout(content: Content) -> list[tuple[int, np.dtype] | None]:
    """Return the width and the dtype of each matrix in `content`."""
    return [None if matrix is None else (matrix.shape[1], matrix.dtype) for matrix in content]


def _read_feature_names(metadata: _Metadata, graph: Graph, content: Content | None) -> list[str]:
    feature_names = list(metadata["features"])
    if not feature_names:
        raise ValueError("it has no features")
    known_names = list_feature_names(graph, content)
    for name in feature_names:
        if name not in known_names:
            raise ValueError(f"it uses the unknown feature {name!r}")
    return feature_names


def _read_mix(metadata: _Metadata, graph: Graph) -> Mix:
    mix = Mix(**{name: float(rate) for name, rate in metadata["mix"].items()})
    has_valid_rates = mix.uniform > 0 and all(0 <= rate < np.inf for rate in mix)
    has_unsupported_distribution = (mix.two_steps and graph.bipartite) or (mix.reverse and not graph.directed)
    if has_unsupported_distribution or not has_valid_rates:
        raise ValueError(f"it has the invalid negative sampling rates {mix}")
    return mix


def _read_popularity_discount(metadata: _Metadata) -> float:
    popularity_discount = float(metadata["discount"])
    if not 0 <= popularity_discount < np.inf:
        raise ValueError(f"it has the invalid discount {popularity_discount}")
    return popularity_discount
