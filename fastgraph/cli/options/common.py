"""Inspect and validate parsed options. An option's name is its attribute in the argparse `Namespace`."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from fastgraph.cli.messages import format_flag_name
from fastgraph.errors import InputError


def get_provided_options(args: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return the options among `names` that this command has and that are not `None`."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def reject_options(args: Namespace, names: Iterable[str], condition: str) -> None:
    """Raise an `InputError` if one of the options `names` is set, because it would have no effect.

    `condition` completes the message "--flag cannot be used ...".
    """
    for name, value in get_provided_options(args, names).items():
        if value is not False and value != []:
            raise InputError(f"{format_flag_name(name)} cannot be used {condition}")


def list_method_names(args: Namespace) -> list[str]:
    """Return the values of `--method`, split at commas. In "katz:beta=0.1,max_length=2", commas separate settings."""
    names: list[str] = []
    for text in args.method:
        names += [text] if ":" in text else text.split(",")
    return names
