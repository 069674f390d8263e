"""A job is one task, the inputs that it runs on, and the contenders: the implementations that are timed.

A contender is a function. Like a pytest test, it requests its arguments by parameter name: `graph`, `matrix`,
`edge_file` or any other attribute of the job's `Workload`. The arguments are built before timing starts.

A contender's name determines its role:

    fastgraph         the public call, whose answer is the reference
    fastgraph, ...    a variant of that call
    floor: ...        another library doing only a part of the job
    baseline: ...     a simpler or different job, where no library does this one
    anything else     a peer: another library doing the whole job

The names of jobs, inputs and contenders are the keys of results.csv, so renaming one drops its published rows.
"""

import enum
import functools
import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks.checks import assert_close
from benchmarks.workload import Workload

FASTGRAPH = "fastgraph"
ONE_THREAD = "fastgraph, one thread"
REGISTERED_JOBS = []


class Topic(enum.StrEnum):
    """The sections of the published results, in order."""

    SCORES = "Scoring pairs"
    TOP_K = "Recommending"
    LABELS = "Labels"
    MODELS = "Models"
    SPLITS = "Splits and evaluation"
    METRICS = "Metrics"
    FILES = "Files"
    GRAPHS = "Graphs"
    INTERCHANGE = "Other libraries"
    COMMANDS = "Commands"


class Role(enum.Enum):
    REFERENCE = enum.auto()
    VARIANT = enum.auto()
    FLOOR = enum.auto()
    BASELINE = enum.auto()
    PEER = enum.auto()


def get_role(contender_name):
    if contender_name == FASTGRAPH:
        return Role.REFERENCE
    for prefix, role in (FASTGRAPH, Role.VARIANT), ("floor:", Role.FLOOR), ("baseline:", Role.BASELINE):
        if contender_name.startswith(prefix):
            return role
    return Role.PEER


class TimedCall(NamedTuple):
    """A contender that is ready to run on one input. Only `run` is timed."""

    run: Callable[[], Any]
    get_answer: Callable[[Any], Any] | None = None
    """Converts the result of `run` to the value that is checked. `None` selects the job's `get_answer`."""
    close: Callable[[], Any] = lambda: None


class Contender(NamedTuple):
    prepare: Callable[[Workload], TimedCall]
    input_pattern: str | re.Pattern
    """The contender runs on the inputs whose name contains a match."""


def bind_arguments(function, workload):
    """Bind each parameter of `function` that has no default to the attribute of `workload` with the same name."""
    parameters = inspect.signature(function).parameters.values()
    names = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
    return functools.partial(function, **{name: getattr(workload, name) for name in names})


class Job:
    """Define a job and add it to `REGISTERED_JOBS`.

    Parameters
    ----------
    topic : Topic
        The section of the published results.
    name : str
        The job's name in the published results.
    input_names : list of str
        The inputs, in the syntax that `Workload` describes.
    contenders : dict, optional
        The function to time for each contender name. `add` and `add_setup` register more.
    check : callable
        Compares fastgraph's answer with each contender's; see checks.py.
    get_answer : callable
        Converts a contender's result to the value that is checked. It is not timed.
    covers : list of str, optional
        The public names that the job times. The default is `[name]`.
    single_round : bool
        Run each contender only once, after a run on the tiny input has compiled its kernels. For slow jobs.
    workload_class : type
        The subclass of `Workload` that supplies the contenders' arguments.
    """

    def __init__(
        self,
        topic,
        name,
        input_names,
        contenders=None,
        *,
        check=assert_close,
        get_answer=lambda result: result,
        covers=None,
        single_round=False,
        workload_class=Workload,
    ):
        self.topic = topic
        self.name = name
        self.input_names = input_names
        self.check = check
        self.get_answer = get_answer
        self.covers = covers or [name]
        self.single_round = single_round
        self.workload_class = workload_class
        self.contenders = {}
        for contender_name, function in (contenders or {}).items():
            self.add(contender_name, function)
        REGISTERED_JOBS.append(self)

    def add(self, name, function, *, get_answer=None, input_pattern=""):
        """Register `function` as the timed call of the contender `name`."""

        def prepare(workload):
            return TimedCall(bind_arguments(function, workload), get_answer)

        self.contenders[name] = Contender(prepare, input_pattern)

    def add_setup(self, name, *, input_pattern=""):
        """Return a decorator that registers an untimed setup function, which must return a `TimedCall`."""

        def register(setup):
            self.contenders[name] = Contender(lambda workload: bind_arguments(setup, workload)(), input_pattern)
            return setup

        return register


class Case(NamedTuple):
    """One job on one input: a row of the published tables."""

    job: Job
    input_name: str

    @property
    def key(self):
        return self.job.name, self.input_name

    def list_contenders(self):
        """Return the names of the contenders that run on this input, with fastgraph first."""
        names = [
            name
            for name, contender in self.job.contenders.items()
            if name != FASTGRAPH and re.search(contender.input_pattern, self.input_name)
        ]
        return [FASTGRAPH, *names]
