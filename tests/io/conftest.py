import math

import pytest

from fastgraph.io import convert
from fastgraph.io.tables import text_blocks


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a short text span several blocks."""
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", 256)


@pytest.fixture
def force_disk_conversion(monkeypatch):
    """Make `convert` accept any budget, and sort on disk however small the input is."""
    monkeypatch.setattr(convert, "MIN_WORKING_BYTES", 0)
    monkeypatch.setattr(convert, "estimate_memory_to_read", lambda *_: math.inf)
