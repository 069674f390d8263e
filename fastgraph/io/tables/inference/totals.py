"""Rule 2, below the table: the totals that spreadsheets and database clients add."""

import re
from collections import Counter
from collections.abc import Sequence

from fastgraph.errors import AmbiguousInputError
from fastgraph.io.tables.fields import split_fields
from fastgraph.io.tables.inference.evidence import is_number
from fastgraph.io.tables.schema import Row, TableRequest

_AGGREGATE = "totals?|totale|totaal|sum|summe|suma|somme|gesamt(ergebnis)?|count|mean|average"
_UNIT = "rows?|records?|edges?|links?|lines?"
_TOTAL = re.compile(
    rf"((grand |sub)?({_AGGREGATE})( ({_UNIT}|{_AGGREGATE}))?|{_UNIT}):?( [\d.,]+)?"
    rf"|\(?\d+ ({_UNIT})( selected| affected)?[.)]?",
    re.IGNORECASE,
)


def find_total_label(row: Row) -> str | None:
    """Return the word that makes `row` look like a total, if there is one."""
    words = [field for field in row if field and not is_number(field)]
    if not words:
        return None
    texts = [" ".join(words), " ".join(filter(None, row))]  # Without and with the numbers, as in "3 rows".
    return words[0] if any(map(_TOTAL.fullmatch, texts)) else None


def _get_id_types(row: Row) -> list[str]:
    """Return "number", "word" or "empty" for each of the first two fields."""
    return ["empty" if not field else "number" if is_number(field) else "word" for field in row[:2]]


def _is_total(row: Row, preceding_text: memoryview, sample: Sequence[Row], request: TableRequest) -> bool:
    """Return whether the last `row` has the label of a total, and that label cannot be an id."""
    label = find_total_label(row)
    if not label or request.is_node(label) or request.is_node(row[0]):
        return False
    data_rows = [other for other in sample if not find_total_label(other)]
    if not data_rows:
        return False
    if all(_get_id_types(other) == ["number", "number"] for other in data_rows):
        return True
    id_types = _get_id_types(row)
    is_repeated = re.search(rb"\b%s\b" % re.escape(label.encode()), preceding_text)
    if is_repeated or id_types == ["word", "word"]:
        return False  # In a graph of words, "total" is a node.
    similar_row = next((other for other in data_rows if _get_id_types(other) == id_types), None)
    if similar_row and not request.is_node(similar_row[0]):
        readings = {"if it is a total": {"footer": True}, "if it is data": {"footer": False}}
        raise AmbiguousInputError(f"cannot tell whether the last row, {list(row)}, is a total", readings)
    return True


def remove_totals(
    block: bytes, separator: str, sample: Sequence[Row], request: TableRequest, footer: bool | None
) -> tuple[bytes, Counter[str]]:
    """Return a table's last `block` without its totals, and the counts of the removed lines."""
    skipped: Counter[str] = Counter()
    if footer is False:
        return block, skipped
    blank_bytes = b" \t\r\n" + separator.encode()
    while end := len(block.rstrip(blank_bytes)):
        start = max(block.rfind(b"\n", 0, end), block.rfind(b"\r", 0, end)) + 1
        line, *blank_lines = block[start:].splitlines()
        row = split_fields(line.decode(errors="replace"), separator)
        if not (footer or _is_total(row, memoryview(block)[:start], sample, request)):
            break
        skipped.update({"total rows": 1, "blank lines": len(blank_lines)})
        block = block[:start]
        if footer:
            break  # The option applies to exactly one row.
    return block, skipped
