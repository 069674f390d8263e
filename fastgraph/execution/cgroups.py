"""Memory and CPU limits of the process's Linux control groups, in cgroup v1 and v2.

A limit on any ancestor group applies too. psutil, joblib and Dask read at most one level, so the hierarchy is
traversed here. The file names are those of the kernel's `admin-guide/cgroup-v1` and `cgroup-v2` documentation.
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path

MEMBERSHIP_FILE = Path("/proc/self/cgroup")
MOUNT_DIRECTORY = Path("/sys/fs/cgroup")
_PAGE_CACHE_STATISTICS = ("active_file", "inactive_file")

type LimitReader = Callable[[Path], int]


def list_remaining_memory() -> list[int]:
    """Return the bytes that can still be allocated under each memory limit. Page cache counts as reclaimable."""
    return _read_limits("memory", _read_v1_remaining_memory, _read_v2_remaining_memory)


def list_cpu_quotas() -> list[int]:
    """Return each CPU quota as a core count, rounded up."""
    return [quota for quota in _read_limits("cpu", _read_v1_cpu_quota, _read_v2_cpu_quota) if quota > 0]


def _read_limits(controller: str, read_v1: LimitReader, read_v2: LimitReader) -> list[int]:
    limits = []
    for directory, is_v2 in _iterate_group_directories(controller):
        # A group without a limit has no such file, or has the value "max".
        with contextlib.suppress(OSError, ValueError):
            limits.append(read_v2(directory) if is_v2 else read_v1(directory))
    return limits


def _iterate_group_directories(controller: str) -> Iterator[tuple[Path, bool]]:
    """Yield the directory of the process's group and of each ancestor, with whether it is cgroup v2."""
    if not MEMBERSHIP_FILE.exists():
        return
    for line in MEMBERSHIP_FILE.read_text().splitlines():
        _, controllers, group_path = line.split(":", 2)
        is_v2 = not controllers
        if is_v2 or controller in controllers.split(","):
            mount_point = MOUNT_DIRECTORY if is_v2 else MOUNT_DIRECTORY / controller
            group = Path(group_path.lstrip("/"))
            for ancestor in (group, *group.parents):
                yield mount_point / ancestor, is_v2


def _read_remaining_memory(directory: Path, limit_file: str, usage_file: str, statistic_prefix: str) -> int:
    limit = int((directory / limit_file).read_text())
    usage = 0
    with contextlib.suppress(OSError):
        usage = int((directory / usage_file).read_text())
        statistics = dict(line.split() for line in (directory / "memory.stat").read_text().splitlines())
        usage -= sum(int(statistics.get(statistic_prefix + name, 0)) for name in _PAGE_CACHE_STATISTICS)
    return max(limit - usage, 0)


def _read_v1_remaining_memory(directory: Path) -> int:
    return _read_remaining_memory(directory, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_")


def _read_v2_remaining_memory(directory: Path) -> int:
    return _read_remaining_memory(directory, "memory.max", "memory.current", "")


def _read_v1_cpu_quota(directory: Path) -> int:
    quota = int((directory / "cpu.cfs_quota_us").read_text())
    period = int((directory / "cpu.cfs_period_us").read_text())
    return math.ceil(quota / period)


def _read_v2_cpu_quota(directory: Path) -> int:
    quota, period = (directory / "cpu.max").read_text().split()
    return math.ceil(int(quota) / int(period))
