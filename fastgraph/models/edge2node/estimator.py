"""The `Edge2Node` estimator."""

import dataclasses
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator

from fastgraph.errors import InputError, UnsupportedGraphKindError, check_count, check_fraction, check_positive
from fastgraph.execution.progress import track_progress
from fastgraph.execution.threads import split_range
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.graph.indexing import index_pairs, orient_pairs
from fastgraph.graph.pairs import Pairs
from fastgraph.models.binding import BindableModel
from fastgraph.models.edge2node.batches import BatchBuilder
from fastgraph.models.edge2node.construction import DEFAULT_NEGATIVE_RATIO, Edge2NodeGraph, edge2node_graph
from fastgraph.models.edge2node.inputs import NetworkInputs
from fastgraph.models.edge2node.propagation import PropagationClassifier
from fastgraph.models.edge2node.training import (
    TrainingRound,
    build_published_round,
    generate_batches,
    generate_held_out_rounds,
)
from fastgraph.models.fitted_check import check_fitted
from fastgraph.protocols import FeaturesLike, PairsLike
from fastgraph.seeds import make_generator

if TYPE_CHECKING:
    import torch

    from fastgraph.models.edge2node.networks import Edge2NodeNetwork

_CLASSIFIER_NAMES = ("sage", "gcn", "propagation")
_PAIRS_PER_CHUNK = 1 << 18
"""The number of pairs whose link scores are computed together."""
_PAIRS_PER_SCORING_BATCH = 1 << 12


class Edge2Node(BindableModel, BaseEstimator):
    """A link predictor that represents each node pair by a dummy node, and classifies that node.

    The score of a pair is the probability that its dummy node has class 1, the class of an edge. A query is inserted
    into the graph in the same way as a training pair: as an edge between its endpoints, and a dummy node that is
    adjacent to both. Each query is inserted separately, so its score does not depend on the other queries.

    With `hold_out=False` and `pair_features=False`, the model classifies the graph of `edge2node_graph` as published.

    Parameters
    ----------
    classifier : {"sage", "gcn", "propagation"}, default "sage"
        Three layers of GraphSAGE or GCN, or label propagation. Propagation does not need PyTorch, and uses only
        `negative_ratio`, `alpha` and `seed`.
    hold_out : bool, default True
        Whether to remove the supervised edges from the graph, in rounds, so that each one resembles a query.
    pair_features : bool, default True
        Whether each dummy node gets the link scores of its pair as inputs.
    negative_ratio : float, default 1/3
        The number of sampled non-edges for each supervised edge.
    hidden : int, default 32
        The width of the three layers.
    steps : int, default 800
        The number of mini-batches to train on. It does not grow with the graph.
    batch_size : int, default 256
        The number of pairs in a mini-batch.
    learning_rate : float, default 0.02
        The maximum learning rate of AdamW. After a warm-up, the rate falls linearly to 0.
    alpha : float, default 0.1
        The weight of the neighbors in label propagation, strictly between 0 and 1.
    device : str or torch.device, default "cpu"
        The PyTorch device for training and scoring, such as "cuda". It must support float64.
    seed : int, default 0
        The seed of all sampling and of the initial weights.

    Attributes
    ----------
    graph_ : Graph
        The training graph.
    network_ : torch.nn.Module or None
        The trained network, or `None` with `classifier="propagation"`.
    losses_ : numpy.ndarray
        The training loss at each step. It is empty with `classifier="propagation"`.

    References
    ----------
    - Rahmati, "Edge2Node: Reducing Edge Prediction to Node Classification", arXiv 2311.02921.
    - GCN: Kipf and Welling, 2017.
    - GraphSAGE: Hamilton, Ying and Leskovec, 2017.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph = fg.Graph.from_edges([(0, 1), (1, 2), (0, 2), (2, 3), (3, 4)])
    >>> model = fg.Edge2Node("propagation").fit(graph)
    >>> model.score_pairs([(0, 3), (0, 4)]).shape
    (2,)
    """

    network_: Edge2NodeNetwork | None
    losses_: np.ndarray
    _dummy_classifier: PropagationClassifier | _NetworkClassifier

    def __init__(
        self,
        classifier: Literal["sage", "gcn", "propagation"] = "sage",
        *,
        hold_out: bool = True,
        pair_features: bool = True,
        negative_ratio: float = DEFAULT_NEGATIVE_RATIO,
        hidden: int = 32,
        steps: int = 800,
        batch_size: int = 256,
        learning_rate: float = 0.02,
        alpha: float = 0.1,
        device: "str | torch.device" = "cpu",  # noqa: UP037  # `get_params` evaluates this annotation.
        seed: int = 0,
    ) -> None:
        self.classifier = classifier
        self.hold_out = hold_out
        self.pair_features = pair_features
        self.negative_ratio = negative_ratio
        self.hidden = hidden
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.alpha = alpha
        self.device = device
        self.seed = seed

    def fit(self, graph: Graph, features: FeaturesLike | None = None) -> Self:
        """Train on the edges of `graph` and on sampled non-edges.

        Parameters
        ----------
        graph : Graph
            The training graph. Propagation needs an undirected and unweighted graph. `hold_out=False` needs an
            unweighted graph, and also `pair_features=False` if the graph is bipartite.
        features : mapping, table, array_like or sparse matrix, optional
            A row of numbers for each node. More than 32 columns are reduced to 32 by a truncated SVD. Propagation does
            not support features.

        Returns
        -------
        Edge2Node
            This model, fitted.

        Raises
        ------
        InputError
            If a constructor parameter is invalid or does not support `graph` or `features`, `graph` has no edge or no
            non-edge, or training diverges.
        ImportError
            If `classifier` is "sage" or "gcn" and PyTorch is not installed.

        Examples
        --------
        >>> import fastgraph as fg
        >>> graph = fg.Graph.from_edges([(0, 1), (1, 2), (0, 2), (2, 3), (3, 4)])
        >>> fg.Edge2Node("propagation", alpha=0.5).fit(graph).graph_ is graph
        True
        """
        if self.classifier not in _CLASSIFIER_NAMES:
            raise InputError(f"unknown classifier {self.classifier!r}; choose from {', '.join(_CLASSIFIER_NAMES)}")
        check_graph(graph)
        if not (graph.n_edges and graph.n_non_edges):
            missing_kind = "non-edges" if graph.n_edges else "edges"
            raise InputError(f"training needs both edges and non-edges, and {graph} has no {missing_kind}")
        check_positive("negative_ratio", self.negative_ratio)
        if self.classifier == "propagation":
            self._fit_propagation(graph, features)
        else:
            self._fit_network(graph, features)
        self.graph_ = graph
        return self

    def score_pairs(self, pairs: PairsLike) -> np.ndarray:
        """Score node pairs in the training graph.

        A network's probabilities reflect the ratio of edges to negatives in training, which is far above the density
        of a real graph, so use them only to rank pairs.

        Parameters
        ----------
        pairs : array_like, table or iterable of pairs
            The pairs of node ids.

        Returns
        -------
        numpy.ndarray
            The float64 probability of class 1 for each pair, in the input order.

        Raises
        ------
        UnknownNodeError
            If an id is not a node of the training graph.
        InputError
            If the model is not fitted, or a pair joins a node to itself.

        Examples
        --------
        >>> import fastgraph as fg
        >>> graph = fg.Graph.from_edges([(0, 1), (1, 2), (0, 2), (2, 3), (3, 4)])
        >>> scores = fg.Edge2Node("propagation").fit(graph).score_pairs([(0, 3), (3, 0)])
        >>> bool(0 < scores[0] == scores[1] < 1)
        True
        """
        check_fitted(self)
        return self._score_indices(index_pairs(self.graph_, pairs))

    @property
    def uses_node_features(self) -> bool:
        """Whether the model was fitted with node features."""
        classifier = getattr(self, "_dummy_classifier", None)
        return isinstance(classifier, _NetworkClassifier) and classifier.inputs.has_node_features

    @property
    def is_self_contained(self) -> bool:
        """Whether scoring runs no user code, which is always true of this model."""
        return True

    def _get_fingerprint_parts(self) -> tuple[object, ...]:
        """Return the state that determines the scores, from which a resumable job computes its fingerprint."""
        check_fitted(self)
        classifier = self._dummy_classifier
        node_inputs = classifier.inputs.node_inputs if isinstance(classifier, _NetworkClassifier) else None
        tensors = [] if self.network_ is None else list(self.network_.parameters())
        network_parameters = [tensor.detach().cpu().numpy() for tensor in tensors]
        return self.graph_, node_inputs, self.get_params() | {"device": None}, network_parameters

    def _score_indices(self, pairs: Pairs) -> np.ndarray:
        pairs = orient_pairs(self.graph_, pairs)
        _, distinct_indices, inverse_indices = np.unique(pairs.to_keys(), return_index=True, return_inverse=True)
        scores = np.empty(len(distinct_indices))
        chunks = split_range(len(distinct_indices), _PAIRS_PER_CHUNK)
        for start, stop in track_progress(chunks, "classifying", len(chunks)):
            chunk_pairs = pairs.select(distinct_indices[start:stop])
            scores[start:stop] = self._dummy_classifier.predict_probabilities(chunk_pairs)
        return scores[inverse_indices]

    def _build_augmented_graph(self, graph: Graph) -> Edge2NodeGraph:
        negative_ratio = min(self.negative_ratio, graph.n_non_edges / graph.n_edges)
        return edge2node_graph(graph, seed=self.seed, negative_ratio=negative_ratio)

    def _fit_propagation(self, graph: Graph, features: FeaturesLike | None) -> None:
        if features is not None:
            raise InputError('propagation cannot use node features; leave them out, or use classifier="sage"')
        if graph.directed:
            raise UnsupportedGraphKindError("propagation needs an undirected graph", "undirected", 'classifier="sage"')
        alpha = check_fraction("alpha", self.alpha)
        self._dummy_classifier = PropagationClassifier(self._build_augmented_graph(graph), alpha)
        self.network_ = None
        self.losses_ = np.empty(0)

    def _fit_network(self, graph: Graph, features: FeaturesLike | None) -> None:
        hidden_width = check_count("hidden", self.hidden)
        step_count = check_count("steps", self.steps)
        batch_size = check_count("batch_size", self.batch_size)
        learning_rate = check_positive("learning_rate", self.learning_rate)
        is_gcn = self.classifier == "gcn"
        from fastgraph.models.edge2node.networks import check_device, train_network  # Imports PyTorch.

        device = check_device(self.device)
        inputs = NetworkInputs(graph, features, bool(self.pair_features), bool(self.hold_out), self.seed)
        pair_rng, batch_rng, weight_rng = (make_generator(self.seed, "edge2node training", index) for index in range(3))
        published_round = self._build_published_round(graph, inputs, is_gcn, step_count)
        if published_round is None:
            rounds = generate_held_out_rounds(
                graph, inputs, is_gcn, step_count, batch_size, self.negative_ratio, pair_rng
            )
        else:
            rounds = iter([published_round])
        batches = track_progress(generate_batches(rounds, batch_size, batch_rng), "training", step_count)
        self.network_, self.losses_ = train_network(
            batches, step_count, hidden_width, is_gcn, learning_rate, device, weight_rng
        )
        self._dummy_classifier = _create_network_classifier(self.network_, graph, inputs, published_round)

    def _build_published_round(
        self, graph: Graph, inputs: NetworkInputs, is_gcn: bool, step_count: int
    ) -> TrainingRound | None:
        """Return the round on the augmented graph H, or `None` if `hold_out` is set and H is not used."""
        if self.hold_out:
            return None
        return build_published_round(self._build_augmented_graph(graph), inputs, is_gcn, step_count)

    def _get_fitted_state(self) -> object:
        return self._dummy_classifier

    def _update_graph_state(self, graph: Graph, features: FeaturesLike | None) -> None:
        if isinstance(self._dummy_classifier, PropagationClassifier):
            self._fit_propagation(graph, features)  # It has no trained parameters.
            return
        network = self._dummy_classifier.network
        inputs = self._dummy_classifier.inputs.copy_for_graph(self.graph_, graph, features)
        published_round = self._build_published_round(graph, inputs, network.is_gcn, step_count=0)
        self._dummy_classifier = _create_network_classifier(network, graph, inputs, published_round)


@dataclasses.dataclass(eq=False)
class _NetworkClassifier:
    """A trained network. Link scores are computed in `graph`, and messages are passed in `batch_builder.graph`."""

    network: Edge2NodeNetwork
    graph: Graph
    batch_builder: BatchBuilder
    inputs: NetworkInputs

    def predict_probabilities(self, pairs: Pairs) -> np.ndarray:
        dummy_inputs = self.inputs.compute_dummy_inputs(self.graph, pairs)
        # Rounding the log-odds to float32 drops the last bits, which vary with the shape of the batch.
        log_odds = np.empty(pairs.size, np.float32)
        for start, stop in split_range(pairs.size, _PAIRS_PER_SCORING_BATCH):
            batch = self.batch_builder.build_batch(pairs.select(slice(start, stop)), dummy_inputs[start:stop])
            log_odds[start:stop] = self.network.predict_log_odds(batch)
        return expit(log_odds.astype(np.float64))


def _create_network_classifier(
    network: Edge2NodeNetwork, graph: Graph, inputs: NetworkInputs, published_round: TrainingRound | None
) -> _NetworkClassifier:
    """Return a classifier that inserts queries into the graph of `published_round` if there is one, or into `graph`."""
    if published_round is not None:
        return _NetworkClassifier(network, graph, published_round.batch_builder, inputs)
    no_pairs = Pairs(np.empty(0, np.int32), np.empty(0, np.int32))
    empty_dummy_inputs = inputs.compute_dummy_inputs(graph, no_pairs)  # It has no rows, but the right width.
    batch_builder = BatchBuilder(graph, inputs.node_inputs, empty_dummy_inputs, network.is_gcn)
    return _NetworkClassifier(network, graph, batch_builder, inputs)
