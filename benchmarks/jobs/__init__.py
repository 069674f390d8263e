"""The benchmark jobs, with one module for each part of the library. Importing a module registers its jobs."""

import functools
import importlib
import pkgutil
import re

import fastgraph as fg
from benchmarks.job import FASTGRAPH, ONE_THREAD, REGISTERED_JOBS, Case, Contender, Topic

LARGE_INPUTS = re.compile(r"(large|fresh|medium)\b(?!.* 1000 pairs)")

# The (job, input) keys that `--representative` selects: the main code paths, at about a second or less for each call.
REPRESENTATIVE_CASES = {
    ("pair scoring", "dblp"),
    ("pair scoring", "dblp, text ids"),
    ("jaccard", "dblp"),
    ("l3", "enron, 10000 pairs"),
    ("personalized_pagerank", "enron, 30 pairs"),
    ("1,000 calls of one pair", "openflights"),
    ("1,000 calls of explain", "openflights"),
    ("top 10", "dblp"),
    ("best_pairs", "openflights"),
    ("100 calls of one node's top 10", "openflights"),
    ("propagation", "dblp, 2 classes"),
    ("edge2node_graph", "openflights"),
    ("split, 4 scores, 4 AUCs", "dblp"),
    ("AUC and AP, all non-edges", "openflights"),
    ("evaluate_recommendations", "dblp"),
    ("metrics.average_precision", "1M scores"),
    ("file to graph", "dblp"),
    ("file to graph", "dblp, text ids"),
    ("edges to graph", "dblp"),
    ("command: evaluate", "openflights"),
}


@functools.cache
def list_cases():
    """Return each job on each of its inputs, in the order of the published tables."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    for job in REGISTERED_JOBS:
        _add_one_thread_variant(job)
    jobs = sorted(REGISTERED_JOBS, key=lambda job: list(Topic).index(job.topic))
    return [Case(job, input_name) for job in jobs for input_name in job.input_names]


def _add_one_thread_variant(job):
    def prepare(workload):
        call = job.contenders[FASTGRAPH].prepare(workload)

        def run_on_one_thread():
            fg.set_threads(1)
            try:
                return call.run()
            finally:
                fg.set_threads(None)

        return call._replace(run=run_on_one_thread)

    job.contenders[ONE_THREAD] = Contender(prepare, LARGE_INPUTS)
