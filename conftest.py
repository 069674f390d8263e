import os

from hypothesis import HealthCheck, settings

# Kernels check no bounds in use. Under test they do, so that a stray index fails instead of passing.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
# OpenMP and BLAS threads busy-wait, which is very slow while other test processes use the cores.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
