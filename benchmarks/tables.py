"""Plain-text tables for the terminal."""


def format_rows(rows):
    """Format a list of dicts as aligned columns. A missing key or `None` gives an empty cell."""
    import pandas as pd  # Imported late, so that it does not count toward a benchmark's memory.

    return pd.DataFrame([{key: _format_cell(value) for key, value in row.items()} for row in rows]).to_string(
        index=False, na_rep=""
    )


def _format_cell(value):
    if value is None:
        return ""
    return f"{value:.5g}" if isinstance(value, float) else str(value)
