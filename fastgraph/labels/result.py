"""The classes that a method assigned to the nodes of a graph."""

import dataclasses
from collections.abc import Hashable
from typing import Any

import numpy as np

from fastgraph.coercion.class_values import ExactLabels
from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph
from fastgraph.protocols import NodeId
from fastgraph.tables import Table

UNDECIDED = -1
"""The code of a node that has no evidence, or whose best classes tie."""


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class NodeLabels(Table):
    """The scores and the class of every node, as returned by `propagate_labels`.

    Attributes
    ----------
    graph : Graph
        The graph whose nodes were classified.
    classes : numpy.ndarray
        The sorted classes.
    scores : numpy.ndarray
        A row for each of `nodes` and a column for each of `classes`.
    codes : numpy.ndarray
        Each node's index into `classes`, or -1 where it is undecided.
    converged : bool
        Whether the solver reached its tolerance at every node.
    iterations : int
        The largest number of conjugate gradient iterations for any block of classes.
    """

    graph: Graph
    classes: np.ndarray
    scores: np.ndarray
    codes: np.ndarray
    converged: bool
    iterations: int

    @property
    def nodes(self) -> np.ndarray:
        """The node ids, in the order of `graph.nodes`."""
        return self.graph.nodes

    @property
    def decided(self) -> np.ndarray:
        """A boolean mask of the nodes that have a class."""
        return self.codes != UNDECIDED

    @property
    def labels(self) -> np.ndarray:
        """Each node's class, or `None` where it is undecided."""
        classes_and_none = np.append(self.classes.astype(object), np.empty(1, object))
        return classes_and_none[self.codes]  # The code -1 selects the last element.

    def to_dict(self) -> dict[NodeId, Hashable]:
        """Return the class of each decided node.

        Returns
        -------
        dict
            `{node: class}`, without the undecided nodes.

        Raises
        ------
        InputError
            If a decided node on each side of a bipartite graph has the same id.

        Examples
        --------
        >>> import fastgraph as fg
        >>> graph = fg.Graph.from_edges([(0, 1), (2, 3)])
        >>> fg.propagate_labels(graph, {0: "a"}).to_dict()
        {0: 'a', 1: 'a'}
        """
        decided_indices = np.flatnonzero(self.decided)
        nodes = self.nodes[decided_indices].tolist()
        classes = self.classes[self.codes[decided_indices]].tolist()
        class_by_node = ExactLabels(zip(nodes, classes, strict=True))
        if len(class_by_node) < len(nodes):
            raise InputError("some ids name a node on each side of this graph; use result.labels instead")
        return class_by_node

    def to_columns(self) -> dict[str, Any]:
        """Return the result as named columns, with a row for each node.

        Returns
        -------
        dict of str to numpy.ndarray
            The columns `node`, `side` (for a bipartite graph), `class`, `confidence` (for a `Classification`), and
            `score_<class>` for each class.

        Examples
        --------
        >>> import fastgraph as fg
        >>> graph = fg.Graph.from_edges([(0, 1), (2, 3)])
        >>> list(fg.propagate_labels(graph, {0: "a", 2: "b"}).to_columns())
        ['node', 'class', 'score_a', 'score_b']
        """
        score_columns = {f"score_{name}": self.scores[:, index] for index, name in enumerate(self.classes)}
        return self._get_node_columns() | score_columns

    def _get_node_columns(self) -> dict[str, np.ndarray]:
        """Return the columns that precede the scores."""
        columns = {"node": self.nodes}
        if self.graph.bipartite:
            columns["side"] = np.where(np.arange(len(self)) < self.graph.n_left, "left", "right")
        columns["class"] = self.labels
        return columns

    def _count_undecided(self) -> int:
        return len(self) - int(np.count_nonzero(self.decided))

    def __len__(self) -> int:
        return len(self.codes)

    def _format_title(self) -> str:
        title = f"{len(self):,} nodes in {len(self.classes)} classes, {self._count_undecided():,} undecided"
        return title if self.converged else f"{title}; not converged after {self.iterations} iterations"
