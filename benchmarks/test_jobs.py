"""Time each contender of each job with pytest-benchmark, and check its answer against fastgraph's."""

import contextlib
import gc
import re
import time

import pytest

from benchmarks import inputs, results
from benchmarks.job import FASTGRAPH, Role, get_role
from benchmarks.jobs import REPRESENTATIVE_CASES, list_cases
from benchmarks.measurements import FASTEST_PEER, plan_measurements
from benchmarks.memory import track_peak_memory

OPTIONAL_MODULES = {"ensmallen", "graph_tool", "graphblas", "networkit", "sparse_dot_topn"}
SLOW_CALL_SECONDS = 1.0


def pytest_generate_tests(metafunc):
    options = metafunc.config.option
    cases = [case for case in list_cases() if not options.representative or case.key in REPRESENTATIVE_CASES]
    measurements = [
        measurement
        for case in cases
        for measurement in plan_measurements(case, second_pass=options.publish)
        if not options.fastgraph_only or measurement.contender_name == FASTGRAPH
    ]
    metafunc.parametrize("measurement", measurements, ids=format_test_id)


def format_test_id(measurement):
    """Return an id that `-k` can match, such as `Scoring_pairs.pair_scoring.dblp-SciPy`."""
    job, input_name = measurement.case
    parts = [f"{job.topic}.{job.name}.{input_name}", measurement.contender_name]
    if measurement.is_second_pass:
        parts.append("second pass")
    return "-".join(re.sub(r"[^\w.]+", "_", part) for part in parts)


class ActiveCase:
    """The workload and the reference answer that the contenders of a case share. Only one case is kept in memory."""

    def __init__(self):
        self.case = None

    def select(self, case):
        if case == self.case:
            return
        self.case = case
        self.workload = case.job.workload_class(case.input_name)
        self.expected_answer = None
        gc.collect()
        gc.freeze()  # The libraries' millions of objects would make each later collection slow.

    def check_answer(self, contender_name, answer):
        job = self.case.job
        if contender_name == FASTGRAPH:
            self.expected_answer = answer
        elif self.expected_answer is None:  # -k selected this contender without fastgraph.
            with contextlib.closing(job.contenders[FASTGRAPH].prepare(self.workload)) as call:
                self.expected_answer = (call.get_answer or job.get_answer)(call.run())
        job.check(self.expected_answer, answer)


@pytest.fixture(scope="module")
def active_case():
    return ActiveCase()


def measure_single_round(benchmark, run, get_answer):
    """Time one call. Return its answer and its peak memory."""
    with track_peak_memory() as peak_memory:
        result = benchmark.pedantic(run, rounds=1)
    return get_answer(result), peak_memory


def measure_rounds(benchmark, run, get_answer, min_rounds):
    """Time `run` after two untimed calls. Return the answer of the first and the peak memory of the second."""
    answer = get_answer(run())
    with track_peak_memory() as peak_memory:
        deadline = time.monotonic() + SLOW_CALL_SECONDS
        run()
        is_slow = time.monotonic() > deadline
    if is_slow:
        benchmark.pedantic(run, rounds=min_rounds)  # Omits the two extra calls that calibrated timing makes.
    else:
        benchmark(run)
    return answer, peak_memory


def measure_contender(benchmark, job, contender_name, workload, min_rounds):
    """Time a contender on `workload`. Return its answer and its peak memory."""
    contender = job.contenders[contender_name]
    # A variant uses the kernels that the reference has already compiled.
    if job.single_round and not inputs.QUICK and get_role(contender_name) != Role.VARIANT:
        contender.prepare(job.workload_class(workload.name, tiny=True)).run()
    with contextlib.closing(contender.prepare(workload)) as call:
        get_answer = call.get_answer or job.get_answer
        if job.single_round or inputs.QUICK or benchmark.disabled:
            return measure_single_round(benchmark, call.run, get_answer)
        return measure_rounds(benchmark, call.run, get_answer, min_rounds)


def test_job(benchmark, measurement, active_case, recorder, pytestconfig):
    case, contender_name, _ = measurement
    if contender_name == FASTEST_PEER:
        peer_row = results.find_fastest_peer(recorder.get_rows(case))
        if peer_row is None:
            recorder.mark_ended(measurement)
            pytest.skip("no peer was timed in the first pass")
        contender_name = peer_row["contender"]

    active_case.select(case)
    benchmark.group = f"{case.job.name}: {case.input_name}"
    benchmark.params = {"job": case.job.name, "input": case.input_name, "contender": contender_name}
    min_rounds = pytestconfig.option.benchmark_min_rounds
    try:
        answer, peak_memory = measure_contender(benchmark, case.job, contender_name, active_case.workload, min_rounds)
        active_case.check_answer(contender_name, answer)
    except Exception as error:
        benchmark.has_error = True  # Keeps the time of an incorrect answer out of saved runs.
        if isinstance(error, ModuleNotFoundError) and error.name in OPTIONAL_MODULES:
            recorder.mark_ended(measurement)
            pytest.skip(f"{error.name} is not installed")
        raise

    if benchmark.enabled:
        benchmark.extra_info["MB"] = peak_memory.mebibytes
        recorder.record(measurement, contender_name, benchmark.stats["min"], peak_memory.mebibytes)
