"""Rewrite the library's messages for the command line.

The library gives advice as keyword arguments, such as `sep=';'` or `header=False`. One rule replaces each keyword
in `KEYWORD_FLAGS` by its flag. An error whose advice is not a keyword argument has its own exception class.

Tables other than the graph have separate flags. Functions here select them if they get a `columns_flag`, which is the
flag that names the columns of that table: `--table-columns`, `--feature-id` or `--community-columns`.
"""

import functools
import re
import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

from fastgraph.errors import (
    AmbiguousInputError,
    AmbiguousNodeError,
    InputError,
    MissingTimesError,
    UnsupportedGraphKindError,
    format_ambiguity,
)


class CommandError(InputError):
    """An error whose message is already written in terms of flags."""


class Flag(NamedTuple):
    """The flag that sets a keyword argument, and the flag that sets it to `False` if there is one."""

    name: str
    false_name: str | None = None


KEYWORD_FLAGS = {
    "bipartite": Flag("--bipartite", "--no-bipartite"),
    "candidates": Flag("--candidates"),
    "case_sensitive": Flag("--case-sensitive", "--no-case-sensitive"),
    "cold_start": Flag("--cold-start"),
    "columns": Flag("--feature-columns"),
    "comment": Flag("--comment"),
    "communities": Flag("--communities"),
    "decimal": Flag("--decimal"),
    "directed": Flag("--directed", "--undirected"),
    "edge_label": Flag("--edge-label", "--no-edge-label"),
    "encoding": Flag("--encoding"),
    "features": Flag("--features"),
    "footer": Flag("--footer", "--no-footer"),
    "format": Flag("--input-format"),
    "header": Flag("--header", "--no-header"),
    "labelled_fraction": Flag("--labelled-fraction"),
    "max_degree": Flag("--max-degree"),
    "memory": Flag("--memory"),
    "min_confidence": Flag("--min-confidence"),
    "missing": Flag("--missing"),
    "n_candidates": Flag("--n-candidates"),
    "negative_ratio": Flag("--negative-ratio"),
    "negatives": Flag("--negatives"),
    "quote": Flag("--quote"),
    "sample": Flag("--sample"),
    "sep": Flag("--sep"),
    "sheet": Flag("--sheet"),
    "source": Flag("--source"),
    "target": Flag("--target"),
    "test_fraction": Flag("--test-fraction"),
    "text_ids": Flag("--text-ids"),
    "time": Flag("--time"),
    "time_format": Flag("--time-format"),
    "validation_fraction": Flag("--validation-fraction"),
    "weight": Flag("--weight", "--unweighted"),
}
TABLE_KEYWORD_FLAGS = {
    "encoding": Flag("--table-encoding"),
    "footer": Flag("--table-footer", "--no-table-footer"),
    "format": Flag("--table-format"),
    "header": Flag("--table-header", "--no-table-header"),
    "sep": Flag("--table-sep"),
    "sheet": Flag("--table-sheet"),
}
"""These take precedence for a table other than the graph."""
_COLUMN_KEYWORDS = ("source", "target", "node", "label", "score")
"""For a table other than the graph, its `columns_flag` takes the values of all of these, in this order."""
_BARE_KEYWORDS = {"labelled_fraction", "min_confidence", "negative_ratio", "test_fraction", "validation_fraction"}
"""These are also translated without an equals sign, as in "test_fraction must be a number"."""

_KEYWORD_PATTERN = re.compile(
    r"""
    (?<![^\s(])                                   # The start of a word, so not a quoted value or a path.
    (?P<keyword>[a-z_]++)
    (?: (?P<equals>=) (?P<value>True\b | False\b | ['"\d])?  # A Boolean, or the first character of a literal.
      | (?![\w,]) )                               # In a comma-separated list, these are names for --over.
    """,
    re.VERBOSE,
)
_AMBIGUOUS_NODE_ADVICE = {
    "--table-columns": "pass --label-side left for sources such as users, or --label-side right for targets",
    "--feature-id": "give a .npy file with a row for each source and then for each target, in sorted order",
    "--community-columns": "give the two sides different ids",
}


def format_flag_name(option_name: str) -> str:
    """Return the flag whose value argparse stores as `option_name`, such as `--test-fraction` or `-k`."""
    return f"-{option_name}" if len(option_name) == 1 else f"--{option_name.replace('_', '-')}"


def _find_flag(keyword: str, columns_flag: str | None) -> Flag | None:
    if columns_flag and keyword in _COLUMN_KEYWORDS:
        return Flag(columns_flag)
    if columns_flag and keyword in TABLE_KEYWORD_FLAGS:
        return TABLE_KEYWORD_FLAGS[keyword]
    return KEYWORD_FLAGS.get(keyword)


def translate_keywords(text: str, columns_flag: str | None = None) -> str:
    """Return `text` with flags in place of keyword arguments.

    >>> translate_keywords("pass sep=';', header=False or time_format=")
    "pass --sep ';', --no-header or --time-format"
    """

    def translate_match(match: re.Match[str]) -> str:
        flag = _find_flag(match["keyword"], columns_flag)
        if flag is None or not (match["equals"] or match["keyword"] in _BARE_KEYWORDS):
            return match[0]
        if match["value"] == "False":
            return flag.false_name or match[0]
        if match["value"] in (None, "True"):
            return flag.name
        return f"{flag.name} {match['value']}"

    text = _KEYWORD_PATTERN.sub(translate_match, text)
    if columns_flag:  # One flag stands for "source= and target=".
        text = text.replace(f"{columns_flag} and {columns_flag}", columns_flag)
    return text


def format_as_flags(options: Mapping[str, Any], columns_flag: str | None = None) -> str:
    """Return the keyword arguments `options` as shell-quoted flags.

    >>> format_as_flags({"sep": ";", "directed": False})
    "--sep ';' --undirected"
    """
    arguments = []
    column_keywords = [keyword for keyword in _COLUMN_KEYWORDS if columns_flag and keyword in options]
    if columns_flag and column_keywords:
        columns = [str(options[keyword]) for keyword in column_keywords]
        arguments += [columns_flag, *(columns[:1] if columns_flag == "--feature-id" else columns)]
    for keyword, value in options.items():
        if keyword in column_keywords:
            continue
        flag = _find_flag(keyword, columns_flag) or Flag(format_flag_name(keyword))
        if value is True:
            arguments.append(flag.name)
        elif value is False:
            arguments.append(flag.false_name or format_flag_name(f"no_{keyword}"))
        elif str(value).startswith("-"):  # As a separate argument, argparse would take the value for a flag.
            arguments.append(f"{flag.name}={value}")
        else:
            arguments += [flag.name, str(value)]
    return shlex.join(arguments)


def describe_error(error: Exception, columns_flag: str | None = None) -> str:
    """Return the message of `error` in terms of flags. It is one line, unless `error` lists several readings."""
    if isinstance(error, CommandError):
        return str(error)
    if isinstance(error, AmbiguousInputError):
        return format_ambiguity(error, functools.partial(format_as_flags, columns_flag=columns_flag))
    if advice := _get_advice(error, columns_flag):
        text = f"{error.args[0]}; {advice}"
    elif isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    else:
        text = str(error) or type(error).__name__
    return translate_keywords(" ".join(text.splitlines()), columns_flag)


def _get_advice(error: Exception, columns_flag: str | None) -> str | None:
    """Return the command line's fix for an error whose fix in Python is not a keyword argument."""
    if isinstance(error, UnsupportedGraphKindError):
        return f"use --{error.conversion}"
    if isinstance(error, MissingTimesError):
        return "give --time when reading it"
    if isinstance(error, AmbiguousNodeError) and columns_flag:
        return _AMBIGUOUS_NODE_ADVICE[columns_flag]
    return None
