"""Reject a job that cannot fit in memory before it starts, so that the operating system does not kill it."""

import contextlib
import re

from fastgraph.errors import InputError
from fastgraph.execution.cgroups import list_remaining_memory

_MAX_UNCHECKED_BYTES = 1 << 27
"""Jobs up to this size are assumed to fit, which saves the cost of querying the operating system."""
_SIZE_PATTERN = re.compile(r"(?P<number>\d+\.?\d*) *(?P<prefix>[kmgt]?)(?P<binary>i?)b?")
_PREFIX_EXPONENTS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


def parse_size(size: int | str) -> int:
    """Return the bytes in `size`, which is a number or text such as "2GB", "500M" or "1.5 GiB"."""
    match = _SIZE_PATTERN.fullmatch(str(size).strip().lower())
    if not match:
        raise InputError(f"a size is written like 2GB or 500MB, not {size!r}")
    base = 1024 if match["binary"] else 1000
    return int(float(match["number"]) * base ** _PREFIX_EXPONENTS[match["prefix"]])


def format_size(byte_count: float) -> str:
    """Return text such as "1.5 GB" or "300 MB"."""
    return f"{byte_count / 1e9:,.1f} GB" if byte_count >= 1e9 else f"{byte_count / 1e6:,.0f} MB"


def get_available_memory() -> int:
    """Return the bytes that this process can allocate, given the machine's memory, resource limits and cgroups."""
    import psutil

    process = psutil.Process()
    usage = process.memory_info()
    upper_bounds = [psutil.virtual_memory().available]
    with contextlib.suppress(AttributeError):  # psutil has resource limits on Linux and FreeBSD only.
        for resource, used_bytes in (psutil.RLIMIT_AS, usage.vms), (psutil.RLIMIT_DATA, usage.data):
            soft_limit, _ = process.rlimit(resource)
            if soft_limit != psutil.RLIM_INFINITY:
                upper_bounds.append(soft_limit - used_bytes)
    return min(upper_bounds + list_remaining_memory())


def has_memory_for(byte_count: float) -> bool:
    """Return whether this process can allocate `byte_count` more bytes."""
    return byte_count <= _MAX_UNCHECKED_BYTES or byte_count <= get_available_memory()


def require_memory(byte_count: float, job: str, advice: str) -> None:
    """Raise a `MemoryError` that names `job` and ends with `advice`, unless `byte_count` bytes are available."""
    if not has_memory_for(byte_count):
        available_size = format_size(get_available_memory())
        raise MemoryError(f"{job} needs about {format_size(byte_count)}, but {available_size} is free; {advice}")
