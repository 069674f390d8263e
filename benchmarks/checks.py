"""Answer checks. Each takes fastgraph's answer and another contender's, and raises `AssertionError` on a mismatch."""

import numpy as np

from benchmarks import inputs

QUICK_MODE_MARGIN = 0.03  # Two standard errors of an accuracy on the tiny input.


def assert_equal(fastgraph_answer, other_answer):
    np.testing.assert_array_equal(other_answer, fastgraph_answer)


def assert_nested_equal(fastgraph_answer, other_answer):
    """Compare dicts or tuples of arrays."""
    np.testing.assert_equal(other_answer, fastgraph_answer)


def make_tolerance_check(rtol=0.0, atol=0.0):
    """Return a check that the answers agree within a relative and an absolute tolerance."""

    def assert_close(fastgraph_answer, other_answer):
        np.testing.assert_allclose(other_answer, fastgraph_answer, rtol=rtol, atol=atol)

    return assert_close


def make_accuracy_check(margin):
    """Return a check that fastgraph's accuracy or AUC is at most `margin` below the other contender's."""

    def assert_no_worse(fastgraph_answer, other_answer):
        allowed_loss = margin + (QUICK_MODE_MARGIN if inputs.QUICK else 0)
        assert fastgraph_answer >= other_answer - allowed_loss, (
            f"fastgraph's {fastgraph_answer} is more than {allowed_loss} below the contender's {other_answer}"
        )

    return assert_no_worse


assert_close = make_tolerance_check(rtol=1e-5, atol=1e-9)
