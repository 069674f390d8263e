"""The OpenFlights route network. Its data is from OpenFlights.org, under the Open Database License 1.0."""

import csv
import dataclasses
from pathlib import Path

import numpy as np

from fastgraph.datasets.files import fetch_dataset
from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph

BASE_URL = "https://raw.githubusercontent.com/jpatokal/openflights/5a03602/data/"
FILE_HASHES = {
    "routes.dat": "bd373706238134f619c624c606dccc74c05c2582a977c489c81de501735f2390",
    "airports.dat": "9387cdb38df5bd664da823f8ccb69fdd9b33a1888f5b7cca09c34a3cd9ff59f9",
}
_MISSING_VALUE = "\\N"

# The columns of airports.dat.
_ID_COLUMN = 0
_NAME_COLUMN = 1
_IATA_COLUMN = 4
_ICAO_COLUMN = 5
# The columns of routes.dat with the ids of the source and the destination.
_ENDPOINT_COLUMNS = (3, 5)


def openflights(*, directed: bool = False, download: bool = True) -> Graph:
    """Load the OpenFlights network, in which two airports are joined if there is a route between them.

    The files are read from `$FASTGRAPH_DATA` or from the user's cache, and are downloaded into the cache if they are
    in neither. The data is from OpenFlights.org, under the Open Database License 1.0.

    Parameters
    ----------
    directed : bool, default False
        Whether to keep the direction of the routes.
    download : bool, default True
        Whether to download the files if they are not on disk.

    Returns
    -------
    Graph
        A graph with 3,214 nodes and, if undirected, 18,858 edges. The nodes are the numeric airport ids of
        OpenFlights, since some airports have no IATA code. `graph.attributes` has each airport's "code" (IATA, or
        else ICAO) and "name".

    Raises
    ------
    FileNotFoundError
        If the files are not on disk and are not downloaded.
    InputError
        If the files on disk are not in the format of OpenFlights.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.datasets.openflights()  # doctest: +SKIP
    >>> graph.n_nodes, graph.n_edges  # doctest: +SKIP
    (3214, 18858)
    """
    directory = fetch_dataset("openflights", BASE_URL, FILE_HASHES, download)
    try:
        airport_by_id = _read_airports(directory / "airports.dat")
        routes = _read_routes(directory / "routes.dat")
        edges = routes[np.isin(routes, list(airport_by_id)).all(axis=1)]
        graph = Graph.from_edges(edges, directed=directed)
        airports = [airport_by_id[node] for node in graph.nodes.tolist()]
        codes = [row[_ICAO_COLUMN] if row[_IATA_COLUMN] == _MISSING_VALUE else row[_IATA_COLUMN] for row in airports]
    except (IndexError, ValueError) as error:
        raise InputError(f"{directory} does not hold OpenFlights' routes.dat and airports.dat: {error}") from error
    names = [row[_NAME_COLUMN] for row in airports]
    return dataclasses.replace(
        graph,
        cleaning={"routes to unlisted airports skipped": len(routes) - len(edges), **graph.cleaning},
        attributes={"code": np.array(codes, object), "name": np.array(names, object)},
    )


def _read_airports(path: Path) -> dict[int, list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return {int(row[_ID_COLUMN]): row for row in csv.reader(file) if row}


def _read_routes(path: Path) -> np.ndarray:
    """Return the two airport ids of each route, with -1 for a missing id."""
    lines = path.read_text("utf-8").replace(_MISSING_VALUE, "-1").splitlines()
    return np.loadtxt(lines, np.int64, comments=None, delimiter=",", usecols=_ENDPOINT_COLUMNS, ndmin=2)
