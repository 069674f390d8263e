"""Read the unquoted Python literals in NetworkX's edge lists: tuples as nodes, and dicts of attributes."""

import re

import pyarrow as pa

_TUPLE_CONTENT = rb"(?:[^()\r\n]|\((?:[^()\r\n]|\([^()\r\n]*\))*\))*"
"""Text with balanced parentheses, nested up to two levels."""
_NODE = rb'\((?=[^\r\n]*?,)%s\)|[^\s,;|()"]+' % _TUPLE_CONTENT
_EDGE = re.compile(rb"^(?=[^\r\n]*\()(%s)([ ,;|])(%s)(?=\2|\r?$)" % (_NODE, _NODE), re.MULTILINE)
"""The source, the separator and the target at the start of a line that has a parenthesis."""
_WEIGHT_ITEM = r"[{ _]'weight':[ _](?:np\.\w+\()?(?P<weight>[^,)}]*)"
"""The block parser replaces the spaces in a dict by underscores."""


def find_tuple_separator(text: bytes) -> str | None:
    """Return the separator of the first line of `text` that starts like `(0, 0) (0, 1)`, if there is one."""
    if b"(" not in text:
        return None
    for source, separator, target in map(re.Match.groups, _EDGE.finditer(text)):
        are_both_tuples = source.startswith(b"(") and target.startswith(b"(")
        is_tuple_beside_dicts = b"," in source + target and b"{" in text
        if are_both_tuples or is_tuple_beside_dicts:
            return separator.decode()
    return None


def escape_tuples(text: bytes) -> bytes:
    """Return `text` with quotes around the endpoints that are tuples, which makes each one field."""
    return _EDGE.sub(lambda edge: _escape_node(edge[1]) + edge[2] + _escape_node(edge[3]), text)


def _escape_node(node: bytes) -> bytes:
    return b'"%s"' % node.replace(b'"', b'""') if node.startswith(b"(") else node


def extract_dict_weights(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the weights in a column such as `{'weight': 4}`, with 1 for a dict without one.

    A column that holds no such weight is returned unchanged.
    """
    if not str(column[0].as_py()).startswith("{"):
        return column
    import pyarrow.compute as pc

    weights = pc.struct_field(pc.extract_regex(column, _WEIGHT_ITEM), "weight")
    if weights.null_count == len(weights):
        return column
    defaults = pc.if_else(pc.starts_with(column, "{"), "1", column)
    return pc.coalesce(weights, defaults)
