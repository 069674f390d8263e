"""Find the files of a data set on disk, or download them."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from fastgraph.directories import get_cache_directory
from fastgraph.storage.atomic import replace_atomically

_RETRY_DELAY_SECONDS = (0.5, 2.0)
_TRANSIENT_STATUS_CODES = {408, 429, 500, 502, 503, 504}
_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 16


class DataUnavailableError(FileNotFoundError):
    """A data set is not on disk and could not be downloaded."""


def fetch_dataset(name: str, base_url: str, file_hashes: Mapping[str, str | None], download: bool = True) -> Path:
    """Return the directory with all files of a data set: `$FASTGRAPH_DATA/<name>`, or else one in the user's cache.

    `file_hashes` maps each file name to its SHA-256, or to `None` if that is unknown. A file that is missing from the
    cache is downloaded from `base_url + file_name`, and is stored only if its hash matches.
    """
    cache_directory = get_cache_directory() / "data" / name
    data_root = os.environ.get("FASTGRAPH_DATA")
    directories = [Path(data_root) / name, cache_directory] if data_root else [cache_directory]
    for directory in directories:
        if all((directory / file_name).is_file() for file_name in file_hashes):
            return directory

    advice = (
        f"Put {' and '.join(file_hashes)} from {base_url} into {directories[0]}, "
        f"or into the directory {name} under $FASTGRAPH_DATA."
    )
    if not download:
        raise DataUnavailableError(f"{name} is not on disk. {advice}")
    for file_name, sha256 in file_hashes.items():
        try:
            _download_with_retries(base_url + quote(file_name), sha256, cache_directory / file_name)
        except (OSError, ValueError) as error:
            reason = _describe_failure(error)
            raise DataUnavailableError(f"{name} could not be downloaded ({reason}). {advice}") from error
    return cache_directory


def _download_with_retries(url: str, sha256: str | None, path: Path) -> None:
    """Download `url` unless `path` exists, retrying after network errors, server errors and checksum mismatches."""
    import pooch

    if path.is_file():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    for delay in (*_RETRY_DELAY_SECONDS, None):
        try:
            with replace_atomically(path) as temporary_path:
                pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=_CHUNK_BYTES)(url, temporary_path, None)
                if sha256 is not None and pooch.file_hash(temporary_path) != sha256:
                    raise ValueError("a file failed its checksum")
            return
        except (OSError, ValueError) as error:
            if delay is None or not _is_transient(error):
                raise
            time.sleep(delay)


def _is_transient(error: Exception) -> bool:
    if getattr(error, "filename", None):  # The local file system failed.
        return False
    response = getattr(error, "response", None)
    return response is None or response.status_code in _TRANSIENT_STATUS_CODES


def _describe_failure(error: Exception) -> str:
    response = getattr(error, "response", None)
    if response is not None:
        return f"HTTP status {response.status_code} {response.reason}"
    is_network_error = hasattr(error, "request")
    return type(error).__name__ if is_network_error else str(error)
