"""Loading of the public data sets, from disk and from a loopback HTTP server."""

import functools
import hashlib
import http.server
import threading

import pyarrow as pa
import pytest

import fastgraph as fg
from fastgraph.datasets import files, netzschleuder_data, openflights_data
from tests.data import get_data_path
from tests.io.test_graph_files import make_gt_bytes

OPENFLIGHTS_FILES = {
    "airports.dat": b'1,"One, A","X","Y","ONE","AONE"\n2,"Two","X","Y",\\N,"ATWO"\n',
    "routes.dat": b"A,1,ONE,1,TWO,2\nA,1,ONE,1,???,\\N\nA,1,ONE,1,SIX,6\n",
}


class FailingHandler(http.server.SimpleHTTPRequestHandler):
    """A file server that answers the first `failure_count` requests with status 503."""

    failure_count = 0

    def do_GET(self):
        if FailingHandler.failure_count:
            FailingHandler.failure_count -= 1
            return self.send_error(503)
        return super().do_GET()


@pytest.fixture
def served_directory(tmp_path, monkeypatch):
    """A directory that a loopback server serves instead of both public hosts. The download cache starts empty."""
    directory = tmp_path / "served"
    directory.mkdir()
    handler = functools.partial(FailingHandler, directory=directory)
    monkeypatch.setattr(FailingHandler, "failure_count", 0)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        for module in openflights_data, netzschleuder_data:
            monkeypatch.setattr(module, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        file_hashes = {name: hashlib.sha256(data).hexdigest() for name, data in OPENFLIGHTS_FILES.items()}
        monkeypatch.setattr(openflights_data, "FILE_HASHES", file_hashes)
        for module in files, netzschleuder_data:
            monkeypatch.setattr(module, "get_cache_directory", lambda: tmp_path / "cache")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("FASTGRAPH_DATA", raising=False)
        # Started last: after an error in the setup, the thread would poll the closed socket forever.
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield directory
        server.shutdown()


def write_openflights_files(directory):
    for name, data in OPENFLIGHTS_FILES.items():
        (directory / name).write_bytes(data)


def test_openflights_on_disk_has_published_counts():
    for name, digest in openflights_data.FILE_HASHES.items():
        assert hashlib.sha256(get_data_path(f"openflights/{name}").read_bytes()).hexdigest() == digest
    graph = fg.datasets.openflights()
    component = graph.largest_component()
    assert (graph.n_nodes, graph.n_edges, component.n_nodes, component.n_edges) == (3214, 18_858, 3188, 18_833)
    assert graph.n_edges + graph.cleaning["repeated edges merged"] + graph.cleaning["self-loops dropped"] == 66_771
    assert component.attributes["code"][component.nodes == 507] == "LHR"


def test_openflights_is_downloaded_once(served_directory):
    write_openflights_files(served_directory)
    assert fg.datasets.openflights().attributes["code"].tolist() == ["ONE", "ATWO"]
    (served_directory / "routes.dat").unlink()
    assert fg.datasets.openflights(download=False).edges().tolist() == [[1, 2]]


def test_download_is_retried_after_a_server_error(served_directory):
    write_openflights_files(served_directory)
    FailingHandler.failure_count = 2
    assert fg.datasets.openflights().n_edges == 1


@pytest.mark.parametrize(("failure_count", "status"), [(0, 404), (99, 503)])
def test_failed_download_names_the_status(failure_count, status, served_directory):
    FailingHandler.failure_count = failure_count
    with pytest.raises(FileNotFoundError, match=f"HTTP status {status}"):
        fg.datasets.openflights()


def test_download_with_checksum_mismatch_is_discarded(served_directory, tmp_path):
    (served_directory / "airports.dat").write_bytes(b"changed")
    with pytest.raises(FileNotFoundError, match="checksum"):
        fg.datasets.openflights()
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_missing_data_error_names_files_and_directory(served_directory):
    with pytest.raises(
        FileNotFoundError, match=r"airports.dat and routes.dat from http.* into .*cache.*FASTGRAPH_DATA"
    ):
        fg.datasets.openflights()


@pytest.mark.parametrize(
    ("name", "file_name"), [("toy", "network.gt.zst"), ("toy/77", "77.gt.zst"), ("toy/a:b #1", "a:b #1.gt.zst")]
)
def test_netzschleuder_caches_only_valid_download(served_directory, name, file_name):
    path = served_directory / "toy" / "files" / file_name
    path.parent.mkdir(parents=True)
    path.write_bytes(b"<html>busy</html>")
    with pytest.raises(fg.InputError, match="not a graph-tool file"):
        fg.datasets.netzschleuder(name)
    path.write_bytes(pa.compress(make_gt_bytes("<"), "zstd", asbytes=True))
    assert fg.datasets.netzschleuder(name).kind == "weighted, directed"
    path.unlink()
    assert fg.datasets.netzschleuder(name, directed=False, weight=False).kind == "undirected"


def test_netzschleuder_rejects_relative_path_as_name(served_directory):
    with pytest.raises(fg.InputError, match="not a Netzschleuder name"):
        fg.datasets.netzschleuder("../other")
