"""Helpers that read a graph from text, and inspect the result or the suggested readings."""

import io

import pytest

import fastgraph as fg


def read_text(text, **options):
    return fg.read_graph(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


def format_rows(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def describe_graph(graph):
    return graph.kind, graph.n_nodes, graph.n_edges


def list_suggestions(read):
    """Return the options of each reading that `read()` suggests."""
    with pytest.raises(fg.AmbiguousInputError) as raised:
        read()
    return list(raised.value.readings.values())
