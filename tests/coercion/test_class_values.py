import io

import numpy as np
import pytest

import fastgraph as fg
from tests.oracles import make_path


def read_classes(values, **options):
    text = "node,class\n" + "".join(f"{node},{value}\n" for node, value in enumerate(values))
    return fg.read_labels(io.StringIO(text), **options)


def list_classes(known):
    return fg.propagate_labels(make_path(6), known).classes.tolist()


@pytest.mark.parametrize("dtype", [np.int64, np.int8, np.float64, object])
def test_minus_one_marks_an_unlabeled_node(dtype):
    known = np.array([0, -1, -1, -1, -1, 1], dtype)
    assert fg.propagate_labels(make_path(6), known).labels.tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("values", [[-1, 1, 1, 1, -1, -1], [-2, -1, 0, 1, 2, 2], [-1, 0.5, 1, 1, 1, 1]])
def test_minus_one_is_class_in_binary_negative_or_fractional_labels(values):
    assert list_classes(values) == sorted(set(values))


def test_minus_one_is_class_if_listed_in_classes_argument():
    result = fg.smooth_predictions(make_path(3), np.full((3, 3), 1 / 3), {0: -1, 1: 0, 2: 1}, classes=[-1, 0, 1])
    assert result.labels.tolist() == [-1, 0, 1]


def test_minus_one_beside_zero_and_one_is_ambiguous_in_a_mapping():
    with pytest.raises(fg.InputError, match="-1 beside 0 and 1"):
        list_classes(dict(enumerate([-1, 0, 1] * 2)))
    with pytest.raises(fg.InputError, match="missing="):
        list_classes(read_classes([-1, 0, 1]))
    assert list_classes(read_classes([-1, 0, 1], missing="")) == [-1, 0, 1]
    assert list_classes(read_classes([-1, 0, 1], missing="-1")) == [0, 1]


@pytest.mark.parametrize("marker", ["NA", "NULL", "nan", "#N/A", "\\N", "n/a", "<NA>"])
@pytest.mark.parametrize("classes", [[0, 1], ["spam", "ham"]])
def test_read_labels_skips_missing_marker(marker, classes):
    assert read_classes([*classes, marker]) == dict(enumerate(classes))


def test_nan_in_numpy_string_array_is_missing():
    assert list_classes(np.array(["a", np.nan, np.nan, np.nan, np.nan, "b"])) == ["a", "b"]


@pytest.mark.parametrize(
    "values", [["EU", "APAC", "NA"], ["licit", "illicit", "unknown"], ["mild", "severe", "None"], ["cat", "dog", "-1"]]
)
def test_ambiguous_marker_requires_missing_option(values):
    with pytest.raises(fg.InputError, match=f"missing={values[2]!r}"):
        read_classes(values)
    assert list_classes(read_classes(values, missing="")) == sorted(values)
    assert list_classes(read_classes(values, missing=values[2])) == sorted(values[:2])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1", "1.0", "2.00"], [1, 1, 2]),
        (["1", "1.0", "x"], ["1", "1", "x"]),
        (["1.1", "1.10", "01"], ["1.1", "1.10", "01"]),
        (["Spam", "spam", "HAM"], ["spam", "spam", "HAM"]),
    ],
)
def test_variants_of_one_class_are_merged(values, expected):
    assert list(read_classes(values).values()) == expected


def test_short_codes_that_differ_in_case_require_case_sensitive_option():
    with pytest.raises(fg.InputError, match="case_sensitive="):
        read_classes(["AA", "Aa"])
    assert list_classes(read_classes(["AA", "Aa"], case_sensitive=True)) == ["AA", "Aa"]
    assert list_classes(read_classes(["AA", "Aa"], case_sensitive=False)) == ["Aa"]
