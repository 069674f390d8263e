"""The content of an HTML page. Each result class supplies it, and `page.py` renders it."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Columns = Mapping[str, Sequence[Any]]


@dataclasses.dataclass(frozen=True)
class Section:
    """A heading, a note on how to read the figure, a function that draws it, and optionally its data as a table."""

    title: str
    note: str
    draw_figure: Callable[[], Figure]
    table: Columns | None = None


@dataclasses.dataclass(frozen=True)
class PageContent:
    """The parts of a page that depend on the class of the result. `sections` is keyed by the name of the figure."""

    title: str
    settings: Mapping[str, Any]
    sections: Mapping[str, Section] = dataclasses.field(default_factory=dict)
