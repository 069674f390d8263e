"""Infer the role of a column, such as source, target or label, from its name."""

import functools
import itertools
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from fastgraph.errors import InputError


def _parse_word_pairs(text: str) -> list[tuple[str, ...]]:
    return [tuple(pair.split()) for pair in text.split(", ")]


_ENDPOINT_WORDS = _parse_word_pairs(
    "source target, src dst, src dest, src tgt, src trg, from to, source destination, origin destination, origin dest, "
    "sender receiver, sender recipient, head tail, parent child, citing cited, follower followee, user friend, "
    "subject object, start end, left right, u v, i j"
)
"""Pairs of a word for the source and the matching word for the target."""
_ORDINAL_WORDS = _parse_word_pairs("1 2, a b")
_USER_WORDS = {"user", "customer"}
_ITEM_WORDS = {"item", "product", "movie", "book", "song", "track", "artist", "game", "business"}
_RELATION_WORDS = {"friend", "follower", "followee", "following", "followed", "manager", "partner", "parent"}
_RELATION_WORDS |= {"neighbor", "neighbour", "contact"}
"""Words for a node by its relation to another node, which may be of the same type."""
_MEASURE_NAMES = {"weight", "time", "timestamp", "ts", "date", "score", "rating", "distance", "count"}
_INDEX_NAMES = {"", "index", "unnamed0"}
_ROLE_NAMES = {
    "node": ("node", "id", "vertex", "name", "user"),
    "label": ("class", "category", "modularityclass", "label", "community", "cluster", "group", "type", "target", "y"),
    "score": ("score", "prediction", "pred", "ypred", "yscore", "probability", "proba", "prob", "similarity"),
}
_MAX_PAIRED_NAMES = 40
"""All ordered pairs of the candidate names are compared, so their number is limited."""
_EXACT_MATCH_RANK = 0
_AFFIXED_MATCH_RANK = 1
_WEAK_MATCH_RANK = 2
_PUNCTUATION = re.compile(r"[\W_]+")
_WORD_BOUNDARY = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)|(?<=\d)(?=\D)")
_ID_SUFFIX = re.compile(r"(node)?(id)?$")
_TYPE_SUFFIX = re.compile(r"(?<=\w):(token|float|int|long|double|string|boolean)(_seq)?$")
_NEO4J_ENDPOINT = re.compile(r"[^:]*:(?P<end>START|END)_ID(\((?P<id_space>.*)\))?")


class NamedPair(NamedTuple):
    """The positions of two columns whose names suggest a source and a target.

    A lower `rank` is stronger evidence: 0 for `from,to`, 1 for `from_ip,to_ip` or `id1,id2`, and 2 for other matches.
    """

    rank: int
    source: int
    target: int


def normalize_name(name: Any) -> str:
    """Return `name` without letter case, punctuation or a type such as ":float"."""
    text = str(name).casefold()
    return text if text.isalnum() else _PUNCTUATION.sub("", _TYPE_SUFFIX.sub("", text))


@functools.lru_cache(maxsize=4096)
def _split_words(name: str) -> tuple[str, ...]:
    """Return the words of `name` other than "node" and "id". A number or a lone "a" or "b" has none."""
    if endpoint := _NEO4J_ENDPOINT.fullmatch(name):
        return (endpoint["end"].lower(),)
    if name.isdigit() or name in ("a", "b", "A", "B"):
        return ()
    words = _WORD_BOUNDARY.split(_TYPE_SUFFIX.sub("", name))
    stems = (_ID_SUFFIX.sub("", word.casefold(), count=1) for word in words)
    return tuple(stem for stem in stems if stem)


def _join_words(name: Any) -> str:
    return "".join(_split_words(str(name)))


def is_index_name(name: Any) -> bool:
    """Return whether `name` is one that pandas or R gives to a column of row numbers."""
    return normalize_name(name) in _INDEX_NAMES


def is_id_name(name: Any) -> bool:
    """Return whether `name` suggests a column of node ids."""
    return normalize_name(name).endswith("id") or bool(find_role_columns([name], "node"))


def is_measure_name(name: Any) -> bool:
    """Return whether `name` suggests a quantity, such as a weight or a time, instead of ids."""
    return normalize_name(name).rstrip("12") in _MEASURE_NAMES or str(name).endswith((":float", ":double"))


def is_user_item_pair(user_name: Any, item_name: Any) -> bool:
    """Return whether the names, such as `userId,movieId`, denote a user and an item."""
    return _join_words(user_name) in _USER_WORDS and _join_words(item_name) in _ITEM_WORDS


def _rank_pair(source_name: str, target_name: str) -> int | None:
    """Return the `NamedPair.rank` of two names, or `None` if they do not suggest a source and a target."""
    if is_user_item_pair(source_name, target_name):
        return _EXACT_MATCH_RANK
    source_words = set(_split_words(source_name))
    target_words = set(_split_words(target_name))
    has_equal_length = len(source_words) == len(target_words)
    differing_words = (*(source_words - target_words), *(target_words - source_words))
    if has_equal_length and differing_words in _ENDPOINT_WORDS:
        return _EXACT_MATCH_RANK if len(source_words) == 1 else _AFFIXED_MATCH_RANK
    if source_words - {"v"} == {"1"} and target_words - {"v"} == {"2"}:
        return _AFFIXED_MATCH_RANK
    has_endpoint_words = any(first in source_words and second in target_words for first, second in _ENDPOINT_WORDS)
    if has_endpoint_words or (has_equal_length and differing_words in _ORDINAL_WORDS):
        return _WEAK_MATCH_RANK
    return None


def find_named_pairs(names: Sequence[Any]) -> list[NamedPair]:
    """Return the pairs of columns whose `names` suggest a source and a target, best first."""
    known_words = {*itertools.chain(*_ENDPOINT_WORDS, *_ORDINAL_WORDS), *_USER_WORDS, *_ITEM_WORDS}
    positions = [position for position, name in enumerate(names) if known_words.intersection(_split_words(str(name)))]
    named_pairs = []
    for source, target in itertools.permutations(positions[:_MAX_PAIRED_NAMES], 2):
        rank = _rank_pair(str(names[source]), str(names[target]))
        if rank is not None:
            named_pairs.append(NamedPair(rank, source, target))
    return sorted(named_pairs)


def compare_entities(first_name: Any, second_name: Any) -> Literal["same", "related", "different"]:
    """Compare the node types that two names denote: `from,to` are the same, and `user,follower` are related."""
    first_words = set(_split_words(str(first_name)))
    second_words = set(_split_words(str(second_name)))
    is_related = bool(_RELATION_WORDS & (first_words | second_words))
    # Remove the words that only tell the two endpoints apart. The remaining words name the node types.
    for source_word, target_word in [*_ENDPOINT_WORDS, *_ORDINAL_WORDS, ("x", "y")]:
        for first_word, second_word in (source_word, target_word), (target_word, source_word):
            if first_word in first_words and second_word in second_words:
                first_words.remove(first_word)
                second_words.remove(second_word)
    first_entity = "".join(sorted(filter(str.isalpha, first_words)))
    second_entity = "".join(sorted(filter(str.isalpha, second_words)))
    if first_entity == second_entity:
        return "same"
    if is_related or first_entity in second_entity or second_entity in first_entity:
        return "related"
    return "different"


def get_neo4j_id_space(name: Any) -> str | None:
    """Return "Reader" for ":START_ID(Reader)", "" for ":START_ID", and `None` for any other name."""
    endpoint = _NEO4J_ENDPOINT.fullmatch(str(name))
    return (endpoint["id_space"] or "") if endpoint else None


def find_role_columns(names: Sequence[Any], role: str) -> list[int]:
    """Return the positions of the conventional names for `role`, which is "node", "label" or "score", best first."""
    stems = [_get_stem(name) for name in names]
    if "x" in stems:  # Then "y" is a coordinate.
        stems = ["" if stem == "y" else stem for stem in stems]
    return [stems.index(stem) for stem in _ROLE_NAMES[role] if stem in stems]


def _get_stem(name: Any) -> str:
    """Return the words of `name` other than "node" and "id". If there are none, return "node" or "id" itself."""
    return _join_words(name) or normalize_name(name).removesuffix("id") or normalize_name(name)


def find_column(names: Sequence[Any] | None, column_count: int, role: str, requested: Any) -> int:
    """Return the position of the column that the option `role=requested` selects.

    `requested` is a name, a position, or `True` for the column that is named `role`. An exact name takes precedence
    over a normalized one. `names` is `None` if the table has no header.
    """
    if requested is True:
        requested = role
    if names is not None and isinstance(requested, str):
        for normalize in (str, normalize_name):
            matches = [position for position, name in enumerate(names) if normalize(name) == normalize(requested)]
            if len(matches) > 1:
                raise InputError(f"{len(matches)} columns are named {requested!r}; give {role}= as a position from 0")
            if matches:
                return matches[0]
    if isinstance(requested, bool) or not str(requested).isdecimal():
        hint = f"the columns are {', '.join(map(repr, names))}" if names else "there is no header, so count from 0"
        raise InputError(f"there is no column {requested!r} for {role}=; {hint}")
    if int(requested) >= column_count:
        raise InputError(f"{role}={requested} is past the last column; the {column_count} columns count from 0")
    return int(requested)
