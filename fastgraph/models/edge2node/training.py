"""Generate training batches, either on the augmented graph H as published, or with the supervised edges held out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastgraph.counts import count_negatives
from fastgraph.errors import check_positive
from fastgraph.execution.threads import split_range
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import remove_edge_pairs
from fastgraph.graph.pair_sampling import sample_edges, sample_non_edges
from fastgraph.graph.pairs import Pairs, concatenate_pairs
from fastgraph.models.edge2node.batches import BatchBuilder, Edge2NodeBatch
from fastgraph.models.edge2node.construction import EDGE_CLASS, Edge2NodeGraph
from fastgraph.models.edge2node.inputs import NetworkInputs

_MAX_HELD_OUT_FRACTION = 0.1
_MAX_STEPS_PER_ROUND = 20


class TrainingRound(NamedTuple):
    """The pairs to train on for `step_count` batches. `dummy_inputs` and `is_edge` have a row for each pair."""

    batch_builder: BatchBuilder
    pairs: Pairs
    dummy_inputs: np.ndarray
    is_edge: np.ndarray
    step_count: int


def build_published_round(
    augmented: Edge2NodeGraph, inputs: NetworkInputs, is_gcn: bool, step_count: int
) -> TrainingRound:
    """Return one round that classifies all dummy nodes of H in H itself, as the paper does."""
    dummy_inputs = inputs.compute_dummy_inputs(augmented.original, augmented.pair_indices)
    is_edge = augmented.classes[augmented.original.n_nodes :] == EDGE_CLASS
    batch_builder = BatchBuilder(augmented.graph, inputs.node_inputs, dummy_inputs, is_gcn)
    return TrainingRound(batch_builder, augmented.pair_indices, dummy_inputs, is_edge, step_count)


def generate_held_out_rounds(
    graph: Graph,
    inputs: NetworkInputs,
    is_gcn: bool,
    step_count: int,
    batch_size: int,
    negative_ratio: float,
    rng: np.random.Generator,
) -> Iterator[TrainingRound]:
    """Yield rounds that each remove a sample of edges from `graph` and sample new negatives.

    Every training pair is then absent from the graph that gives its inputs, as a query is.
    """
    for start, stop in split_range(step_count, _MAX_STEPS_PER_ROUND):
        round_step_count = stop - start
        edges_per_round = round_step_count * batch_size / (1 + negative_ratio)
        edge_count = max(int(min(_MAX_HELD_OUT_FRACTION * graph.n_edges, edges_per_round)), 1)
        edges = sample_edges(graph, edge_count, rng)
        remaining_graph = remove_edge_pairs(graph, edges)
        negative_count = min(
            count_negatives(edge_count, check_positive("negative_ratio", negative_ratio), at_least_one=True),
            graph.n_non_edges,
        )
        pairs = concatenate_pairs(edges, sample_non_edges(graph, negative_count, rng))
        is_edge = np.arange(pairs.size) < edge_count
        dummy_inputs = inputs.compute_dummy_inputs(remaining_graph, pairs)
        batch_builder = BatchBuilder(remaining_graph, inputs.node_inputs, dummy_inputs[:0], is_gcn)
        yield TrainingRound(batch_builder, pairs, dummy_inputs, is_edge, round_step_count)


def generate_batches(
    rounds: Iterable[TrainingRound], batch_size: int, rng: np.random.Generator
) -> Iterator[tuple[Edge2NodeBatch, np.ndarray]]:
    """Yield each round's batches with their edge masks. The pairs are reshuffled when less than a batch remains."""
    for batch_builder, pairs, dummy_inputs, is_edge, step_count in rounds:
        remaining_indices = np.empty(0, np.int64)
        for _ in range(step_count):
            if len(remaining_indices) < batch_size:
                remaining_indices = rng.permutation(pairs.size)
            indices = remaining_indices[:batch_size]
            remaining_indices = remaining_indices[batch_size:]
            yield batch_builder.build_batch(pairs.select(indices), dummy_inputs[indices], rng), is_edge[indices]
