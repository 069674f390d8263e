"""Build mini-batches in which each pair is inserted into the graph independently of the other pairs.

A pair has three local nodes, in the order (source, dummy, target). Layer 3 at the dummy node needs layer 2 at these
three nodes, and that needs layer 1 at the neighbors of the endpoints. The aggregation of layer 1 has no parameters, so
it is computed once for the whole graph, and a batch reads only one hop. The graph's existing edges carry the same
messages as without the pair, so no pair affects another.

An undirected graph has one relation. A directed graph has two, to out-neighbors and to in-neighbors, each with its own
network weights.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import contains_pairs, get_row_strengths
from fastgraph.graph.pairs import Pairs

DUMMY_INDEX = 1
"""The index of the dummy node among a pair's local nodes."""

_LOCAL_NODE_COUNT = 3
_ENDPOINTS = slice(0, _LOCAL_NODE_COUNT, 2)
_DIRECTED_TRIANGLE = np.triu(np.ones((_LOCAL_NODE_COUNT, _LOCAL_NODE_COUNT)), 1)
"""The adjacency matrix of the edges source -> dummy, source -> target and dummy -> target."""
_MAX_SAMPLED_NEIGHBOR_COUNT = 16
_LOG_DEGREE_CENTER = 2


class Edge2NodeBatch(NamedTuple):
    """The network's inputs for B pairs and R relations.

    A bag, as in `torch.nn.EmbeddingBag`, is a weighted set of rows of `neighbor_inputs`. There is one bag for each
    distinct endpoint and relation, and then an empty one.

    Attributes:
        local_inputs: (B, 3, width), the input of layer 1 at each local node.
        neighbor_inputs: (N, width), the input of layer 1 at the N neighbors of the batch's endpoints.
        bag_members: the rows of `neighbor_inputs` in all bags, concatenated.
        bag_offsets: the start of each bag in `bag_members`.
        member_weights: the weight of each of `bag_members`.
        bag_indices: (B, 3, R), the bag of each local node. A dummy node has the empty bag.
        bag_scales: (B, 3, R), the factor on the sum of that bag.
        local_adjacency: (B, 3, R, 3), the factor on the message that each local node receives from each local node.
    """

    local_inputs: np.ndarray
    neighbor_inputs: np.ndarray
    bag_members: np.ndarray
    bag_offsets: np.ndarray
    member_weights: np.ndarray
    bag_indices: np.ndarray
    bag_scales: np.ndarray
    local_adjacency: np.ndarray


class BatchBuilder:
    """Builds batches for pairs in one graph. Construction aggregates the inputs of layer 1, in linear time.

    Args:
        graph: the graph that passes messages: an original graph, or the augmented graph H.
        node_inputs: a row of inputs for each original node.
        dummy_inputs: a row of inputs for each dummy node of `graph`. It has no rows unless `graph` is H.
        is_gcn: whether to normalize as GCN does, symmetrically and with self-loops, or to take GraphSAGE's mean.
    """

    def __init__(self, graph: Graph, node_inputs: np.ndarray, dummy_inputs: np.ndarray, is_gcn: bool) -> None:
        self.graph = graph
        self._is_gcn = is_gcn
        self._has_dummies = len(dummy_inputs) > 0
        if graph.directed:
            triangles = [_DIRECTED_TRIANGLE, _DIRECTED_TRIANGLE.T]
        else:
            triangles = [_DIRECTED_TRIANGLE + _DIRECTED_TRIANGLE.T]
        self._triangle = np.stack(triangles, axis=1)
        relation_count = len(triangles)
        self._relation_count = relation_count

        # Weights are divided by their mean, so the edges of an inserted pair, which have weight 1, are average edges.
        csr = graph.csr
        node_count = graph.n_nodes
        row_strengths = get_row_strengths(graph)
        mean_weight = (row_strengths.sum() / max(len(csr.indices), 1)) or 1.0
        self._strengths = row_strengths.reshape(relation_count, node_count).T / mean_weight
        self._receiver_scales, sender_scales = self._compute_message_scales(self._strengths)
        self._self_loop_scales = self._receiver_scales * sender_scales * is_gcn
        relation_by_entry = np.repeat(np.arange(relation_count), np.diff(csr.indptr[::node_count]))
        self._entry_weights = sender_scales[csr.indices, relation_by_entry]
        if graph.weighted:
            self._entry_weights *= csr.weights / mean_weight
            node_inputs = np.hstack([node_inputs, _compute_log_degrees(graph.degree())[:, None]])

        # The input columns are a log degree for each relation, a dummy flag, the dummy inputs and the node inputs.
        self._dummy_flag_column = relation_count
        self._dummy_columns = slice(relation_count + 1, relation_count + 1 + dummy_inputs.shape[1])
        first_node_column = self._dummy_columns.stop
        original_count = len(node_inputs)
        self._inputs = np.zeros((node_count, first_node_column + node_inputs.shape[1]), np.float32)
        self._inputs[:, :relation_count] = _compute_log_degrees(self._strengths)
        self._inputs[original_count:, self._dummy_flag_column] = 1
        self._inputs[original_count:, self._dummy_columns] = dummy_inputs
        self._inputs[:original_count, first_node_column:] = node_inputs

        adjacency = sparse.csr_array(
            (self._entry_weights.astype(np.float32), csr.indices, csr.indptr), (relation_count * node_count, node_count)
        )
        self._neighbor_sums = (adjacency @ self._inputs).reshape(relation_count, node_count, -1).swapaxes(0, 1)

    def build_batch(
        self, pairs: Pairs, dummy_inputs: np.ndarray, rng: np.random.Generator | None = None
    ) -> Edge2NodeBatch:
        """Insert each pair that has no dummy node in the graph yet. `dummy_inputs` has a row for every pair.

        If `rng` is set, layer 2 aggregates at most `_MAX_SAMPLED_NEIGHBOR_COUNT` sampled neighbors per endpoint and
        relation. Otherwise it aggregates all of them.
        """
        endpoints = np.stack(pairs, axis=1)
        added_edges = np.tile(self._triangle, (pairs.size, 1, 1, 1))
        if self._has_dummies:  # The endpoints of a pair that is in H already have its edges.
            added_edges[contains_pairs(self.graph, pairs), _ENDPOINTS] = 0
        strengths = added_edges.sum(axis=3)
        strengths[:, _ENDPOINTS] += self._strengths[endpoints]
        receiver_scales, sender_scales = self._compute_message_scales(strengths)
        self_loops = self._is_gcn * np.eye(_LOCAL_NODE_COUNT)[:, None]
        local_adjacency = (
            receiver_scales[..., None] * (added_edges + self_loops) * sender_scales.swapaxes(1, 2)[:, None]
        )

        inputs = np.zeros((pairs.size, _LOCAL_NODE_COUNT, self._inputs.shape[1]))
        inputs[:, _ENDPOINTS] = self._inputs[endpoints]
        inputs[:, :, : self._relation_count] = _compute_log_degrees(strengths)
        inputs[:, DUMMY_INDEX, self._dummy_flag_column] = 1
        inputs[:, DUMMY_INDEX, self._dummy_columns] = dummy_inputs
        messages = local_adjacency @ inputs[:, None]
        messages[:, _ENDPOINTS] += receiver_scales[:, _ENDPOINTS, :, None] * self._neighbor_sums[endpoints]

        endpoint_rows = endpoints[..., None] + self.graph.n_nodes * np.arange(self._relation_count)
        distinct_rows, endpoint_bags = np.unique(endpoint_rows, return_inverse=True)
        empty_bag = len(distinct_rows)
        bag_indices = np.full(receiver_scales.shape, empty_bag)
        bag_indices[:, _ENDPOINTS] = endpoint_bags.reshape(endpoint_rows.shape)
        entries, bag_offsets, member_weights = self._sample_entries(distinct_rows, rng)
        neighbors, bag_members = np.unique(self.graph.csr.indices[entries], return_inverse=True)
        return Edge2NodeBatch(
            local_inputs=self._combine_inputs(inputs, messages),
            neighbor_inputs=self._compute_neighbor_inputs(neighbors),
            bag_members=bag_members,
            bag_offsets=bag_offsets,
            member_weights=member_weights,
            bag_indices=bag_indices,
            bag_scales=receiver_scales,
            local_adjacency=local_adjacency,
        )

    def _compute_neighbor_inputs(self, nodes: np.ndarray) -> np.ndarray:
        """Return the input of layer 1 at `nodes`, in the graph without any inserted pair."""
        inputs = self._inputs[nodes].astype(np.float64)
        neighbor_messages = self._receiver_scales[nodes, :, None] * self._neighbor_sums[nodes]
        self_loop_messages = self._self_loop_scales[nodes, :, None] * inputs[:, None]
        return self._combine_inputs(inputs, neighbor_messages + self_loop_messages)

    def _compute_message_scales(self, strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each node's factors on the messages that it receives and that it sends. The last axis is relations."""
        if self._is_gcn:
            scales = (strengths + 1) ** -0.5
            return scales, scales[..., ::-1]  # The sender has the same edge in the opposite relation.
        return 1 / np.where(strengths > 0, strengths, 1), np.ones_like(strengths)

    def _combine_inputs(self, inputs: np.ndarray, messages: np.ndarray) -> np.ndarray:
        """Concatenate the `messages` of all relations. GraphSAGE, which has no self-loops, prepends `inputs`."""
        relation_count, width = messages.shape[-2:]
        messages = messages.reshape(*inputs.shape[:-1], relation_count * width)
        return messages if self._is_gcn else np.concatenate([inputs, messages], axis=-1)

    def _sample_entries(
        self, rows: np.ndarray, rng: np.random.Generator | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return a systematic sample of the CSR entries of `rows`, or all entries if `rng` is `None`.

        The results are the entries, the offset of each row among them, and weights that make a row's sum unbiased.
        """
        row_starts = self.graph.csr.indptr[rows]
        degrees = self.graph.csr.indptr[rows + 1] - row_starts
        if rng is None:
            sample_sizes = degrees
            random_shifts = np.zeros_like(degrees)
        else:
            sample_sizes = np.minimum(degrees, _MAX_SAMPLED_NEIGHBOR_COUNT)
            random_shifts = rng.integers(np.maximum(degrees, 1))
        offsets = np.concatenate([[0], sample_sizes.cumsum()])
        bags = np.repeat(np.arange(len(rows)), sample_sizes)
        indices_in_bag = np.arange(len(bags)) - offsets[bags]
        entries = row_starts[bags] + (indices_in_bag * degrees[bags] + random_shifts[bags]) // sample_sizes[bags]
        return entries, offsets, self._entry_weights[entries] * (degrees[bags] / sample_sizes[bags])


def _compute_log_degrees(degrees: np.ndarray) -> np.ndarray:
    """Return log(1 + degree), shifted so that typical values are near 0."""
    return np.log1p(degrees) - _LOG_DEGREE_CENTER
