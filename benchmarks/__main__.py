"""Time fastgraph and each installed peer: `python -m benchmarks -k top_10`.

Arguments go to pytest, so every option of pytest-benchmark works. `conftest.py` adds `--publish`, `--quick`,
`--fastgraph-only` and `--representative`.
"""

import sys
from pathlib import Path

from benchmarks.launcher import run_pytest

if __name__ == "__main__":
    sys.exit(run_pytest(Path(__file__).with_name("test_jobs.py"), sys.argv[1:]))
