"""Class probabilities for every node, with a record of how the method was selected."""

import dataclasses
from typing import Any

import numpy as np

from fastgraph.errors import check_number
from fastgraph.labels.methods.base import Candidate
from fastgraph.labels.model_selection.validation import Validation
from fastgraph.labels.result import UNDECIDED, NodeLabels

_MAX_LISTED_METHODS = 3
_NON_SETTING_KEYS = ("method", "weight", "accuracy")


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Classification(NodeLabels):
    """The class probabilities of every node, as returned by `classify_nodes` and `smooth_predictions`.

    This is a `NodeLabels` whose `scores` are probabilities. A known node has probability 1 for its class. The row of
    a node without evidence holds the class frequencies of the known labels.

    Attributes
    ----------
    chosen : list of dict
        The methods that were used, by descending weight. Each has the keys "method" and "weight", and its settings.
    candidates : list of dict
        Every method and setting that was tried, with the held-out "accuracy" that it had alone. The best of these
        accuracies is biased upward by the selection; `validation` is not.
    validation : Validation or None
        The performance of the whole selection on labels that it did not use, or `None` if it was not estimated.
    notes : list of str
        Sentences about anything unusual.
    """

    chosen: list[Candidate]
    candidates: list[Candidate]
    validation: Validation | None
    notes: list[str]

    @property
    def method(self) -> str:
        """The name of the chosen method with the largest weight."""
        return self.chosen[0]["method"]

    @property
    def estimated_accuracy(self) -> float | None:
        """The accuracy on held-out labels, or `None` if it was not estimated."""
        return self.validation.accuracy if self.validation else None

    @property
    def baseline_accuracy(self) -> float | None:
        """The held-out accuracy of always predicting the most common class, or `None` if it was not estimated."""
        return self.validation.baseline if self.validation else None

    @property
    def has_signal(self) -> bool | None:
        """Whether the predictions are significantly better than chance, or `None` if there are too few labels."""
        return self.validation.has_signal if self.validation else None

    @property
    def confidence(self) -> np.ndarray:
        """Each node's largest probability."""
        return self.scores.max(axis=1)

    def confident(self, min_confidence: float) -> Classification:
        """Leave the nodes with a low confidence undecided.

        Parameters
        ----------
        min_confidence : float
            The smallest `confidence`, from 0 to 1, at which a node keeps its class.

        Returns
        -------
        Classification
            A result with the same probabilities. This one is not modified.

        Raises
        ------
        InputError
            If `min_confidence` is out of range.

        Examples
        --------
        >>> import fastgraph as fg
        >>> graph = fg.Graph.from_edges([(0, 1), (1, 2), (2, 3)])
        >>> fg.classify_nodes(graph, {0: "a", 3: "b"}).confident(0.9).to_dict()
        {0: 'a', 3: 'b'}
        """
        if check_number("min_confidence", min_confidence, high=1) == 0:
            return self
        is_below_threshold = self.decided & (self.confidence < min_confidence)
        count = np.count_nonzero(is_below_threshold)
        note = f"Nodes left undecided for a confidence below {min_confidence:g}: {count:,}."
        codes = np.where(is_below_threshold, UNDECIDED, self.codes)
        return dataclasses.replace(self, codes=codes, notes=[*self.notes, note])

    def summary(self) -> str:
        """Describe the chosen methods and their estimated accuracy.

        Returns
        -------
        str
            A paragraph that ends with the `notes`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> graph = fg.Graph.from_edges([(0, 1), (1, 2)])
        >>> fg.classify_nodes(graph, {0: "a"}).summary()
        "Used balanced_one_step (alpha 0.8). The only known class is 'a': nothing to validate."
        """
        sentences = []
        if self.has_signal is False:
            sentences.append("Found no signal: the predictions are no better than chance can explain.")
        sentences.append(_describe_chosen_methods(self.chosen))
        if self.validation:
            sentences += _describe_validation(self.validation)
        return " ".join([*sentences, *self.notes])

    def report(self) -> dict[str, Any]:
        """Return everything except the per-node results, in types that `json.dumps` accepts.

        Returns
        -------
        dict
            The keys are "summary", "n_nodes", "n_undecided", "classes", "chosen", "validation", "candidates",
            "notes" and "converged".

        Examples
        --------
        >>> import fastgraph as fg
        >>> graph = fg.Graph.from_edges([(0, 1), (2, 3)])
        >>> fg.classify_nodes(graph, {0: "a"}).report()["n_undecided"]
        2
        """
        json_types = (str, int, float, bool)
        return {
            "summary": self.summary(),
            "n_nodes": len(self),
            "n_undecided": self._count_undecided(),
            "classes": [name if isinstance(name, json_types) else str(name) for name in self.classes.tolist()],
            "chosen": self.chosen,
            "validation": self.validation._asdict() if self.validation else None,
            "candidates": self.candidates,
            "notes": self.notes,
            "converged": self.converged,
        }

    def _get_node_columns(self) -> dict[str, np.ndarray]:
        return super()._get_node_columns() | {"confidence": self.confidence}

    def _format_title(self) -> str:
        return f"{super()._format_title()}. {self.summary()}"


def _describe_candidate(candidate: Candidate) -> str:
    """Return text such as "two_step (alpha 0.5)"."""
    settings = [f"{name} {value}" for name, value in candidate.items() if name not in _NON_SETTING_KEYS]
    return f"{candidate['method']} ({', '.join(settings)})" if settings else candidate["method"]


def _describe_chosen_methods(chosen: list[Candidate]) -> str:
    if len(chosen) == 1:
        return f"Used {_describe_candidate(chosen[0])}."
    listed = chosen[:_MAX_LISTED_METHODS]
    text = ", ".join(f"{_describe_candidate(candidate)} at {candidate['weight']:.0%}" for candidate in listed)
    if len(chosen) > len(listed):
        text += f" and {len(chosen) - len(listed)} more"
    return f"Combined {text}."


def _describe_validation(validation: Validation) -> list[str]:
    low, high = validation.interval
    sentences = [
        f"Estimated accuracy is {validation.accuracy:.1%} ({low:.0%} to {high:.0%}) on {validation.n_labels:,} "
        f"held-out labels, against {validation.baseline:.1%} for always naming the most common class.",
        "It holds for nodes like the known ones.",
    ]
    if validation.has_signal is None:
        sentences.append("It would take more labels to tell whether that is signal or chance.")
    elif validation.has_signal and not validation.beats_baseline:
        sentences.append("That is no clear gain, but the probabilities do carry signal.")
    return sentences
