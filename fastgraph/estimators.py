"""Validation and cloning of a scikit-learn classifier that the user provides."""

from collections.abc import Sequence
from typing import Any

from fastgraph.errors import InputError


def clone_with_seed(parameter_name: str, classifier: object, output_methods: Sequence[str], random_state: int) -> Any:
    """Return an unfitted copy of `classifier`, with `random_state` in every such parameter that was `None`.

    Raise `InputError`, naming `parameter_name`, unless `classifier` is an instance with `fit` and at least one of
    `output_methods`.
    """
    from sklearn.base import clone

    can_score = any(hasattr(classifier, method) for method in output_methods)
    if isinstance(classifier, type) or not (can_score and hasattr(classifier, "fit")):
        method_names = " or ".join(output_methods)
        raise InputError(f"{parameter_name} must be an object with fit and {method_names}, not {classifier!r}")
    copy = clone(classifier, safe=False)
    parameters = copy.get_params() if hasattr(copy, "get_params") else {}
    for name, value in parameters.items():
        if name.endswith("random_state") and value is None:
            copy.set_params(**{name: random_state})
    return copy
