"""Call overhead: one pair, a thousand pairs and one node's top 10, from Python lists of integer or text ids."""

import heapq
from collections import defaultdict
from functools import cached_property

import networkx as nx
import numpy as np

import fastgraph as fg
from benchmarks.job import Job, Topic
from benchmarks.workload import Workload

OPENFLIGHTS_INPUTS = ["openflights", "openflights, text ids"]
ALL_INPUTS = [*OPENFLIGHTS_INPUTS, "dblp", "dblp, text ids"]


class PythonListWorkload(Workload):
    """Adds the graph and the queries as plain Python objects."""

    @cached_property
    def edge_list(self):
        return self.edge_frame.rows()

    @cached_property
    def pair_list(self):
        return self.edge_list[:1000]

    @cached_property
    def node_list(self):
        return [source for source, _ in self.edge_list[:100]]

    @cached_property
    def networkx_graph(self):
        return nx.Graph(self.edge_list)

    @cached_property
    def neighbors(self):
        neighbors = defaultdict(set)
        for source, target in self.edge_list:
            neighbors[source].add(target)
            neighbors[target].add(source)
        return neighbors


def score_with_sets(neighbors, pair_list):
    return [
        sum(1 / len(neighbors[node]) for node in neighbors[source] & neighbors[target]) for source, target in pair_list
    ]


def score_each_with_fastgraph(graph, pair_list):
    return [fg.score_pairs(graph, [pair], "resource_allocation")[0] for pair in pair_list]


def score_each_with_networkx(networkx_graph, pair_list):
    return [next(nx.resource_allocation_index(networkx_graph, [pair]))[2] for pair in pair_list]


def score_batch_with_networkx(networkx_graph, pair_list):
    return [score for *_, score in nx.resource_allocation_index(networkx_graph, pair_list)]


def recommend_with_sets(neighbors, source):
    scores = defaultdict(float)
    for neighbor in neighbors[source]:
        weight = 1 / len(neighbors[neighbor])
        for target in neighbors[neighbor]:
            scores[target] += weight
    for excluded_node in neighbors[source] | {source}:
        scores.pop(excluded_node, None)
    return heapq.nlargest(10, scores.values())


def explain_with_sets(neighbors, pair_list):
    """Return a sorted list of (contribution, common neighbor) for each pair."""
    return [
        sorted([(1 / len(neighbors[node]), node) for node in neighbors[source] & neighbors[target]], reverse=True)
        for source, target in pair_list
    ]


Job(
    Topic.SCORES,
    "1,000 calls of one pair",
    ALL_INPUTS,
    {"fastgraph": score_each_with_fastgraph, "NetworkX": score_each_with_networkx, "Python sets": score_with_sets},
    covers=["score_pairs"],
    workload_class=PythonListWorkload,
)
Job(
    Topic.SCORES,
    "one call of 1,000 pairs",
    ALL_INPUTS,
    {
        "fastgraph": lambda graph, pair_list: fg.score_pairs(graph, pair_list, "resource_allocation"),
        "NetworkX": score_batch_with_networkx,
        "Python sets": score_with_sets,
    },
    covers=["score_pairs"],
    workload_class=PythonListWorkload,
)
Job(
    Topic.TOP_K,
    "100 calls of one node's top 10",
    ALL_INPUTS,
    {
        "fastgraph": lambda graph, node_list: [fg.recommend(graph, nodes=[node]).score for node in node_list],
        "Python sets": lambda neighbors, node_list: [recommend_with_sets(neighbors, node) for node in node_list],
    },
    get_answer=np.concatenate,
    covers=["recommend"],
    workload_class=PythonListWorkload,
)
explain_job = Job(
    Topic.SCORES,
    "1,000 calls of explain",
    OPENFLIGHTS_INPUTS,
    {"fastgraph": lambda graph, pair_list: [fg.explain(graph, *pair).contribution for pair in pair_list]},
    get_answer=np.concatenate,
    covers=["explain"],
    workload_class=PythonListWorkload,
)
explain_job.add(
    "Python sets",
    explain_with_sets,
    get_answer=lambda explanations: [contribution for rows in explanations for contribution, _ in rows],
)
