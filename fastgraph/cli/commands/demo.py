"""`fastgraph demo`: evaluate link prediction and label propagation without network access."""

from argparse import Namespace
from typing import Any

import fastgraph as fg
from fastgraph.cli import output
from fastgraph.cli.options.command import Subparsers, add_command
from fastgraph.evaluation import default_policy

_REPEAT_COUNT = 10
_LABELED_FRACTION = 0.2
_TEMPLATE = """Which links are missing?

{link_report}

What class is this node?

Accuracy of label propagation on three block models, with {labeled_fraction:.0%} of the labels known:

{label_table}

One step assumes that neighbors agree, and two steps that neighbors' neighbors do. Where assortativity is
near 0 neither holds. `fastgraph classify` infers which case applies from the known labels."""


def add_parser(subparsers: Subparsers) -> None:
    description = "Show link prediction and label propagation, offline."
    add_command(subparsers, "demo", run_command, description=description, examples=[""])


def run_command(args: Namespace) -> None:
    from fastgraph.tables import format_table, transpose_rows

    graph_name, graph = _load_example_graph(args.seed)
    negative_kinds = list(default_policy.DEFAULT_NEGATIVE_KINDS)
    link_report = fg.evaluate_links(graph, negatives=negative_kinds, repeats=_REPEAT_COUNT, seed=args.seed)
    label_rows = [_evaluate_block_model(name, args.seed) for name in fg.datasets.BLOCK_MODELS]
    text = _TEMPLATE.format(
        link_report=output.format_report(graph_name, graph, link_report),
        labeled_fraction=_LABELED_FRACTION,
        label_table=format_table(transpose_rows(label_rows)),
    )
    json_data = {"graph": graph_name, "links": link_report.to_dict(), "labels": label_rows}
    output.write_summary(args, text, json_data, {})


def _load_example_graph(seed: int) -> tuple[str, fg.Graph]:
    """Return a description and a graph: OpenFlights if it is on disk, and otherwise a generated one."""
    from fastgraph.datasets.files import DataUnavailableError

    try:
        return "OpenFlights (OpenFlights.org, ODbL)", fg.datasets.openflights(download=False)
    except DataUnavailableError:
        description = "A generated graph with hubs and clustering (OpenFlights is not on disk)"
        return description, fg.datasets.clustered(3000, 4000, seed=seed)


def _evaluate_block_model(name: str, seed: int) -> dict[str, Any]:
    graph, labels = fg.datasets.block_model(name, seed)
    row = {"network": name, "assortativity": fg.label_assortativity(graph, labels)}
    for column, two_step in ("one_step", False), ("two_step", True):
        report = fg.evaluate_labels(graph, labels, _LABELED_FRACTION, _REPEAT_COUNT, seed, two_step=two_step)
        row[column] = report.accuracy
    return row
