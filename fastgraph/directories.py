"""The directory of compiled kernels and downloaded data sets."""

import os
from pathlib import Path

import platformdirs


def get_cache_directory() -> Path:
    """Return `$FASTGRAPH_CACHE` if it is set, and otherwise the platform's cache directory for this user."""
    return Path(os.environ.get("FASTGRAPH_CACHE") or platformdirs.user_cache_dir("fastgraph"))
