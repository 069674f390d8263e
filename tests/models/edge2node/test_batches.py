import numpy as np

from fastgraph.graph.indexing import index_pairs
from fastgraph.models.edge2node.batches import BatchBuilder
from tests import oracles


def sum_first_bag(batch):
    bag = slice(batch.bag_offsets[1])
    return batch.member_weights[bag] @ batch.neighbor_inputs[batch.bag_members[bag]]


def test_neighbor_samples_are_bounded_and_unbiased():
    rng = np.random.default_rng(0)
    star = oracles.make_star(50)
    pairs = index_pairs(star, [(0, 1)])  # The first bag holds the neighbors of the hub, node 0.
    dummy_inputs = np.empty((1, 0))
    builder = BatchBuilder(star, rng.normal(size=(51, 1)), dummy_inputs[:0], is_gcn=False)

    sampled_batches = [builder.build_batch(pairs, dummy_inputs, rng) for _ in range(500)]
    assert {batch.bag_offsets[1] for batch in sampled_batches} == {16}
    sampled_sums = np.array([sum_first_bag(batch) for batch in sampled_batches])
    exact_sum = sum_first_bag(builder.build_batch(pairs, dummy_inputs))
    assert (abs(sampled_sums.mean(axis=0) - exact_sum) <= 0.2 * sampled_sums.std(axis=0) + 1e-9).all()
