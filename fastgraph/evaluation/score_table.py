"""A link method that looks up precomputed scores."""

import numpy as np

from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph
from fastgraph.graph.ids.key_table import KeyTable
from fastgraph.graph.indexing import get_pair_ids, index_pairs
from fastgraph.graph.pairs import Pairs

_DUPLICATE_TOLERANCE = 1e-4
"""The relative difference allowed between two scores of one pair, which a model may have put in different batches."""


class ScoreTable:
    """A score function that returns `scores[i]` for `pairs[i]`. A pair that is listed twice gets its lower score."""

    def __init__(self, name: str, graph: Graph, pairs: Pairs, scores: np.ndarray) -> None:
        self.__name__ = name
        self._key_table = KeyTable()
        codes = np.empty(pairs.size, np.int32)
        self._key_table.add(pairs.to_keys(), codes)
        self._score_by_code = np.full(pairs.size, np.inf)
        np.minimum.at(self._score_by_code, codes, scores)
        has_duplicates = self._key_table.count < pairs.size
        if has_duplicates:
            is_conflict = ~np.isclose(scores, self._score_by_code[codes], rtol=_DUPLICATE_TOLERANCE, atol=0)
            if is_conflict.any():
                pair = get_pair_ids(graph, pairs.select(is_conflict))[0].tolist()
                raise InputError(f"{name} has two different scores for the pair {tuple(pair)}")

    def __call__(self, graph: Graph, pair_ids: np.ndarray) -> np.ndarray:
        pairs = index_pairs(graph, pair_ids)
        codes = self._key_table.find_codes(pairs.to_keys())
        if not graph.directed:
            missing_indices = np.flatnonzero(codes < 0)
            reversed_pairs = Pairs(pairs.target, pairs.source).select(missing_indices)
            codes[missing_indices] = self._key_table.find_codes(reversed_pairs.to_keys())
        is_missing = codes < 0
        if is_missing.any():
            raise InputError(
                f"{self.__name__} has no score for {is_missing.sum():,} of the {pairs.size:,} pairs to test, such as "
                f"{tuple(pair_ids[is_missing.argmax()].tolist())}; every positive and negative needs one"
            )
        return self._score_by_code[codes]
