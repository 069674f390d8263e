"""Keep text in CSV and TSV from running as a spreadsheet formula, and restore it on reading.

Escaping prepends an apostrophe. Text that already looks escaped gets another, so that reading inverts writing.
"""

import pyarrow as pa

from fastgraph.coercion.columns import get_text_buffers

_PADDING = r"[\s\x00-\x1f]*"
_ANY_FORMULA_START = rf"(?:{_PADDING}[=+\-@]|[\t\r])"
_ESCAPED_FORMULA = rf"'+{_ANY_FORMULA_START}"
_ACTIVE_FORMULA = rf"{_PADDING}(?:=|[+\-@](?s:.*)[(|])"


def _contains_any_byte(column: pa.ChunkedArray, characters: bytes) -> bool:
    for offsets, data in map(get_text_buffers, filter(len, column.chunks)):
        text = data[offsets[0] : offsets[-1]].tobytes()
        if any(character in text for character in characters):
            return True
    return False


def escape_formulas(column: pa.ChunkedArray, spreadsheet: bool) -> pa.ChunkedArray:
    """Escape a leading `=`, and a leading `+`, `-` or `@` before a call or a pipe, in an Arrow column of text.

    For a `spreadsheet`, escape every value that starts with one of those characters, such as `@name` or `-5`.
    """
    if not spreadsheet and not _contains_any_byte(column, b"='(|"):
        return column
    import pyarrow.compute as pc

    formula_pattern = _ANY_FORMULA_START if spreadsheet else _ACTIVE_FORMULA
    pattern = f"^(?:{_ESCAPED_FORMULA}|{formula_pattern})"
    return pc.replace_substring_regex(column, pattern, r"'\0", max_replacements=1)


def restore_formulas(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Remove the apostrophe that `escape_formulas` adds."""
    if not _contains_any_byte(column, b"'"):
        return column
    import pyarrow.compute as pc

    return pc.replace_substring_regex(column, f"^'('*{_ANY_FORMULA_START})", r"\1", max_replacements=1)
