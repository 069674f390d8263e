"""Normalize and validate a command's input and output paths before any work starts."""

from argparse import Namespace
from pathlib import Path

from fastgraph.cli.options.common import get_provided_options
from fastgraph.errors import InputError
from fastgraph.evaluation import split_directory

_INPUT_OPTIONS = (
    "graph",
    "model",
    "pairs",
    "labels",
    "features",
    "communities",
    "exclude",
    "scores",
    "test",
    "test_negatives",
    "validation",
)
_OUTPUT_OPTIONS = ("output", "report", "plot", "parts")


def normalize_paths(args: Namespace) -> None:
    """Replace a split directory by its training graph, and the output "-" by `None`.

    Sets `args.held_out_tables` to the split directory's tables, or to an empty dict if GRAPH is not one.
    """
    args.held_out_tables = {}
    training_graph_path = args.graph and split_directory.find_training_graph(args.graph)
    if training_graph_path:
        args.held_out_tables = split_directory.find_held_out_tables(Path(args.graph))
        args.graph = training_graph_path
    if args.output == "-":
        args.output = None


def check_paths(args: Namespace) -> None:
    """Raise an `InputError` for an output that could not be written later, or that would modify an input."""
    from fastgraph.storage.atomic import check_inputs_preserved

    input_paths = _list_input_paths(args)
    output_paths = [Path(path).resolve() for path in get_provided_options(args, _OUTPUT_OPTIONS).values()]
    for output_path in output_paths:
        if not output_path.parent.is_dir():
            raise InputError(f"cannot write {output_path.name}: there is no directory {output_path.parent}")
        if output_paths.count(output_path) > 1:
            raise InputError(f"{output_path.name} is named for two outputs")
        check_inputs_preserved(output_path, input_paths)
    if args.output and args.is_table_output(args):
        from fastgraph.io.write import get_table_format

        get_table_format(args.output)  # Raises for an unsupported suffix.


def _list_input_paths(args: Namespace) -> list[str | Path]:
    """Return the inputs that options name, the files that their glob patterns match, and the held-out tables."""
    from fastgraph.io.partitions import is_glob, list_partitions

    paths = list(get_provided_options(args, _INPUT_OPTIONS).values())
    if paths.count("-") > 1:
        raise InputError("only one input can come from standard input")
    matched_paths = [partition.path for path in paths if is_glob(path) for partition in list_partitions(path)]
    return [*paths, *matched_paths, *args.held_out_tables.values()]
