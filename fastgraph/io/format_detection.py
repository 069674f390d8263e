"""Identify a file's format: from the option `format`, else from its first bytes, else from its suffix."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from fastgraph.errors import InputError
from fastgraph.storage.container import MAGIC

HEAD_BYTES = 1 << 12
UNTYPED_FORMATS = ("text", "xlsx")
TABLE_FORMATS = (*UNTYPED_FORMATS, "parquet", "arrow", "json", "jsonl")
_SUFFIXES_OF_FORMAT = {
    "text": "csv tsv tab txt edgelist edges",
    "parquet": "parquet pq",
    "arrow": "feather arrow arrows ipc",
    "json": "json node_link",
    "jsonl": "jsonl ndjson",
    "xlsx": "xlsx xlsm",
    "zip": "zip",
    "stored": "fg",
    "gt": "gt",
    "mtx": "mtx",
    "npz": "npz",
    "npy": "npy",
    "graphml": "graphml xml",
    "gexf": "gexf",
    "gml": "gml",
    "pajek": "net paj pajek",
    "adjlist": "adjlist",
    "sif": "sif",
    "metis": "metis graph",
    "edge_index": "",
}
_FORMAT_OF_SUFFIX = {
    suffix: name for name, suffixes in _SUFFIXES_OF_FORMAT.items() for suffix in (name, *suffixes.split())
}
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_BINARY_SIGNATURES = {
    re.escape(MAGIC): "stored",
    rb"PAR1\x15": "parquet",
    rb"ARROW1\0|\xff{4}": "arrow",
    rb"PK(\x03\x04|\x05\x06)": "zip",
    rb"\x93NUMPY": "npy",
    "⛾ gt".encode(): "gt",
}
_TEXT_SIGNATURES = {
    rb"(?i)%%?MatrixMarket\s": "mtx",
    rb"(?i)\*Vertices ": "pajek",
    rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:': "json",
    rb"(?s)\s*<[?!g].*<gexf\b|\s*<gexf\b": "gexf",
    rb"(?s)\s*<[?!g].*<graphml\b|\s*<graphml\b": "graphml",
}
_UNSUPPORTED_SIGNATURES = {
    rb"\xd0\xcf\x11\xe0": "an .xls or encrypted Excel workbook",
    rb"SQLite format 3\0": "an SQLite database",
    rb"(?s).{8}DUCK[^\n]\0": "a DuckDB database",
    rb"\x89HDF": "an HDF5 file",
    rb"MATLAB \d\.\d MAT": "a MATLAB file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"RD[XA]\d\n|X\n\0\0": "an R data file",
    rb"Obj\x01": "an Avro file",
    rb"ORC[\0-\x08\n\x11]": "an ORC file",
    rb"FEA1": "a Feather version 1 file",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive",
    rb"(?s).{257}ustar": "a tar archive",
    rb"%PDF-": "a PDF document",
    rb"(?i)\s*<(!doctype html|html\b)": "an HTML page",
    rb"version https://git-lfs": "a Git LFS pointer",
    rb"\s*(strict\s+)?(di)?graph(\s+[^\s{]+|\s+\"[^\"]*\")?\s*\{": "a Graphviz DOT file",
    rb"(c\b.*\n|\s*\n)*p (edges?|col|sp|max|min|tw) +\d+ +\d+": "a DIMACS file",
    rb"(?i)dl[\s,]+n\w*\s*=": "a UCINET DL file",
    rb"(?i)nodedef>": "a GDF file",
    rb"(?i)\*(node|tie) data": "a VNA file",
    rb"#?LEDA\.GRAPH": "a LEDA file",
    rb"\(tlp ": "a Tulip file",
}
_UNSUPPORTED_SUFFIXES = {
    **dict.fromkeys((".dot", ".gv"), "a Graphviz DOT file"),
    **dict.fromkeys((".g6", ".s6", ".d6"), "a graph6 file"),
    **dict.fromkeys((".ttl", ".rdf", ".owl"), "an RDF document"),
    **dict.fromkeys((".pt", ".pth"), "a PyTorch file"),
    ".ods": "an OpenDocument spreadsheet",
    ".xlsb": "a binary Excel workbook",
    ".lgl": "an LGL file",
    ".tgf": "a Trivial Graph Format file",
    ".xgmml": "an XGMML file",
}
_CONTROL_BYTES = re.compile(rb"[\x01-\x08\x0e-\x19]")
_MAX_CONTROL_FRACTION = 0.03
_MAX_DISTINCT_CONTROL_BYTES = 4
_MAX_COUNT_DIGITS = 18


def get_format_suffix(name: str) -> str:
    """Return the suffix of `name` in lower case, ignoring a compression suffix such as `.gz`."""
    path = Path(name.lower())
    return (path.with_suffix("") if path.suffix in _COMPRESSION_SUFFIXES else path).suffix


def _match_signature(head: bytes, signatures: dict[bytes, str]) -> str | None:
    return next((name for pattern, name in signatures.items() if re.match(pattern, head)), None)


def _parse_format_option(requested: str) -> str:
    """Return the format for a name or a suffix in any letter case."""
    key = str(requested).lower().lstrip(".").replace("-", "_")
    if key not in _FORMAT_OF_SUFFIX:
        raise InputError(f"unknown format {requested!r}; the formats are {', '.join(_SUFFIXES_OF_FORMAT)}")
    return _FORMAT_OF_SUFFIX[key]


def _reject_unsupported_format(description: str | None) -> None:
    if description is not None:
        raise InputError(
            f"this is {description}, which fastgraph does not read; export a table of edges as CSV or Parquet"
        )


def detect_format(name: str, head: bytes, requested: str | None) -> str:
    """Return the format of the file `name`, which starts with `head`. An unsupported one raises an `InputError`."""
    binary_format = _match_signature(head, _BINARY_SIGNATURES)
    if requested is not None:
        requested_format = _parse_format_option(requested)
        return "zip" if binary_format == "zip" else requested_format
    suffix = get_format_suffix(name)
    _reject_unsupported_format(_UNSUPPORTED_SUFFIXES.get(suffix))
    if binary_format:
        return binary_format
    suffix_format = _FORMAT_OF_SUFFIX.get(suffix.removeprefix("."), "text")
    # JSON Lines starts as JSON does, so only the suffix distinguishes them.
    if suffix_format != "jsonl" and (text_format := _match_signature(head, _TEXT_SIGNATURES)):
        return text_format
    _reject_unsupported_format(_match_signature(head, _UNSUPPORTED_SIGNATURES))
    return suffix_format


def is_binary(head: bytes) -> bool:
    """Return whether `head`, which is UTF-8 or meant to be, has too many control characters to be a text table."""
    head = head[:HEAD_BYTES]
    control_bytes = _CONTROL_BYTES.findall(head)
    distinct_count = len(set(control_bytes))
    return distinct_count > _MAX_DISTINCT_CONTROL_BYTES and len(control_bytes) > _MAX_CONTROL_FRACTION * len(head)


def detect_zip_container(member_names: Collection[str]) -> str | None:
    """Return the format whose container is a zip archive with these members, if there is one."""
    if "xl/workbook.xml" in member_names:
        return "xlsx"
    return "npz" if any(name.endswith(".npy") for name in member_names) else None


def is_metis_header(fields: Sequence[str] | Sequence[bytes]) -> bool:
    """Return whether `fields` are the two to four counts with which a METIS file starts."""
    return 2 <= len(fields) <= 4 and all(_is_count(field) for field in fields)


def _is_count(field: str | bytes) -> bool:
    is_decimal = field.isdecimal() if isinstance(field, str) else field.isdigit()
    return is_decimal and len(field) <= _MAX_COUNT_DIGITS


def has_metis_line_count(data: bytes) -> bool:
    """Return whether `data` starts with METIS's node and edge counts, and its other lines agree with them."""
    lines = [line.split() for line in data.splitlines() if not line.startswith(b"%")]
    if not lines or not is_metis_header(lines[0]):
        return False
    header, *rows = lines
    node_count = int(header[0])
    edge_count = int(header[1])
    if any(rows[node_count:]):
        return False
    if len({len(fields) for fields in lines if fields}) > 1:
        return True  # The lines of an edge list would all have one length.
    return len(rows) >= node_count and sum(map(len, rows)) >= 2 * edge_count
