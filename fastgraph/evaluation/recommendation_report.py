"""The result of `evaluate_recommendations`."""

import dataclasses
import math

import numpy as np

from fastgraph.coercion.columns import as_column
from fastgraph.errors import InputError
from fastgraph.evaluation.cold_start import describe_cold_start
from fastgraph.evaluation.methods import find_method_index
from fastgraph.evaluation.recommendation_trial import NodeMetrics, RecommendationMetric, check_metric
from fastgraph.evaluation.reports.content import PageContent
from fastgraph.evaluation.reports.result import Result
from fastgraph.evaluation.splits.split import Split
from fastgraph.evaluation.statistics import (
    INSIGNIFICANT_GAIN_MESSAGE,
    Comparison,
    compare_over_nodes,
    compute_standard_error,
    find_inconclusive_comparison,
    is_significant_gain,
)
from fastgraph.evaluation.top_lists import count_candidates
from fastgraph.graph.indexing import get_side_ids
from fastgraph.links.model import LinkMethod


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class RecommendationReport(Result):
    """The result of `evaluate_recommendations`.

    Attributes
    ----------
    rows : list of dict
        A row for each "method" and "k", with "precision", "recall" and "ndcg", averaged over the nodes and then over
        the repeats. Each metric comes with "_std", "_low" and "_high", as in `LinkReport`.
    settings : dict
        The graph's size, how it was split, and the number of repeats.
    split : Split
        The split of the first repeat.
    methods : list of str
        The names of the methods. A repeated name gets a suffix such as " #2".
    nodes : numpy.ndarray
        The ids of the nodes that were tested in the first repeat.
    """

    split: Split
    methods: list[str]
    nodes: np.ndarray
    _node_metrics: NodeMetrics

    def get_node_metrics(self, method: LinkMethod, k: int | None = None) -> dict[str, np.ndarray]:
        """Return the metrics of each of `nodes` under one method.

        Parameters
        ----------
        method : str or method
            An evaluated method, or any of its names.
        k : int, optional
            An evaluated cutoff, by default the first.

        Returns
        -------
        dict of numpy.ndarray
            "precision", "recall" and "ndcg", each in the order of `nodes`.

        Raises
        ------
        InputError
            If the report does not have `method` or `k`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> split = fg.Split.from_edges([(1, 2), (2, 3), (3, 4)], [(1, 3)])
        >>> fg.evaluate_recommendations(split, "cn", k=2).get_node_metrics("cn")["precision"]
        array([0.5, 0.5])
        """
        key = find_method_index(self.methods, method), self.rows[0]["k"] if k is None else k
        if key not in self._node_metrics:
            raise InputError(f"this report has no results at k={k}")
        return self._node_metrics[key]

    def compare(
        self, first: LinkMethod, second: LinkMethod, metric: RecommendationMetric = "recall", k: int | None = None
    ) -> Comparison:
        """Test whether one method is better than another, by a paired t test over `nodes`.

        Parameters
        ----------
        first, second : str or method
            Two evaluated methods, or any of their names.
        metric : {"recall", "precision", "ndcg"}, default "recall"
            The metric to compare.
        k : int, optional
            An evaluated cutoff, by default the first.

        Returns
        -------
        Comparison
            The difference `first - second`, its 95% interval and a p-value.

        Raises
        ------
        InputError
            If the report does not have a method, `metric` or `k`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> report = fg.evaluate_recommendations(fg.datasets.clustered(200, 150), test_fraction=0.2)
        >>> report.compare("resource_allocation", "degree_product").low > 0
        True
        """
        check_metric(metric)
        differences = self.get_node_metrics(first, k)[metric] - self.get_node_metrics(second, k)[metric]
        first_name = self.methods[find_method_index(self.methods, first)]
        second_name = self.methods[find_method_index(self.methods, second)]
        return compare_over_nodes(first_name, second_name, metric, differences)

    def _list_findings(self) -> list[str]:
        findings = []
        for k in dict.fromkeys(row["k"] for row in self.rows):
            findings += self._describe_recall(k)
        if "candidates" in self.settings:
            findings.append(
                f"Models and functions re-rank the best {self.settings['n_candidates']:,} of "
                f"{self.settings['candidates']}, so their figures include what that method finds."
            )
        findings += describe_cold_start(self.split, self.settings["repeats"] == 1)
        source_count = self.split.train.n_left or self.split.train.n_nodes
        return [*findings, f"{len(self.nodes):,} nodes with a test edge were judged, of {source_count:,}."]

    def _describe_recall(self, k: int) -> list[str]:
        train = self.split.train
        rows = [row for row in self.rows if row["k"] == k]
        best, *others = sorted(rows, key=lambda row: -row["recall"])
        source_ids, _ = get_side_ids(train)
        sources = source_ids.index(as_column(self.nodes))
        random_recalls = np.minimum(k / count_candidates(self.split, sources), 1)
        gains = self.get_node_metrics(best["method"], k)["recall"] - random_recalls
        standard_error = compute_standard_error(gains)
        if not (train.directed or train.bipartite):
            # An undirected test edge counts for both of its endpoints, which then are not independent.
            standard_error *= math.sqrt(2)
        if not is_significant_gain(gains.mean(), standard_error, len(self.methods)):
            return [
                f"The highest recall at {k} is {best['recall']:.1%}; random lists reach {random_recalls.mean():.1%}.",
                INSIGNIFICANT_GAIN_MESSAGE,
            ]
        comparisons = (self.compare(best["method"], other["method"], "recall", k) for other in others)
        inconclusive = find_inconclusive_comparison(comparisons)
        if inconclusive is not None:
            finding = f"At {k}, no method is clearly first. The highest recall is {best['recall']:.1%}."
            return [finding, str(inconclusive)]
        finding = f"The top {k} of {best['method']} hold {best['recall']:.1%} of a node's test edges on average"
        for row in others:
            if row["method"] == "degree_product":
                finding += f"; degree alone finds {row['recall']:.1%}"
        return [f"{finding}."]

    def _build_page_content(self) -> PageContent:
        return PageContent("Recommendations", self.settings | self.split.counts())
