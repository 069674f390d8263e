"""Run a top-k request on node indices: partition it by work, and run the partitions on threads or on a cluster."""

import dataclasses
import logging
from collections.abc import Iterator

import numpy as np

from fastgraph.execution.threads import align_ranges, split_by_work, stream_in_threads
from fastgraph.graph import structure
from fastgraph.graph.graph import Graph
from fastgraph.graph.ids.mapping import make_read_only
from fastgraph.graph.pairs import Pairs
from fastgraph.io.worker_graphs import map_with_graph
from fastgraph.kernels.links.selection import allocate_top_k_output
from fastgraph.kernels.links.top_k import TopKQuery
from fastgraph.links.families.base import LONG_JOB_WORK
from fastgraph.links.families.degree_product import DegreeProduct
from fastgraph.links.model import AdaptedMethod
from fastgraph.links.registry import Method
from fastgraph.links.result import Links, concatenate_links
from fastgraph.links.scoring import score_indices
from fastgraph.protocols import DaskClient

MAX_PARTITION_WORK = 1 << 28
"""The work of one cluster task or one output file: large relative to Dask's overhead, but cheap to recompute."""
_MAX_THREAD_PARTITION_WORK = 1 << 25
_MIN_PARTITION_WORK = 1 << 19
_PREFERRED_PARTITION_COUNT = 31.9
"""Just under 32, because `split_by_work` makes one more range than the whole quotient."""
_WORK_PER_LINK = 16
_NOTHING_BLOCKED = structure.make_csr(np.empty(0, np.int64), np.empty(0, np.int32), structure.NO_WEIGHTS, 0)
_log = logging.getLogger("fastgraph")


@dataclasses.dataclass(frozen=True)
class Request:
    """A request for the best `k` links of each of `sources`, other than the `blocked` pairs.

    `method` selects `width` candidates for each source, and `reranker` keeps the best `k` of them. Without a reranker,
    `width` equals `k`. Job fingerprints depend on the name of this class and on the names and order of its fields.
    """

    method: Method
    sources: np.ndarray
    k: int
    width: int
    blocked: Pairs | None = None
    reranker: AdaptedMethod | None = None

    def estimate_link_count(self, graph: Graph) -> int:
        """Estimate the length of the result. A source has at most `k` links, and no more links than paths."""
        score = self.method.prepare(graph)
        reachable_counts = score.estimate_work(self.sources)
        if isinstance(score, DegreeProduct):  # This score needs no path.
            reachable_counts = reachable_counts + self.k
        return int(np.minimum(reachable_counts, min(self.k, graph.n_nodes)).sum())

    def partition_by_work(self, graph: Graph, max_work: float, include_pruned_work: bool = True) -> list[Request]:
        """Split the sources into requests of about equal work, at most about `max_work`, and warn of a long job.

        Stored jobs identify their partitions by these boundaries, so the result with `include_pruned_work` must never
        change.
        """
        score = self.method.prepare(graph)
        source_work = score.estimate_work(self.sources)
        work_after_pruning = source_work - score.estimate_pruned_work(self.sources)
        if work_after_pruning.sum() > LONG_JOB_WORK:
            _log.warning(score.describe_long_job(work_after_pruning.sum()))
        scoring_work = source_work if include_pruned_work else work_after_pruning
        selection_work = _WORK_PER_LINK * min(self.width, graph.n_nodes)
        cumulative_work = np.concatenate([[0], np.cumsum(scoring_work + selection_work)])
        partition_work = np.clip(cumulative_work[-1] / _PREFERRED_PARTITION_COUNT, _MIN_PARTITION_WORK, max_work)
        ranges = align_ranges(split_by_work(cumulative_work, partition_work), score.source_block_size)
        return [dataclasses.replace(self, sources=self.sources[start:stop]) for start, stop in ranges]

    def iterate_batches(self, graph: Graph, client: DaskClient | None = None) -> Iterator[Links]:
        """Return an iterator over the links of each partition, in the order of `sources`."""
        rank_sources = self.method.prepare(graph).make_ranker()
        if client is not None:
            partitions = self.partition_by_work(graph, MAX_PARTITION_WORK, include_pruned_work=False)
            results = map_with_graph(graph, _run_on_worker, partitions, client=client, label="recommending")
            return (Links(graph, pairs, scores) for pairs, scores in results)

        candidate_count = min(self.width, graph.n_nodes)
        blocked_csr = _NOTHING_BLOCKED
        if self.blocked is not None:
            blocked_csr, _ = structure.build_csr(*self.blocked, graph.n_nodes, graph.directed)

        def rank_partition(partition: Request) -> Links:
            query = TopKQuery(make_read_only(partition.sources), candidate_count, blocked_csr, graph.n_left)
            output = allocate_top_k_output(len(partition.sources), candidate_count)
            link_count = rank_sources(query, output)
            targets = output.targets[:link_count]
            scores = output.scores[:link_count]
            if 2 * link_count < len(output.scores):  # A view would keep the mostly unused buffer alive.
                targets = targets.copy()
                scores = scores.copy()
            return Links(graph, Pairs(np.repeat(partition.sources, output.counts), targets), scores)

        if len(self.sources) == 1:
            partitions = [self]
        else:
            partitions = self.partition_by_work(graph, _MAX_THREAD_PARTITION_WORK, include_pruned_work=False)
        batches = stream_in_threads(rank_partition, partitions, "recommending")
        if self.reranker is None:
            return iter(batches)
        return (_rerank_candidates(batch, self.reranker, self.k) for batch in batches)


def iterate_top_links(
    graph: Graph, method: Method, sources: np.ndarray, k: int, blocked: Pairs | None = None
) -> Iterator[Links]:
    """Return batches of the best `k` links of the indices `sources`, under a built-in method."""
    return Request(method, sources, k, width=k, blocked=blocked).iterate_batches(graph)


def _run_on_worker(graph: Graph, request: Request) -> tuple[Pairs, np.ndarray]:
    """Return the links of `request` as bare arrays, so that the graph is not sent back with them."""
    links = concatenate_links(graph, request.iterate_batches(graph))
    return links.pairs, links.score


def _rerank_candidates(candidates: Links, reranker: AdaptedMethod, k: int) -> Links:
    """Return the best `k` links under `reranker` from each source's sorted list of `candidates`."""
    if not len(candidates):
        return candidates
    (scores,) = score_indices(candidates.graph, candidates.pairs, [reranker])
    sources, targets = candidates.pairs
    # A new list starts where the source changes. If a source was requested twice in a row, its second list starts
    # where the sort order breaks.
    score_changes = np.diff(candidates.score)
    breaks_order = (score_changes > 0) | ((score_changes == 0) & (np.diff(targets) <= 0))
    is_list_start = np.concatenate([[True], (np.diff(sources) != 0) | breaks_order])
    list_indices = np.cumsum(is_list_start) - 1
    order = np.lexsort((targets, -scores, list_indices))
    ranks = np.arange(len(order)) - np.flatnonzero(is_list_start)[list_indices]
    return Links(candidates.graph, candidates.pairs, scores).select(order[ranks < k])
