"""Which measurements a case needs, and how they become rows of results.csv."""

from typing import NamedTuple

from benchmarks import results
from benchmarks.job import FASTGRAPH, ONE_THREAD, Case, Role, get_role

FASTEST_PEER = "fastest peer"  # Resolved to a contender after the first pass.


class Measurement(NamedTuple):
    """One pytest item: a contender on a case."""

    case: Case
    contender_name: str
    is_second_pass: bool = False


def plan_measurements(case, second_pass):
    """Return the measurements of `case` in the order in which they run.

    The speed of a shared host drifts, so with `second_pass` the contenders behind the published ratios run again.
    """
    names = case.list_contenders()
    measurements = [Measurement(case, name) for name in names]
    if second_pass and not case.job.single_round and Role.PEER in map(get_role, names):
        repeated_names = [FASTGRAPH, FASTEST_PEER, *([ONE_THREAD] if ONE_THREAD in names else [])]
        measurements += [Measurement(case, name, is_second_pass=True) for name in repeated_names]
    return measurements


class Recorder:
    """Collects the rows of each case, and releases them only when all of its measurements have ended.

    A peer that fails or is deselected therefore cannot leave a better ratio behind. With `publish`, a complete case
    is saved at once, so that a later failure does not lose it.
    """

    def __init__(self, publish):
        self.publish = publish
        self.complete_cases = []
        self._rows = {}
        self._ended_measurements = set()

    @property
    def incomplete_cases(self):
        return [case for case in self._rows if case not in self.complete_cases]

    def get_rows(self, case):
        return list(self._rows.get(case, {}).values())

    def record(self, measurement, contender_name, seconds, megabytes):
        """Add a contender's time. A second pass can only lower it."""
        job_name, input_name = measurement.case.key
        new_row = {"job": job_name, "input": input_name, "contender": contender_name, "seconds": seconds}
        row = self._rows.setdefault(measurement.case, {}).setdefault(contender_name, new_row | {"MB": megabytes})
        row["seconds"] = min(row["seconds"], seconds)
        self.mark_ended(measurement)

    def mark_ended(self, measurement):
        """Mark `measurement` as recorded, or as impossible because its library is not installed."""
        case = measurement.case
        self._ended_measurements.add(measurement)
        is_complete = self._ended_measurements.issuperset(plan_measurements(case, second_pass=self.publish))
        if is_complete and FASTGRAPH in self._rows.get(case, ()):
            self.complete_cases.append(case)
            if self.publish:
                results.save_rows(self.get_rows(case))
