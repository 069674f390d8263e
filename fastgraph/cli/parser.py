"""Assemble the parser of all commands."""

import argparse
from typing import NoReturn

from fastgraph import __version__
from fastgraph.cli.commands import (
    audit,
    classify,
    convert,
    demo,
    evaluate,
    explain,
    fit,
    info,
    recommend,
    score,
    split,
    sweep,
)

USAGE_ERROR_STATUS = 2
_COMMAND_MODULES = (demo, info, convert, score, recommend, explain, fit, classify, evaluate, sweep, split, audit)
"""In the order in which `--help` lists them."""


class _OneLineErrorParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USAGE_ERROR_STATUS, f"fastgraph: error: {message}; see {self.prog} --help\n")


def build_parser() -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = _OneLineErrorParser(
        "fastgraph",
        description="Predict missing links and classify nodes in a graph.",
        epilog="Data sets: openflights, assortative, disassortative, mixed, netzschleuder:NAME. Try: fastgraph demo",
    )
    parser.add_argument("--version", action="version", version=f"fastgraph {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")
    for module in _COMMAND_MODULES:
        module.add_parser(subparsers)
    return parser
