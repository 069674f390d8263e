"""One input in every representation that a contender can request as an argument."""

import re
from functools import cached_property

import igraph
import numpy as np
import polars as pl

import fastgraph as fg
from benchmarks import inputs, peers
from benchmarks.scripts import with_scipy


class Workload:
    """The data of one input. Each attribute is built when it is first requested.

    `name` is the name of a graph in inputs.py, followed by any of "text ids", "N pairs", "N sources", "N classes" and
    "N known", separated by commas. With `tiny`, or under --quick, the tiny graph replaces the named one.
    """

    def __init__(self, name, tiny=False):
        self.name = name
        self.has_text_ids = "text ids" in name
        self.graph_name = "tiny" if tiny or inputs.QUICK else name.partition(",")[0]

    def parse_count(self, noun, default=None):
        """Return the number that precedes `noun` in the input's name."""
        match = re.search(rf"(\d+) {noun}", self.name)
        return int(match[1]) if match else default

    @property
    def workload(self):
        """Lets a contender request the whole object."""
        return self

    @property
    def rng(self):
        """A new generator with a fixed seed on every access."""
        return np.random.default_rng(0)

    # The graph. Only `graph`, `edge_frame` and `edge_file` can have text ids; the rest have the ids 0..n-1.

    @cached_property
    def indexed_graph(self):
        return inputs.get_graph(self.graph_name)

    @cached_property
    def graph(self):
        if not self.has_text_ids:
            return self.indexed_graph
        return fg.Graph.from_edges(self.to_frame(self.edges), inputs.to_text_ids(np.arange(self.n_nodes)))

    @property
    def n_nodes(self):
        return self.indexed_graph.n_nodes

    @cached_property
    def degrees(self):
        return self.indexed_graph.degree()

    @cached_property
    def edges(self):
        return self.indexed_graph.edges()

    @property
    def shuffled_edges(self):
        return inputs.get_shuffled_edges(self.graph_name)

    @cached_property
    def edge_frame(self):
        return self.to_frame(self.shuffled_edges)

    @property
    def edge_file(self):
        return inputs.get_edge_file(self.graph_name, self.has_text_ids)

    # The graph in the peers' data structures.

    @cached_property
    def matrix(self):
        """The adjacency matrix, as a SciPy CSR array of ones."""
        return peers.to_scipy(self.indexed_graph)

    @cached_property
    def pattern(self):
        """The sparsity pattern: `matrix` with Boolean values."""
        return self.matrix.astype(bool)

    @cached_property
    def normalized_matrix(self):
        return with_scipy.normalize(self.matrix)

    @cached_property
    def graph_tool_graph(self):
        return peers.to_graph_tool(self.edges, self.n_nodes)

    @cached_property
    def networkit_graph(self):
        return peers.to_networkit(self.edges, self.n_nodes)

    @cached_property
    def igraph_graph(self):
        return igraph.Graph(self.n_nodes, self.edges)

    @cached_property
    def networkx_graph(self):
        return self.indexed_graph.to_networkx()

    @cached_property
    def edge_index(self):
        return self.indexed_graph.to_edge_index()[0]

    # Optional libraries. Requesting one as an argument keeps its import out of the timed call.

    @property
    def graph_tool(self):
        return peers.import_graph_tool()

    @property
    def networkit(self):
        return peers.import_networkit()

    # Text ids. A peer's lookup tables are built beforehand, and its lookups are timed.

    def to_ids(self, indices):
        return inputs.to_text_ids(indices) if self.has_text_ids else indices

    def to_frame(self, pairs):
        return pl.DataFrame({"source": self.to_ids(pairs[:, 0]), "target": self.to_ids(pairs[:, 1])})

    @cached_property
    def encode_ids(self):
        """A function from a polars frame or series of ids to an array of indices."""
        if not self.has_text_ids:
            return lambda ids: ids
        id_dtype = pl.Enum(pl.Series(self.to_ids(np.arange(self.n_nodes))))

        def encode_ids(ids):
            return pl.DataFrame(ids).select(pl.all().cast(id_dtype).to_physical()).to_numpy().reshape(ids.shape)

        return encode_ids

    @cached_property
    def decode_ids(self):
        """A function from an array of indices to an array of ids."""
        return self.graph.nodes.take if self.has_text_ids else lambda indices: indices

    # Queries.

    @property
    def split(self):
        return inputs.get_split(self.graph_name)

    @cached_property
    def pairs(self):
        """Shuffled pairs of indices: half held-out edges, half uniform non-edges."""
        shuffled_pairs = self.rng.permutation(np.concatenate([self.split.positives, self.split.negatives]))
        return shuffled_pairs[: self.parse_count("pairs")]

    @cached_property
    def id_pairs(self):
        """`pairs` as a user has them: an array of integers, or a frame of text ids."""
        return self.to_frame(self.pairs) if self.has_text_ids else self.pairs

    @cached_property
    def sources(self):
        """A sorted sample of node indices, or `None` for all nodes."""
        source_count = self.parse_count("sources")
        return None if source_count is None else np.sort(self.rng.permutation(self.n_nodes)[:source_count])

    # Node labels.

    @property
    def n_classes(self):
        return self.parse_count("classes", 4)

    @cached_property
    def labels(self):
        """Each node's class: the argmax of random values summed over it and its neighbors, so neighbors correlate."""
        noise = self.rng.standard_normal((self.n_nodes, self.n_classes)) / np.sqrt(self.degrees + 1)[:, None]
        return (noise + self.matrix @ noise).argmax(axis=1)

    @cached_property
    def known_nodes(self):
        known_count = min(self.parse_count("known", self.n_nodes // 10), self.n_nodes // 2)
        return self.rng.permutation(self.n_nodes)[:known_count]

    @cached_property
    def known_labels(self):
        """A dict from the id of each known node to its class."""
        ids = self.decode_ids(self.known_nodes).tolist()
        return dict(zip(ids, self.labels[self.known_nodes].tolist(), strict=True))


class TrainingWorkload(Workload):
    """A workload whose graph lacks the edges that `split` holds out."""

    @property
    def indexed_graph(self):
        return self.split.train
