"""Slow, dense reference implementations of the kernels, and random graphs on which to compare the two."""

import numpy as np
from hypothesis import strategies as st

import fastgraph as fg

GRAPH_KINDS = ["undirected", "weighted", "directed", "weighted directed", "bipartite", "weighted bipartite"]
ID_STYLES = {
    "from one": lambda index: index + 1,
    "gaps": lambda index: index * 7 - 20,
    "huge": lambda index: index * 10**15,
    "text": lambda index: f"n{index:03}",
    "long text": lambda index: f"a rather long näme {index:04}",
    "tuples": lambda index: (index, "x"),
}
"""Functions that turn an index into an id. Each preserves the order of the indices."""
OVERLAP_METHODS = [
    "common_neighbors",
    "adamic_adar",
    "resource_allocation",
    "jaccard",
    "cosine",
    "sorensen",
    "hub_promoted",
    "hub_depressed",
    "leicht_holme_newman",
]
BIPARTITE_METHODS = ["degree_product", "l3", "local_path", "katz"]
_POWER_ITERATION_COUNT = 120


class Example:
    """A random `graph` of `n` nodes with its dense adjacency `matrix`, whose rows follow `graph.nodes`.

    `kind` is one of `GRAPH_KINDS`, `ids` is a key of `ID_STYLES`, and `hubs` is the number of nodes of high degree.
    The mask `allowed` marks the pairs that can be edges in this kind of graph, and `free` those of them that are not.
    """

    def __init__(self, seed, n, density, kind="undirected", ids="from one", hubs=0):
        rng = np.random.default_rng(seed)
        weighted = "weighted" in kind.split()
        self.directed = "directed" in kind.split()
        self.bipartite = "bipartite" in kind.split()
        self.n_left = n // 2 if self.bipartite else 0
        self.is_valid_pair = ~np.eye(n, dtype=bool)
        if self.bipartite:
            self.is_valid_pair[self.n_left :] = False
            self.is_valid_pair[:, : self.n_left] = False

        edge_probabilities = np.full((n, n), density)
        for hub in rng.choice(n, hubs, replace=False):
            edge_probabilities[hub] = edge_probabilities[:, hub] = rng.uniform(0.4, 0.9)
        is_edge = self.is_valid_pair & (rng.random((n, n)) < edge_probabilities)
        if not self.directed:
            is_edge = np.triu(is_edge)
        matrix = is_edge * (rng.uniform(0.1, 3, (n, n)) if weighted else 1.0)
        self.matrix = matrix if self.directed else matrix + matrix.T
        self.is_non_edge = self.is_valid_pair & (self.matrix == 0)

        make_id = ID_STYLES[ids]
        left_ids = [make_id(index) for index in range(self.n_left)]
        right_ids = [make_id(index) for index in range(n - self.n_left)]
        self.nodes = left_ids + right_ids
        edge_indices = rng.permutation(np.argwhere(matrix))
        self.edges = self.to_id_pairs(edge_indices)
        weights = matrix[tuple(edge_indices.T)] if weighted else None
        nodes = (left_ids, right_ids) if self.bipartite else right_ids
        self.graph = fg.Graph.from_edges(self.edges, nodes, weights, self.directed, self.bipartite)

    def to_id_pairs(self, indices):
        """Translate pairs of indices to pairs of ids."""
        return [(self.nodes[source], self.nodes[target]) for source, target in indices]

    def to_index_pairs(self, pairs):
        """Translate pairs of ids to pairs of indices."""
        target_indices = {node: index for index, node in enumerate(self.nodes[self.n_left :], self.n_left)}
        source_indices = {node: index for index, node in enumerate(self.nodes[: self.n_left])} or target_indices
        return [(source_indices[source], target_indices[target]) for source, target in pairs]

    def list_methods(self):
        """Return the link methods that support this graph and that `compute_score_matrix` implements."""
        return BIPARTITE_METHODS if self.bipartite else OVERLAP_METHODS + BIPARTITE_METHODS


def generate_examples(kinds=GRAPH_KINDS, smallest=2, largest=40):
    """Return a Hypothesis strategy of examples that have from `smallest` to `largest` nodes."""
    seeds = st.integers(0, 10**6)
    node_counts = st.integers(smallest, largest)
    densities = st.sampled_from([0.03, 0.1, 0.3, 0.9])
    return st.builds(Example, seeds, node_counts, densities, st.sampled_from(kinds), st.sampled_from(list(ID_STYLES)))


def divide_or_zero(numerator, denominator):
    zeros = np.zeros(np.broadcast(numerator, denominator).shape)
    return np.divide(numerator, denominator, out=zeros, where=denominator > 0)


def compute_score_matrix(example, method):
    """Return the score of every pair of indices under a link method with its default settings."""
    adjacency = example.matrix
    out_strengths = adjacency.sum(axis=1)
    in_strengths = adjacency.sum(axis=0)
    strengths = out_strengths + example.directed * in_strengths
    degrees = (adjacency > 0).sum(axis=1) + example.directed * (adjacency > 0).sum(axis=0)
    source_sizes = (adjacency**2).sum(axis=1)[:, None]
    target_sizes = (adjacency**2).sum(axis=0)[None, :]
    damped_adjacency = adjacency * divide_or_zero(1.0, np.sqrt(strengths))
    overlaps = adjacency @ adjacency
    formulas = {
        "common_neighbors": lambda: overlaps,
        "adamic_adar": lambda: adjacency * divide_or_zero(1.0, np.log(np.maximum(degrees, 1))) @ adjacency,
        "resource_allocation": lambda: adjacency * divide_or_zero(1.0, out_strengths) @ adjacency,
        "degree_product": lambda: np.outer(out_strengths, in_strengths),
        "jaccard": lambda: divide_or_zero(overlaps, source_sizes + target_sizes - overlaps),
        "cosine": lambda: divide_or_zero(overlaps, np.sqrt(source_sizes * target_sizes)),
        "sorensen": lambda: divide_or_zero(2 * overlaps, source_sizes + target_sizes),
        "hub_promoted": lambda: divide_or_zero(overlaps, np.minimum(source_sizes, target_sizes)),
        "hub_depressed": lambda: divide_or_zero(overlaps, np.maximum(source_sizes, target_sizes)),
        "leicht_holme_newman": lambda: divide_or_zero(overlaps, source_sizes * target_sizes),
        "l3": lambda: damped_adjacency @ damped_adjacency @ adjacency,
        "local_path": lambda: overlaps + 0.01 * overlaps @ adjacency,
        "katz": lambda: 0.005 * adjacency + 0.005**2 * overlaps + 0.005**3 * overlaps @ adjacency,
    }
    return formulas[method]()


def solve_propagation(matrix, one_hot, alpha, two_step=False):
    """Return the exact scores of label propagation on the symmetrically normalized adjacency `matrix`."""
    scales = divide_or_zero(1.0, np.sqrt(matrix.sum(axis=1)))
    operator = np.linalg.matrix_power(scales[:, None] * matrix * scales, 2 if two_step else 1)
    return np.linalg.solve(np.eye(len(matrix)) - alpha * operator, (1 - alpha) * one_hot)


def compute_pagerank(graph, sources, alpha=0.85):
    """Return a row of personalized PageRank for each source index of a non-bipartite graph, by power iteration."""
    matrix = graph.to_scipy()
    inverse_strengths = divide_or_zero(1.0, matrix.sum(axis=1))[:, None]
    restarts = np.zeros((graph.n_nodes, len(sources)))
    restarts[sources, np.arange(len(sources))] = 1
    masses = restarts
    for _ in range(_POWER_ITERATION_COUNT):
        masses = restarts + alpha * (matrix.T @ (masses * inverse_strengths))
    return (masses / masses.sum(axis=0)).T


def make_path(node_count):
    return fg.Graph.from_edges([(node, node + 1) for node in range(node_count - 1)])


def make_cycle(node_count):
    return fg.Graph.from_edges([(node, (node + 1) % node_count) for node in range(node_count)])


def make_star(leaf_count):
    """Return a star whose center is node 0."""
    return fg.Graph.from_edges(np.stack([np.zeros(leaf_count, int), np.arange(1, leaf_count + 1)], axis=1))


def to_pair_set(pairs):
    """Return `pairs` as a set of unordered pairs."""
    return {frozenset(pair) for pair in np.asarray(pairs).tolist()}


def assert_same_graph(actual, expected):
    assert actual.kind == expected.kind
    assert actual.nodes.tolist() == expected.nodes.tolist()
    assert actual.edges().tolist() == expected.edges().tolist()
    np.testing.assert_allclose(actual.weights(), expected.weights(), rtol=1e-6)


def generate_mutations(data, count, seed=0):
    """Yield `count` copies of `data` with one byte deleted or replaced. A fifth are also truncated after that byte."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        mutated = bytearray(data)
        offset = rng.integers(len(data))
        replacements = [b"", bytes([rng.integers(256)]), b"\xff", b"9"]
        mutated[offset : offset + 1] = replacements[rng.integers(len(replacements))]
        is_truncated = rng.random() < 0.2
        yield bytes(mutated[: offset + 1] if is_truncated else mutated)
