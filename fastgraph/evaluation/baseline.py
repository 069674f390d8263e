"""The degree baseline of a link report: the AUC of the degree product, which uses no structure but degrees."""

from fastgraph.evaluation.exhaustive_ranking import count_degree_products, rank_exhaustively
from fastgraph.evaluation.negative_sampling.pool import NegativePool
from fastgraph.evaluation.negative_sampling.sampling import sample_negatives
from fastgraph.graph.pairs import Pairs
from fastgraph.links.registry import Method
from fastgraph.metrics import roc_auc
from fastgraph.seeds import make_generator

_BASELINE_PRODUCTS = 1 << 28
"""The largest number of distinct degree products for which the baseline against all non-edges is exact."""
_BASELINE_SAMPLE = 1 << 20
"""The number of uniform non-edges from which it is estimated otherwise."""


def compute_degree_product_auc(pool: NegativePool, positives: Pairs, negatives: Pairs | None, seed: int) -> float:
    """Return the AUC of the degree product for `positives` against `negatives`, or against all of `pool` if `None`."""
    method = Method("degree_product")
    score = method.prepare(pool.train)
    positive_scores = score.compute_scores(positives)
    if negatives is None:
        if count_degree_products(pool.train) <= _BASELINE_PRODUCTS:
            histogram, _ = rank_exhaustively(pool, method, positive_scores)
            return histogram.compute_metrics()["auc"]
        negatives = sample_negatives("uniform", pool, _BASELINE_SAMPLE, make_generator(seed, "baseline"))
    return roc_auc(positive_scores, score.compute_scores(negatives))
