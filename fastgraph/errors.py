"""The exceptions that fastgraph raises, and the checks of parameter values that all layers share."""

import importlib
import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from types import ModuleType
from typing import Any, Literal, SupportsInt


class InputError(ValueError):
    """A graph, file or parameter value cannot be used.

    The message names the value and, if there is one, the fix. This is a subclass of `ValueError`.

    Examples
    --------
    >>> import fastgraph as fg
    >>> try:
    ...     fg.set_threads(0)
    ... except fg.InputError as error:
    ...     print(error)
    threads must be a whole number of at least 1, not 0
    """


class UnknownNodeError(InputError, KeyError):
    """An id is not a node of the graph.

    This is a subclass of both `InputError` and `KeyError`.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.Graph.from_edges([("a", "b"), ("b", "c")])
    >>> try:
    ...     fg.score_pairs(graph, [("a", "z")])
    ... except fg.UnknownNodeError:
    ...     print("unknown node")
    unknown node
    """

    __str__ = ValueError.__str__  # KeyError would put the message in quotes.


class NodeTypeMismatchError(UnknownNodeError):
    """An id is not a node of the graph, but the same id in another type or notation is."""


class CorruptFileError(InputError):
    """A binary or compressed file is truncated or inconsistent."""


class TooFewNegativesError(InputError):
    """The graph has too few non-edges of the requested kind."""


class RowError(InputError):
    """A column has an invalid value at index `row`. The reader of a file converts the index to a line number."""

    def __init__(self, row: SupportsInt, message: str) -> None:
        super().__init__(message)
        self.row = int(row)

    def __reduce__(self) -> tuple[Any, ...]:
        return RowError, (self.row, str(self))


def format_arguments(options: Mapping[str, Any]) -> str:
    """Return `options` as Python keyword arguments, such as `header=True, sep=';'`."""
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


class AmbiguousInputError(InputError):
    """A table has several valid interpretations, and an option must select one.

    The message shows the first rows of the table and the options for each interpretation.

    Attributes
    ----------
    readings : dict
        For each interpretation, its description and the keyword arguments that select it.
    first_rows : sequence of str
        The start of the table, as lines of text.

    Examples
    --------
    >>> import fastgraph as fg
    >>> import io
    >>> try:
    ...     fg.read_graph(io.StringIO("gene,partner\\nab,cd\\n"))
    ... except fg.AmbiguousInputError as error:
    ...     print(list(error.readings.values()))
    [{'header': True}, {'header': False}]
    """

    def __init__(self, problem: str, readings: Mapping[str, Mapping[str, Any]], first_rows: Sequence[str] = ()) -> None:
        super().__init__(problem)
        self.readings = readings
        self.first_rows = first_rows

    def __str__(self) -> str:
        return format_ambiguity(self, format_arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return AmbiguousInputError, (self.args[0], self.readings, self.first_rows)


def format_ambiguity(error: AmbiguousInputError, format_options: Callable[[Mapping[str, Any]], str]) -> str:
    """Return the message of `error`, with the options of each reading written by `format_options`."""
    lines = [f"{error.args[0]}."]
    if error.first_rows:
        lines += ["The first rows are:", *(f"    {row}" for row in error.first_rows)]
    lines.append("Pass one of:")
    lines += [f"    {format_options(options)}    # {description}" for description, options in error.readings.items()]
    return "\n".join(lines)


# The fix for each of the next three errors is not a keyword argument, so the command line cannot translate it.
# `args[0]` states only the problem. `__str__` appends the fix in Python, and the command line appends its own.


class UnsupportedGraphKindError(InputError):
    """An operation needs an undirected or an unweighted graph.

    `conversion` names the method of `Graph` that gives one. `alternative` is another fix in Python, if there is one.
    """

    def __init__(self, problem: str, conversion: Literal["undirected", "unweighted"], alternative: str = "") -> None:
        super().__init__(problem)
        self.conversion = conversion
        self.alternative = alternative

    def __str__(self) -> str:
        message = f"{self.args[0]}; use graph.{self.conversion}()"
        return f"{message}, or {self.alternative}" if self.alternative else message

    def __reduce__(self) -> tuple[Any, ...]:
        return UnsupportedGraphKindError, (self.args[0], self.conversion, self.alternative)


class MissingTimesError(InputError):
    """An operation needs edge times, and the graph has none."""

    def __str__(self) -> str:
        return f"{self.args[0]}; give time= when reading it, or times= to Graph.from_edges"


class AmbiguousNodeError(InputError):
    """An id in per-node data names a node on each side of a bipartite graph."""

    def __str__(self) -> str:
        return f"{self.args[0]}; give an array with a value for each of graph.nodes instead"


def check_fraction(name: str, value: Any) -> float:
    """Return `value` as a float if it is strictly between 0 and 1, or raise an `InputError` about `name`."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise InputError(f"{name} must be a number strictly between 0 and 1, not {value!r}")
    return float(value)


def check_positive(name: str, value: Any) -> float:
    """Return `value` as a float if it is finite and above 0, or raise an `InputError` about `name`."""
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise InputError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)


def check_number(name: str, value: Any, low: float = 0, high: float = math.inf) -> float:
    """Return `value` as a float if it is finite and in [`low`, `high`], or raise an `InputError` about `name`."""
    is_finite = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (is_finite and low <= float(value) <= high):
        expected = f"a number from {low:g} to {high:g}" if high < math.inf else f"a finite number of at least {low:g}"
        raise InputError(f"{name} must be {expected}, not {value!r}")
    return float(value)


def check_count(name: str, value: Any, minimum: int = 1) -> int:
    """Return `value` as an int if it is an integer of at least `minimum`, or raise an `InputError` about `name`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    return int(value)


def import_optional(module_name: str, install_command: str) -> ModuleType:
    """Import an optional dependency, or raise an `ImportError` that suggests `install_command`."""
    try:
        return importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise ImportError(f"this needs {module_name}, which is not installed; run: {install_command}") from error
