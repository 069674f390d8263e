"""The check that a model is fitted. It is separate from `fastgraph.errors` because it imports scikit-learn."""

from sklearn.exceptions import NotFittedError

from fastgraph.errors import InputError
from fastgraph.links.model import LinkModel


class UnfittedError(InputError, NotFittedError):
    """A model was used before `fit`."""


def check_fitted(model: LinkModel) -> None:
    """Raise an `UnfittedError` unless `model` has the attribute `graph_`, which `fit` sets."""
    if not hasattr(model, "graph_"):
        raise UnfittedError(f"this {type(model).__name__} is not fitted; call fit(graph) first")
