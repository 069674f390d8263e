"""Weighted sums of the walks between two nodes: L3, local path and truncated Katz."""

from dataclasses import dataclass

import numpy as np

from fastgraph.graph import structure
from fastgraph.graph.ids.mapping import make_read_only
from fastgraph.graph.pairs import Pairs
from fastgraph.kernels.links.top_k import rank_by_walks
from fastgraph.kernels.links.walks import WalkSettings, score_walk_pairs
from fastgraph.links.families.base import WALK_ACCUMULATOR_COUNT, Ranker, Score, make_kernel_ranker, score_by_source

_MAX_GROWTH_STEP_COUNT = 8


@dataclass(frozen=True, eq=False)
class Walks(Score):
    """The sum over each length `l` of `coefficients[l - 1]` times the total weight of the walks of that length.

    `damping[p, z]` multiplies the walks that have node `z` at position `p`. It has no rows if there is no damping.
    """

    coefficients: np.ndarray
    damping: np.ndarray

    def make_walk_settings(self, backward: bool = False) -> WalkSettings:
        """Return the kernel settings for walks that start at the source, or at the target if `backward`."""
        damping = np.ascontiguousarray(self.damping[::-1]) if backward else self.damping
        row_offset = self.graph.csr.incoming if backward else 0
        return WalkSettings(make_read_only(self.coefficients), make_read_only(damping), row_offset)

    def compute_scores(self, pairs: Pairs) -> np.ndarray:
        graph = self.graph
        forward_work = structure.count_two_hop_paths(graph.csr, pairs.source)
        backward_work = structure.count_two_hop_paths(graph.csr, pairs.target, backward=True)
        # Start at the cheaper endpoint. The index breaks a tie, so that (u, v) and (v, u) get bit-identical scores.
        is_backward = (backward_work < forward_work) | ((backward_work == forward_work) & (pairs.target < pairs.source))
        prefix_length = len(self.coefficients) - 1  # The last step is taken for the requested targets only.
        work = self._extrapolate_work(np.minimum(forward_work, backward_work), prefix_length)
        scores = np.empty(pairs.size)
        for backward, oriented_pairs in ((False, pairs), (True, Pairs(pairs.target, pairs.source))):
            indices = np.flatnonzero(is_backward == backward)
            if len(indices):
                selected_pairs = oriented_pairs.select(indices)
                settings = self.make_walk_settings(backward)
                scores[indices] = score_by_source(graph, score_walk_pairs, settings, selected_pairs, work[indices])
        return scores

    def make_ranker(self) -> Ranker:
        return make_kernel_ranker(self.graph, rank_by_walks, WALK_ACCUMULATOR_COUNT, self.make_walk_settings())

    def estimate_work(self, sources: np.ndarray) -> np.ndarray:
        return self._extrapolate_work(super().estimate_work(sources), len(self.coefficients))

    def _extrapolate_work(self, two_hop_work: np.ndarray, walk_length: int) -> np.ndarray:
        """Estimate the work of `walk_length` steps from that of two. No step reads more than the whole graph."""
        extra_step_count = max(walk_length - 2, 0)
        entry_count = len(self.graph.csr.indices)
        growth_per_step = 1 + 2 * entry_count / self.graph.n_nodes
        unbounded_work = two_hop_work * growth_per_step ** min(extra_step_count, _MAX_GROWTH_STEP_COUNT)
        return np.minimum(unbounded_work, entry_count * (1 + extra_step_count))
