"""The protocols that users' objects implement, and the type aliases of the public signatures."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import IO, Any, Protocol, TypeIs

import numpy as np
from numpy.typing import ArrayLike, NDArray

type NodeId = Hashable
"""An integer, a string or any other hashable value that identifies a node."""
type PathLike = str | os.PathLike[str]
type FileLike = PathLike | IO[bytes] | IO[str]
"""A file, a directory of partitions, a glob pattern, "-" for standard input, or a file object."""
type ColumnKey = str | int
"""A column's name in any letter case, or its position from 0."""


class TableLike(Protocol):
    """A pandas or polars frame, an Arrow table, or any other object that exports an Arrow stream."""

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...


class SparseMatrix(Protocol):
    """A SciPy sparse array or matrix."""

    def tocsr(self) -> Any: ...


type NodesLike = Iterable[NodeId] | NDArray[Any]
type PairsLike = Iterable[Iterable[NodeId]] | NDArray[Any] | TableLike
"""An (m, 2) array of ids, a two-column table, or an iterable of pairs."""
type LabelsLike = Mapping[Any, Hashable] | ArrayLike | TableLike
"""`{node: class}`, a pandas Series, a table with a node column, or an array in the order of `graph.nodes`."""
type FeaturesLike = Mapping[Any, ArrayLike] | ArrayLike | SparseMatrix | TableLike
"""`{node: row}`, a table with a node column, or a dense or sparse matrix in the order of `graph.nodes`."""


class DaskClient(Protocol):
    """A `dask.distributed.Client`."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any: ...

    def nthreads(self) -> Any: ...


class LinkScorer(Protocol):
    """A fitted model that scores pairs of nodes. It is accepted wherever a link method is."""

    def score_pairs(self, pairs: NDArray[Any], /) -> ArrayLike:
        """Return a number for each row of the (m, 2) array of ids `pairs`. A higher one means a likelier link."""


class TrainableLinkScorer(LinkScorer, Protocol):
    """A `LinkScorer` that an evaluation fits on each training graph."""

    def fit(self, graph: Any, /) -> object:
        """Train on `graph`. An evaluation that was given node features also passes `features=`."""


class NodeClassifier(Protocol):
    """A function that `evaluate_labels` accepts as its method."""

    def __call__(self, graph: Any, known: Mapping[Any, Hashable], /) -> object:
        """Return a class for each node, given the classes in `known`."""


class Classifier(Protocol):
    """A scikit-learn classifier with `predict_proba` or `decision_function`."""

    def fit(self, features: Any, classes: NDArray[np.integer], /) -> object: ...


def is_link_scorer(value: object) -> TypeIs[LinkScorer]:
    """Return whether `value` is a `LinkScorer`. Unlike `isinstance`, this accepts a proxy that uses `__getattr__`."""
    return hasattr(value, "score_pairs")


def is_trainable_link_scorer(value: object) -> TypeIs[TrainableLinkScorer]:
    return is_link_scorer(value) and hasattr(value, "fit")
