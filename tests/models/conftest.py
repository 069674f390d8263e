import pytest
from threadpoolctl import threadpool_limits

import fastgraph as fg
from fastgraph.models.link_predictor import training_set


@pytest.fixture(scope="module", autouse=True)
def single_native_thread():
    """Limit OpenMP and BLAS to one thread. Their threads busy-wait, which is very slow when tests run in parallel."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def unrepeated_folds(monkeypatch):
    """Make `LinkPredictor.fit` use one 10-fold split in place of eight, for tests that do not measure accuracy."""
    monkeypatch.setattr(training_set, "_MAX_REPEAT_COUNT", 1)


@pytest.fixture(scope="session")
def clustered_split():
    return fg.split_edges(fg.datasets.clustered(300, 150), 0.2)


@pytest.fixture(scope="session")
def default_predictor(clustered_split):
    """A `LinkPredictor` with default parameters, fitted on `clustered_split.train`. Tests must not modify it."""
    return fg.LinkPredictor().fit(clustered_split.train)
