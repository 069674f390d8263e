import numpy as np

import fastgraph as fg
from fastgraph.labels.methods.base import ClassificationTask
from fastgraph.labels.methods.compatibility import Compatibility
from tests.labels.helpers import compute_first_scores


def test_compatibility_separates_assortative_and_disassortative_classes():
    probabilities = [[0.15, 0.01, 0.01], [0.01, 0.01, 0.15], [0.01, 0.15, 0.01]]
    graph, labels = fg.datasets.block_model(sizes=[150] * 3, probabilities=probabilities)
    codes = np.where(np.arange(450) % 5 == 0, labels, -1)
    scores = compute_first_scores(Compatibility(ClassificationTask(graph, 3, 0)), codes)
    assert (scores.argmax(axis=1) == labels).mean() > 0.95
