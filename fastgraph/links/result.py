"""Scored links, which are stored as node indices and translated to ids on demand."""

import dataclasses
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from fastgraph.graph.graph import Graph
from fastgraph.graph.pairs import Pairs
from fastgraph.tables import Table


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Links(Table):
    """A table of scored links, as `recommend` and `best_pairs` return it.

    `source`, `target` and `score` are arrays of one length. Iterating yields a `(source, target, score)` tuple for
    each link.

    Attributes
    ----------
    graph : Graph
        The graph in which the links were scored.
    pairs : Pairs
        The endpoints, as two arrays of indices into `graph.nodes`.
    score : numpy.ndarray
        The float64 score of each link.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.Graph.from_edges([("a", "b"), ("b", "c")])
    >>> list(fg.recommend(graph))
    [('a', 'c', 0.5), ('c', 'a', 0.5)]
    """

    graph: Graph
    pairs: Pairs
    score: np.ndarray

    @cached_property
    def source(self) -> np.ndarray:
        """The id of each link's source."""
        return self.graph.ids.take(self.pairs.source)

    @cached_property
    def target(self) -> np.ndarray:
        """The id of each link's target."""
        return self.graph.ids.take(self.pairs.target)

    def select(self, rows: np.ndarray | slice) -> Links:
        """Return a subset of the links.

        Parameters
        ----------
        rows : numpy.ndarray or slice
            A boolean mask, an array of row indices, or a slice.

        Returns
        -------
        Links
            The selected links.

        Examples
        --------
        >>> import fastgraph as fg
        >>> links = fg.recommend(fg.Graph.from_edges([("a", "b"), ("b", "c")]))
        >>> list(links.select(links.source == "c"))
        [('c', 'a', 0.5)]
        """
        return Links(self.graph, self.pairs.select(rows), self.score[rows])

    def to_columns(self) -> dict[str, np.ndarray]:
        """Return the columns of the table.

        Returns
        -------
        dict of str to numpy.ndarray
            The arrays `source`, `target` and `score`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.recommend(fg.Graph.from_edges([(0, 1), (1, 2)])).to_columns()["target"]
        array([2, 0])
        """
        return {"source": self.source, "target": self.target, "score": self.score}

    def _to_arrow_columns(self) -> dict[str, Any]:
        """Return `columns()` for writing to a file, without creating a Python string for each id."""
        source, target = map(self.graph.ids.to_arrow, self.pairs)
        return {"source": source, "target": target, "score": self.score}

    def _get_first_rows(self, count: int) -> dict[str, Any]:
        return self.select(slice(count)).to_columns()

    def __len__(self) -> int:
        return len(self.score)


def concatenate_links(graph: Graph, batches: Iterable[Links], capacity: int | None = None) -> Links:
    """Concatenate `batches`.

    If `capacity` gives an upper bound on their total length, each batch is copied and released as it arrives.
    """
    if capacity is None:
        batches = list(batches)
        capacity = sum(map(len, batches))
    sources = np.empty(capacity, np.int32)
    targets = np.empty(capacity, np.int32)
    scores = np.empty(capacity)
    link_count = 0
    for batch in batches:
        rows = slice(link_count, link_count + len(batch))
        sources[rows] = batch.pairs.source
        targets[rows] = batch.pairs.target
        scores[rows] = batch.score
        link_count = rows.stop
    for array in (sources, targets, scores):
        array.resize(link_count, refcheck=False)
    return Links(graph, Pairs(sources, targets), scores)
