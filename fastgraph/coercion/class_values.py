"""Decide which label values are markers of a missing class, and which are variants of the same class.

Label files and Python input share these rules.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from numbers import Real
from typing import Any

from fastgraph.errors import InputError

_MISSING_MARKERS = {"", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "\\N", "?"}
_POSSIBLE_MARKERS = {"none", "unknown", "unlabeled", "unlabelled", "missing", "na", "nan", "null", "-"}
"""In any letter case, these are markers if all classes are integers. Among words, they may be classes."""
_INTEGER = re.compile(r"(?P<digits>0|-?[1-9]\d{0,17})(\.0+)?", re.ASCII)
_MAX_CODE_LENGTH = 2
"""In a code of up to this length, such as the genotypes "AA" and "Aa", letter case may distinguish classes."""
_MAX_REGION_CODE_LENGTH = 4


class ExactLabels(dict[Any, Any]):
    """A `{node: class}` mapping whose values are all classes as written, so that no marker is inferred again."""


def resolve_text_classes(
    texts: Collection[str], strict: bool, missing: Collection[str] | None = None, case_sensitive: bool | None = None
) -> dict[str, str | None]:
    """Map each distinct text to its class, or to `None` if it marks a node without a class.

    Variants such as "1" and "1.0", or "Spam" and "spam", map to one class. `missing` lists the markers, which are
    otherwise inferred. With `strict`, an ambiguous text raises an `InputError`; without, it is a class of its own.
    """
    markers = set(missing) if missing is not None else _infer_markers(texts, strict)
    variants_by_key = defaultdict(list)
    for text in sorted(set(texts) - markers):
        variants_by_key[_make_class_key(text, strict, case_sensitive)].append(text)

    classes: dict[str, str | None] = dict.fromkeys(texts)
    for key, variants in variants_by_key.items():
        is_integer = _INTEGER.fullmatch(key) is not None
        has_variants = len(variants) > 1
        if has_variants and len(key) <= _MAX_CODE_LENGTH and not is_integer and case_sensitive is None:
            raise InputError(
                f"cannot tell whether {variants[0]!r} and {variants[1]!r} are one class; "
                "pass case_sensitive=True or case_sensitive=False"
            )
        # Without `strict`, a string such as "1.0" that has no variant is unchanged. Lower case is sorted last.
        class_name = key if is_integer and (strict or has_variants) else variants[-1]
        classes |= dict.fromkeys(variants, class_name)
    return classes


def _make_class_key(text: str, strict: bool, case_sensitive: bool | None) -> str:
    """Return the string that is equal for all variants of the class `text`."""
    if integer := _INTEGER.fullmatch(text):
        return integer["digits"]
    is_distinct_code = len(text) <= _MAX_CODE_LENGTH and case_sensitive is None and not strict
    return text if case_sensitive or is_distinct_code else text.casefold()


def _infer_markers(texts: Collection[str], strict: bool) -> set[str]:
    markers = _MISSING_MARKERS.intersection(texts)
    possible_markers = {text for text in texts if text.casefold() in _POSSIBLE_MARKERS} - markers
    classes = set(texts) - markers - possible_markers
    if classes and all(map(_INTEGER.fullmatch, classes)):
        return markers | possible_markers
    if "-1" in classes and not any(map(_INTEGER.fullmatch, classes - {"-1"})):
        possible_markers.add("-1")
    if "NA" in markers and classes and all(text.isupper() and len(text) <= _MAX_REGION_CODE_LENGTH for text in classes):
        markers.remove("NA")  # Among codes such as EU and APAC, it may be North America.
        possible_markers.add("NA")
    if possible_markers and strict:
        text = min(possible_markers)
        raise InputError(
            f"cannot tell whether {text!r} is a class or marks a node without one; "
            f"pass missing={text!r} if it is a marker, or missing='' if it is a class"
        )
    return markers


def is_minus_one_a_marker(classes: Collection[Any], can_omit_nodes: bool) -> bool:
    """Return whether -1 among the distinct `classes` marks a node without a class, as in scikit-learn and PyG.

    It does if all other classes are non-negative integers, except in the binary encoding {-1, 1}. {-1, 0, 1} is
    ambiguous, and raises an `InputError`, if the input `can_omit_nodes` in another way, as a mapping or NaN can.
    """
    other_classes = set(classes) - {-1}
    has_minus_one = len(other_classes) != len(classes)
    if not has_minus_one or other_classes <= {1} or not all(map(_is_non_negative_integer, other_classes)):
        return False
    if other_classes == {0, 1} and can_omit_nodes:
        raise InputError(
            "cannot tell whether the label -1 beside 0 and 1 is a class or marks a node without one; leave those "
            "nodes out or give the classes as text, or for a file pass missing='-1' or missing=''"
        )
    return True


def _is_non_negative_integer(value: object) -> bool:
    return isinstance(value, Real) and float(value) >= 0 and float(value).is_integer()
