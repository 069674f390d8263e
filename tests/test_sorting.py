import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastgraph.sorting import is_in, mark_repeats

KEYS = st.lists(st.integers(-20, 20))


@given(KEYS)
def test_mark_repeats_marks_all_but_first_occurrence(keys):
    expected = [key in keys[:index] for index, key in enumerate(keys)]
    assert mark_repeats(np.array(keys, int)).tolist() == expected


@given(KEYS, KEYS)
def test_is_in_matches_python_membership(keys, other_keys):
    expected = [key in other_keys for key in keys]
    assert is_in(np.array(keys, int), np.array(other_keys, int)).tolist() == expected
