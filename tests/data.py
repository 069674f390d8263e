"""Public data sets under $FASTGRAPH_DATA. Tests skip without them, except in CI."""

import functools
import os
from pathlib import Path

import numpy as np
import pytest

import fastgraph as fg


def get_data_path(name):
    """Return the path of `name` under $FASTGRAPH_DATA. If it is missing, skip the test, or fail it in CI."""
    path = Path(os.environ.get("FASTGRAPH_DATA", "no-data")) / name
    if not path.exists():
        message = f"{name} is not under $FASTGRAPH_DATA"
        if os.environ.get("CI"):
            pytest.fail(message)
        pytest.skip(message)
    return path


def read_table(name):
    """Read the integer matrix in the file `<name>.tsv.gz`."""
    return np.loadtxt(get_data_path(f"{name}.tsv.gz"), np.int64)


@functools.cache
def load_openflights():
    """Return the largest component of the OpenFlights graph, without downloading it."""
    get_data_path("openflights")
    return fg.datasets.openflights().largest_component()
