"""The directory of Parquet partitions that a resumable job writes. See docs/format.md."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fastgraph.errors import InputError
from fastgraph.storage.atomic import replace_atomically, sync_directory
from fastgraph.storage.temporary import remove_orphaned_paths

VERSION = 1
MANIFEST_NAME = "_job.json"
_SUCCESS_NAME = "_SUCCESS"
_UNFINISHED_NAME = "job-is-unfinished.parquet"
_UNFINISHED_TEXT = (
    "This file is not valid Parquet, so that other libraries fail to read this directory while partitions are "
    "missing. Run the job again to finish it.\n"
)
_RESUME_ADVICE = "run the same job again to write the missing parts"


def start_job(directory: Path, digests: Mapping[str, str | None], partition_count: int) -> list[Path]:
    """Create `directory`, or check that it holds the job that `digests` identify. Return the partitions' paths."""
    if directory.is_file():
        raise InputError(f"{directory} is a file; parts need a new or empty directory")
    directory.mkdir(parents=True, exist_ok=True)
    identity = {"version": VERSION, **digests}
    if (directory / MANIFEST_NAME).exists():
        _check_same_job(directory, identity)
        remove_orphaned_paths(directory)
    elif any(not file.name.startswith(".") for file in directory.iterdir()):
        raise InputError(f"{directory} already holds other files; choose a new or empty directory")
    else:
        with replace_atomically(directory / MANIFEST_NAME) as temporary_path:
            temporary_path.write_text(json.dumps({**identity, "partition_count": partition_count}))
    paths = _list_partition_paths(directory, partition_count)
    if not all(path.exists() for path in paths):
        (directory / _SUCCESS_NAME).unlink(missing_ok=True)
        (directory / _UNFINISHED_NAME).write_text(_UNFINISHED_TEXT)
    return paths


def finish_job(directory: Path) -> None:
    """Mark the job in `directory` as complete, so that readers accept its partitions."""
    (directory / _UNFINISHED_NAME).unlink(missing_ok=True)
    (directory / _SUCCESS_NAME).touch()
    sync_directory(directory)


def check_job_finished(root_directory: Path) -> None:
    """Raise an `InputError` if a job that wrote to `root_directory`, or below it, has missing partitions."""
    for directory, subdirectory_names, file_names in root_directory.walk():
        is_finished = _SUCCESS_NAME in file_names
        # Spark and Hadoop keep uncommitted output in `_temporary`.
        if not is_finished and (MANIFEST_NAME in file_names or "_temporary" in subdirectory_names):
            raise InputError(f"{directory} holds an unfinished job: it has no {_SUCCESS_NAME} file; {_RESUME_ADVICE}")
        if MANIFEST_NAME in file_names:
            existing_count = sum(name.startswith("part-") and name.endswith(".parquet") for name in file_names)
            partition_count = _read_manifest(directory).get("partition_count", existing_count)
            for path in _list_partition_paths(directory, partition_count):
                if not path.exists():
                    raise InputError(f"{directory} is incomplete: {path.name} is missing; {_RESUME_ADVICE}")


def _list_partition_paths(directory: Path, partition_count: int) -> list[Path]:
    return [directory / f"part-{index:06}.parquet" for index in range(partition_count)]


def _read_manifest(directory: Path) -> dict[str, Any]:
    """Return the manifest, or an empty dict if it is not valid JSON."""
    try:
        return dict(json.loads((directory / MANIFEST_NAME).read_bytes()))
    except ValueError, TypeError:
        return {}


def _check_same_job(directory: Path, identity: Mapping[str, Any]) -> None:
    manifest = _read_manifest(directory)
    for name, value in identity.items():
        if manifest.get(name) != value:
            message = f"{directory} holds parts made with a different {name}; remove it or choose another directory"
            if name == "settings":
                message += ". A job that runs your own function or model resumes only if every call has one resume_key="
            raise InputError(message)
