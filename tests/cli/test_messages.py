import pickle

import pytest

from fastgraph.cli.messages import KEYWORD_FLAGS, TABLE_KEYWORD_FLAGS, describe_error, translate_keywords
from fastgraph.cli.parser import build_parser
from fastgraph.errors import AmbiguousNodeError, MissingTimesError, UnsupportedGraphKindError


def test_every_translated_flag_exists():
    (subparsers,) = build_parser()._subparsers._group_actions
    existing_flags = {flag for parser in subparsers.choices.values() for flag in parser._option_string_actions}
    translated_flags = {name for flag in [*KEYWORD_FLAGS.values(), *TABLE_KEYWORD_FLAGS.values()] for name in flag}
    assert translated_flags - {None} <= existing_flags


@pytest.mark.parametrize(
    ("text", "columns_flag", "expected"),
    [
        ("pass case_sensitive=True or case_sensitive=False", None, "pass --case-sensitive or --no-case-sensitive"),
        ("pass weight=False (weight= reads it)", None, "pass --unweighted (--weight reads it)"),
        ("pass format='text'", None, "pass --input-format 'text'"),
        ("pass format='text'", "--table-columns", "pass --table-format 'text'"),
        ("pass source= and target=", "--table-columns", "pass --table-columns"),
        ("the column that node= names", "--feature-id", "the column that --feature-id names"),
        ("a test_fraction of 0.9", None, "a --test-fraction of 0.9"),
    ],
)
def test_keyword_is_translated_to_flag(text, columns_flag, expected):
    assert translate_keywords(text, columns_flag) == expected


@pytest.mark.parametrize(
    "text", ["the weight is negative", "data/time=3/part.csv", "the column 'sep=1'", "resume_key=", "time=False"]
)
def test_text_without_matching_flag_is_unchanged(text):
    assert translate_keywords(text) == text


@pytest.mark.parametrize(
    ("error", "python_advice", "command_line_advice"),
    [
        (
            UnsupportedGraphKindError("problem", "undirected", "x=1"),
            "use graph.undirected(), or x=1",
            "use --undirected",
        ),
        (MissingTimesError("problem"), "give time= when reading it, or times=", "give --time when reading it"),
        (AmbiguousNodeError("problem"), "give an array", "give the two sides different ids"),
    ],
)
def test_error_class_has_separate_advice_for_command_line(error, python_advice, command_line_advice):
    unpickled_error = pickle.loads(pickle.dumps(error))
    assert str(unpickled_error).startswith(f"problem; {python_advice}")
    assert describe_error(unpickled_error, "--community-columns") == f"problem; {command_line_advice}"
