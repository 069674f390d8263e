"""Digest a job's inputs identically in every process, so that a resumed job recognizes its own partitions.

The digests are stored in job manifests, so every byte that reaches the hash is part of the job format. Pickles cannot
be hashed instead, because they vary with object identity and hash order.
"""

import types
from collections.abc import Buffer, Iterator, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
import xxhash

_STORED_MODULES = {
    "LinkPredictor": "fastgraph.learned.predictor",
    "Method": "fastgraph.links.methods",
    "PairFeatures": "fastgraph.learned.pair_features",
    "Request": "fastgraph.links.ranking",
}
"""The module that version 1 of the job format gives each class that is digested by its attributes.

The digests in stored manifests also depend on the names and the order of these classes' attributes, and on the names of
the named tuples that they hold.
"""
_PICKLE_PROTOCOL = 4


@runtime_checkable
class _HasFingerprintParts(Protocol):
    def _get_fingerprint_parts(self) -> Sequence[Any]:
        """Return the values that determine the object's results. Only these are digested."""


def compute_fingerprint(value: object) -> str:
    """Return a 128-bit hexadecimal digest of `value` and of everything that it contains."""
    digest = xxhash.xxh3_128()
    for chunk in _serialize_value(value):
        digest.update(chunk)
        digest.update(b"\0")
    return digest.hexdigest()


def _serialize_value(value: object, ancestor_ids: tuple[int, ...] = ()) -> Iterator[Buffer]:
    """Yield the bytes that represent `value`. `ancestor_ids` are the `id`s of the objects that contain it."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield repr((value.dtype, value.shape)).encode()
        yield np.ascontiguousarray(value).ravel().view(np.uint8)
    elif isinstance(value, type) and value.__module__.startswith("fastgraph.") and value.__name__ in _STORED_MODULES:
        yield f"<class '{_STORED_MODULES[value.__name__]}.{value.__name__}'>".encode()
    elif isinstance(value, str | bytes | int | float | np.generic | type | types.ModuleType | None):
        yield repr(value).encode()
    elif isinstance(value, types.FunctionType):
        # The name suffices: only library functions inside a built-in model are digested, never a user's function.
        yield f"{value.__module__}.{value.__qualname__}".encode()
    elif isinstance(value, set | frozenset):
        yield repr(sorted(map(compute_fingerprint, value))).encode()
    elif id(value) in ancestor_ids:  # A reference cycle.
        yield f"outer {ancestor_ids.index(id(value))}".encode()
    else:
        children = _list_children(value)
        yield f"{type(value).__name__} {len(children)}".encode()
        for child in children:
            yield from _serialize_value(child, (*ancestor_ids, id(value)))


def _list_children(value: object) -> Sequence[Any]:
    """Return the values that make up a container or another composite object."""
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, _HasFingerprintParts):
        return value._get_fingerprint_parts()
    if hasattr(value, "to_numpy") or isinstance(value, np.ndarray):
        array = np.asarray(value)
        return [repr(array.tolist()) if array.dtype == object else array]
    pickled_state = value.__reduce_ex__(_PICKLE_PROTOCOL)[1:]  # Without the callable that reconstructs the object.
    return [tuple(item) if isinstance(item, Iterator) else item for item in pickled_state]
