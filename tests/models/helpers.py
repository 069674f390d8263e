"""Factories and metrics that the model tests share."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

import fastgraph as fg
from fastgraph.graph.pairs import Pairs

UNLIMITED_BUDGET = 10**6
"""A walk budget that covers every test graph, so the walk features are exact."""


def make_quick_predictor(**settings):
    """Return a `LinkPredictor` with few trees."""
    return fg.LinkPredictor(HistGradientBoostingClassifier(max_iter=15, max_bins=31, early_stopping=False), **settings)


def make_quick_edge2node(**settings):
    """Return a small `Edge2Node` with few steps, or skip the test if it needs PyTorch and that is missing."""
    if settings.get("classifier") != "propagation":
        pytest.importorskip("torch")
    return fg.Edge2Node(**{"steps": 20, "batch_size": 64, "hidden": 16, **settings})


def compute_auc(model, split):
    """Return the AUC of a fitted `model` on the test pairs of `split`."""
    return fg.metrics.roc_auc(model.score_pairs(split.positives), model.score_pairs(split.negatives))


def as_pairs(index_pairs):
    """Convert an (m, 2) array of node indices to `Pairs`."""
    sources, targets = np.ascontiguousarray(np.transpose(index_pairs), np.int32)
    return Pairs(sources, targets)
