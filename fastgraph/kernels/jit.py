"""The compilation policy of all kernels, and their on-disk cache.

A kernel is serial, releases the GIL and allocates nothing. Numba's reference counting is disabled, so threads that
slice one array never contend for its counter, and NumPy owns all memory. A kernel compiles once for each combination
of dtypes. Its inputs are typed as read-only, so memory-mapped and ordinary arrays share the machine code.

In a kernel, `index + 0` widens an int32 index to int64, so that a variable or an inlined function has a single type.
"""

import contextlib
import functools
import hashlib
import inspect
import itertools
import logging
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, cast

import numba
from numba.core import caching, compiler
from numpy.typing import NDArray

from fastgraph.directories import get_cache_directory

Array = NDArray[Any]
"""A contiguous array that the kernel only reads."""
Strided = Annotated[NDArray[Any], "strided"]
"""An array of any strides that the kernel only reads."""
Out = Annotated[NDArray[Any], "out"]
"""A contiguous array that the kernel writes."""
Lanes = tuple[int, ...]
"""A vector width, passed as a tuple of that length so that it is a compile-time constant."""

_NUMBA_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SCALAR_TYPES = {int: numba.int64, float: numba.float64, bool: numba.boolean}
_ARRAY_ANNOTATIONS = (Array, Strided, Out)
_KERNEL_DIRECTORY = Path(__file__).parent
_KERNEL_IMPORT_PATTERN = re.compile(
    r"^ *(?:from|import) fastgraph\.kernels\.?(?P<module>[\w.]*)(?: import (?P<names>\([^)]*\)|.*))?", re.MULTILINE
)
_CACHE_DIGEST_LENGTH = 20
_CACHE_KEY = 0
"""Each cache file holds a single compilation, so the key inside the file is a constant."""
_log = logging.getLogger("fastgraph.compile")


def inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, to be inlined into them."""
    return cast(Function, numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_NUMBA_OPTIONS))


def slicing_inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile an inlined function that returns a slice.

    Without reference counting, Numba must inline such a function before type inference.
    """
    return cast(Function, numba.njit(function, inline="always", **_NUMBA_OPTIONS))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` at its first call, with the types that its annotations describe."""
    annotations = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
    array_indices = [index for index, annotation in enumerate(annotations) if annotation in _ARRAY_ANNOTATIONS]
    lanes_indices = [index for index, annotation in enumerate(annotations) if annotation == Lanes]
    dispatchers: dict[tuple[Any, ...], Callable[..., Any]] = {}

    def get_dispatcher(arguments: tuple[Any, ...]) -> Callable[..., Any]:
        key = (*[arguments[index].dtype for index in array_indices], *[arguments[index] for index in lanes_indices])
        if key not in dispatchers:
            # `bind_kernel` omits the trailing scalars, whose annotations determine their types.
            annotated_arguments = itertools.zip_longest(annotations, arguments)
            signature = tuple(_infer_numba_type(annotation, argument) for annotation, argument in annotated_arguments)
            dispatchers[key] = _compile_kernel(function, signature)
        return dispatchers[key]

    @functools.wraps(function)
    def call_kernel(*arguments: Any) -> Any:
        return get_dispatcher(arguments)(*arguments)

    call_kernel.get_dispatcher = get_dispatcher  # type: ignore[attr-defined]
    return cast(Function, call_kernel)


def bind_kernel(kernel_function: Any, *arguments: Any) -> Callable[..., Any]:
    """Return a `@kernel` function with all but its trailing scalar arguments bound.

    Calling the result skips the lookup by dtype, which matters for calls that take about a microsecond.
    """
    return functools.partial(kernel_function.get_dispatcher(arguments), *arguments)


def _infer_numba_type(annotation: Any, argument: Any) -> Any:
    if annotation in _SCALAR_TYPES:
        return _SCALAR_TYPES[annotation]
    numba_type = numba.typeof(argument)
    if annotation in _ARRAY_ANNOTATIONS:
        return numba_type.copy(layout="A" if annotation == Strided else "C", readonly=annotation != Out)
    return numba_type


def _compile_kernel(function: Callable[..., Any], signature: tuple[Any, ...]) -> Any:
    dispatcher = numba.njit(function, **_NUMBA_OPTIONS)
    dispatcher._cache = _KernelCache(function.__module__.removeprefix("fastgraph.kernels."), function.__name__)
    dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def _get_source_path(module: str) -> Path:
    return _KERNEL_DIRECTORY / f"{module.replace('.', '/')}.py"


def _iterate_imported_modules(source: str) -> Iterator[str]:
    """Yield the kernel modules that the absolute imports in `source` name, without the `fastgraph.kernels.` prefix."""
    for statement in _KERNEL_IMPORT_PATTERN.finditer(source):
        module = statement["module"]
        if _get_source_path(module).is_file():
            yield module
            continue
        # `module` is a package, so the imported names are its modules.
        for name in re.findall(r"\w+", statement["names"] or ""):
            submodule = f"{module}.{name}".removeprefix(".")
            if _get_source_path(submodule).is_file():
                yield submodule


@functools.cache
def _compute_source_digest(module: str) -> str:
    """Return a digest of a kernel module and of the kernel modules that it imports, directly or indirectly."""
    source = _get_source_path(module).read_text(encoding="utf-8")
    imported_digests = map(_compute_source_digest, _iterate_imported_modules(source))
    return hashlib.sha256("".join([source, *imported_digests]).encode()).hexdigest()


class _KernelCache(caching.NullCache):
    """Numba's cache files, keyed by the source of every module that a kernel depends on.

    Numba's own key covers only the kernel's file, which keeps stale code when a helper in another file changes. Each
    signature has its own index file, so several processes can fill an empty cache at the same time. A cache that
    cannot be read or written only costs a compilation.
    """

    def __init__(self, module: str, function_name: str) -> None:
        self._kernel_name = f"{module}.{function_name}"
        self._source_digest = _compute_source_digest(module)
        self._directory = Path(os.environ.get("NUMBA_CACHE_DIR") or get_cache_directory()) / "kernels"

    def _get_cache_file(self, signature: Any, codegen: Any) -> Any:
        versions = (numba.__version__, numba.config.PYVERSION, numba.config.BOUNDSCHECK)
        build_key = (self._source_digest, signature, codegen.magic_tuple(), versions)
        digest = hashlib.sha256(repr(build_key).encode()).hexdigest()[:_CACHE_DIGEST_LENGTH]
        return caching.IndexDataCacheFile(str(self._directory), f"{self._kernel_name}-{digest}", None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):
            payload = self._get_cache_file(signature, context.codegen()).load(_CACHE_KEY)
            if payload is not None:
                return compiler.CompileResult._rebuild(context, *payload)
        _log.info("compiling %s", self._kernel_name)
        return None

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        with contextlib.suppress(OSError):
            self._directory.mkdir(parents=True, exist_ok=True)
            cache_file = self._get_cache_file(signature, compile_result.codegen)
            cache_file.flush()  # `save` reads the index first, and a corrupt index may be why loading failed.
            cache_file.save(_CACHE_KEY, compile_result._reduce())
