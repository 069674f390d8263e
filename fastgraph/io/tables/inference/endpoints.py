"""Rules 4 and 5: the pairs of columns that may hold the endpoints."""

import itertools
import re
from collections.abc import Sequence

from fastgraph.coercion.column_names import NamedPair, normalize_name
from fastgraph.io.tables.inference.evidence import (
    MAX_CATEGORY_COUNT,
    WEAK_RANK,
    ColumnEvidence,
    TableEvidence,
    is_one_to_one,
    measure_overlap,
)
from fastgraph.io.tables.inference.non_edge_tables import validate_edge_rows

_MAX_CANDIDATE_COUNT = 10
_MAX_REPLACEMENT_COUNT = 4
_LOW_OVERLAP = 0.3
_HIGH_OVERLAP = 0.5
_INTERVAL_BOUND = re.compile(r"(?:[A-Za-z]{3,9} )?(\d{1,18})")
"""A number such as "2019", which may follow the name of a month."""
_ROW_KEY_NAMES = {"id", "edge", "edgeid", "row", "rowid", "no", "nr"}

type PositionPair = tuple[int, int]
type _ColumnPair = tuple[ColumnEvidence, ColumnEvidence]


def find_endpoint_pairs(
    table: TableEvidence, free_positions: list[int], named_pairs: list[NamedPair], is_bipartite: bool
) -> list[PositionPair]:
    """Return each (source, target) pair of `free_positions` that the names and the values leave possible."""
    id_columns = (column for column in map(table.get_column, free_positions) if column.can_hold_ids)
    candidates = list(itertools.islice(id_columns, _MAX_CANDIDATE_COUNT))
    if len(candidates) < 2:
        return [(free_positions[0], free_positions[1])]
    first, second = candidates[:2]
    default_pair = (first.position, second.position)
    best_rank, best_pairs = _select_named_pairs(table, named_pairs)
    if best_rank == WEAK_RANK:
        validate_edge_rows(table, first, second)
    if not best_pairs:
        return [default_pair, *_find_alternative_pairs(candidates, is_bipartite)]
    for pair in best_pairs:
        if set(pair) == set(default_pair):
            return [pair]
    source, target = map(table.get_column, best_pairs[0])
    if _is_contradicted((source, target), best_rank, (first, second)) and _is_plausible_pair(first, second):
        return [default_pair, *best_pairs]
    return best_pairs


# Rule 4: columns that are named as a pair.


def _select_named_pairs(table: TableEvidence, named_pairs: list[NamedPair]) -> tuple[int, list[PositionPair]]:
    """Return the best rank among the pairs whose values can be ids, and the pairs with that rank."""
    ranks = {}
    for pair in named_pairs:
        source = table.get_column(pair.source)
        target = table.get_column(pair.target)
        has_fractions = pair.rank > 0 and source.is_measure and not source.integers  # As "score1,score2" have.
        if source.can_hold_ids and target.can_hold_ids and not has_fractions:
            ranks[pair.source, pair.target] = WEAK_RANK if _is_interval(source, target) else pair.rank
    best_rank = min(ranks.values(), default=WEAK_RANK)
    return best_rank, [positions for positions, rank in ranks.items() if rank == best_rank]


def _is_interval(source: ColumnEvidence, target: ColumnEvidence) -> bool:
    """Return whether columns such as `from,to` mostly hold numbers, of which the first never exceeds the second."""
    if not normalize_name(source.name).startswith(("from", "start")):
        return False
    rows = [list(map(_INTERVAL_BOUND.fullmatch, row)) for row in zip(source.values, target.values, strict=False)]
    is_ordered = [int(start[1]) <= int(end[1]) for start, end in rows if start and end]
    return all(is_ordered) and 2 * len(is_ordered) > len(rows)


def _is_contradicted(named_pair: _ColumnPair, rank: int, default_pair: _ColumnPair) -> bool:
    """Return whether `named_pair` is a weak pair in later columns or a category, or `default_pair` fits better."""
    if rank == WEAK_RANK and set(default_pair).isdisjoint(named_pair):
        return True
    if any(column.is_category for column in named_pair):
        return True
    return measure_overlap(*default_pair) > max(_HIGH_OVERLAP, 2 * measure_overlap(*named_pair))


def _is_plausible_pair(first: ColumnEvidence, second: ColumnEvidence) -> bool:
    return not (_is_unlikely_endpoint(first) or second.is_category or second.is_measure or is_one_to_one(first, second))


def _is_unlikely_endpoint(column: ColumnEvidence) -> bool:
    return column.is_measure or column.is_category or column.is_sorted_key


# Rule 5: the alternatives to the first two columns.


def _find_alternative_pairs(candidates: list[ColumnEvidence], is_bipartite: bool) -> list[PositionPair]:
    """Return the pairs that fit the values at least as well as the first two `candidates`."""
    first, second = candidates[:2]
    others = [column for column in candidates[2:] if not column.is_measure]
    if not others or not first.values:
        return []
    default_overlap = measure_overlap(first, second)
    pairs = [] if is_bipartite else _find_overlapping_pairs(first, second, others, default_overlap)
    if _is_row_key(first, second, others[0], default_overlap):
        pairs.append((second, others[0]))
    if default_overlap < _LOW_OVERLAP:
        pairs += _replace_unlikely_endpoints(first, second, others)
    return list(dict.fromkeys((source.position, target.position) for source, target in pairs))


def _find_overlapping_pairs(
    first: ColumnEvidence, second: ColumnEvidence, others: Sequence[ColumnEvidence], default_overlap: float
) -> list[_ColumnPair]:
    """Return the pairs whose ids overlap more than twice as much as those of `first` and `second`."""
    pairs = []
    for endpoint, other in itertools.product([first, second], others):
        # Ratings and weights overlap integer ids by coincidence, but have fewer distinct values.
        max_rating_count = 0
        if first.integers and second.integers:
            max_rating_count = max(MAX_CATEGORY_COUNT, len(second.distinct) if endpoint is first else 0)
        overlap = measure_overlap(endpoint, other)
        is_coincidence = other.integers and (overlap < _HIGH_OVERLAP or len(other.distinct) <= max_rating_count)
        if overlap > 2 * default_overlap and not is_coincidence:
            pairs.append((endpoint, other))
    return pairs


def _is_row_key(first: ColumnEvidence, second: ColumnEvidence, third: ColumnEvidence, default_overlap: float) -> bool:
    """Return whether `first` identifies rows, by its name or as a counter, and `third` can take its role."""
    has_key_name = normalize_name(first.name) in _ROW_KEY_NAMES
    is_counter = first.is_row_number and not (_is_shifted(first, second) or _is_shifted(second, first))
    if not (has_key_name or is_counter):
        return False
    can_third_hold_ids = has_key_name or not third.integers or len(third.distinct) > MAX_CATEGORY_COUNT
    return measure_overlap(second, third) > default_overlap or (can_third_hold_ids and default_overlap < _LOW_OVERLAP)


def _is_shifted(sources: ColumnEvidence, targets: ColumnEvidence) -> bool:
    """Return whether the first rows form a path, in which each source is the target of the row before."""
    return sources.values[1:4] == targets.values[:-1][:3]


def _replace_unlikely_endpoints(
    first: ColumnEvidence, second: ColumnEvidence, others: Sequence[ColumnEvidence]
) -> list[_ColumnPair]:
    """Return other pairs if `first` or `second` is a sorted key, a category, a measure or the other's name."""
    # An unnamed column of integers is a weight, so it replaces only a measure beside a column of ids.
    has_one_measure = first.is_measure != second.is_measure
    replacements = [column for column in others if has_one_measure or column.name or not column.is_numeric]
    endpoints = [column for column in (first, second) if not _is_unlikely_endpoint(column)]
    if is_one_to_one(first, second):
        endpoints = endpoints[:1]
    if len(endpoints) == 2:
        return []
    endpoints += [column for column in replacements if not column.is_category]
    return [pair for pair in itertools.combinations(endpoints[:_MAX_REPLACEMENT_COUNT], 2) if not is_one_to_one(*pair)]
