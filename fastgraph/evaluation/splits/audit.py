"""Check a split that the user provides for leaks."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastgraph.evaluation.reports.content import PageContent
from fastgraph.evaluation.reports.result import Result
from fastgraph.evaluation.splits.provided import NegativesLike, PairSet, ProvidedSplit, index_provided_split
from fastgraph.execution.threads import use_shared_pool
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import contains_pairs, orient_pairs
from fastgraph.graph.pairs import Pairs
from fastgraph.protocols import PairsLike
from fastgraph.sorting import is_in, mark_repeats


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Audit(Result):
    """The result of `audit_split`.

    Attributes
    ----------
    rows : list of dict
        A row for each "check", with its "count", an "example", and a "verdict" of "ok", "note" or "fault".
    settings : dict
        The kind of graph, and the size of each set of pairs.
    """

    @property
    def faults(self) -> list[str]:
        """A description of each check whose verdict is "fault"."""
        return self._describe_checks("fault")

    @property
    def ok(self) -> bool:
        """Whether the split has no fault. It may still have notes."""
        return not self.faults

    def _describe_checks(self, verdict: str) -> list[str]:
        rows = [row for row in self.rows if row["verdict"] == verdict]
        return [f"{row['check']}: {row['count']:,}, such as {row['example']}" for row in rows]

    def _list_findings(self) -> list[str]:
        faults = [f"Fault: {description}." for description in self.faults] or ["No leak was found."]
        return faults + [f"Note: {description}." for description in self._describe_checks("note")]

    def _extend_dict(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {"ok": self.ok, **fields}

    def _build_page_content(self) -> PageContent:
        return PageContent("Audit of a split", self.settings)


@use_shared_pool()
def audit_split(
    train: Graph | PairsLike,
    positives: PairsLike,
    negatives: NegativesLike | None = None,
    *,
    validation: PairsLike | None = None,
    validation_negatives: NegativesLike | None = None,
    **graph_options: object,
) -> Audit:
    """Check a split for test edges in the training graph, negatives that are edges, repeated pairs and self-loops.

    Parameters
    ----------
    train : Graph or pairs
        The training graph, or its edges.
    positives : pairs
        The test edges. They may have nodes that `train` lacks. If this is a table with a column `label`, its rows
        labeled 0 are the negatives.
    negatives : pairs, optional
        The test negatives: shared pairs, or an (m, k, 2) array or nested list with k pairs for each test edge.
    validation : pairs, optional
        The validation edges.
    validation_negatives : pairs, optional
        The validation negatives, in the same forms as `negatives`.
    **graph_options
        Options of `Graph.from_edges`, such as `directed=True`, if `train` is not a `Graph`.

    Returns
    -------
    Audit
        The count and an example for each check. `ok` is true if no check found a fault.

    Raises
    ------
    InputError
        If there are no test edges, rows of negatives have the wrong shape, or the ids of the test pairs and of
        `train` differ in type.

    Examples
    --------
    >>> import fastgraph as fg
    >>> fg.audit_split([(1, 2), (2, 3)], [(2, 1)]).faults
    ['test edges that are training edges: 1, such as (2, 1)']
    """
    provided = index_provided_split(train, positives, negatives, validation, validation_negatives, graph_options)
    return audit_provided_split(provided)


def audit_provided_split(split: ProvidedSplit) -> Audit:
    rows = []
    settings = {"kind": split.train.kind, "training_edges": split.train.n_edges}
    for pair_set, pairs in split.pairs.items():
        settings[f"{pair_set.partition}_{pair_set.role}"] = pairs.size
        for check in _run_checks(split, pair_set):
            count = int(check.is_match.sum())
            row = {"check": f"{pair_set} that {check.condition}", "count": count, "verdict": "ok", "example": None}
            if count:
                row["verdict"] = "fault" if check.is_fault else "note"
                row["example"] = split.format_first_pair(pairs, check.is_match)
            rows.append(row)
    return Audit(rows, settings)


class _Check(NamedTuple):
    """A condition on pairs, the mask of the pairs that meet it, and whether a match is a fault or only a note."""

    condition: str
    is_match: np.ndarray
    is_fault: bool


def _run_checks(split: ProvidedSplit, pair_set: PairSet) -> Iterator[_Check]:
    train = split.train
    pairs = split.pairs[pair_set]
    are_edges = pair_set.role == "edges"
    keys = orient_pairs(train, pairs).to_keys()

    yield _Check("are training edges", contains_pairs(train, pairs), is_fault=True)
    if are_edges and train.directed:
        is_reversed = contains_pairs(train, Pairs(pairs.target, pairs.source))
        yield _Check("are training edges turned round", is_reversed, is_fault=False)
    for other_set, other_pairs in split.pairs.items():
        is_validation_counterpart = pair_set.partition == "test" and other_set == PairSet("validation", pair_set.role)
        others_are_edges = other_set.role == "edges"
        if is_validation_counterpart or (others_are_edges and not are_edges):
            is_shared = is_in(keys, orient_pairs(train, other_pairs).to_keys())
            yield _Check(f"are {other_set}", is_shared, is_fault=others_are_edges)
    if row_length := split.row_lengths.get(pair_set):
        # A negative may recur in the row of another positive, so each row gets a separate range of keys.
        _, dense_keys = np.unique(keys, return_inverse=True)
        keys = dense_keys + np.arange(pairs.size) // row_length * pairs.size
    yield _Check("are repeats", mark_repeats(keys), is_fault=are_edges)
    yield _Check("are self-loops", pairs.source == pairs.target, is_fault=True)
    if are_edges:
        degrees = train.degree()
        has_isolated_endpoint = (degrees[pairs.source] == 0) | (degrees[pairs.target] == 0)
        yield _Check("have an end with no training edge", has_isolated_endpoint, is_fault=False)
