"""Render one HTML page that loads no external resource and runs no script."""

import base64
import io
import warnings
from collections.abc import Sequence
from importlib import resources
from typing import Any

import jinja2
from matplotlib import rc_context
from matplotlib.figure import Figure

import fastgraph
from fastgraph.evaluation.reports.content import Columns, PageContent, Section
from fastgraph.evaluation.reports.figures import format_heading
from fastgraph.protocols import PathLike
from fastgraph.storage.atomic import replace_atomically
from fastgraph.tables import format_cell

_TEXT_COLUMNS = {"method", "negatives", "class", "degree", "check", "verdict", "example"}


def save_page(path: PathLike, content: PageContent, summary: Sequence[str], results: Columns) -> None:
    """Write a page with the `summary`, the table of `results`, and the sections and settings of `content`."""
    template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    text = environment.from_string(template).render(
        title=content.title,
        sentences=summary,
        results=_format_table(results),
        has_intervals=content.settings.get("repeats", 1) != 1,
        sections=[_render_section(section) for section in content.sections.values()],
        settings=[(format_heading(name), _format_setting(name, value)) for name, value in content.settings.items()],
        version=fastgraph.__version__,
    )
    with replace_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", errors="backslashreplace")


def render_svg(figure: Figure) -> bytes:
    """Return `figure` as SVG. Text stays text, and equal figures give identical bytes."""
    buffer = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fastgraph"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser's fonts draw the text.
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def _render_section(section: Section) -> dict[str, Any]:
    return {
        "title": section.title,
        "note": section.note,
        "image": base64.b64encode(render_svg(section.draw_figure())).decode(),
        "table": _format_table(section.table) if section.table else None,
    }


def _format_table(columns: Columns) -> dict[str, Any]:
    """Return the template's form of a table, in which each cell is a pair `(text, is_text_column)`."""
    header = [(format_heading(name), name in _TEXT_COLUMNS) for name in columns]
    cells_by_column = []
    for name, values in columns.items():
        is_text = name in _TEXT_COLUMNS
        format_value = format_cell if is_text else _format_number
        cells_by_column.append([(format_value(value), is_text) for value in values])
    return {"head": header, "rows": list(zip(*cells_by_column, strict=True))}


def _format_number(value: Any) -> str:
    return f"{value:,}" if type(value) is int else format_cell(value)


def _format_setting(name: str, value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(_format_setting(name, item) for item in value)
    if isinstance(value, float):
        return f"{value:.4g}"
    if name.endswith("seed"):  # A seed has no thousands separators.
        return str(value)
    return _format_number(value)
