"""The state of a fitted link predictor. Job fingerprints depend on these class names and on the field order."""

from typing import NamedTuple

import numpy as np

from fastgraph.features.encoding import Content, FeatureEncoder
from fastgraph.features.transfer import FeatureSchema
from fastgraph.graph.graph import Graph
from fastgraph.kernels.models.trees import Trees
from fastgraph.models.link_predictor.negative_sampling import Mix


class Fitted(NamedTuple):
    """The state that scoring needs.

    Attributes:
        graph: the graph in which pair features are computed.
        content: the encoded node features, if there are any.
        budget: the number of edges that one step of a walk may read.
        mix: the distribution of the training negatives.
        popularity_discount: the exponent of the penalty on pairs of high degree.
        feature_names: the classifier's input columns, in order.
        trees: the exported trees, or `None` if the classifier cannot be exported.
        feature_importances: a value for each of `feature_names`, or `None` if the classifier provides none.
    """

    graph: Graph
    content: Content | None
    budget: int
    mix: Mix
    popularity_discount: float
    feature_names: list[str]
    trees: Trees | None
    feature_importances: np.ndarray | None


class FeatureEncoding(NamedTuple):
    """The transform from the user's node features to `Fitted.content`. It is optional in a stored model."""

    schema: FeatureSchema
    encoder: FeatureEncoder


def clip_budget(budget: int, graph: Graph) -> int:
    """Limit `budget` to the most edges that a step can read: each edge of `graph` from both endpoints."""
    return min(budget, 2 * graph.n_edges)
