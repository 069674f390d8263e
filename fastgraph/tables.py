"""Convert results to data frames, to text for a terminal, and to HTML for a notebook."""

from __future__ import annotations  # `inspect.signature` would fail on the names imported only for type checking.

import html
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fastgraph.errors import import_optional

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

_MAX_DISPLAYED_ROWS = 20
_MIN_FIXED_POINT = 1e-3
_MAX_FIXED_POINT = 1e5


def format_cell(value: object) -> str:
    """Return the text of one table cell. Floats get four decimals, or four significant digits if tiny or huge."""
    if value is None:
        return ""
    if isinstance(value, float | np.floating):
        is_fixed_point = value == 0 or _MIN_FIXED_POINT <= abs(float(value)) < _MAX_FIXED_POINT
        return f"{value:.4f}" if is_fixed_point else f"{value:.4g}"
    text = str(value)
    return text if text.isprintable() else repr(text)


def format_table(columns: Mapping[str, Sequence[Any]]) -> str:
    """Return `columns` as lines of text under a header. Numbers are right-aligned and text is left-aligned."""
    padded_columns = []
    for name, values in columns.items():
        cells = [name, *map(format_cell, values)]
        is_numeric = all(value is None or isinstance(value, int | float | np.number) for value in values)
        width = max(map(len, cells))
        padded_columns.append([cell.rjust(width) if is_numeric else cell.ljust(width) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded_columns, strict=True))


def transpose_rows(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Convert a list of rows to a dict of columns, with `None` where a row lacks a column."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def to_arrow_column(values: Any) -> pa.Array | pa.ChunkedArray:
    """Convert `values` to an Arrow array. Ids without a flat Arrow type, such as tuples or mixed types, become text."""
    import pyarrow as pa

    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf" and values.ndim == 1:
        # `pa.array` would import pandas, which takes longer than all the work of a small command.
        data_buffer = pa.py_buffer(np.ascontiguousarray(values))
        return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, data_buffer])
    try:
        column = pa.array(values)
        if not pa.types.is_nested(column.type):
            return column
    except pa.ArrowException, OverflowError:
        pass
    return pa.array([None if value is None else str(value) for value in values])


def _format_html_row(tag: str, cells: Iterable[object]) -> str:
    elements = "".join(f"<{tag}>{html.escape(format_cell(cell))}</{tag}>" for cell in cells)
    return f"<tr>{elements}</tr>"


class ColumnarData:
    """The base of objects that convert to data frames. A subclass implements `columns`."""

    def to_columns(self) -> dict[str, Any]:
        """Return the data as named columns.

        Returns
        -------
        dict
            A list or an array for each column name. All have the same length.

        Examples
        --------
        >>> import fastgraph as fg
        >>> links = fg.recommend(fg.Graph.from_edges([(1, 2), (2, 3)]))
        >>> list(links.to_columns())
        ['source', 'target', 'score']
        """
        raise NotImplementedError

    def to_arrow(self) -> pa.Table:
        """Convert the columns to an Arrow table.

        Returns
        -------
        pyarrow.Table
            The data of `columns()`. Ids without a flat Arrow type, such as tuples or mixed types, become text.

        Examples
        --------
        >>> import fastgraph as fg
        >>> links = fg.recommend(fg.Graph.from_edges([(1, 2), (2, 3)]))
        >>> links.to_arrow().to_pylist()[0]
        {'source': 1, 'target': 3, 'score': 0.5}
        """
        import pyarrow as pa

        return pa.table({name: to_arrow_column(values) for name, values in self.to_columns().items()})

    def to_pandas(self) -> pd.DataFrame:
        """Convert the columns to a pandas data frame.

        Returns
        -------
        pandas.DataFrame
            The data of `columns()`.

        Raises
        ------
        ImportError
            If pandas is not installed.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.recommend(fg.Graph.from_edges([(1, 2), (2, 3)])).to_pandas()
           source  target  score
        0       1       3    0.5
        1       3       1    0.5
        """
        return import_optional("pandas", "pip install pandas").DataFrame(self.to_columns())

    def to_polars(self) -> pl.DataFrame:
        """Convert the columns to a polars data frame.

        Returns
        -------
        polars.DataFrame
            The data of `to_arrow()`.

        Raises
        ------
        ImportError
            If polars is not installed.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.recommend(fg.Graph.from_edges([(1, 2), (2, 3)])).to_polars().rows()
        [(1, 3, 0.5), (3, 1, 0.5)]
        """
        return import_optional("polars", "pip install polars").from_arrow(self.to_arrow())


class Table(ColumnarData):
    """The base of results that iterate over their rows, and display their first rows in a terminal or a notebook."""

    def __len__(self) -> int:
        first_column = next(iter(self.to_columns().values()), ())
        return len(first_column)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        """Yield each row as a tuple of Python values, in the order of `columns()`."""
        columns = (
            values.tolist() if isinstance(values, np.ndarray) else values for values in self.to_columns().values()
        )
        return zip(*columns, strict=True)

    def __repr__(self) -> str:
        lines = [
            self._format_title(),
            format_table(self._get_first_rows(_MAX_DISPLAYED_ROWS)),
            self._describe_omitted_rows(),
        ]
        return "\n".join(lines).rstrip()

    def _repr_html_(self) -> str:
        columns = self._get_first_rows(_MAX_DISPLAYED_ROWS)
        header = _format_html_row("th", columns)
        body = "".join(_format_html_row("td", cells) for cells in zip(*columns.values(), strict=True))
        table = f"<table><thead>{header}</thead><tbody>{body}</tbody></table>"
        return f"<p>{html.escape(self._format_title())}</p>{table}<p>{self._describe_omitted_rows()}</p>"

    def _format_title(self) -> str:
        """Return the text that is displayed above the rows."""
        return type(self).__name__

    def _get_first_rows(self, count: int) -> dict[str, Any]:
        """Return the first `count` rows. Long results override this to convert only the displayed indices to ids."""
        return {name: values[:count] for name, values in self.to_columns().items()}

    def _describe_omitted_rows(self) -> str:
        omitted_count = len(self) - _MAX_DISPLAYED_ROWS
        return f"... and {omitted_count:,} more rows" if omitted_count > 0 else ""
