"""Graphs of the Netzschleuder catalog, each under the license that its page there states."""

import re
from typing import Any
from urllib.parse import quote

from fastgraph.datasets.files import fetch_dataset
from fastgraph.directories import get_cache_directory
from fastgraph.errors import CorruptFileError, InputError
from fastgraph.graph.graph import Graph

BASE_URL = "https://networks.skewed.de/net/"
_NAME_PATTERN = re.compile(r"(?P<dataset>\w[^/\\\0]*)(?:/(?P<network>[^/\\\0.][^/\\\0]*))?")
"""Each component becomes a file name, so it has no path separator and does not start with a dot."""


def netzschleuder(name: str, *, download: bool = True, **options: Any) -> Graph:
    """Load a graph from the Netzschleuder catalog at https://networks.skewed.de.

    The file is read from `$FASTGRAPH_DATA` or from the user's cache, and is downloaded into the cache if it is in
    neither. Each graph is under the license that its page in the catalog states.

    Parameters
    ----------
    name : str
        The name of a data set, such as "power", or of one network in a data set, such as "karate/77".
    download : bool, default True
        Whether to download the file if it is not on disk.
    **options
        Keyword arguments of `read_graph`.

    Returns
    -------
    Graph
        The graph, with its own direction and weights unless `options` override them.

    Raises
    ------
    InputError
        If `name` is malformed, or the file is corrupt. A corrupt file is removed from the cache.
    FileNotFoundError
        If the file is not on disk and is not downloaded.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.datasets.netzschleuder("karate/77")  # doctest: +SKIP
    """
    from fastgraph.io.read import read_graph

    match = _NAME_PATTERN.fullmatch(name)
    if not match:
        raise InputError(f"{name!r} is not a Netzschleuder name, such as 'power' or 'karate/77'")
    file_name = f"{match['network'] or 'network'}.gt.zst"
    url = f"{BASE_URL}{quote(match['dataset'])}/files/"
    path = fetch_dataset(f"netzschleuder/{match['dataset']}", url, {file_name: None}, download) / file_name
    options.setdefault("format", "gt")
    try:
        return read_graph(path, **options)
    except CorruptFileError:
        # The catalog publishes no hashes, so a corrupt download is detected only here. It must not stay cached.
        if path.is_relative_to(get_cache_directory()):
            path.unlink(missing_ok=True)
        raise
