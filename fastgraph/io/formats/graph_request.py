"""The options that the reader of a whole-graph format receives."""

from typing import Any, NamedTuple

from fastgraph.errors import InputError
from fastgraph.io.tables.options import TableOptions, is_column_requested

_MAX_UNCHECKED_NODE_COUNT = 1 << 22
_MAX_NODES_PER_ENTRY = 64


class GraphRequest(NamedTuple):
    """The arguments of `read_graph`. `None` keeps what the file declares."""

    weight: Any
    directed: bool | None
    bipartite: bool | None
    options: TableOptions

    def reject_weights(self) -> None:
        """Raise an `InputError` if weights were requested. The reader of a file without weights calls this."""
        if is_column_requested(self.weight):
            raise InputError(f"weight={self.weight!r} was given, but this file has no weights")


def validate_node_count(node_count: int, entry_count: int) -> None:
    """Raise an `InputError` if a file declares far more nodes than its entries could use, before any allocation."""
    if node_count > _MAX_UNCHECKED_NODE_COUNT + _MAX_NODES_PER_ENTRY * entry_count:
        raise InputError(f"the file declares {node_count:,} nodes, far more than its {entry_count:,} entries could use")
