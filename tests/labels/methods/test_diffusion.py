import numpy as np
import pytest

from fastgraph.labels.methods.base import ClassificationTask
from fastgraph.labels.methods.diffusion import DIFFUSION_METHODS, Diffusion
from tests.labels.helpers import UNDIRECTED_KINDS, make_random_codes
from tests.oracles import Example


@pytest.mark.parametrize("kind", UNDIRECTED_KINDS)
def test_batched_validation_runs_equal_separate_solves(kind):
    graph = Example(0, 80, 0.08, kind).graph
    nodes = np.arange(0, 80, 3)
    run_codes = [make_random_codes(80, 5, seed) for seed in range(4)]
    scorer = Diffusion(ClassificationTask(graph, 5, 0), DIFFUSION_METHODS, None, len(run_codes))
    expected = np.array(
        [[scores[nodes] for scores in scorer.iterate_scores(codes, scorer.settings)] for codes in run_codes]
    )
    assert len(scorer.settings) == 16
    assert scorer.score_held_out(run_codes, nodes) == pytest.approx(expected, rel=1e-3, abs=1e-8)
