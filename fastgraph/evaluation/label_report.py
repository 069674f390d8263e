"""The result of `evaluate_labels`."""

import dataclasses
import math
from functools import cached_property
from typing import Any

import numpy as np

from fastgraph.errors import InputError
from fastgraph.evaluation.reports.content import PageContent, Section
from fastgraph.evaluation.reports.result import Result, to_json_value
from fastgraph.evaluation.splits.nodes import mask_held_out_nodes
from fastgraph.evaluation.statistics import Comparison, compare_over_nodes, compare_over_splits, group_by_degree
from fastgraph.graph.graph import Graph
from fastgraph.labels.assortativity import label_assortativity
from fastgraph.labels.leakage import describe_label_columns

_MIN_ACCURACY_GAIN = 0.02
_MIN_GAIN_IN_STANDARD_ERRORS = 3.0
_WEAK_ASSORTATIVITY = 0.1
_STRONG_ASSORTATIVITY = 0.5


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class LabelReport(Result):
    """The result of `evaluate_labels`.

    Attributes
    ----------
    rows : list of dict
        One row of means over the repeats: "accuracy", "macro_f1", and "majority_accuracy", which is the accuracy of
        always predicting the most frequent known class. It also counts the "undecided" and "held_out" nodes.
    settings : dict
        The graph's size, how the labels were split, and the method's options.
    graph : Graph
        The evaluated graph.
    classes : numpy.ndarray
        The sorted distinct classes.
    codes : numpy.ndarray
        For each of `graph.nodes`, the index of its true class in `classes`, or -1 if it has no label.
    known_masks : list of numpy.ndarray
        For each repeat, the mask of the nodes whose labels the method received.
    predictions : list of numpy.ndarray
        For each repeat, the index in `classes` of each node's predicted class, or -1 if it is undecided.
    repeat_metrics : list of dict
        The metrics of each repeat.
    """

    graph: Graph
    classes: np.ndarray
    codes: np.ndarray
    known_masks: list[np.ndarray]
    predictions: list[np.ndarray]
    repeat_metrics: list[dict[str, float]]

    @property
    def accuracy(self) -> float:
        """The mean fraction of held-out nodes that got their true class."""
        return float(self.rows[0]["accuracy"])

    @property
    def undecided(self) -> float:
        """The mean number of held-out nodes that got no class."""
        return self.rows[0]["undecided"]

    @property
    def confusion(self) -> np.ndarray:
        """The confusion matrix, summed over the repeats.

        It has a row for each true class, a column for each predicted class, and a last column for undecided nodes.
        """
        nodes, y_pred = self._held_out_predictions
        row_count = len(self.classes)
        column_count = row_count + 1
        columns = y_pred % column_count  # Undecided is -1, which becomes the last column.
        cells = self.codes[nodes].astype(np.int64) * column_count + columns
        return np.bincount(cells, minlength=row_count * column_count).reshape(row_count, column_count)

    @cached_property
    def assortativity(self) -> float | None:
        """The `label_assortativity` of the true labels, or `None` if it is undefined."""
        labels = np.where(self.codes >= 0, self.codes, None)  # type: ignore[call-overload]
        try:
            return label_assortativity(self.graph, labels)
        except InputError:
            return None

    def by_degree(self) -> Result:
        """Group the held-out nodes of all repeats by degree.

        Returns
        -------
        Result
            For each "degree" range (0, 1, 2-3, 4-7 and so on), the number of "held_out" nodes and their "accuracy".

        Examples
        --------
        >>> import fastgraph as fg
        >>> graph = fg.Graph.from_edges([(1, 2), (3, 4)])
        >>> fg.evaluate_labels(graph, ["a", "a", "b", "b"], known=[1, 3]).by_degree().rows
        [{'method': 'one-step propagation', 'degree': '1', 'held_out': 2, 'accuracy': 1.0}]
        """
        nodes, _ = self._held_out_predictions
        is_correct = self._mark_correct_predictions()
        method = self.rows[0]["method"]
        rows = [
            {"method": method, "degree": name, "held_out": int(mask.sum()), "accuracy": float(is_correct[mask].mean())}
            for name, mask in group_by_degree(self.graph.degree()[nodes])
        ]
        return Result(rows, self.settings)

    def compare(self, other: LabelReport) -> Comparison:
        """Test whether this method is more accurate than another.

        This is a paired t test over the repeats, or over the held-out nodes if there is one repeat.

        Parameters
        ----------
        other : LabelReport
            The report of the other method, with the same labels and splits.

        Returns
        -------
        Comparison
            This accuracy minus that of `other`, its 95% interval and a p-value.

        Raises
        ------
        InputError
            If the reports differ in their labels or known nodes.

        Examples
        --------
        >>> import fastgraph as fg
        >>> graph, labels = fg.datasets.block_model("disassortative")
        >>> two_step = fg.evaluate_labels(graph, labels, two_step=True)
        >>> two_step.compare(fg.evaluate_labels(graph, labels)).low > 0
        True
        """
        if not (np.array_equal(self.codes, other.codes) and np.array_equal(self.known_masks, other.known_masks)):
            raise InputError("a paired comparison needs the same labels, labelled_fraction, repeats and seed")
        name = self.rows[0]["method"]
        other_name = other.rows[0]["method"]
        if len(self.repeat_metrics) > 1:
            accuracies = np.array([metrics["accuracy"] for metrics in self.repeat_metrics])
            other_accuracies = np.array([metrics["accuracy"] for metrics in other.repeat_metrics])
            return compare_over_splits(name, other_name, "accuracy", accuracies - other_accuracies)
        differences = self._mark_correct_predictions().astype(np.float64) - other._mark_correct_predictions()
        return compare_over_nodes(name, other_name, "accuracy", differences)

    @cached_property
    def _held_out_predictions(self) -> tuple[np.ndarray, np.ndarray]:
        """The held-out nodes of all repeats, concatenated, and the predicted class code of each."""
        nodes_by_repeat = [np.flatnonzero(mask_held_out_nodes(self.codes, is_known)) for is_known in self.known_masks]
        y_pred = [prediction[nodes] for prediction, nodes in zip(self.predictions, nodes_by_repeat, strict=True)]
        return np.concatenate(nodes_by_repeat), np.concatenate(y_pred)

    def _mark_correct_predictions(self) -> np.ndarray:
        nodes, y_pred = self._held_out_predictions
        return self.codes[nodes] == y_pred

    def _is_better_than_constant(self) -> bool:
        """Return whether the accuracy exceeds that of the best single class by more than sampling error explains."""
        class_sizes = self.confusion.sum(axis=1)
        baseline = class_sizes.max() / class_sizes.sum()
        # The repeats test nearly the same nodes, and neighbors' outcomes are correlated, so neither adds evidence.
        standard_error = math.sqrt(baseline * (1 - baseline) / self.rows[0]["held_out"])
        return bool(self.accuracy > baseline + max(_MIN_ACCURACY_GAIN, _MIN_GAIN_IN_STANDARD_ERRORS * standard_error))

    def _list_findings(self) -> list[str]:
        row = self.rows[0]
        findings = [
            f"With {row['method']}, {self.accuracy:.1%} of {row['held_out']:,} held-out nodes get the right class; "
            f"always naming the commonest known class reaches {row['majority_accuracy']:.1%}."
        ]
        if label_columns := self.settings.get("label_columns_left_out"):
            findings.append(describe_label_columns(label_columns))
        if self.undecided:
            findings.append(f"{self.undecided / row['held_out']:.1%} of them are undecided, which counts as wrong.")
        assortativity = self.assortativity
        if assortativity is not None:
            findings.append(f"Label assortativity is {assortativity:.2f}: {_describe_assortativity(assortativity)}.")
        is_disassortative = assortativity is not None and assortativity < -_WEAK_ASSORTATIVITY
        if is_disassortative and self.settings.get("two_step") is False:
            findings.append("One step copies neighbours' classes, so it errs systematically here; try two steps.")
        elif not self._is_better_than_constant():
            findings.append("The method does little or no better than ignoring the graph.")
        return findings

    def _extend_dict(self, fields: dict[str, Any]) -> dict[str, Any]:
        details = {"classes": self.classes, "confusion": self.confusion, "assortativity": self.assortativity}
        return {**fields, **to_json_value(details), "by_degree": self.by_degree().rows}

    def _build_page_content(self) -> PageContent:
        from fastgraph.evaluation.reports.figures import draw_confusion_matrix, draw_metric_by_degree

        by_degree = self.by_degree()
        confusion = self.confusion
        counts_by_class = {
            "class": self.classes.tolist(),
            "held_out": confusion.sum(axis=1).tolist(),
            "right": confusion.diagonal().tolist(),
            "undecided": confusion[:, -1].tolist(),
        }
        sections = {
            "confusion": Section(
                "Confusion matrix",
                "Held-out nodes, summed over the repeats and shaded by their share of the true class.",
                lambda: draw_confusion_matrix(self.classes, confusion),
                counts_by_class,
            ),
            "by_degree": Section(
                "By degree",
                "The accuracy of held-out nodes over all repeats.",
                lambda: draw_metric_by_degree({"": by_degree.rows}, "accuracy", "degree"),
                by_degree.to_columns(),
            ),
        }
        return PageContent("Node classification", self.settings, sections)


def _describe_assortativity(assortativity: float) -> str:
    if assortativity < -_WEAK_ASSORTATIVITY:
        return "edges tend to join different classes"
    if assortativity < _WEAK_ASSORTATIVITY:
        return "edges say little about class on their own"
    if assortativity > _STRONG_ASSORTATIVITY:
        return "edges mostly join nodes of one class"
    return "edges lean towards joining nodes of one class"
