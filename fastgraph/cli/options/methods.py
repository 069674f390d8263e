"""The options that select link methods and models."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import fastgraph as fg
from fastgraph.cli.options.common import list_method_names, reject_options
from fastgraph.cli.options.features import add_feature_options, load_features
from fastgraph.cli.options.tables import add_table_options, build_table_options, translate_table_errors
from fastgraph.evaluation import default_policy

if TYPE_CHECKING:
    from fastgraph.links.model import AdaptedMethod
    from fastgraph.protocols import LabelsLike

DEFAULT_METHOD_HELP = "default ra, or l3 if bipartite"
_METHOD_HELP = "cn, aa, ra, degree_product, jaccard, l3, katz:beta=0.1, ppr, ...; learned or edge2node fit a model"


def add_method_options(parser: ArgumentParser, default_help: str) -> None:
    """Add `--method`, whose help ends with `default_help`, and the options for the data that methods use."""
    parser.add_argument("-m", "--method", action="append", default=[], help=f"{_METHOD_HELP}; {default_help}")
    parser.add_argument("--model", metavar="FILE", help="a model that `fastgraph fit` saved")
    add_feature_options(parser)
    parser.add_argument("--communities", metavar="FILE", help="a table of node and community, for methods that use it")
    parser.add_argument("--community-columns", nargs=2, metavar="COLUMN", default=[], help="those two columns")
    add_table_options(parser)


def load_requested_methods(args: Namespace, graph: fg.Graph, fit_models: bool) -> list[AdaptedMethod]:
    """Return the methods of `--method` and `--model`, which may be none.

    With `fit_models`, new models are fitted on `graph`, and a saved model is bound to it.
    """
    methods: list[AdaptedMethod] = []
    uses_communities = False
    for name in list_method_names(args):
        model = default_policy.create_model(name, args.seed)
        if model is not None:
            methods.append(model.fit(graph, load_features(args, graph)) if fit_models else model)
        elif args.communities and default_policy.is_community_method(name):
            methods.append(fg.Method(name, communities=_load_communities(args, graph)))
            uses_communities = True
        else:
            methods.append(fg.Method(name))
    if not uses_communities:
        reject_options(args, ["communities"], "without a method that uses them, such as cn_soundarajan_hopcroft")
    if args.model:
        saved_model = fg.LinkPredictor.load(args.model)
        methods.append(saved_model.bind_graph(graph, load_features(args, graph)) if fit_models else saved_model)
    return methods


def load_scoring_methods(args: Namespace, graph: fg.Graph) -> list[AdaptedMethod]:
    """Return at least one method that is ready to score pairs of `graph`."""
    methods = load_requested_methods(args, graph, fit_models=True)
    if not default_policy.has_model(methods):
        reject_options(args, ["features"], "without -m learned, -m edge2node or --model")
    return default_policy.choose_scoring_methods(graph, methods)


def _load_communities(args: Namespace, graph: fg.Graph) -> LabelsLike:
    with translate_table_errors("--community-columns"):
        table_options = build_table_options(args)
        return fg.read_labels(
            args.communities, graph, *args.community_columns, missing="", case_sensitive=True, **table_options
        )
