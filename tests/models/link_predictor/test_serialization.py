"""The files in `../stored/` were written by the first release, and must never be regenerated."""

import json
from pathlib import Path

import numpy as np
import pytest

import fastgraph as fg
from fastgraph.storage.container import read_container, write_container
from tests.models.helpers import make_quick_predictor
from tests.oracles import GRAPH_KINDS, ID_STYLES, Example, make_path

STORED_DIRECTORY = Path(__file__).parents[1] / "stored"
EXPECTED_BY_FILE_NAME = json.loads((STORED_DIRECTORY / "predictor_v1.json").read_text())


@pytest.mark.usefixtures("unrepeated_folds")
@pytest.mark.parametrize(
    ("kind", "ids", "column_count"), list(zip(GRAPH_KINDS, ID_STYLES, [0, 2, 20, 50, 0, 50], strict=True))
)
def test_save_and_load_preserve_scores_and_bytes(kind, ids, column_count, tmp_path):
    example = Example(0, 30, 0.2, kind, ids)
    features = None
    if column_count:  # Up to about 8 nonzero values per row, so that 50 columns are mostly zero.
        features = np.random.default_rng(0).random((30, column_count)) * column_count < 8
    model = make_quick_predictor(seed=np.int64(3), popularity_discount=0.5).fit(example.graph, features)
    model.save(tmp_path / "model.fg")
    loaded = fg.LinkPredictor.load(tmp_path / "model.fg")
    pairs = example.to_id_pairs(np.argwhere(example.is_valid_pair))
    assert np.array_equal(loaded.score_pairs(pairs), model.score_pairs(pairs))
    assert np.array_equal(loaded.feature_importances_, model.feature_importances_)
    assert loaded.get_params() == {"classifier": None, "seed": 3, "popularity_discount": 0.5, "budget": None}
    loaded.save(tmp_path / "resaved.fg")
    assert (tmp_path / "resaved.fg").read_bytes() == (tmp_path / "model.fg").read_bytes()


@pytest.mark.parametrize("name", EXPECTED_BY_FILE_NAME)
def test_version_1_file_gives_recorded_features_and_scores(name):
    model = fg.LinkPredictor.load(STORED_DIRECTORY / name)
    expected = EXPECTED_BY_FILE_NAME[name]
    np.testing.assert_allclose(model.pair_features(expected["pairs"]).sum(axis=0), expected["sums"], 1e-4, 1e-4)
    np.testing.assert_allclose(model.score_pairs(expected["pairs"]), expected["scores"], rtol=1e-5)


def set_last_item(value):
    """Return a function that copies an array and sets its last item to `value`."""

    def corrupt(array):
        array = array.copy()
        array.reshape(-1)[-1] = value
        return array

    return corrupt


@pytest.mark.parametrize(
    ("key", "corrupt"),
    [
        ("trees.children", set_last_item(10**6)),
        ("trees.children", set_last_item(-1)),
        ("trees.children", np.ravel),
        ("trees.roots", set_last_item(10**6)),
        ("trees.depths", set_last_item(2**31 - 1)),
        ("trees.feature", set_last_item(500)),
        ("trees.value", set_last_item(np.nan)),
        ("trees.threshold", lambda array: array[:-1]),
        ("trees.threshold", np.float32),
        ("trees.importances", lambda array: array[:-1]),
        ("content.vectors", lambda array: array[:-1]),
        ("content.vectors", lambda array: array[:, :-1]),
        ("content.values", set_last_item(np.inf)),
        ("sparse.indices", set_last_item(10**6)),
        ("sparse.indptr", set_last_item(10**6)),
        ("sparse.indptr", set_last_item(0)),
        ("graph.indices", set_last_item(10**6)),
        ("graph.weights", set_last_item(-1)),
        ("graph.indices", np.zeros_like),
        ("graph.indices", lambda array: array[::-1]),
        ("features", lambda names: ["unknown_feature", *names[1:]]),
        ("features", lambda names: []),
        ("budget", lambda budget: -1),
        ("discount", lambda discount: None),
        ("mix", lambda mix: {**mix, "uniform": 0}),
        ("mix", lambda mix: []),
        ("settings", lambda settings: {}),
        ("graph", lambda graph: []),
    ],
)
def test_load_rejects_invalid_content_with_valid_checksums(key, corrupt, tmp_path):
    _, metadata, arrays, _ = read_container(STORED_DIRECTORY / "predictor_v1_directed.fg", "link predictor", 1)
    section = metadata if key in metadata else arrays
    section[key] = corrupt(section[key])
    write_container(tmp_path / "model.fg", "link predictor", 1, metadata, arrays)
    with pytest.raises(fg.InputError, match="damaged"):
        fg.LinkPredictor.load(tmp_path / "model.fg")


def test_load_rejects_graph_file_newer_version_and_truncated_file(tmp_path):
    make_path(3).save(tmp_path / "graph")
    write_container(tmp_path / "newer", "link predictor", 2, {}, {})
    (tmp_path / "truncated").write_bytes((STORED_DIRECTORY / "predictor_v1_directed.fg").read_bytes()[:-100])
    for name, message in {"graph": "holds a graph", "newer": "upgrade", "truncated": "cut short"}.items():
        with pytest.raises(fg.InputError, match=message):
            fg.LinkPredictor.load(tmp_path / name)
