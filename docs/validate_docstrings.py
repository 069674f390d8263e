"""Validate the numpydoc docstring of every public name: `python docs/validate_docstrings.py [DOTTED_NAME...]`."""

import inspect
import pkgutil
import sys
import typing
from collections.abc import Iterable, Iterator

from numpydoc.validate import validate

import fastgraph as fg

_IGNORED_CHECKS = {
    "ES01",  # An extended summary is optional.
    "GL01",  # The summary starts on the line of the opening quotes.
    "SA01",  # "See Also" is optional.
}
_FIELD_CHECKS = {"EX01", "PR01"}
"""Not applied to exceptions and result types, which users receive and do not construct."""
_CONSTRUCTED_CLASSES = {"Edge2Node", "LinkPredictor", "Method"}


def list_public_names() -> list[str]:
    """Return the dotted name of each public function and class."""
    modules = [fg, fg.datasets, fg.metrics]
    return [
        f"{module.__name__}.{name}"
        for module in modules
        for name in module.__all__
        if inspect.isclass(value := getattr(module, name)) or inspect.isfunction(value)
    ]


def list_public_members(class_: type) -> list[str]:
    """Return the public methods and properties that fastgraph defines for `class_`."""
    names = [
        name
        for base in class_.__mro__
        if base.__module__.startswith("fastgraph")
        for name, value in vars(base).items()
        if not name.startswith("_") and (inspect.isroutine(value) or isinstance(value, property))
    ]
    return [name for name in dict.fromkeys(names) if not name.startswith("set_") or not name.endswith("_request")]


def find_problems(dotted_names: Iterable[str]) -> Iterator[str]:
    for dotted_name in dotted_names:
        value = pkgutil.resolve_name(dotted_name)
        ignored_checks = set(_IGNORED_CHECKS)
        if inspect.isclass(value) and typing.is_protocol(value):  # Users implement its methods, and do not call them.
            ignored_checks |= _FIELD_CHECKS
        elif inspect.isclass(value):
            yield from find_problems(f"{dotted_name}.{member}" for member in list_public_members(value))
            if value.__name__ not in _CONSTRUCTED_CLASSES:
                ignored_checks |= _FIELD_CHECKS
        elif not (inspect.isfunction(value) or inspect.ismethod(value)):  # A property needs only a summary.
            ignored_checks |= {"EX01", "RT01"}
        for code, message in validate(dotted_name)["errors"]:
            if code not in ignored_checks:
                yield f"{dotted_name}: {code} {message}"


if __name__ == "__main__":
    sys.exit("\n".join(find_problems(sys.argv[1:] or list_public_names())) or 0)
