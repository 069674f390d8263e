"""Read Matrix Market, SciPy and NumPy matrices."""

import io
import re
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import mminfo, mmread

from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph
from fastgraph.io.formats.graph_request import GraphRequest, validate_node_count
from fastgraph.io.interop.scipy_import import from_scipy
from fastgraph.io.parse_errors import translate_parse_errors
from fastgraph.io.sources import Source, require_memory_to_unzip

_BANNER = re.compile(rb"(?:\xef\xbb\xbf)?%%?MatrixMarket(\s.*)", re.IGNORECASE)
_FIRST_DATA_LINE = re.compile(rb"^[ \t]*[^%\s].*", re.MULTILINE)


def read_matrix(source: Source) -> Any:
    """Return the array of a NumPy `.npy` file or the matrix of a SciPy `.npz` file. Pickles are never loaded."""
    with translate_parse_errors("NumPy or SciPy"):
        stream = source.get_seekable_stream()
        if source.format != "npz":
            return np.load(stream, allow_pickle=False)
        require_memory_to_unzip(stream, source.name, "read a smaller file")
        stream.seek(0)
        matrix = sparse.load_npz(stream)
        validate_node_count(max(matrix.shape), matrix.data.size)
        if matrix.format in ("csr", "csc", "bsr"):  # Loading does not check their indices.
            matrix.check_format(full_check=True)
        return matrix


def read_npz(source: Source, request: GraphRequest) -> Graph:
    return from_scipy(read_matrix(source), None, request.weight, request.directed, request.bipartite)


def _normalize_matrix_market(data: bytes) -> bytes:
    """Return `data` with the exact banner and the final line end that SciPy's parser needs."""
    banner = _BANNER.match(data)
    if banner is None:
        raise InputError("this file lacks the %%MatrixMarket banner; if it is a table of edges, pass format='text'")
    qualifiers = banner[1].lower()
    data = b"%%MatrixMarket" + qualifiers + data[banner.end() :] + b"\n"
    size_line = _FIRST_DATA_LINE.search(data)
    if b"coordinate" in qualifiers and (size_line is None or len(size_line[0].split()) != 3):
        raise InputError("the size line, with the row, column and entry counts, is missing or inside a comment")
    return data


def read_matrix_market(source: Source, request: GraphRequest) -> Graph:
    """Read a matrix whose ids count from 1. By default it is bipartite if it is not square."""
    data = _normalize_matrix_market(source.stream.read())
    with translate_parse_errors("Matrix Market"):
        if b"\0" in data:
            raise ValueError("it holds a NUL byte")
        row_count, column_count, entry_count, _, value_type, _ = mminfo(io.BytesIO(data))
        if entry_count > len(data):
            raise InputError(f"the header declares {entry_count:,} entries, more than {len(data):,} bytes can hold")
        validate_node_count(max(row_count, column_count), entry_count)
        matrix = mmread(io.BytesIO(data), spmatrix=False)
    weight = False if value_type == "pattern" else request.weight  # Repeated entries of a pattern are not weights.
    bipartite = row_count != column_count if request.bipartite is None else request.bipartite
    row_ids = range(1, row_count + 1)
    column_ids = range(1, column_count + 1)
    nodes = (row_ids, column_ids) if bipartite else row_ids
    return from_scipy(matrix, nodes, weight, request.directed, bipartite)
