"""Check the readings that an `AmbiguousInputError` suggests, by reading the input with each of them."""

from collections.abc import Callable, Mapping
from typing import Any

from fastgraph.errors import AmbiguousInputError, InputError

_MAX_TRIAL_COUNT = 40


def verify_readings(error: AmbiguousInputError, read: Callable[[Mapping[str, Any]], object]) -> InputError:
    """Return `error` with only those readings for whose options `read(options)` succeeds.

    A reading that is ambiguous in turn is replaced by its own readings. The message says why any other one fails,
    because it may be the intended one. If all fail, the result is the error of the first.
    """
    pending = [(description, dict(options)) for description, options in error.readings.items()]
    verified = {}
    failures: dict[str, InputError] = {}
    for _ in range(_MAX_TRIAL_COUNT):
        if not pending:
            break
        description, options = pending.pop(0)
        try:
            read(options)
        except AmbiguousInputError as next_error:
            refined_readings = [
                (f"{description}; {next_description}", options | dict(next_options))
                for next_description, next_options in next_error.readings.items()
                if not next_options.items() <= options.items()
            ]
            pending = refined_readings + pending
        except InputError as failure:
            failures[description] = failure
        else:
            verified[description] = options
    if not verified and not pending:
        return next(iter(failures.values()), error)
    reasons = [f"Reading it as '{description}' fails: {failure}" for description, failure in failures.items()]
    error.args = (".\n".join([error.args[0], *reasons]),)
    error.readings = verified | dict(pending)
    return error
