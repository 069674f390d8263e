"""The base class of what every evaluation returns."""

import dataclasses
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from fastgraph.evaluation.reports.content import PageContent
from fastgraph.graph.graph import Graph
from fastgraph.protocols import PathLike
from fastgraph.tables import Table, format_cell, transpose_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SPREAD_SUFFIXES = ("_std", "_low", "_high")
_CAUTION_COLOR = "#b00020"


def to_json_value(value: object) -> Any:
    """Convert `value` to the types that JSON has. NaN and infinity become `None`, and unknown objects become text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_value(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def get_graph_settings(graph: Graph) -> dict[str, Any]:
    """Return the entries of a result's `settings` that describe `graph`."""
    return {"nodes": graph.n_nodes, "edges": graph.n_edges, "density": graph.density}


def _format_with_margin(mean: float | None, upper_bound: float | None) -> str:
    if mean is None or upper_bound is None:
        return format_cell(mean)
    return f"{mean:.4f} ± {upper_bound - mean:.4f}"


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result(Table):
    """A table of evaluation results, and the settings that produced it.

    Attributes
    ----------
    rows : list of dict
        The table, with a dict for each row.
    settings : dict
        The graph's size and the options of the evaluation.
    cautions : tuple of str
        The reasons why the results may be too optimistic. The printed table, the summary, the figures and the HTML
        page all start with them.
    """

    rows: list[dict[str, Any]]
    settings: dict[str, Any]
    cautions: tuple[str, ...] = dataclasses.field(default=(), kw_only=True)

    def to_columns(self) -> dict[str, Any]:
        """Return the table by column.

        Returns
        -------
        dict of list
            The values of each key of `rows`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.evaluate_links(fg.datasets.clustered(200, 150), "jaccard").to_columns()["method"]
        ['jaccard']
        """
        return transpose_rows(self.rows)

    def format_columns(self) -> dict[str, list[Any]]:
        """Return the columns for display, in which a mean and its 95% interval form one cell such as "0.9520 ± 0.0010".

        Returns
        -------
        dict of list
            `columns()`, without the columns that end in "_std", "_low" and "_high".

        Examples
        --------
        >>> import fastgraph as fg
        >>> report = fg.evaluate_links(fg.datasets.clustered(200, 150), "jaccard", repeats=3)
        >>> "±" in report.format_columns()["auc"][0]
        True
        """
        columns = transpose_rows(self._get_display_rows())
        display_columns = {}
        for name, values in columns.items():
            if name.endswith(_SPREAD_SUFFIXES):
                continue
            upper_bounds = columns.get(f"{name}_high", ())
            if any(bound is not None for bound in upper_bounds):
                values = list(map(_format_with_margin, values, upper_bounds, strict=True))
            display_columns[name] = values
        return display_columns

    def summary(self) -> list[str]:
        """Interpret the results in plain sentences.

        Returns
        -------
        list of str
            The `cautions`, and then the findings.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.audit_split([(1, 2), (2, 3)], [(1, 3)]).summary()
        ['No leak was found.']
        """
        return [*self.cautions, *self._list_findings()]

    def to_dict(self) -> dict[str, Any]:
        """Return the whole result in types that `json.dumps` accepts.

        Returns
        -------
        dict
            "settings", "rows" and "summary". An audit adds "ok", a link report "split" and "by_degree", and a label
            report "classes", "confusion", "assortativity" and "by_degree".

        Examples
        --------
        >>> import fastgraph as fg
        >>> list(fg.audit_split([(1, 2), (2, 3)], [(1, 3)]).to_dict())
        ['ok', 'settings', 'rows', 'summary']
        """
        fields = {"settings": to_json_value(self.settings), "rows": to_json_value(self.rows), "summary": self.summary()}
        return self._extend_dict(fields)

    def figures(self) -> dict[str, Figure]:
        """Draw the plots of the HTML page.

        Returns
        -------
        dict of matplotlib.figure.Figure
            "roc", "precision_recall" and "by_degree" for a link report, "confusion" and "by_degree" for a label
            report, and "sweep" for a sweep. Other results have no figures.

        Examples
        --------
        >>> import fastgraph as fg
        >>> list(fg.evaluate_labels(*fg.datasets.block_model("assortative")).figures())
        ['confusion', 'by_degree']
        """
        figures = {name: section.draw_figure() for name, section in self._build_page_content().sections.items()}
        if self.cautions:
            for figure in figures.values():
                figure.suptitle(self.cautions[0], color=_CAUTION_COLOR, fontsize=9, wrap=True, parse_math=False)
        return figures

    def save_html(self, path: PathLike, title: str | None = None) -> None:
        """Write one self-contained HTML page with the summary, tables, plots and settings.

        Parameters
        ----------
        path : str or path-like
            The file to write. An existing file is replaced.
        title : str, optional
            The page's title. By default it names the kind of evaluation.

        Examples
        --------
        >>> import fastgraph as fg
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     fg.audit_split([(1, 2), (2, 3)], [(1, 3)]).save_html(f"{directory}/audit.html")
        """
        from fastgraph.evaluation.reports.page import save_page

        content = self._build_page_content()
        if title:
            content = dataclasses.replace(content, title=title)
        save_page(path, content, self.summary(), self.format_columns())

    def _format_title(self) -> str:
        return "\n".join([*self.cautions, super()._format_title()])

    def _get_first_rows(self, count: int) -> dict[str, Any]:
        return {name: values[:count] for name, values in self.format_columns().items()}

    # Subclasses override the following methods.

    def _get_display_rows(self) -> list[dict[str, Any]]:
        """Return `rows` in the order in which they are displayed."""
        return self.rows

    def _list_findings(self) -> list[str]:
        """Return the sentences of `summary()` that follow the cautions."""
        return []

    def _extend_dict(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Return the result of `to_dict()`, given the `fields` that every result has."""
        return fields

    def _build_page_content(self) -> PageContent:
        return PageContent("Evaluation", self.settings)
