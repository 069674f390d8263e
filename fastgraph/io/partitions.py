"""List the files of an input: one file, a directory of partitions, or a glob pattern."""

import glob
import itertools
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from fastgraph.errors import InputError
from fastgraph.protocols import PathLike
from fastgraph.storage.job_directory import check_job_finished

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_DELTA_COMMIT_PATTERN = "[0-9]" * 20 + ".json"


class Partition(NamedTuple):
    """A path, a file object or "-", and the values that Hive-style directory names such as `user=7` give its rows."""

    path: Any
    key_values: Mapping[str, str | None] = {}


def is_file(path: Any) -> bool:
    """Return whether `path` is a file on disk, which has a size and can be read twice."""
    return isinstance(path, str | os.PathLike) and os.path.isfile(path)


def is_glob(path: Any) -> bool:
    """Return whether `path` is a pattern. A file that exists under exactly that name is not one."""
    return isinstance(path, str | os.PathLike) and glob.has_magic(os.fspath(path)) and not os.path.lexists(path)


def list_partitions(path: Any) -> list[Partition]:
    """Return the files in sorted order, without hidden ones and markers such as `_SUCCESS`."""
    if is_glob(path):
        root_directory = Path(*itertools.takewhile(lambda name: not glob.has_magic(name), Path(path).parts))
        files = _expand_glob(path)
    elif not hasattr(path, "read") and path != "-" and Path(path).is_dir():
        root_directory = Path(path)
        files = set(_list_directory(root_directory))
    else:
        return [Partition(path)]
    partitions = []
    for file in sorted(files):
        relative_path = file.relative_to(root_directory)
        if not any(name.startswith((".", "_")) for name in relative_path.parts):
            partitions.append(Partition(file, _parse_key_values(relative_path.parent.parts)))
    if not partitions:
        raise InputError(f"no file matches {path}" if is_glob(path) else f"the directory {path} holds no files")
    return partitions


def _expand_glob(pattern: PathLike) -> set[Path]:
    """Return the files that match `pattern`, and those in the directories that match it."""
    files = set()
    for match in sorted(map(Path, glob.glob(os.fspath(pattern), recursive=True))):
        files.update(_list_directory(match) if match.is_dir() else [match])
    for directory in {file.parent for file in files}:
        check_job_finished(directory)
    return files


def _list_directory(directory: Path) -> list[Path]:
    check_job_finished(directory)
    if (directory / "_delta_log").is_dir():
        return _list_delta_files(directory)
    return [file for file in directory.rglob("*") if file.is_file()]


def _parse_key_values(directory_names: Iterable[str]) -> dict[str, str | None]:
    pairs = (name.split("=", 1) for name in directory_names if "=" in name)
    return {unquote(key): None if value == _HIVE_NULL else unquote(value) for key, value in pairs}


def _list_delta_files(directory: Path) -> list[Path]:
    """Return the current files of a Delta table, whose directory also holds those of deleted and replaced rows."""
    try:
        files = _replay_delta_log(directory)
        if not all(_is_file_inside(file, directory) for file in files):
            raise ValueError("its log names a file that is not in the directory")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"cannot read the Delta table {directory}: {error}; load it with a Delta library and use from_table"
        ) from None
    return list(files)


def _replay_delta_log(directory: Path) -> set[Path]:
    commits = sorted((directory / "_delta_log").glob(_DELTA_COMMIT_PATTERN))
    if not commits or int(commits[-1].stem) != len(commits) - 1:
        raise ValueError("its log does not start at version 0")
    files: set[Path] = set()
    for commit in commits:
        actions = (json.loads(line) for line in commit.read_bytes().splitlines() if line.strip())
        for action in actions:
            if "remove" in action:
                files.discard(directory / unquote(action["remove"]["path"]))
            if "add" in action:
                files.add(directory / unquote(action["add"]["path"]))
            column_mapping = action.get("metaData", {}).get("configuration", {}).get("delta.columnMapping.mode")
            if action.get("add", {}).get("deletionVector") or column_mapping not in (None, "none"):
                raise ValueError("it has deletion vectors or renamed columns")
    return files


def _is_file_inside(file: Path, directory: Path) -> bool:
    return file.is_relative_to(directory) and ".." not in file.relative_to(directory).parts and file.is_file()
