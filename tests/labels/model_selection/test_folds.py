import numpy as np
import pytest

from fastgraph.labels.methods.base import ClassificationTask
from fastgraph.labels.model_selection.folds import plan_folds
from tests.oracles import make_path


@pytest.mark.parametrize("known_count", [12, 300, 3000])
def test_test_labels_are_hidden_from_every_run_of_their_fold(known_count):
    codes = np.where(np.arange(4000) < known_count, np.arange(4000) % 3, -1).astype(np.int32)
    plan = plan_folds(ClassificationTask(make_path(4000), 3, 0), codes)
    run_codes = np.array(plan.run_codes)
    for train, test in plan.outer_folds:
        assert not set(train.positions) & set(test.positions)
        fold_runs = np.unique([*train.runs, *test.runs])
        assert (run_codes[fold_runs][:, plan.nodes[test.positions]] == -1).all()
        assert (run_codes[train.runs, plan.nodes[train.positions]] == -1).all()
    assert (run_codes[plan.samples.runs, plan.nodes[plan.samples.positions]] == -1).all()
    tested_positions = np.concatenate([fold.test.positions for fold in plan.outer_folds])
    assert sorted(tested_positions) == list(range(len(plan.nodes)))
    assert np.ptp(np.bincount(codes[plan.nodes])) <= 1
