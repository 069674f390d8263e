"""Speed and accuracy benchmarks. `python -m benchmarks` runs the jobs in `benchmarks/jobs/` with pytest-benchmark."""
