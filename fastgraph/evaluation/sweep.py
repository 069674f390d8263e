"""Run one evaluation over a grid of its settings."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from fastgraph.errors import InputError
from fastgraph.evaluation.arguments import expand_grid
from fastgraph.evaluation.experiments import run_trials
from fastgraph.evaluation.labels import evaluate_labels
from fastgraph.evaluation.links import evaluate_links
from fastgraph.evaluation.reports.content import PageContent, Section
from fastgraph.evaluation.reports.result import Result, get_graph_settings, to_json_value
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.protocols import DaskClient, LabelsLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAIN_METRICS = ("auc", "accuracy", "recall")
_MIN_REPORTED_DIFFERENCE = 0.0005
"""A smaller difference rounds to 0 at the three decimals of a summary."""


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Sweep(Result):
    """The result of `sweep`.

    Attributes
    ----------
    rows : list of dict
        Each row of the evaluation at each grid point, preceded by the values of the swept settings.
    settings : dict
        The settings of the first evaluation, with the list of values of each swept setting.
    swept : list of str
        The names of the swept settings.
    """

    swept: list[str]

    @property
    def metric(self) -> str:
        """The main metric of the evaluation: "auc", "accuracy" or "recall"."""
        return next(name for name in _MAIN_METRICS if name in self.rows[0])

    def group_rows(self, x: str) -> dict[str, list[dict[str, Any]]]:
        """Group the rows that differ only in one setting. Each group is one line of `plot`.

        Parameters
        ----------
        x : str
            One of `swept`.

        Returns
        -------
        dict of list
            The rows of each group, under a name that lists what distinguishes it from the other groups.

        Raises
        ------
        InputError
            If `x` was not swept.

        Examples
        --------
        >>> import fastgraph as fg
        >>> graph, labels = fg.datasets.block_model("assortative")
        >>> result = fg.sweep(graph, {"alpha": [0.1, 0.9], "two_step": [False, True]}, labels)
        >>> list(result.group_rows("two_step"))
        ['alpha=0.1', 'alpha=0.9']
        """
        if x not in self.swept:
            raise InputError(f"{x!r} was not swept; choose from {', '.join(self.swept)}")
        # The name of a propagation method states `two_step`, so the two columns are equivalent.
        ignored_columns = {x, "method" if x == "two_step" else "two_step"}
        varying_columns = [
            column
            for column in dict.fromkeys(["method", "negatives", "k", *self.swept])
            if column not in ignored_columns and len({str(row.get(column)) for row in self.rows}) > 1
        ]
        groups: dict[str, list[dict[str, Any]]] = {}
        for row in self.rows:
            terms = [
                str(row[column]) if column == "method" else f"{column}={row[column]}" for column in varying_columns
            ]
            groups.setdefault(", ".join(terms), []).append(row)
        return groups

    def plot(self, metric: str | None = None, x: str | None = None, axes: Axes | None = None) -> Figure:
        """Plot a metric against a swept setting, with 95% intervals if there are repeats.

        Parameters
        ----------
        metric : str, optional
            The column on the y axis, by default the main metric.
        x : str, optional
            The setting on the x axis, by default the first of `swept`.
        axes : matplotlib.axes.Axes, optional
            Existing axes to draw on. The lines then get labels, but no legend is added.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure, or that of `axes`.

        Raises
        ------
        InputError
            If `metric` is not a column, or `x` was not swept.

        Examples
        --------
        >>> import fastgraph as fg
        >>> graph, labels = fg.datasets.block_model("assortative")
        >>> fg.sweep(graph, {"alpha": [0.1, 0.9]}, labels).plot().axes[0].get_ylabel()
        'accuracy'
        """
        from fastgraph.evaluation.reports.figures import draw_sweep

        metric = metric or self.metric
        if metric not in self.to_columns():
            raise InputError(f"this sweep has no column {metric!r}")
        setting = x or self.swept[0]
        return draw_sweep(self.group_rows(setting), setting, metric, axes)

    def _list_findings(self) -> list[str]:
        setting = self.swept[0]
        findings = [
            _describe_series(name, rows, setting, self.metric)
            for name, rows in self.group_rows(setting).items()
            if len(rows) > 1
        ]
        if self.settings.get("cold_start") == "exclude":
            findings.append("Cold pairs, which join two components of the training graph, are left out.")
        return [*findings, "The best of several points flatters itself: confirm it on fresh test data."]

    def _build_page_content(self) -> PageContent:
        from fastgraph.evaluation.reports.figures import format_heading

        title = f"By {format_heading(self.swept[0])}"
        section = Section(title, "Bands are 95% intervals, where there are repeats.", self.plot)
        return PageContent("Sweep", self.settings, {"sweep": section})


def _describe_series(name: str, rows: list[dict[str, Any]], setting: str, metric: str) -> str:
    worst = min(rows, key=lambda row: row[metric])
    best = max(rows, key=lambda row: row[metric])
    metric_name = "AUC" if metric == "auc" else metric
    subject = f"For {name}, the {metric_name}" if name else f"The {metric_name}"
    if best[metric] - worst[metric] < _MIN_REPORTED_DIFFERENCE:
        return f"{subject} is {best[metric]:.3f} at every {setting}."
    return (
        f"{subject} runs from {worst[metric]:.3f} at {setting}={worst[setting]} "
        f"to {best[metric]:.3f} at {setting}={best[setting]}."
    )


class _SweepTrial(NamedTuple):
    evaluate: Callable[..., Result]
    arguments: dict[str, Any]


def sweep(
    graph: Graph,
    over: Mapping[str, Sequence[object]],
    labels: LabelsLike | None = None,
    *,
    evaluate: Callable[..., Result] | None = None,
    client: DaskClient | None = None,
    **fixed: object,
) -> Sweep:
    """Run an evaluation for every combination of some of its arguments.

    All grid points use the same seed, so their results are paired.

    Parameters
    ----------
    graph : Graph
        The graph to evaluate on.
    over : dict
        The values to try for each argument of the evaluation, such as `test_fraction` for links, or `alpha`,
        `labelled_fraction` and `two_step` for labels.
    labels : dict, Series, table or array, optional
        The true classes. With them the default evaluation is `evaluate_labels`, and without them `evaluate_links`.
    evaluate : callable, optional
        Another evaluation, such as `evaluate_recommendations`.
    client : dask.distributed.Client, optional
        Its workers share the grid points.
    **fixed
        The other arguments of the evaluation, such as `repeats=10`.

    Returns
    -------
    Sweep
        The rows of all evaluations in one table, which `plot()` draws.

    Raises
    ------
    InputError
        If an argument has no values, is not a parameter of the evaluation, or is both in `over` and in `fixed`.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph, labels = fg.datasets.block_model("disassortative")
    >>> [round(row["accuracy"]) for row in fg.sweep(graph, {"two_step": [False, True]}, labels).rows]
    [0, 1]
    """
    if evaluate is None:
        evaluate = evaluate_links if labels is None else evaluate_labels
    points = expand_grid("over", over)
    if labels is not None:
        fixed["labels"] = labels
    _check_argument_names(evaluate, over, fixed, has_labels=labels is not None)
    trials = [_SweepTrial(evaluate, fixed | point) for point in points]
    results = run_trials(_run_sweep_trial, check_graph(graph), trials, "sweep", client)
    rows = [to_json_value(point) | row for point, result in zip(points, results, strict=True) for row in result.rows]
    settings = get_graph_settings(graph) | results[0].settings | to_json_value(over)
    cautions = tuple(dict.fromkeys(caution for result in results for caution in result.cautions))
    return Sweep(rows, settings, cautions=cautions, swept=list(over))


def _check_argument_names(
    evaluate: Callable[..., Result], swept: Mapping[str, object], fixed: Mapping[str, object], has_labels: bool
) -> None:
    parameter_names = list(inspect.signature(evaluate).parameters)[1:]  # The first parameter is the graph.
    for name in [*swept, *fixed]:
        if name not in parameter_names:
            needs_labels = not has_labels and name in inspect.signature(evaluate_labels).parameters
            hint = "; it needs labels" if needs_labels else ""
            raise InputError(
                f"{evaluate.__name__} has no setting {name!r}{hint}; its settings: {', '.join(parameter_names)}"
            )
        if name in swept and name in fixed:
            raise InputError(f"{name} is both swept and fixed")


def _run_sweep_trial(graph: Graph, trial: _SweepTrial) -> Result:
    """Return only the rows, settings and cautions, because a full report also holds its split and scores."""
    report = trial.evaluate(graph, **trial.arguments)
    return Result(report.rows, report.settings, cautions=report.cautions)
