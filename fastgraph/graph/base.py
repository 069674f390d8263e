"""The data of a graph, without the operations on it.

The other modules of this package take a `GraphData`. `Graph` extends it with the public methods, which call those
modules, so the imports have no cycle.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from fastgraph.graph.cache import GraphCache
from fastgraph.graph.events import Events
from fastgraph.graph.ids.mapping import BipartiteIds, NodeIds
from fastgraph.graph.structure import make_csr
from fastgraph.kernels.csr.arrays import Csr
from fastgraph.storage.mapping import MappedFile, find_mapped_file


class _MappedField:
    """A field whose arrays may be memory-mapped. Each read first checks that the mapped file is unmodified."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, graph: GraphData | None, owner: type) -> Any:
        if graph is None:
            return self
        if graph._mapped_file is not None:
            graph._mapped_file.check_unmodified()
        return graph.__dict__[self._name]

    def __set__(self, graph: GraphData, arrays: Csr | Events | None) -> None:
        graph.__dict__[self._name] = arrays
        if arrays is None:
            return
        mapped_file = find_mapped_file(arrays.indices if isinstance(arrays, Csr) else arrays.target)
        if mapped_file is not None:
            graph.__dict__["_mapped_file"] = mapped_file


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class GraphData:
    """The fields and the sizes of a graph. `Graph` documents the public fields."""

    csr: Csr
    """The adjacency arrays that kernels read."""
    ids: NodeIds
    """The mapping between node ids and indices."""
    directed: bool = False
    weighted: bool = False
    cleaning: Mapping[str, int] = dataclasses.field(default_factory=dict)
    attributes: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)
    events: Events | None = None
    origin: dict[str, Any] = dataclasses.field(default_factory=dict, init=False)
    """The "path" and "digest" of the stored file from which the graph was opened. It is empty for other graphs."""
    _cache: GraphCache = dataclasses.field(default_factory=GraphCache, init=False)
    _mapped_file: ClassVar[MappedFile | None] = None  # `_MappedField` overrides it on the instance.

    @property
    def nodes(self) -> np.ndarray:
        """The node ids, as a read-only array in the order of every per-node array.

        The dtype is int64 for integer ids, and object otherwise. A bipartite graph lists its left side first.
        """
        return self.ids.values

    @property
    def n_nodes(self) -> int:
        """The number of nodes, including isolated nodes."""
        return len(self.ids)

    @property
    def n_edges(self) -> int:
        """The number of edges. An undirected edge counts once."""
        return len(self.csr.indices) // 2

    @property
    def bipartite(self) -> bool:
        """Whether the graph has a left and a right side with separate ids, such as users and items."""
        return isinstance(self.ids, BipartiteIds)

    @property
    def n_left(self) -> int:
        """The number of nodes on the left side of a bipartite graph, or 0 for any other graph."""
        return len(self.ids.left) if isinstance(self.ids, BipartiteIds) else 0

    @property
    def n_non_edges(self) -> int:
        """The number of node pairs that could be edges in this kind of graph, but are not."""
        if self.bipartite:
            pair_count = self.n_left * (self.n_nodes - self.n_left)
        else:
            ordered_pair_count = self.n_nodes * (self.n_nodes - 1)
            pair_count = ordered_pair_count if self.directed else ordered_pair_count // 2
        return pair_count - self.n_edges

    def __getstate__(self) -> dict[str, Any]:
        # Reading `self.csr` checks the mapped file. The copy holds its arrays in memory.
        return {**self.__dict__, "csr": self.csr, "_cache": GraphCache(), "_mapped_file": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Unpickled arrays may be writable, and `make_csr` makes them read-only.
        self.__dict__.update(state, csr=make_csr(*state["csr"]))


# The descriptors are attached after `dataclass` has run, because it would take them for default values.
for _field_name in "csr", "events":
    setattr(GraphData, _field_name, _MappedField(_field_name))
