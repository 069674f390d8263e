import pytest

from tests.data import get_data_path


def test_demo_uses_generated_graph_instead_of_downloading(cli, monkeypatch, tmp_path):
    monkeypatch.delenv("FASTGRAPH_DATA", raising=False)
    monkeypatch.setattr("fastgraph.datasets.files.get_cache_directory", lambda: tmp_path)
    monkeypatch.setattr("pooch.HTTPDownloader", lambda *_, **__: pytest.fail("the demo tried to download"))
    stdout = cli.run("demo")
    assert all(text in stdout for text in ("generated graph", "resource_allocation", "disassortative"))


def test_demo_uses_openflights_if_it_is_on_disk(cli):
    get_data_path("openflights")
    assert "OpenFlights" in cli.read_json("demo")["graph"]
