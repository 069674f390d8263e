"""The `LinkPredictor` estimator."""

from typing import Any, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from fastgraph.errors import InputError, check_count, check_number
from fastgraph.estimators import clone_with_seed
from fastgraph.execution.threads import map_in_threads, split_range
from fastgraph.features.encoding import Content, fit_feature_encoder
from fastgraph.features.transfer import read_training_features, transfer_node_arrays
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.graph.indexing import contains_pairs, index_pairs, orient_pairs, remove_edge_pairs
from fastgraph.graph.pairs import Pairs
from fastgraph.models.binding import BindableModel
from fastgraph.models.boosting import can_export_trees, export_trees, predict_log_odds
from fastgraph.models.fitted_check import check_fitted
from fastgraph.models.link_predictor.fitted_state import FeatureEncoding, Fitted, clip_budget
from fastgraph.models.link_predictor.negative_sampling import compute_expected_sample_counts, get_default_mix
from fastgraph.models.link_predictor.pair_features import PairFeatures, stack_columns
from fastgraph.models.link_predictor.serialization import read_predictor, write_predictor
from fastgraph.models.link_predictor.training_set import MIN_EDGE_COUNT, build_training_set
from fastgraph.protocols import Classifier, FeaturesLike, PairsLike, PathLike
from fastgraph.seeds import make_generator

_PAIRS_PER_BATCH = 1 << 20
_MIN_PROBABILITY = 1e-6
"""A classifier's probabilities are kept this far from 0 and 1, so that the log-odds are finite."""

_TOTAL_WALK_BUDGET = 1 << 23
_MIN_DEFAULT_BUDGET = 512
_MAX_DEFAULT_BUDGET = 8192

_TOTAL_MASKED_GRAPH_SIZE = 1 << 23
"""The nodes and edges that `pair_features` may copy in total, in the graphs from which it removes requested edges."""
_MIN_MASKED_GRAPH_COUNT = 10
_MAX_MASKED_GRAPH_COUNT = 128

_LARGE_GRAPH_EDGE_COUNT = 25_000
_SMALL_GRAPH_TREE_COUNT = 120
_LARGE_GRAPH_TREE_COUNT = 200
_BOOSTING_PARAMETERS = {
    "learning_rate": 0.1,
    "max_leaf_nodes": 24,
    "max_depth": 6,
    "min_samples_leaf": 40,
    "l2_regularization": 20.0,
    "max_features": 0.25,
    "max_bins": 63,
    "early_stopping": False,
}


class LinkPredictor(BindableModel, BaseEstimator):
    r"""A classifier that learns from a graph's own edges which of its non-edges are likely links.

    The classifier sees local features of each pair, such as common neighbors, random-walk probabilities and the
    similarity of node features. It supports undirected, directed, weighted and bipartite graphs. The score of a pair is

    .. math:: s(u, v) = \sigma\left(f(u, v) + \ln q(u, v) - \gamma \ln\left(1 + \frac{d_u d_v}{\bar{d}^2}\right)\right)

    where :math:`\sigma` is the logistic function, :math:`f` is the classifier's log-odds, :math:`q` is the expected
    number of times that the pair is sampled as a negative for one training fold, :math:`\gamma` is
    `popularity_discount`, :math:`d` is the degree without weights and direction, and :math:`\bar{d}` is its mean.

    Parameters
    ----------
    classifier : scikit-learn classifier, optional
        A classifier with `predict_proba` or `decision_function`. A clone of it is fitted. The default is
        gradient-boosted trees.
    seed : int, default 0
        The seed of the folds, of the negatives, and of each `random_state` of `classifier` that is `None`.
    popularity_discount : float, default 0.3
        The exponent of the penalty on pairs of high degree. With 0, a score roughly estimates the probability that a
        non-edge is a link, if a tenth of the links are missing.
    budget : int, optional
        The number of edges that one step of a random walk may read. The default is `2**23 // graph.n_nodes`, clipped
        to the range from 512 to 8,192.

    Attributes
    ----------
    graph_ : Graph
        The training graph.
    classifier_ : scikit-learn classifier or None
        The fitted classifier. It is `None` in a model from `load`.

    Examples
    --------
    >>> import fastgraph as fg
    >>> graph, _ = fg.datasets.block_model(sizes=[30, 30], probabilities=[[0.3, 0.01], [0.01, 0.3]])
    >>> model = fg.LinkPredictor(seed=0).fit(graph)
    >>> within_block, between_blocks = model.score_pairs([(0, 1), (0, 59)])
    >>> bool(within_block > between_blocks)
    True
    """

    # The names and the assignment order of the instance attributes are part of job fingerprints, and must not change.
    _encoding: FeatureEncoding | None = None

    def __init__(
        self,
        classifier: Classifier | None = None,
        *,
        seed: int = 0,
        popularity_discount: float = 0.3,
        budget: int | None = None,
    ) -> None:
        self.classifier = classifier
        self.seed = seed
        self.popularity_discount = popularity_discount
        self.budget = budget

    def fit(self, graph: Graph, features: FeaturesLike | None = None) -> Self:
        """Train the classifier on the edges of `graph` and on sampled non-edges.

        The edges are split into ten folds, and the features of each fold are computed in the graph without it.

        Parameters
        ----------
        graph : Graph
            The training graph.
        features : mapping, table, array_like or sparse matrix, optional
            A row of numbers for each node. A mapping or a table with ids is matched by id. A dense or SciPy sparse
            matrix must be in the order of `graph.nodes`.

        Returns
        -------
        LinkPredictor
            This model, fitted.

        Raises
        ------
        InputError
            If a constructor parameter is invalid, `graph` has fewer than 2 edges or too few non-edges, or a node does
            not have exactly one row of finite numbers in `features`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> graph = fg.Graph.from_edges([("a", "b"), ("b", "c"), ("c", "d")])
        >>> model = fg.LinkPredictor().fit(graph, {"a": [0.1], "b": [0.4], "c": [0.5], "d": [0.9]})
        >>> model.uses_node_features
        True
        """
        check_graph(graph)
        popularity_discount = check_number("popularity_discount", self.popularity_discount)
        classifier = self._create_classifier(graph)
        budget = _get_default_budget(graph) if self.budget is None else check_count("budget", self.budget)
        budget = clip_budget(budget, graph)
        mix = get_default_mix(graph)

        # One BLAS or OpenMP thread gives the same result for every core count, and is safe after a fork.
        encoding = None
        content = None
        if features is not None:
            with threadpool_limits(1):
                matrix, schema = read_training_features(graph, features)
                encoder = fit_feature_encoder(matrix, make_generator(self.seed, "feature components"))
                encoding = FeatureEncoding(schema, encoder)
                content = encoder.encode_features(matrix)
        feature_names, rows, is_edge = build_training_set(graph, content, budget, mix, self.seed)
        with threadpool_limits(1 if self.classifier is None else None, "openmp"):
            classifier.fit(rows, is_edge.astype(np.int64))
        del rows  # Lowers the peak memory of the steps below.

        trees = None
        importances = getattr(classifier, "feature_importances_", None)
        if can_export_trees(classifier):
            trees, importances = export_trees(classifier, len(feature_names))
        fitted = Fitted(graph, content, budget, mix, popularity_discount, feature_names, trees, importances)
        self._set_fitted_state(fitted, classifier, encoding)
        return self

    def score_pairs(self, pairs: PairsLike) -> np.ndarray:
        """Score node pairs in the training graph.

        A score does not depend on the other pairs. The model is trained on pairs that are absent from the graph, so
        its scores are meaningful only for non-edges.

        Parameters
        ----------
        pairs : array_like, table or iterable of pairs
            The pairs of node ids.

        Returns
        -------
        numpy.ndarray
            A float64 score between 0 and 1 for each pair, in the input order.

        Raises
        ------
        UnknownNodeError
            If an id is not a node of the training graph.
        InputError
            If the model is not fitted, or a pair joins a node to itself.

        Examples
        --------
        >>> import fastgraph as fg
        >>> model = fg.LinkPredictor().fit(fg.Graph.from_edges([(0, 1), (1, 2), (2, 3)]))
        >>> model.score_pairs([(0, 2), (0, 3)]).shape
        (2,)
        """
        return self._score_indices(index_pairs(self._get_fitted_state().graph, pairs))

    def pair_features(self, pairs: PairsLike) -> np.ndarray:
        """Compute the classifier's input features for node pairs.

        The features of an edge are computed in the graph without that edge. Each removal needs a copy of the graph,
        so a large set of edges is removed in 10 to 128 random groups.

        Parameters
        ----------
        pairs : array_like, table or iterable of pairs
            The pairs of node ids.

        Returns
        -------
        numpy.ndarray
            A float32 matrix with a row for each pair and a column for each of `feature_names_`.

        Raises
        ------
        UnknownNodeError
            If an id is not a node of the training graph.
        InputError
            If the model is not fitted, or a pair joins a node to itself.

        Examples
        --------
        >>> import fastgraph as fg
        >>> model = fg.LinkPredictor().fit(fg.Graph.from_edges([(0, 1), (1, 2), (2, 3)]))
        >>> matrix = model.pair_features([(0, 2), (0, 3)])
        >>> matrix[:, model.feature_names_.index("distance")].tolist()
        [2.0, 3.0]
        """
        fitted = self._get_fitted_state()
        graph = fitted.graph
        requested_pairs = index_pairs(graph, pairs)
        matrix = np.empty((requested_pairs.size, len(fitted.feature_names)), np.float32)

        def fill_rows(features: PairFeatures, rows: np.ndarray) -> None:
            for start, stop in split_range(len(rows), _PAIRS_PER_BATCH):
                batch_rows = rows[start:stop]
                columns = features.compute_columns(requested_pairs.select(batch_rows))
                matrix[batch_rows] = stack_columns(columns, fitted.feature_names)

        def fill_edge_rows(rows: np.ndarray) -> None:
            masked_graph = remove_edge_pairs(graph, requested_pairs.select(rows))
            fill_rows(PairFeatures(masked_graph, fitted.content, fitted.budget), rows)

        is_edge = contains_pairs(graph, requested_pairs)
        fill_rows(self._features, np.flatnonzero(~is_edge))
        edge_rows = np.flatnonzero(is_edge)
        groups = _group_edges_for_removal(graph, requested_pairs.select(edge_rows), self.seed)
        map_in_threads(fill_edge_rows, [edge_rows[group] for group in groups])
        return matrix

    def make_training_set(self) -> tuple[np.ndarray, np.ndarray]:
        """Rebuild the table that the classifier was trained on.

        The features of each edge are computed in the graph without its fold. Most negatives are hard negatives, whose
        endpoints are close in the graph.

        Returns
        -------
        X : numpy.ndarray
            A float32 matrix with a row for each example and a column for each of `feature_names_`.
        y : numpy.ndarray
            The int64 class of each example: 1 for an edge and 0 for a non-edge.

        Raises
        ------
        InputError
            If the model is not fitted.

        Examples
        --------
        >>> import fastgraph as fg
        >>> model = fg.LinkPredictor().fit(fg.Graph.from_edges([(0, 1), (1, 2), (2, 3)]))
        >>> X, y = model.make_training_set()
        >>> X.shape == (len(y), len(model.feature_names_))
        True
        """
        fitted = self._get_fitted_state()
        training_set = build_training_set(fitted.graph, fitted.content, fitted.budget, fitted.mix, self.seed)
        column_indices = [training_set.feature_names.index(name) for name in fitted.feature_names]
        return training_set.rows[:, column_indices], training_set.is_edge.astype(np.int64)

    @property
    def feature_names_(self) -> list[str]:
        """The names of the classifier's input columns, in order."""
        return list(self._get_fitted_state().feature_names)

    @property
    def feature_importances_(self) -> np.ndarray:
        """The importance of each of `feature_names_`.

        For gradient-boosted trees, it is the feature's fraction of the reduction in training loss. For any other
        classifier it is that classifier's `feature_importances_`, and `AttributeError` is raised if it has none.
        """
        importances = self._get_fitted_state().feature_importances
        if importances is None:
            raise AttributeError(f"{type(self.classifier_).__name__} has no feature_importances_")
        return np.array(importances)

    @property
    def uses_node_features(self) -> bool:
        """Whether the model was fitted with node features and can encode new ones."""
        return self._encoding is not None

    @property
    def is_self_contained(self) -> bool:
        """Whether scoring runs no user code, so that the model's state determines its scores."""
        return self._get_fitted_state().trees is not None

    def save(self, path: PathLike) -> None:
        """Write the model and its graph to a file, as plain arrays that every later release can load.

        Parameters
        ----------
        path : str or path-like
            The output file. It is replaced atomically.

        Raises
        ------
        InputError
            If the model is not fitted, or its classifier is not a `HistGradientBoostingClassifier` without
            categorical features.

        Examples
        --------
        >>> import fastgraph as fg
        >>> import pathlib, tempfile
        >>> model = fg.LinkPredictor().fit(fg.Graph.from_edges([(0, 1), (1, 2), (2, 3)]))
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     path = pathlib.Path(directory, "model.fg")
        ...     model.save(path)
        ...     print(path.exists())
        True
        """
        fitted = self._get_fitted_state()
        if fitted.trees is None:
            raise InputError(
                f"a model with a {type(self.classifier_).__name__} cannot be stored without storing code; use the "
                "default classifier or a HistGradientBoostingClassifier, or pickle the model for your own use"
            )
        budget = None if self.budget is None else int(self.budget)
        write_predictor(path, fitted, self._encoding, {"seed": int(self.seed), "budget": budget})

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a model that `save` wrote.

        Every checksum, size and index in the file is validated, and no code from the file is run.

        Parameters
        ----------
        path : str or path-like
            The model file.

        Returns
        -------
        LinkPredictor
            A fitted model that gives the same scores as the saved one. Its `classifier` and `classifier_` are `None`.

        Raises
        ------
        InputError
            If the file is damaged, holds no link predictor, or has a newer format version.

        Examples
        --------
        >>> import fastgraph as fg
        >>> import pathlib, tempfile
        >>> model = fg.LinkPredictor().fit(fg.Graph.from_edges([(0, 1), (1, 2), (2, 3)]))
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     path = pathlib.Path(directory, "model.fg")
        ...     model.save(path)
        ...     loaded_model = fg.LinkPredictor.load(path)
        >>> loaded_model.score_pairs([(0, 2)]).tolist() == model.score_pairs([(0, 2)]).tolist()
        True
        """
        fitted, encoding, settings = read_predictor(path)
        model = cls(popularity_discount=fitted.popularity_discount, **settings)
        model._set_fitted_state(fitted, None, encoding)
        return model

    def _score_indices(self, pairs: Pairs) -> np.ndarray:
        fitted = self._get_fitted_state()
        mean_degree = 2 * self._features.skeleton.n_edges / fitted.graph.n_nodes
        scores = np.empty(pairs.size)
        for start, stop in split_range(pairs.size, _PAIRS_PER_BATCH):
            columns = self._features.compute_columns(pairs.select(slice(start, stop)))
            log_odds = self._predict_log_odds(stack_columns(columns, fitted.feature_names))
            log_odds += np.log(compute_expected_sample_counts(self._features, fitted.mix, columns))
            relative_degree_products = columns["degree_product"].astype(np.float64) / mean_degree**2
            log_odds -= fitted.popularity_discount * np.log1p(relative_degree_products)
            scores[start:stop] = expit(log_odds)
        return scores

    def _predict_log_odds(self, rows: np.ndarray) -> np.ndarray:
        if self._fitted.trees is not None:
            return predict_log_odds(self._fitted.trees, rows)
        # The rounding of float32 matrix products would depend on which rows are in the batch.
        rows = rows.astype(np.float64, order="C")
        if hasattr(self.classifier_, "predict_proba"):  # The scikit-learn convention for an optional method.
            probabilities = np.asarray(self.classifier_.predict_proba(rows), np.float64)[:, 1]
            return logit(_MIN_PROBABILITY + (1 - 2 * _MIN_PROBABILITY) * probabilities)
        return np.array(self.classifier_.decision_function(rows), np.float64)

    def _create_classifier(self, graph: Graph) -> Classifier:
        """Return an unfitted and seeded clone of `self.classifier`, or of the default classifier for `graph`."""
        classifier = self.classifier
        if classifier is None:
            tree_count = _LARGE_GRAPH_TREE_COUNT if graph.n_edges > _LARGE_GRAPH_EDGE_COUNT else _SMALL_GRAPH_TREE_COUNT
            classifier = HistGradientBoostingClassifier(max_iter=tree_count, **_BOOSTING_PARAMETERS)
        random_state = int(make_generator(self.seed, "classifier").integers(2**31))
        return clone_with_seed("classifier", classifier, ("predict_proba", "decision_function"), random_state)

    def _get_fitted_state(self) -> Fitted:
        check_fitted(self)
        return self._fitted

    def _set_fitted_state(self, fitted: Fitted, classifier: Any, encoding: FeatureEncoding | None) -> None:
        if encoding is not self._encoding:  # An extra instance attribute would change the fingerprint of stored jobs.
            self._encoding = encoding
        self._features = PairFeatures(fitted.graph, fitted.content, fitted.budget)
        self._fitted = fitted
        self.graph_ = fitted.graph
        self.classifier_ = classifier

    def _update_graph_state(self, graph: Graph, features: FeaturesLike | None) -> None:
        content = self._fitted.content
        if content is not None:
            schema = None if self._encoding is None else self._encoding.schema
            encode_features = None if self._encoding is None else self._encoding.encoder.encode_features
            with threadpool_limits(1):
                content = Content(*transfer_node_arrays(self.graph_, content, graph, features, schema, encode_features))
        elif features is not None:
            raise InputError("this LinkPredictor was fitted without node features; leave out features=")
        if graph.n_edges < MIN_EDGE_COUNT:
            raise InputError(f"a LinkPredictor needs a graph of at least {MIN_EDGE_COUNT} edges, not {graph.n_edges}")
        self._set_fitted_state(self._fitted._replace(graph=graph, content=content), self.classifier_, self._encoding)


def _get_default_budget(graph: Graph) -> int:
    """Return the number of edges that one step of a walk may read. It is higher if there are few start nodes."""
    return int(np.clip(_TOTAL_WALK_BUDGET // graph.n_nodes, _MIN_DEFAULT_BUDGET, _MAX_DEFAULT_BUDGET))


def _group_edges_for_removal(graph: Graph, edges: Pairs, seed: int) -> list[np.ndarray]:
    """Return the positions in `edges` of each random group. The grouping does not depend on the order of `edges`."""
    distinct_keys, key_indices = np.unique(orient_pairs(graph, edges).to_keys(), return_inverse=True)
    group_count = _TOTAL_MASKED_GRAPH_SIZE // (graph.n_edges + graph.n_nodes)
    group_count = min(max(group_count, _MIN_MASKED_GRAPH_COUNT), _MAX_MASKED_GRAPH_COUNT)
    random_ranks = make_generator(seed, "masked edges").permutation(len(distinct_keys))
    group_by_edge = random_ranks[key_indices] % group_count
    return [np.flatnonzero(group_by_edge == group) for group in range(min(group_count, len(distinct_keys)))]
