"""Tests of the `Edge2Node` estimator."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import fastgraph as fg
from tests import data, oracles
from tests.models.helpers import compute_auc, make_quick_edge2node

PUBLISHED_SETTINGS = {"hold_out": False, "pair_features": False}
VARIANTS = [{}, {"classifier": "gcn"}, PUBLISHED_SETTINGS, {"hold_out": False}, {"classifier": "propagation"}]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def make_uniform_split(node_count=1500):
    graph = fg.datasets.block_model(sizes=[node_count], probabilities=[[12 / node_count]]).graph
    return fg.split_edges(graph, 0.2)


@pytest.mark.parametrize("settings", VARIANTS)
def test_score_depends_only_on_pair_graph_and_seed(settings):
    example = oracles.Example(0, 40, 0.1, ids="text", hubs=1)
    model = make_quick_edge2node(**settings).fit(example.graph)
    pairs = example.to_id_pairs(np.random.default_rng(0).permutation(np.argwhere(example.is_valid_pair)))
    scores = model.score_pairs(pairs)
    assert scores.dtype == np.float64
    assert 0 <= scores.min() < scores.max() <= 1
    assert [model.score_pairs([pair])[0] for pair in pairs[:30]] == scores[:30].tolist()
    assert model.score_pairs([(v, u) for u, v in pairs] * 2).tolist() == scores.tolist() * 2
    assert model.score_pairs([]).shape == (0,)
    assert pickle.loads(pickle.dumps(model)).score_pairs(pairs).tolist() == scores.tolist()
    reordered_graph = fg.Graph.from_edges(example.edges[::-1], example.nodes)
    assert clone(model).fit(reordered_graph).score_pairs(pairs).tolist() == scores.tolist()
    assert clone(model).set_params(seed=1).fit(reordered_graph).score_pairs(pairs).tolist() != scores.tolist()


@pytest.mark.parametrize("settings", VARIANTS)
def test_auc_is_one_half_on_uniform_random_graph(settings):
    split = make_uniform_split()
    model = make_quick_edge2node(**settings, steps=60).fit(split.train)
    assert compute_auc(model, split) == pytest.approx(0.5, abs=0.03)


def test_default_model_reaches_target_auc_on_openflights(torch):
    split = fg.split_edges(data.load_openflights())
    assert compute_auc(fg.Edge2Node().fit(split.train), split) >= 0.98


@pytest.mark.parametrize("kind", oracles.GRAPH_KINDS)
@pytest.mark.parametrize("classifier", ["sage", "gcn"])
def test_model_learns_communities_in_every_graph_kind(kind, classifier):
    rng = np.random.default_rng(0)
    # 15 disjoint communities of 15 nodes each.
    edges = rng.integers(15, size=(1500, 2)) + 15 * rng.integers(15, size=(1500, 1))
    weights = rng.uniform(1e4, 1e6, 1500) if "weighted" in kind else None
    graph = fg.Graph.from_edges(
        edges, weights=weights, directed="directed" in kind.split(), bipartite="bipartite" in kind
    )
    split = fg.split_edges(graph)
    model = make_quick_edge2node(classifier=classifier, steps=40).fit(split.train)
    assert compute_auc(model, split) > 0.93


@pytest.mark.parametrize("settings", [{}, {"pair_features": False}, PUBLISHED_SETTINGS])
def test_model_learns_edge_direction(settings):
    ascending_edges = np.sort(np.random.default_rng(0).integers(100, size=(1000, 2)))
    graph = fg.Graph.from_edges(ascending_edges, directed=True)
    split = fg.split_edges(graph)
    model = make_quick_edge2node(**settings, steps=60).fit(split.train)
    assert (model.score_pairs(split.positives) > model.score_pairs(split.positives[:, ::-1])).mean() > 0.8


@pytest.mark.parametrize("make_matrix", [np.array, sparse.csr_array])
@pytest.mark.parametrize("group_count", [10, 50])
def test_model_learns_groups_from_node_features(make_matrix, group_count):
    # A perfect matching has no structure to learn from.
    graph = fg.Graph.from_edges(np.arange(2000).reshape(-1, 2))
    groups = np.arange(2000) // 2 % group_count
    features = make_matrix(np.eye(group_count)[groups] * 1000)
    split = fg.split_edges(graph, 0.5)
    model = make_quick_edge2node(steps=60).fit(split.train, features)
    mismatched_pairs = np.column_stack([split.positives[:, 0], np.roll(split.positives[:, 1], 1)])
    assert fg.metrics.roc_auc(model.score_pairs(split.positives), model.score_pairs(mismatched_pairs)) > 0.9


@pytest.mark.parametrize("settings", VARIANTS)
@pytest.mark.parametrize(("edges", "pair"), [([(0, 1)], (2, 3)), ([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3)], (2, 3))])
def test_fit_supports_tiny_and_dense_graphs(settings, edges, pair):
    model = make_quick_edge2node(**settings, steps=3, negative_ratio=2).fit(fg.Graph.from_edges(edges, nodes=4))
    assert 0 <= model.score_pairs([pair])[0] <= 1


def test_model_reranks_recommendations():
    graph = oracles.Example(0, 40, 0.2, ids="gaps").graph
    model = make_quick_edge2node().fit(graph)
    recommendations = fg.recommend(graph, 3, model)
    assert model.graph_ is graph
    assert len(recommendations) == 120
    pairs = np.column_stack([recommendations.source, recommendations.target])
    assert recommendations.score.tolist() == model.score_pairs(pairs).tolist()


def test_fit_ignores_gradient_mode_and_preserves_torch_state(torch):
    graph = oracles.make_cycle(20)
    initial_state = (torch.get_rng_state().tolist(), torch.get_num_threads())
    expected = make_quick_edge2node().fit(graph).losses_
    for mode in torch.no_grad, torch.inference_mode:
        with mode():
            assert make_quick_edge2node().fit(graph).losses_.tolist() == expected.tolist()
    assert (torch.get_rng_state().tolist(), torch.get_num_threads()) == initial_state


@pytest.mark.parametrize("classifier", ["sage", "gcn"])
def test_cuda_agrees_with_the_cpu(torch, classifier):
    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    split = make_uniform_split(300)
    cpu_model = make_quick_edge2node(classifier=classifier, device="cpu").fit(split.train)
    cuda_model = make_quick_edge2node(classifier=classifier, device="cuda").fit(split.train)
    assert next(cuda_model.network_.parameters()).is_cuda
    np.testing.assert_allclose(
        cuda_model.score_pairs(split.positives), cpu_model.score_pairs(split.positives), atol=1e-5
    )


def test_only_network_classifiers_require_pytorch():
    script = """
import sys
import fastgraph as fg

class TorchImportBlocker:
    def find_spec(self, name, *arguments):
        if name == "torch":
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, TorchImportBlocker())
graph = fg.Graph.from_edges([(0, 1), (1, 2)])
print(fg.Edge2Node("propagation").fit(graph).score_pairs([(0, 2)]).shape)
fg.Edge2Node().fit(graph)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "(1,)\n"
    assert result.stderr.endswith("run: pip install torch\n")


@pytest.mark.parametrize(
    ("settings", "kind", "message"),
    [
        ({"classifier": "gat"}, "undirected", "'gat'"),
        ({"steps": 0}, "undirected", "steps"),
        ({"learning_rate": -1}, "undirected", "learning_rate"),
        ({"learning_rate": 1e200}, "undirected", "diverged"),
        ({"negative_ratio": "1"}, "undirected", "negative_ratio"),
        ({"device": "cuda:99"}, "undirected", "'cuda:99'"),
        ({"device": "quantum"}, "undirected", "'quantum'"),
        ({"classifier": "propagation", "alpha": 1}, "undirected", "alpha"),
        ({"classifier": "propagation"}, "directed", r"undirected\(\)"),
        ({"classifier": "propagation"}, "weighted", r"unweighted\(\)"),
        (PUBLISHED_SETTINGS, "weighted", r"unweighted\(\)"),
        ({"hold_out": False}, "bipartite", "hold_out=True"),
    ],
)
def test_fit_rejects_invalid_settings(settings, kind, message):
    with pytest.raises(fg.InputError, match=message):
        make_quick_edge2node(**settings).fit(oracles.Example(0, 20, 0.3, kind).graph)


def test_unfitted_model_raises_not_fitted_error():
    with pytest.raises(NotFittedError, match="not fitted"):
        fg.Edge2Node("propagation").score_pairs([(0, 2)])


def test_fit_rejects_complete_graph():
    with pytest.raises(fg.InputError, match="both edges and non-edges"):
        fg.Edge2Node("propagation").fit(oracles.make_cycle(3))


def test_propagation_rejects_node_features():
    with pytest.raises(fg.InputError, match="node features"):
        fg.Edge2Node("propagation").fit(oracles.make_path(3), np.eye(3))


def test_score_pairs_rejects_unknown_node():
    model = fg.Edge2Node("propagation").fit(oracles.make_path(3))
    with pytest.raises(fg.UnknownNodeError, match="7"):
        model.score_pairs([(0, 7)])
