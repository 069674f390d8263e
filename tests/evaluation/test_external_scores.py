import numpy as np
import pytest

import fastgraph as fg


@pytest.mark.parametrize(
    ("pairs", "scores", "message"),
    [
        (["ca"], [1], r"no score for 1 of the 2 pairs to test, such as \('a', 'd'\)"),
        (["ac", "ad", "ac"], [1, 0, 2], "two different scores"),
        (["ac", "ad"], [1, np.nan], "NaN"),
        (["ac", "ad"], [1], "for 2 pairs"),
    ],
)
def test_external_scores_must_be_complete_and_consistent(pairs, scores, message):
    split = fg.Split.from_edges([("a", "b"), ("b", "c"), ("c", "d")], [("a", "c")], [("a", "d")])
    with pytest.raises(fg.InputError, match=message):
        fg.evaluate_scores(split, map(tuple, pairs), scores)
