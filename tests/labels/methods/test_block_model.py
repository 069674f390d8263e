import itertools

import numpy as np
import pytest

import fastgraph as fg
from fastgraph.graph.indexing import list_edge_pairs
from fastgraph.labels.methods.base import ClassificationTask
from fastgraph.labels.methods.block_model import BlockModel
from fastgraph.labels.methods.block_model_fit import BlockModelFit, SweepGraph
from tests.labels.helpers import compute_first_scores
from tests.oracles import make_star


def compute_exact_marginals(graph, affinity, node_priors):
    """Return the beliefs and the expected edge counts between blocks, by enumerating all assignments of blocks."""
    block_count = len(affinity)
    weights = graph.weights()
    edge_probabilities = np.minimum(weights * weights.sum() / (weights @ weights), 1)
    assignments = np.array(list(itertools.product(range(block_count), repeat=graph.n_nodes)))
    source_blocks, target_blocks = (assignments[:, endpoints] for endpoints in list_edge_pairs(graph))
    present_factors = edge_probabilities * affinity[source_blocks, target_blocks]
    edge_factors = 1 - edge_probabilities + present_factors
    posterior = edge_factors.prod(axis=1) * node_priors[np.arange(graph.n_nodes), assignments].prod(axis=1)
    posterior /= posterior.sum()
    beliefs = np.array([np.bincount(blocks, posterior, block_count) for blocks in assignments.T])
    edge_counts = np.zeros((block_count, block_count))
    np.add.at(edge_counts, (source_blocks, target_blocks), posterior[:, None] * present_factors / edge_factors)
    return beliefs, edge_counts + edge_counts.T


@pytest.mark.parametrize("weighted", [False, True])
def test_beliefs_and_edge_counts_are_exact_on_tree(weighted):
    rng = np.random.default_rng(0)
    codes = np.array([-1, 0, -1, -1, 1, -1, 1], np.int32)
    edges = [(rng.integers(node), node) for node in range(1, len(codes))]
    graph = fg.Graph.from_edges(edges, weights=rng.uniform(0.2, 2, len(edges)) if weighted else None)
    # Without the term for absent edges, the factor graph is a tree.
    sweep_graph = SweepGraph.from_graph(graph)._replace(degree_sum=0.0)
    fit = BlockModelFit(
        ClassificationTask(graph, 2, 0), sweep_graph, codes, hidden_block_count=2, is_assortative=True, restart=0
    )
    noise = rng.uniform(0.1, 1, (4, 4))
    fit.affinity[:] = noise + noise.T
    priors, prior_indices = fit.compute_priors(codes)
    log_priors = np.log(priors, out=np.full_like(priors, -np.inf), where=priors > 0)
    for _ in range(60):
        edge_counts, _ = fit.run_sweep(log_priors, prior_indices, np.zeros(4))

    expected_beliefs, expected_edge_counts = compute_exact_marginals(graph, fit.affinity, priors[prior_indices])
    assert fit.beliefs == pytest.approx(expected_beliefs, abs=1e-5)
    assert edge_counts * fit.affinity == pytest.approx(expected_edge_counts, abs=1e-4)


def test_beliefs_do_not_underflow_at_hub_with_conflicting_labels():
    codes = np.array([-1, *[0] * 3000, *[1] * 3000, *[-1] * 10], np.int32)
    scorer = BlockModel(ClassificationTask(make_star(6010), 2, 0), run_count=0, is_required=True)
    assert compute_first_scores(scorer, codes).sum(axis=1) == pytest.approx(1, abs=1e-5)
