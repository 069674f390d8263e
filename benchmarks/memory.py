"""Peak memory, which pytest-benchmark does not measure."""

import contextlib
import ctypes
import dataclasses
import gc
import re
import sys
from pathlib import Path

_RESET_PEAK_RESIDENT_SIZE = "5"  # See clear_refs in proc(5).


@dataclasses.dataclass
class PeakMemory:
    """The increase in peak resident memory. It is `None` inside the tracked block, and on systems other than Linux."""

    byte_count: int | None = None

    @property
    def mebibytes(self):
        return None if self.byte_count is None else round(self.byte_count / 2**20)


@contextlib.contextmanager
def track_peak_memory():
    """Yield a `PeakMemory` that is filled in when the block ends."""
    peak = PeakMemory()
    if sys.platform != "linux":
        yield peak
        return
    _release_free_memory()
    Path("/proc/self/clear_refs").write_text(_RESET_PEAK_RESIDENT_SIZE)
    initial_bytes = _read_status_bytes("VmRSS")
    yield peak
    peak.byte_count = _read_status_bytes("VmHWM") - initial_bytes


def _release_free_memory():
    """Return the allocators' free pages to the operating system, so that reusing them counts as an increase."""
    import pyarrow

    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    ctypes.CDLL(None).malloc_trim(0)


def _read_status_bytes(field):
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+) kB", status)[1]) * 1024
