"""One run of expectation-maximization for the model that `block_model.py` describes."""

from typing import NamedTuple

import numpy as np

from fastgraph.arrays import divide_or_zero
from fastgraph.execution.memory import require_memory
from fastgraph.execution.threads import Range, map_in_threads, split_by_work
from fastgraph.features.aggregation import average_neighbors, sum_last_axis
from fastgraph.graph import structure
from fastgraph.graph.graph import Graph
from fastgraph.graph.indexing import get_row_strengths
from fastgraph.kernels.csr.arrays import Csr
from fastgraph.kernels.propagation.belief_propagation import update_beliefs
from fastgraph.labels.methods.base import ClassificationTask
from fastgraph.labels.methods.compatibility import compute_edge_ratios, estimate_compatibility
from fastgraph.seeds import make_generator

_MIN_VECTOR_WIDTH = 4
_ENTRIES_PER_RANGE = 1 << 16
_RANGES_PER_BATCH = 8
_MIN_BATCH_COUNT = 8
_WARM_UP_SWEEPS = 2
"""The number of sweeps before the affinity is first updated."""
_CONVERGENCE_THRESHOLD = 1e-5
"""The mean squared change of a node's belief at which sweeping stops."""
_INITIAL_CONTRAST = 0.5
"""How much the initial affinity within a hidden block differs from that of its class."""
_MIN_AFFINITY = 1e-3
_MAX_AFFINITY = 1e3
_CLASS_PSEUDOCOUNT = 0.5


def count_sides(graph: Graph) -> int:
    return 2 if graph.bipartite else 1


def get_vector_width(block_count: int) -> int:
    """Return the number of SIMD lanes for `block_count` blocks, which is a power of 2."""
    return max(_MIN_VECTOR_WIDTH, 1 << (block_count - 1).bit_length())


class SweepGraph(NamedTuple):
    """A graph in the form that `update_beliefs` reads. All fits share it."""

    csr: Csr
    """The weights, if any, are the probability that each edge exists."""
    degrees: np.ndarray
    degree_fractions: np.ndarray
    degree_sum: float
    batches: list[list[Range]]
    """The ranges of nodes within one batch are updated concurrently."""

    @classmethod
    def from_graph(cls, graph: Graph) -> SweepGraph:
        csr = graph.csr
        degrees = get_row_strengths(graph)
        if graph.weighted:
            # An edge that is lighter than the weight-weighted mean is that much less likely to exist.
            weights = divide_or_zero(csr.weights, csr.weights.max(initial=0))
            edge_probabilities = np.minimum(divide_or_zero(weights * weights.sum(), np.square(weights).sum()), 1)
            csr = structure.make_csr(csr.indptr, csr.indices, edge_probabilities, 0)
            degrees = structure.sum_by_row(csr, edge_probabilities)
        degree_sum = float(degrees.sum())
        ranges = split_by_work(graph.csr.indptr + np.arange(graph.n_nodes + 1), _ENTRIES_PER_RANGE)
        batch_size = _RANGES_PER_BATCH if len(ranges) >= _MIN_BATCH_COUNT * _RANGES_PER_BATCH else 1
        batches = [ranges[start : start + batch_size] for start in range(0, len(ranges), batch_size)]
        return cls(csr, degrees, degrees / (degree_sum or 1.0), degree_sum, batches)


class BlockModelFit:
    """The beliefs, messages and affinity of one fit, which can be resumed after more labels become known.

    Blocks are ordered by class, then by side of a bipartite graph, then by hidden block. The arrays are padded to
    `width` blocks, and the padding has a prior of 0.
    """

    def __init__(
        self,
        task: ClassificationTask,
        sweep_graph: SweepGraph,
        codes: np.ndarray,
        hidden_block_count: int,
        is_assortative: bool,
        restart: int,
    ) -> None:
        graph = task.graph
        self.task = task
        self.sweep_graph = sweep_graph
        self.blocks_per_class = hidden_block_count * count_sides(graph)
        self.block_count = self.blocks_per_class * task.class_count
        self.width = get_vector_width(self.block_count)
        self.block_classes, index_in_class = np.divmod(np.arange(self.block_count), self.blocks_per_class)
        self.block_sides = index_in_class // hidden_block_count

        self.affinity = np.ones((self.width, self.width), np.float32)
        self._set_affinity(self._compute_initial_affinity(codes, hidden_block_count, is_assortative))

        message_bytes = np.float32().itemsize * self.width * len(graph.csr.indices)
        require_memory(message_bytes, "the block model", "choose other methods with method=")
        self.messages = np.ones((len(graph.csr.indices), self.width), np.float32)

        rng = make_generator(task.seed, "hidden blocks", restart)
        self.beliefs = 0.5 + rng.random((graph.n_nodes, self.width), np.float32)
        priors, prior_indices = self.compute_priors(codes)
        self.beliefs *= priors.astype(np.float32)[prior_indices]
        self.beliefs /= sum_last_axis(self.beliefs)

    def _compute_initial_affinity(self, codes: np.ndarray, hidden_block_count: int, is_assortative: bool) -> np.ndarray:
        """Return the compatibility of the blocks' classes, perturbed to distinguish the hidden blocks of a class."""
        graph = self.task.graph
        known_nodes = np.flatnonzero(codes >= 0)
        labels = self.task.encode_one_hot(codes)
        neighbor_counts = average_neighbors(graph, labels)[known_nodes] * self.sweep_graph.degrees[known_nodes, None]
        class_edge_counts = labels[known_nodes].T @ neighbor_counts
        compatibility = estimate_compatibility(class_edge_counts, labels[known_nodes].mean(axis=0))
        affinity = compatibility[np.ix_(self.block_classes, self.block_classes)]

        hidden_blocks = np.arange(self.block_count) % hidden_block_count
        is_same_hidden_block = hidden_blocks[:, None] == hidden_blocks
        is_same_class = self.block_classes[:, None] == self.block_classes
        perturbation = (is_same_hidden_block * hidden_block_count - 1) * is_same_class  # Each row sums to 0.
        affinity *= 1 + perturbation * (_INITIAL_CONTRAST if is_assortative else -_INITIAL_CONTRAST)
        if graph.bipartite:
            affinity *= 2 * (self.block_sides[:, None] != self.block_sides)
        return affinity

    def _set_affinity(self, affinity: np.ndarray) -> None:
        self.affinity[: self.block_count, : self.block_count] = np.clip(affinity, _MIN_AFFINITY, _MAX_AFFINITY)

    def compute_priors(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a table of unnormalized priors over the blocks, and each node's row in it.

        For each of two sides, the table has a row for the unknown nodes and then a row for each class.
        """
        graph = self.task.graph
        rows_per_side = self.task.class_count + 1
        node_sides = np.arange(graph.n_nodes) >= (graph.n_left or graph.n_nodes)
        prior_indices = (node_sides * rows_per_side + codes + 1).astype(np.int32)
        node_counts = np.bincount(prior_indices, minlength=2 * rows_per_side).reshape(2, rows_per_side)
        priors = np.zeros((2, rows_per_side, self.width))
        blocks = np.arange(self.block_count)
        priors[self.block_sides, 0, blocks] = node_counts[self.block_sides, self.block_classes + 1] + _CLASS_PSEUDOCOUNT
        priors[self.block_sides, self.block_classes + 1, blocks] = 1
        return priors.reshape(-1, self.width), prior_indices

    def run_sweeps(self, codes: np.ndarray, max_sweeps: int) -> np.ndarray:
        """Sweep until the beliefs converge or `max_sweeps` is reached, and return each node's class probabilities."""
        blocks = slice(self.block_count)
        priors, prior_indices = self.compute_priors(codes)
        log_priors = np.log(priors, out=np.full_like(priors, -np.inf), where=priors > 0)
        block_fractions = np.einsum("n,nb->b", self.sweep_graph.degree_fractions, self.beliefs)
        for sweep_index in range(max_sweeps):
            edge_counts, squared_change = self.run_sweep(log_priors, prior_indices, block_fractions)
            if sweep_index < _WARM_UP_SWEEPS:
                continue
            edge_counts = (edge_counts * self.affinity)[blocks, blocks]
            self._set_affinity(compute_edge_ratios((edge_counts + edge_counts.T) / 2))
            if squared_change < _CONVERGENCE_THRESHOLD * len(codes):
                break
        beliefs_by_class = self.beliefs[:, blocks].reshape(len(codes), -1, self.blocks_per_class)
        return sum_last_axis(beliefs_by_class)[..., 0]

    def run_sweep(
        self, log_priors: np.ndarray, prior_indices: np.ndarray, block_fractions: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Run `update_beliefs` on all nodes, and return its `edge_counts` and the squared change of the beliefs.

        `block_fractions` is updated in place. The ranges of a batch read the beliefs from before that batch, so the
        result does not depend on the thread count.
        """
        graph = self.sweep_graph
        new_beliefs = np.empty_like(self.beliefs) if len(graph.batches[0]) > 1 else self.beliefs

        def update_range(item: tuple[Range, int]) -> tuple[np.ndarray, np.ndarray, float]:
            (start, stop), batch_size = item
            local_fractions = block_fractions.astype(np.float32)
            local_counts = np.zeros_like(self.affinity)
            scratch = np.empty(2 * self.width)
            model = graph.csr, graph.degree_fractions, prior_indices, log_priors, self.affinity, graph.degree_sum
            state = self.beliefs, new_beliefs, self.messages, local_fractions, local_counts, scratch
            local_change = update_beliefs(*model, batch_size, *state, (0,) * self.width, start, stop)
            return (local_fractions - block_fractions) / batch_size, local_counts, local_change

        edge_counts = np.zeros((self.width, self.width))
        squared_change = 0.0
        for batch in graph.batches:
            results = map_in_threads(update_range, [(node_range, len(batch)) for node_range in batch])
            for fraction_change, range_counts, range_change in results:
                block_fractions += fraction_change
                edge_counts += range_counts
                squared_change += range_change
            rows = slice(batch[0][0], batch[-1][1])
            self.beliefs[rows] = new_beliefs[rows]
        return edge_counts, squared_change
