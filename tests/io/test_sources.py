"""Compression, archives, text streams and format detection."""

import bz2
import contextlib
import gzip
import io
import lzma
import pickle
import sqlite3
import tarfile

import numpy as np
import pyarrow as pa
import pytest

import fastgraph as fg
from tests.io.examples import write_workbook, write_zip
from tests.io.helpers import list_suggestions, read_text


def make_tar():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("edges.csv"), io.BytesIO())
    return gzip.compress(buffer.getvalue())


def make_database():
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("create table edges (u, v)")
        return connection.serialize()


@pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lzma.compress, lambda data: pa.compress(data, "zstd", asbytes=True)]
)
def test_compressed_stream_is_read_in_several_blocks(compress, small_blocks):
    assert read_text(compress("".join(f"{n},{n + 1}\n" for n in range(5000)).encode())).n_edges == 5000


def test_text_stream_ignores_encoding_option():
    assert fg.read_labels(io.StringIO("id,class\n1,été\n"), encoding="cp1252") == {1: "été"}


def test_format_option_overrides_the_suffix(tmp_path):
    (tmp_path / "a.net").write_text("1,2\n2,3\n")
    assert fg.read_graph(tmp_path / "a.net", format="CSV").n_edges == 2
    with pytest.raises(fg.InputError, match=r"unknown format 'yaml'.* adjlist"):
        fg.read_graph(tmp_path / "a.net", format="yaml")


def test_archive_or_workbook_with_several_tables_suggests_each(tmp_path):
    write_zip(tmp_path / "a.zip", {"one.csv": "1,2\n", "two.csv": "1,2\n2,3\n"})
    write_workbook(tmp_path / "a.xlsx", one=[(1, 2)], two=[(1, 2), (2, 3)])
    for path in tmp_path.iterdir():
        suggestions = list_suggestions(lambda: fg.read_graph(path))  # noqa: B023
        assert [fg.read_graph(path, **options).n_edges for options in suggestions] == [1, 2]


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (pickle.dumps([(1, 2)]), "pickle"),
        (make_tar(), "tar archive"),
        (make_database(), "SQLite"),
        (b"digraph G {\n a -> b;\n}\n", "DOT"),
        (b"c note\np sp 2 1\na 1 2 5\n", "DIMACS"),
        (b"<!DOCTYPE html>\n<html>", "HTML"),
        (np.random.default_rng(0).bytes(2000), "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_format_is_named(data, name):
    with pytest.raises(fg.InputError, match=name):
        read_text(data)
