"""The table of built-in link methods, and `Method`, which looks one up by name. `catalog` has their definitions."""

import ast
import difflib
import inspect
from collections.abc import Callable
from numbers import Real
from typing import Any

from fastgraph.errors import InputError
from fastgraph.graph.cache import cache_per_graph
from fastgraph.graph.graph import Graph
from fastgraph.kernels.links import normalization
from fastgraph.links import catalog
from fastgraph.links.families.base import Score

METHODS: dict[str, Callable[..., Score]] = {
    "common_neighbors": catalog.prepare_common_neighbors,
    "adamic_adar": catalog.prepare_adamic_adar,
    "resource_allocation": catalog.prepare_resource_allocation,
    "degree_product": catalog.prepare_degree_product,
    "jaccard": catalog.define_overlap(normalizer=normalization.JACCARD),
    "cosine": catalog.define_overlap(normalizer=normalization.COSINE),
    "sorensen": catalog.define_overlap(normalizer=normalization.SORENSEN),
    "hub_promoted": catalog.define_overlap(normalizer=normalization.HUB_PROMOTED),
    "hub_depressed": catalog.define_overlap(normalizer=normalization.HUB_DEPRESSED),
    "leicht_holme_newman": catalog.define_overlap(normalizer=normalization.LEICHT_HOLME_NEWMAN),
    "local_path": catalog.prepare_local_path,
    "l3": catalog.prepare_l3,
    "katz": catalog.prepare_katz,
    "personalized_pagerank": catalog.prepare_pagerank,
    "cn_soundarajan_hopcroft": catalog.prepare_cn_soundarajan_hopcroft,
    "ra_index_soundarajan_hopcroft": catalog.prepare_ra_soundarajan_hopcroft,
    "within_inter_cluster": catalog.prepare_within_inter_cluster,
    "common_neighbor_centrality": catalog.prepare_common_neighbor_centrality,
}
_BIPARTITE_METHODS = ("l3", "degree_product", "katz", "personalized_pagerank", "local_path")
_ALIASES = {
    "cn": "common_neighbors",
    "aa": "adamic_adar",
    "ra": "resource_allocation",
    "preferential_attachment": "degree_product",
    "salton": "cosine",
    "lhn": "leicht_holme_newman",
    "ppr": "personalized_pagerank",
    "pagerank": "personalized_pagerank",
}
_SETTING_PARAMETERS = {
    name: list(inspect.signature(definition).parameters.values())[1:] for name, definition in METHODS.items()
}
"""The parameters of each method's definition, without the leading `graph`."""
_MIN_WEIGHT = 1e-60
_MAX_WEIGHT = 1e60


class Method:
    r"""A built-in link method with its settings.

    The text `"katz:beta=0.1"` is accepted wherever `Method("katz", beta=0.1)` is.

    Parameters
    ----------
    name : str
        The name or alias of a method (see Notes), in any letter case. It may be followed by a colon and
        comma-separated `setting=value` pairs.
    **settings : dict
        The settings of the method. They take precedence over those in `name`.

    Attributes
    ----------
    name : str
        The canonical name of the method.
    settings : dict
        The settings by name.

    Raises
    ------
    InputError
        If the method or a setting is unknown, or a required setting is missing. The values of the settings are
        checked when the method is applied to a graph.

    Notes
    -----
    For a pair :math:`(u, v)`, let :math:`Z` be the set of common neighbors and :math:`c = |Z|`. Let :math:`k_u` be
    the degree of :math:`u`, :math:`A` the adjacency matrix and :math:`n` the node count.

    Overlap scores:

    - `common_neighbors`, `cn`: :math:`c`
    - `adamic_adar`, `aa`: :math:`\sum_{z \in Z} 1 / \ln k_z`
    - `resource_allocation`, `ra`: :math:`\sum_{z \in Z} 1 / k_z`
    - `jaccard`: :math:`c / (k_u + k_v - c)`
    - `cosine`, `salton`: :math:`c / \sqrt{k_u k_v}`
    - `sorensen`: :math:`2 c / (k_u + k_v)`
    - `hub_promoted`: :math:`c / \min(k_u, k_v)`
    - `hub_depressed`: :math:`c / \max(k_u, k_v)`
    - `leicht_holme_newman`, `lhn`: :math:`c / (k_u k_v)`

    Sums of walks:

    - `local_path`: :math:`(A^2 + \epsilon A^3)_{uv}`, with `epsilon=0.01`
    - `l3`: :math:`\sum_{a, b} A_{ua} A_{ab} A_{bv} \, k_a^{-p} k_b^{-q} k_v^{-r}`, whose exponents are `first=0.5`,
      `second=0.5` and `target=0`
    - `katz`: :math:`\sum_{l=1}^{L} \beta^l (A^l)_{uv}`, with `beta=0.005` and `max_length=3` as :math:`L`

    Each method above also takes `max_degree`, which leaves out the paths through nodes of a higher degree.

    Other scores:

    - `degree_product`, `preferential_attachment`: :math:`k_u k_v`
    - `personalized_pagerank`, `ppr`, `pagerank`: the stationary probability at :math:`v` of a random walk that
      continues with probability `alpha=0.85` and otherwise restarts at :math:`u`. Setting `epsilon` replaces the
      exact solution by a lower bound, computed by forward push until each residual is under `epsilon` times its
      node's degree.

    The remaining methods score given pairs only, so `recommend` rejects them. The first three require
    `communities`, which gives each node a community. :math:`W` is the set of common neighbors that are in the same
    community as both endpoints, and :math:`w = |W|`.

    - `cn_soundarajan_hopcroft`: :math:`c + w`
    - `ra_index_soundarajan_hopcroft`: :math:`\sum_{z \in W} 1 / k_z`
    - `within_inter_cluster`: :math:`w / (c - w + \delta)`, with `delta=0.001`
    - `common_neighbor_centrality`: :math:`\alpha c + (1 - \alpha) n / d_{uv}`, with `alpha=0.8`, where
      :math:`d_{uv}` is the hop count and the second term is 0 if there is no path

    In a weighted graph, a path counts as the product of its weights. In a directed graph, paths run from :math:`u` to
    :math:`v`. A bipartite graph supports only the sums of walks, `degree_product` and `personalized_pagerank`.

    References
    ----------
    - Andersen, Chung and Lang, for the forward push.

    Examples
    --------
    >>> import fastgraph as fg
    >>> method = fg.Method("katz", beta=0.5, max_length=2)
    >>> method
    Method('katz:beta=0.5,max_length=2')
    >>> fg.score_pairs(fg.Graph.from_edges([(0, 1), (1, 2)]), [(0, 2)], method)
    array([0.25])
    """

    def __init__(self, name: str, **settings: Any) -> None:
        # Job fingerprints depend on the names of the attributes and on the order of their assignment.
        requested_name, _, settings_text = str(name).partition(":")
        normalized_name = requested_name.strip().lower().replace("-", "_")
        self.name = _ALIASES.get(normalized_name, normalized_name)
        if self.name not in METHODS:
            similar_names = difflib.get_close_matches(self.name, METHODS, n=1)
            hint = f"did you mean {similar_names[0]!r}?" if similar_names else f"choose from {', '.join(METHODS)}"
            raise InputError(f"unknown method {requested_name!r}; {hint}")
        parsed_settings = dict(map(_parse_setting, settings_text.split(","))) if settings_text else {}
        self.settings = parsed_settings | settings
        if self.name == "personalized_pagerank":
            # Makes the fingerprint differ from that of stored jobs in which an omitted epsilon was an approximation.
            self.settings.setdefault("epsilon", None)
        parameters = _SETTING_PARAMETERS[self.name]
        if unknown_names := self.settings.keys() - {parameter.name for parameter in parameters}:
            known_names = ", ".join(parameter.name for parameter in parameters) or "none"
            raise InputError(f"{self.name} has no setting {min(unknown_names)!r}; its settings: {known_names}")
        for parameter in parameters:
            if parameter.default is parameter.empty and parameter.name not in self.settings:
                raise InputError(f"{self.name} needs {parameter.name}=, with a value for each node")

    def prepare(self, graph: Graph) -> Score:
        """Check the settings against a graph, and compute the weights that the method needs.

        `score_pairs` and `recommend` call this themselves.

        Parameters
        ----------
        graph : Graph
            The graph in which pairs will be scored.

        Returns
        -------
        Score
            An internal object that scores pairs of node indices.

        Raises
        ------
        InputError
            If a setting is invalid, the method does not support this kind of graph, or a nonzero edge weight is
            outside the range from 1e-60 to 1e60.

        Examples
        --------
        >>> import fastgraph as fg
        >>> fg.Method("katz", max_length=30).prepare(fg.Graph.from_edges([(0, 1)]))
        Traceback (most recent call last):
            ...
        fastgraph.errors.InputError: max_length must be at most 20, not 30
        """
        if graph.bipartite and self.name not in _BIPARTITE_METHODS:
            raise InputError(
                f"{self.name} counts common neighbors, and the two sides of a bipartite graph share none; "
                "use l3, which counts paths of three steps"
            )
        if graph.weighted:
            _check_weight_range(graph)
        return METHODS[self.name](graph, **self.settings)

    def __str__(self) -> str:
        settings_text = ",".join(f"{name}={value}" for name, value in self.settings.items() if isinstance(value, Real))
        return f"{self.name}:{settings_text}" if settings_text else self.name

    def __repr__(self) -> str:
        return f"Method({str(self)!r})"


@cache_per_graph
def _check_weight_range(graph: Graph) -> bool:
    """Raise unless products of four weights, the most that a score multiplies, fit float64. Return True to cache."""
    weights = graph.csr.weights
    smallest_positive_weight = weights.min(initial=1, where=weights > 0)
    for weight in (smallest_positive_weight, weights.max(initial=1)):
        if not _MIN_WEIGHT <= weight <= _MAX_WEIGHT:
            raise InputError(f"link scores need weights that are 0 or from 1e-60 to 1e60, not {weight}; rescale them")
    return True


def _parse_setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), ast.literal_eval(value.strip())
    except ValueError, SyntaxError:
        raise InputError(f"a method's setting must have the form name=number, not {text!r}") from None


def get_default_method(graph: Graph) -> str:
    return "l3" if graph.bipartite else "resource_allocation"


def list_standard_methods(graph: Graph) -> list[str]:
    """Return the methods that an evaluation compares by default on this kind of graph."""
    if graph.bipartite:
        return ["l3", "katz", "degree_product"]
    return ["common_neighbors", "adamic_adar", "resource_allocation", "degree_product"]
