"""Fit a model on nine tenths of a graph's edges, then score the other tenth and equally many non-edges.

No other library has these models. The baseline is scikit-learn's gradient boosting on four scores from SciPy.
"""

import pickle
from functools import cached_property

import numpy as np

import fastgraph as fg
from benchmarks import inputs
from benchmarks.checks import assert_equal, make_accuracy_check
from benchmarks.job import Job, TimedCall, Topic
from benchmarks.peers import get_sorted_degrees
from benchmarks.scripts import with_scipy
from benchmarks.workload import TrainingWorkload, Workload


def define_model_job(model_name, pair_stride, auc_margin):
    """Define a job that scores every `pair_stride`-th test pair. A baseline's AUC may be `auc_margin` higher."""
    job = Job(
        Topic.MODELS,
        f"fit and score {model_name}",
        ["openflights", "dblp"],
        check=make_accuracy_check(auc_margin),
        get_answer=lambda scores: fg.metrics.roc_auc(*np.split(scores, 2)),
        covers=[model_name],
        single_round=True,
        workload_class=TrainingWorkload,
    )

    def select_test_pairs(split):
        return np.concatenate([split.positives[::pair_stride], split.negatives[::pair_stride]])

    @job.add_setup("fastgraph")
    def prepare_model(graph, split):
        pairs = select_test_pairs(split)
        return TimedCall(lambda: getattr(fg, model_name)().fit(graph).score_pairs(pairs))

    @job.add_setup("baseline: boosted trees on four scores")
    def prepare_boosted_trees(pattern, split, rng):
        pairs = select_test_pairs(split)

        def run():
            model = with_scipy.fit_boosted_trees(pattern, rng)
            return model.decision_function(with_scipy.compute_standard_scores(pattern, pairs))

        return TimedCall(run)

    @job.add_setup("baseline: resource allocation")
    def prepare_resource_allocation(graph, split):
        pairs = select_test_pairs(split)
        return TimedCall(lambda: fg.score_pairs(graph, pairs))


define_model_job("LinkPredictor", pair_stride=1, auc_margin=0.002)
define_model_job("Edge2Node", pair_stride=5, auc_margin=0.03)


class FittedModelWorkload(TrainingWorkload):
    @cached_property
    def model(self):
        return fg.LinkPredictor().fit(self.graph)


def save_and_load_with_fastgraph(model):
    path = inputs.make_temporary_path("model.fgm")
    model.save(path)
    return fg.LinkPredictor.load(path)


def save_and_load_with_pickle(model):
    path = inputs.make_temporary_path("model.pickle")
    path.write_bytes(pickle.dumps(model))
    return pickle.loads(path.read_bytes())


Job(
    Topic.MODELS,
    "save and load LinkPredictor",
    ["openflights"],
    {"fastgraph": save_and_load_with_fastgraph, "baseline: pickle": save_and_load_with_pickle},
    check=assert_equal,
    get_answer=lambda model: model.score_pairs([(0, 9), (1, 7)]),
    workload_class=FittedModelWorkload,
)


class Edge2NodeWorkload(Workload):
    @cached_property
    def negatives(self):
        return fg.edge2node_graph(self.graph).pairs[self.graph.n_edges :]


def build_edge2node_graph_with_scipy(edges, negatives, n_nodes):
    """Add an edge and a dummy node for each pair, and connect the dummy node to both endpoints."""
    source, target = np.concatenate([edges, negatives]).T
    dummy_nodes = np.arange(n_nodes, n_nodes + len(source))
    return with_scipy.build_adjacency(
        np.concatenate([source, source, target]), np.concatenate([target, dummy_nodes, dummy_nodes])
    )


Job(
    Topic.MODELS,
    "edge2node_graph",
    ["openflights", "dblp"],
    {
        "fastgraph": lambda graph, negatives: fg.edge2node_graph(graph, negatives).graph,
        "SciPy": build_edge2node_graph_with_scipy,
    },
    check=assert_equal,
    get_answer=get_sorted_degrees,
    workload_class=Edge2NodeWorkload,
)
