"""Matplotlib figures. They are created without pyplot, so they need no display and share no state."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fastgraph.metrics import Curve
from fastgraph.tables import format_cell

type MetricRows = Sequence[Mapping[str, Any]]

COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#555555")
_LINE_STYLES = ("-", "--", ":", "-.")
_HEADINGS = {"auc": "AUC", "mrr": "MRR", "ndcg": "NDCG", "macro_f1": "macro F1", "n_negatives": "negatives used"}
_MAX_CLASS_COUNT = 20
_MAX_CURVE_POINTS = 600
_MAX_LABEL_LENGTH = 48
_MAX_CLASS_LABEL_LENGTH = 24
_DARK_CELL_FRACTION = 0.55

# Sizes are in inches.
_PANEL_WIDTH = 3.7
_MIN_FIGURE_WIDTH = 6.4
_LEGEND_HANDLE_WIDTH = 0.7
_LEGEND_CHARACTER_WIDTH = 0.075
_LEGEND_ROW_HEIGHT = 0.22


def format_heading(column_name: str) -> str:
    """Return the display name of a column or setting, such as "hits@20" for "hits_at_20"."""
    return _HEADINGS.get(column_name, column_name.replace("_at_", "@").replace("_", " "))


def _format_label(value: object, max_length: int = _MAX_LABEL_LENGTH) -> str:
    """Return `value` as truncated text, escaped so that matplotlib does not parse it as a formula."""
    text = format_cell(value)
    if len(text) > max_length:
        text = text[: max_length - 1] + "…"
    return text.replace("$", r"\$")


def _get_line_style(line_index: int) -> dict[str, Any]:
    cycle, color_index = divmod(line_index, len(COLORS))
    return {"color": COLORS[color_index], "linestyle": _LINE_STYLES[cycle % len(_LINE_STYLES)]}


def create_panels(titles: Sequence[str], height: float = 3.6) -> tuple[Figure, list[Axes]]:
    """Return a figure and its row of axes, one for each title."""
    width = max(_PANEL_WIDTH * len(titles), _MIN_FIGURE_WIDTH)
    figure = Figure((width, height), layout="constrained")
    axes_row = list(figure.subplots(1, len(titles), squeeze=False)[0])
    for axes, title in zip(axes_row, titles, strict=True):
        axes.set_title(title, fontsize=11)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e8e8e8")
        axes.set_axisbelow(True)
    return figure, axes_row


def add_legend(figure: Figure, lines: Sequence[Line2D], names: Sequence[str]) -> None:
    """Add one legend below all axes, and enlarge the figure by its height."""
    labels = [_format_label(name) for name in names]
    width, height = figure.get_size_inches()
    entry_width = _LEGEND_HANDLE_WIDTH + _LEGEND_CHARACTER_WIDTH * max(map(len, labels))
    column_count = max(1, min(len(labels), int(width / entry_width)))
    row_count = math.ceil(len(labels) / column_count)
    figure.set_size_inches(width, height + _LEGEND_ROW_HEIGHT * row_count)
    figure.legend(lines, labels, loc="outside lower center", ncols=column_count, frameon=False, fontsize=9)


def _downsample_curve(curve: Curve) -> Curve:
    """Return points that are evenly spaced along `curve`, with both endpoints of each long segment."""
    arc_lengths = np.concatenate([[0], np.hypot(np.diff(curve.x), np.diff(curve.y)).cumsum()])
    sampled_lengths = np.linspace(0, arc_lengths[-1], _MAX_CURVE_POINTS)
    segment_stops = arc_lengths.searchsorted(sampled_lengths).clip(max=len(arc_lengths) - 1)
    indices = np.union1d(segment_stops, np.maximum(segment_stops - 1, 0))
    return Curve(curve.x[indices], curve.y[indices])


def draw_curves(
    compute_curve: Callable[[str, str], Curve], methods: Sequence[str], titles: Mapping[str, str], *, is_roc: bool
) -> Figure:
    """Draw ROC or precision-recall curves, with the curve of a random score as a dotted line.

    `titles` has a title for each kind of negatives, which gets one panel. `compute_curve` takes a method and a kind.
    """
    figure, axes_row = create_panels(list(titles.values()))
    draw_style = "default" if is_roc else "steps-pre"
    for axes, kind in zip(axes_row, titles, strict=True):
        lines = []
        for index, method in enumerate(methods):
            x, y = _downsample_curve(compute_curve(method, kind))
            lines += axes.plot(np.append(0, x), np.append(y[0], y), drawstyle=draw_style, **_get_line_style(index))
        # The precision at full recall is the fraction of positives, whatever the method.
        random_y = [0, 1] if is_roc else [y[-1], y[-1]]
        axes.plot([0, 1], random_y, ":", color="#888888", linewidth=1)
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel="false positive rate" if is_roc else "recall")
    axes_row[0].set_ylabel("true positive rate" if is_roc else "precision")
    add_legend(figure, lines, methods)
    return figure


def draw_metric_by_degree(rows_by_title: Mapping[str, MetricRows], metric: str, x_label: str) -> Figure:
    """Draw a panel for each title, with a line for each "method" across the "degree" groups of its rows."""
    figure, axes_row = create_panels(list(rows_by_title))
    for axes, rows in zip(axes_row, rows_by_title.values(), strict=True):
        methods = list(dict.fromkeys(row["method"] for row in rows))
        lines = []
        for index, method in enumerate(methods):
            values = [row[metric] for row in rows if row["method"] == method]
            lines += axes.plot(values, marker="o", markersize=4, **_get_line_style(index))
        group_names = list(dict.fromkeys(row["degree"] for row in rows))
        axes.set_xticks(range(len(group_names)), group_names, rotation=40, ha="right", fontsize=9)
        axes.set(ylim=(-0.02, 1.04), xlabel=x_label)
    axes_row[0].set_ylabel(format_heading(metric))
    add_legend(figure, lines, methods)
    return figure


def draw_confusion_matrix(classes: np.ndarray, confusion: np.ndarray) -> Figure:
    """Draw the counts of the largest classes, each shaded by its fraction of the true class.

    The last column of `confusion` counts the undecided nodes.
    """
    class_sizes = confusion.sum(axis=1)
    class_indices = np.sort(np.argsort(-class_sizes, kind="stable")[:_MAX_CLASS_COUNT])
    row_labels = [_format_label(name, _MAX_CLASS_LABEL_LENGTH) for name in classes[class_indices].tolist()]
    column_labels = [*row_labels, "(undecided)"]
    counts = confusion[np.ix_(class_indices, np.append(class_indices, -1))]
    if len(class_indices) < len(classes):
        counts = np.column_stack([counts, class_sizes[class_indices] - counts.sum(axis=1)])
        column_labels.append("(smaller classes)")
    fractions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    figure = Figure((4.2 + 0.42 * len(row_labels), 2.4 + 0.36 * len(row_labels)), layout="constrained")
    axes = figure.subplots()
    axes.pcolormesh(fractions, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
    for (row, column), count in np.ndenumerate(counts):
        color = _choose_text_color(count, fractions[row, column])
        axes.text(column + 0.5, row + 0.5, f"{count:,}", ha="center", va="center", color=color, fontsize=9)
    axes.set_xticks(np.arange(len(column_labels)) + 0.5, column_labels, rotation=30, ha="right")
    axes.set_yticks(np.arange(len(row_labels)) + 0.5, row_labels)
    axes.set(xlabel="given class", ylabel="true class", ylim=(len(row_labels), 0))
    return figure


def _choose_text_color(count: int, fraction: float) -> str:
    if fraction > _DARK_CELL_FRACTION:
        return "white"
    return "#222222" if count else "#aaaaaa"


def draw_sweep(series: Mapping[str, MetricRows], setting: str, metric: str, axes: Axes | None = None) -> Figure:
    """Draw `metric` against `setting`, with a line and a 95% band for each series.

    If `axes` is given, the lines get labels, but the caller adds the legend.
    """
    is_new_figure = axes is None
    if axes is None:
        _, (axes,) = create_panels([""])
    figure = cast(Figure, axes.figure)
    setting_values = [row[setting] for rows in series.values() for row in rows]
    is_numeric = all(type(value) in (int, float) for value in setting_values)
    categories = list(dict.fromkeys(map(str, setting_values)))
    lines = []
    for index, (name, rows) in enumerate(series.items()):
        if is_numeric:
            rows = sorted(rows, key=lambda row: row[setting])
            x = [row[setting] for row in rows]
        else:
            x = [categories.index(str(row[setting])) for row in rows]
        style = _get_line_style(index)
        lines += axes.plot(x, _get_floats(rows, metric), marker="o", markersize=4, label=_format_label(name), **style)
        lower_bounds = _get_floats(rows, f"{metric}_low")
        upper_bounds = _get_floats(rows, f"{metric}_high")
        axes.fill_between(x, lower_bounds, upper_bounds, color=style["color"], alpha=0.15, linewidth=0)
    if not is_numeric:
        axes.set_xticks(range(len(categories)), [_format_label(category) for category in categories])
    axes.set(xlabel=format_heading(setting), ylabel=format_heading(metric))
    if is_new_figure and len(series) > 1:
        add_legend(figure, lines, list(series))
    return figure


def _get_floats(rows: MetricRows, column_name: str) -> np.ndarray:
    """Return a column of `rows`, with NaN for a missing value."""
    return np.array([row.get(column_name) for row in rows], float)
