"""The textbook link evaluation, which lists all non-edges to sample from them.

python -m benchmarks.scripts.networkx_evaluation OPENFLIGHTS_DIRECTORY
"""

import random
import sys

import networkx as nx
from sklearn.metrics import roc_auc_score

from benchmarks.scripts.commands import read_openflights_routes


def evaluate_links(graph):
    """Return the AUC of common neighbors, Adamic-Adar, resource allocation and degree product on one split."""
    rng = random.Random(0)
    train = graph.copy()
    positives = rng.sample(list(graph.edges), graph.number_of_edges() // 10)
    negatives = rng.sample(list(nx.non_edges(graph)), len(positives))
    pairs = positives + negatives
    train.remove_edges_from(positives)
    scores_by_method = [[len(nx.common_neighbors(train, *pair)) for pair in pairs]]
    for method in nx.adamic_adar_index, nx.resource_allocation_index, nx.preferential_attachment:
        scores_by_method.append([score for *_, score in method(train, pairs)])
    y_true = [1] * len(positives) + [0] * len(negatives)
    return [float(roc_auc_score(y_true, scores)) for scores in scores_by_method]


if __name__ == "__main__":
    print(evaluate_links(nx.Graph(read_openflights_routes(sys.argv[1]))))
