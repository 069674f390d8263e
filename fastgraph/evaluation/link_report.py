"""The result of `evaluate_links`."""

import dataclasses
import math
from typing import Any

import numpy as np

from fastgraph.errors import InputError
from fastgraph.evaluation.baseline import compute_degree_product_auc
from fastgraph.evaluation.cold_start import describe_cold_start
from fastgraph.evaluation.methods import find_method_index
from fastgraph.evaluation.rankings import Ranking, RankingKey, SampledRanking
from fastgraph.evaluation.reports.content import PageContent, Section
from fastgraph.evaluation.reports.result import Result
from fastgraph.evaluation.splits.split import Split, compute_smaller_degrees, get_sampled_kind, make_negative_pool
from fastgraph.evaluation.statistics import (
    INSIGNIFICANT_GAIN_MESSAGE,
    Comparison,
    aggregate_clusters,
    compare_over_splits,
    compute_standard_error,
    find_inconclusive_comparison,
    group_by_degree,
    is_significant_gain,
    run_paired_test,
)
from fastgraph.links.model import LinkMethod
from fastgraph.metrics import Curve

_KIND_DESCRIPTIONS = {
    "uniform": "uniform negatives",
    "degree": "degree-matched negatives",
    "hard": "hard negatives",
    "all": "all non-edges",
    "given": "the given negatives",
}
_RANDOM_AUC = 0.5
_MIN_AUC_GAIN = 0.05


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class LinkReport(Result):
    """The result of `evaluate_links` and `evaluate_scores`.

    Attributes
    ----------
    rows : list of dict
        A row for each "method" and kind of "negatives", with each metric's mean over the repeats. A metric such as
        "auc" comes with its standard deviation, "auc_std", and the 95% interval of its mean, "auc_low" to "auc_high".
    settings : dict
        The graph's size, how it was split, and the number of repeats.
    split : Split
        The split of the first repeat, from which the curves and `by_degree()` are computed.
    methods : list of str
        The names of the methods. A repeated name gets a suffix such as " #2".
    kinds : list of str
        The kinds of negatives.
    repeat_metrics : dict
        For each `(index into methods, kind)`, a list with the metrics of each repeat.
    has_one_split : bool
        Whether all repeats used the same split.
    """

    split: Split
    methods: list[str]
    kinds: list[str]
    repeat_metrics: dict[RankingKey, list[dict[str, float]]]
    has_one_split: bool
    _rankings: dict[RankingKey, Ranking]

    def get_row(self, method: LinkMethod, negatives: str | None = None) -> dict[str, Any]:
        """Return the row of one method.

        Parameters
        ----------
        method : str or method
            An evaluated method, or any of its names.
        negatives : str, optional
            One of `kinds`, by default the first.

        Returns
        -------
        dict
            The matching item of `rows`.

        Raises
        ------
        InputError
            If the report does not have `method` or `negatives`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> report = fg.evaluate_links(fg.datasets.clustered(200, 150))
        >>> report.get_row("ra")["method"]
        'resource_allocation'
        """
        method_index, kind = self._get_key(method, negatives)
        return self.rows[method_index * len(self.kinds) + self.kinds.index(kind)]

    def compute_degree_baseline(self, negatives: str | None = None) -> float:
        """Return the AUC of the degree product, which shows how much of a result degrees alone explain.

        If the degree product was not among the methods, it is evaluated on the first repeat. Its AUC against "all" is
        then estimated from 2**20 uniform non-edges if weights would make the exact count slow.

        Parameters
        ----------
        negatives : str, optional
            One of `kinds`, by default the first.

        Returns
        -------
        float
            The AUC.

        Raises
        ------
        InputError
            If the report does not have `negatives`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> report = fg.evaluate_links(fg.datasets.clustered(200, 150), "ra")
        >>> report.compute_degree_baseline() < report.rows[0]["auc"]
        True
        """
        if "degree_product" in self.methods:
            return float(self.get_row("degree_product", negatives)["auc"])
        ranking = self._get_ranking(self.methods[0], negatives)
        negative_pairs = ranking.negative_pairs if isinstance(ranking, SampledRanking) else None
        pool = make_negative_pool(self.split)
        return compute_degree_product_auc(pool, self.split.positive_pairs, negative_pairs, self.settings["seed"])

    def roc_curve(self, method: LinkMethod, negatives: str | None = None) -> Curve:
        """Return the ROC curve of one method on the first repeat.

        Parameters
        ----------
        method : str or method
            An evaluated method, or any of its names.
        negatives : str, optional
            One of `kinds`, by default the first.

        Returns
        -------
        Curve
            The false positive rate as `x`, and the true positive rate as `y`.

        Raises
        ------
        InputError
            If the report does not have `method` or `negatives`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> split = fg.Split.from_edges([(1, 2), (2, 3), (3, 4)], [(1, 3)], [(1, 4)])
        >>> fg.evaluate_links(split, "cn").roc_curve("cn")
        Curve(x=array([0., 0., 1.]), y=array([0., 1., 1.]))
        """
        return self._get_ranking(method, negatives).to_histogram().roc_curve()

    def precision_recall_curve(self, method: LinkMethod, negatives: str | None = None) -> Curve:
        """Return the precision-recall curve of one method on the first repeat.

        Parameters
        ----------
        method : str or method
            An evaluated method, or any of its names.
        negatives : str, optional
            One of `kinds`, by default the first.

        Returns
        -------
        Curve
            The recall as `x`, and the precision as `y`.

        Raises
        ------
        InputError
            If the report does not have `method` or `negatives`.

        Examples
        --------
        >>> import fastgraph as fg
        >>> split = fg.Split.from_edges([(1, 2), (2, 3), (3, 4)], [(1, 3)], [(1, 4)])
        >>> fg.evaluate_links(split, "cn").precision_recall_curve("cn")
        Curve(x=array([1., 1.]), y=array([1. , 0.5]))
        """
        return self._get_ranking(method, negatives).to_histogram().precision_recall_curve()

    def by_degree(self) -> Result:
        """Group the test edges of the first repeat by the smaller training degree of their endpoints.

        Returns
        -------
        Result
            For each method, kind of negatives and "degree" range (0, 1, 2-3, 4-7 and so on): the number of
            "test_edges", and their "auc" against all the negatives.

        Examples
        --------
        >>> import fastgraph as fg
        >>> split = fg.Split.from_edges([(1, 2), (2, 3), (3, 4)], [(1, 3)], [(1, 4)])
        >>> fg.evaluate_links(split, "cn").by_degree().rows
        [{'method': 'common_neighbors', 'negatives': 'given', 'degree': '1', 'test_edges': 1, 'auc': 1.0}]
        """
        groups = group_by_degree(compute_smaller_degrees(self.split))
        rows = []
        for row in self.rows:
            placements = self._get_ranking(row["method"], row["negatives"]).compute_positive_placements()
            for name, mask in groups:
                group = {"degree": name, "test_edges": int(mask.sum()), "auc": float(placements[mask].mean())}
                rows.append({"method": row["method"], "negatives": row["negatives"], **group})
        return Result(rows, self.settings, cautions=self.cautions)

    def compare(
        self, first: LinkMethod, second: LinkMethod, metric: str = "auc", negatives: str | None = None
    ) -> Comparison:
        """Test whether one method is better than another.

        With several splits this is a paired t test over the splits. With one split it is DeLong's test of AUC, which
        in a split by time treats the test edges of one source as one cluster.

        Parameters
        ----------
        first, second : str or method
            Two evaluated methods, or any of their names.
        metric : str, default "auc"
            A metric of `rows`, such as "mrr" or "hits_at_20".
        negatives : str, optional
            One of `kinds`, by default the first.

        Returns
        -------
        Comparison
            The difference `first - second`, its 95% interval and a p-value.

        Raises
        ------
        InputError
            If the report does not have a method, `metric` or `negatives`, or if it has one split and `metric` is not
            "auc".

        Examples
        --------
        >>> import fastgraph as fg
        >>> report = fg.evaluate_links(fg.datasets.clustered(200, 150), repeats=5)
        >>> report.compare("resource_allocation", "degree_product").p_value < 0.05
        True
        """
        first_key = self._get_key(first, negatives)
        second_key = self._get_key(second, negatives)
        first_metrics = self.repeat_metrics[first_key]
        if metric not in first_metrics[0]:
            raise InputError(f"unknown metric {metric!r}; choose from {', '.join(first_metrics[0])}")
        if math.isnan(first_metrics[0][metric]):
            raise InputError(f"{metric} is undefined in this report, because there are too few negatives")
        first_name = self.methods[first_key[0]]
        second_name = self.methods[second_key[0]]
        if not self.has_one_split:
            first_values = np.array([metrics[metric] for metrics in first_metrics])
            second_values = np.array([metrics[metric] for metrics in self.repeat_metrics[second_key]])
            metric_name = "AUC" if metric == "auc" else metric
            return compare_over_splits(first_name, second_name, metric_name, first_values - second_values)
        if metric != "auc":
            raise InputError(f"comparing {metric} needs several splits; evaluate a graph with repeats, or folds")
        differences = self._subtract_placements(self._rankings[first_key], self._rankings[second_key])
        return run_paired_test(first_name, second_name, "AUC", "DeLong's test", *differences)

    def _get_key(self, method: LinkMethod, negatives: str | None) -> RankingKey:
        if negatives is not None and negatives not in self.kinds:
            raise InputError(f"this report has no {negatives!r} negatives; it has {', '.join(self.kinds)}")
        return find_method_index(self.methods, method), negatives or self.kinds[0]

    def _get_ranking(self, method: LinkMethod, negatives: str | None) -> Ranking:
        return self._rankings[self._get_key(method, negatives)]

    def _subtract_placements(self, first: Ranking, second: Ranking) -> list[np.ndarray]:
        """Return the samples of DeLong's test: one for the positives and, if they were sampled, one for negatives."""
        positive_differences = first.compute_positive_placements() - second.compute_positive_placements()
        differences = [self._aggregate_dependent_edges(positive_differences)]
        if isinstance(first, SampledRanking) and isinstance(second, SampledRanking):
            differences.append(first.compute_negative_placements() - second.compute_negative_placements())
        return differences

    def _aggregate_dependent_edges(self, values: np.ndarray) -> np.ndarray:
        """Return independent samples, given a value for each test edge.

        A random split samples edges independently. In a split by time a few active nodes can make most of them, so
        the edges of one source, or of the more active endpoint if there is no direction, count as one cluster.
        """
        if self.split.settings.get("split") != "by time":
            return values
        sources, targets = self.split.positive_pairs
        if self.split.train.directed or self.split.train.bipartite:
            return aggregate_clusters(values, sources)
        test_degrees = np.bincount(np.concatenate([sources, targets]))
        return aggregate_clusters(values, np.where(test_degrees[targets] > test_degrees[sources], targets, sources))

    def _is_better_than_random(self, best_row: dict[str, Any]) -> bool:
        """Return whether the AUC of `best_row`, the highest for its negatives, clearly exceeds an uninformed score."""
        kind = best_row["negatives"]
        ranking = self._get_ranking(best_row["method"], kind)
        positive_count = self.split.positive_pairs.size
        uninformed_auc = _RANDOM_AUC
        if kind == "degree":
            # These negatives can have higher degrees than the test edges. The negated degree product then exceeds 0.5.
            uninformed_auc = max(_RANDOM_AUC, 1 - self.compute_degree_baseline(kind))
        # The standard error of the AUC under the null hypothesis of the Mann-Whitney test.
        null_error = math.sqrt((1 / positive_count + 1 / ranking.negative_count) / 12)
        observed_error = compute_standard_error(self._aggregate_dependent_edges(ranking.compute_positive_placements()))
        standard_error = max(null_error, observed_error)
        if not self.has_one_split:  # Splits of one graph overlap (Nadeau and Bengio, 2003).
            standard_error *= math.sqrt(1 / self.settings["repeats"] + positive_count / self.split.train.n_edges)
        gain = best_row["auc"] - uninformed_auc
        return gain >= _MIN_AUC_GAIN and is_significant_gain(gain, standard_error, len(self.methods))

    def _list_findings(self) -> list[str]:
        findings = [finding for kind in self.kinds for finding in self._describe_best_method(kind)]
        findings += describe_cold_start(self.split, self.has_one_split)
        return findings + self._describe_test_set()

    def _describe_best_method(self, kind: str) -> list[str]:
        rows = [row for row in self.rows if row["negatives"] == kind]
        best, *others = sorted(rows, key=lambda row: -row["auc"])
        prefix = f"Against {_KIND_DESCRIPTIONS[kind]},"
        metrics = f"AUC {best['auc']:.3f} and average precision {best['average_precision']:#.3g}"
        baseline = f"; degree alone reaches {self.compute_degree_baseline(kind):.2f}"
        subject = "the highest figures are" if others else f"{best['method']} reaches"
        neutral_finding = f"{prefix} {subject} {metrics}{baseline}."
        if get_sampled_kind(self.split, kind) == "hard":
            caveat = "Hard negatives are picked to look like edges, so chance is not 0.5, and no leader is named."
            return [neutral_finding, caveat]
        if not self._is_better_than_random(best):
            return [neutral_finding, INSIGNIFICANT_GAIN_MESSAGE]
        comparisons = (self.compare(best["method"], other["method"], "auc", kind) for other in others)
        inconclusive = find_inconclusive_comparison(comparisons)
        if inconclusive is not None:
            finding = f"{prefix} no method is clearly first. The highest figures are {metrics}{baseline}."
            return [finding, str(inconclusive)]
        verb = "leads with" if others else "reaches"
        suffix = ", from degree alone" if best["method"] == "degree_product" else baseline
        return [f"{prefix} {best['method']} {verb} {metrics}{suffix}."]

    def _describe_test_set(self) -> list[str]:
        split = self.split
        counts = split.counts()
        findings = []
        if split.warm_pairs is None:
            test_set = "test edges" if self.has_one_split else "test edges of the first split"
            suffix = ", where the graph gives no evidence" if split.n_isolated else ""
            findings.append(
                f"{split.n_isolated:,} of the {counts['test_edges']:,} {test_set} have an end with no training "
                f"edge{suffix}."
            )
        if reversed_count := counts.get("test_edges_reversed_in_training"):
            findings.append(
                f"{reversed_count:,} of them are in training the other way round, which a model can exploit."
            )
        if split.set_apart:
            findings.append(
                f"Of the later pairs, {counts['repeated_pairs']:,} repeat an earlier link and "
                f"{counts['unseen_pairs']:,} have a node not seen before; neither kind is tested."
            )
        if "all" not in self.kinds:
            non_edge_ratio = make_negative_pool(split).size / counts["test_edges"]
            findings.append(
                f"The graph has {non_edge_ratio:,.0f} non-edges for each test edge. Average precision, MRR and hits "
                "hold only for the number of negatives used here."
            )
        if self.has_one_split and self.settings["repeats"] > 1:
            findings.append("The repeats share one split, so the intervals cover only the draw of negatives.")
        return findings

    def _get_display_rows(self) -> list[dict[str, Any]]:
        """Return `rows` grouped by the kind of negatives, because only rows of one kind are comparable."""
        return sorted(self.rows, key=lambda row: self.kinds.index(row["negatives"]))

    def _extend_dict(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {**fields, "split": self.split.counts(), "by_degree": self.by_degree().rows}

    def _build_page_content(self) -> PageContent:
        from fastgraph.evaluation.reports.figures import draw_curves, draw_metric_by_degree

        titles = {kind: _KIND_DESCRIPTIONS[kind] for kind in self.kinds}
        by_degree = self.by_degree()
        degree_rows = {
            title: [row for row in by_degree.rows if row["negatives"] == kind] for kind, title in titles.items()
        }
        suffix = "" if self.has_one_split else " From the first split."
        sections = {
            "roc": Section(
                "ROC curves",
                f"A straight stretch is a tie, mostly of pairs that score 0. Dots mark chance.{suffix}",
                lambda: draw_curves(self.roc_curve, self.methods, titles, is_roc=True),
            ),
            "precision_recall": Section(
                "Precision and recall",
                f"Precision falls as negatives are added. Dots mark chance.{suffix}",
                lambda: draw_curves(self.precision_recall_curve, self.methods, titles, is_roc=False),
            ),
            "by_degree": Section(
                "By degree",
                f"Test edges are grouped by their less connected end, and each group meets all the negatives.{suffix}",
                lambda: draw_metric_by_degree(degree_rows, "auc", "smaller training degree"),
                by_degree.to_columns(),
            ),
        }
        return PageContent("Link prediction", self.settings | self.split.counts(), sections)
