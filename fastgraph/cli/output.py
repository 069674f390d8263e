"""Format results, and write them to the output file or to standard output."""

import json
import re
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import fastgraph as fg
from fastgraph.cli.diagnostics import logger
from fastgraph.cli.messages import format_as_flags

if TYPE_CHECKING:
    from fastgraph.evaluation.reports.result import Result

_SUMMARY_WIDTH = 110
_COUNT_OF_ONE = re.compile(r"^(1 .*?(?:row|line|column|edge|loop|pair))s\b")
"""Matches a phrase such as "1 header rows". The group excludes the plural ending."""


def write_rows(
    args: Namespace, batches: Iterable[Mapping[str, Any]], metadata: Mapping[bytes, str] | None = None
) -> None:
    """Write batches of columns to `--output`, or else to standard output.

    Standard output gets JSON with `--json`, aligned text if it is a terminal, and otherwise CSV.
    """
    from fastgraph.io.write import save_table, write_table
    from fastgraph.tables import format_table

    default_format = "json" if args.json else "csv"
    if args.output:
        row_count = save_table(batches, args.output, args.spreadsheet, default_format, metadata=metadata)
        logger.info("wrote %s rows to %s", f"{row_count:,}", args.output)
    elif sys.stdout.isatty() and not args.json:
        for batch in batches:
            print(format_table({name: _convert_from_arrow(values) for name, values in batch.items()}))
    else:
        sys.stdout.flush()
        write_table(batches, sys.stdout.buffer, default_format, args.spreadsheet)


def _convert_from_arrow(values: Any) -> Any:
    return values.to_pylist() if hasattr(values, "to_pylist") else values


def is_json_output(args: Namespace) -> bool:
    """Return whether `--json` is set or the name of the output file ends with `.json`."""
    return args.json or (args.output or "").lower().endswith(".json")


def write_summary(args: Namespace, text: str, json_data: object, columns: Mapping[str, Any]) -> None:
    """Write a short result. Standard output gets `text`, a table file gets `columns`, and JSON is `json_data`."""
    from fastgraph.storage.atomic import replace_atomically

    if args.output and is_json_output(args) and Path(args.output).suffix.lower() in ("", ".json"):
        with replace_atomically(args.output) as temporary_path:
            temporary_path.write_text(json.dumps(json_data, indent=2) + "\n")
    elif args.output:
        write_rows(args, [columns])
    if not args.json:
        print(text)
    elif not args.output:
        print(json.dumps(json_data, indent=2))


def report_written_files(args: Namespace, message: str, json_data: object) -> None:
    """Log `message`, which says what the command wrote. With `--json`, also print `json_data`."""
    logger.info("%s", message)
    if args.json:
        print(json.dumps(json_data))


def report_written_partitions(args: Namespace, paths: list[Path]) -> None:
    """Report that the job in `--parts` is complete."""
    report_written_files(args, f"{args.parts} holds all {len(paths):,} parts", list(map(str, paths)))


def warn_about_read_options(graph: fg.Graph) -> None:
    """Log the flags without which a text table of `graph` would be read back as a different graph."""
    from fastgraph.io.tables.edge_export import get_read_options

    options = get_read_options(graph)
    description = graph.kind
    if "time" in options:
        description += ", with times"
    if _has_numeric_text_ids(graph):
        options["text_ids"] = True
        description += ", with text ids"
    if options:
        flags = format_as_flags(options)
        logger.warning("this table does not record that the graph is %s; read it with %s", description, flags)


def _has_numeric_text_ids(graph: fg.Graph) -> bool:
    """Return whether all ids of a side are text that a reader would convert to integers."""
    from fastgraph.coercion import columns
    from fastgraph.graph.indexing import get_side_ids
    from fastgraph.io.tables.values import as_integers, parse_whole_floats

    return any(
        columns.is_text(ids.column) and columns.is_integer(parse_whole_floats(as_integers(ids.column)))
        for ids in get_side_ids(graph)
    )


def format_counts(counts: Mapping[str, int]) -> list[str]:
    """Return a phrase for each count, whose key is a plural noun phrase.

    >>> format_counts({"header rows skipped": 2, "test_edges": 1})
    ['2 header rows skipped', '1 test edge']
    """
    phrases = (f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())
    return [_COUNT_OF_ONE.sub(r"\1", phrase) for phrase in phrases]


def describe_split(split: fg.Split) -> str:
    """Return how `split` was made and the size of each of its sets, as one line."""
    description = split.settings["split"]
    if "cut" in split.settings:
        description += f", cut at {split.settings['cut']}"
    return f"{description}: {', '.join(format_counts(split.counts()))}"


def format_report(graph_name: str, graph: fg.Graph, result: Result) -> str:
    """Return an evaluation as text: its cautions, the graph and the split, the table, and the summary."""
    from fastgraph.tables import format_table

    graph_facts = f"{graph.n_nodes:,} nodes, {graph.n_edges:,} edges, {graph.kind}, density {graph.density:.3g}"
    header_lines = [*result.cautions, f"{graph_name}: {graph_facts}"]
    split = getattr(result, "split", None)
    if isinstance(split, fg.Split):
        header_lines.append(f"Split {describe_split(split)}")
    repeat_count = result.settings.get("repeats", 1)
    if repeat_count > 1:
        header_lines.append(f"Means of {repeat_count} repeats, with 95% intervals")
    conclusions = result.summary()[len(result.cautions) :]  # The summary starts with the cautions.
    summary_lines = [textwrap.fill(conclusion, _SUMMARY_WIDTH) for conclusion in conclusions]
    return "\n".join([*header_lines, "", format_table(result.format_columns()), "", *summary_lines])
