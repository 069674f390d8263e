"""Describe the columns of a table from a sample of its rows."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Callable, Sequence

from fastgraph.coercion.column_names import is_index_name, is_measure_name
from fastgraph.io.tables.schema import Row

MAX_CATEGORY_COUNT = 10
"""A column with at most this many distinct values may be a rating or a relation, so its range is no evidence."""
MIN_LONG_ROW_COUNT = 30
"""In a shorter table, repeated or distinct values are no evidence."""
AFFIXED_RANK = 1
"""The rank of a `NamedPair` such as `from_ip,to_ip` or `id1,id2`. That of `from,to` is 0."""
WEAK_RANK = 2
"""The rank of names that only suggest a pair, such as `Person A,Person B`."""
WORD_SHAPE = ""
BINARY_VALUES = {"0", "1", "0.0", "1.0"}
_MISSING_VALUES = {"", "na", "n/a", "nan", "null", "none", "inf"}
_MIN_MATCHING_FRACTION = 0.9
_MAX_DISTINCT_PAIR_FRACTION = 0.9
_CHECKED_STEP_COUNT = 20
_NUMBER_OR_DATE = re.compile(r"[-+]?(\d[\d.,:/T +-]*|\.\d+)([eE][-+]?\d+)?Z?")
_INTEGER = re.compile(r"-?\d{1,19}(\.0)?", re.ASCII)
_DATE = re.compile(r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T].*)?|\d\d?:\d\d(:\d\d)?")
_FRACTION = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")
_UNIX_TIME = re.compile(r"([6-9]\d|[12]\d\d)\d{7}(\d{3})*(\.0)?")
_SYMBOLS = re.compile(r"[-<>=:|~→]*")


def is_number(field: str) -> bool:
    """Return whether `field` is a number or a numeric date, and therefore not a column name."""
    return field.isdecimal() or _NUMBER_OR_DATE.fullmatch(field) is not None


def is_missing(field: str) -> bool:
    return field.casefold() in _MISSING_VALUES


def get_shape(field: str) -> str:
    """Return the pattern that ids of one kind share, such as "u0" for u1 and u27, or `WORD_SHAPE` if there is none."""
    if address_mark := re.search(r"\w(@)\w|(://)", field):
        return address_mark[1] or address_mark[2]
    if re.fullmatch(r"[\da-fA-F-]{16,}", field):
        return f"{len(field)} hexadecimal digits"
    shape, substitution_count = re.subn(r"\d+|(?<=_)[a-z]$", "0", field)
    return shape if substitution_count else WORD_SHAPE


class ColumnEvidence:
    """The sampled values of one column. Each property is computed at first use."""

    def __init__(self, rows: Sequence[Row], position: int, name: str | None = None) -> None:
        self.position = position
        self.name = name
        self.values = [row[position] for row in rows if position < len(row)]
        self.distinct = set(self.values)

    def _is_mostly_matching(self, pattern: re.Pattern[str]) -> bool:
        """Return whether nearly all values that are not missing match `pattern`."""
        present_values = [value for value in self.values if value.casefold() not in _MISSING_VALUES]
        allowed_mismatch_count = int((1 - _MIN_MATCHING_FRACTION) * len(present_values))
        mismatches = itertools.filterfalse(pattern.fullmatch, present_values)
        excess_mismatches = itertools.islice(mismatches, allowed_mismatch_count, None)  # This stops at the first one.
        return bool(present_values) and next(excess_mismatches, None) is None

    @functools.cached_property
    def is_numeric(self) -> bool:
        return "".join(self.values).isdecimal() or self._is_mostly_matching(_NUMBER_OR_DATE)

    @property
    def has_id_shape(self) -> bool:
        """Whether all values share one shape other than `WORD_SHAPE`."""
        shapes = set(map(get_shape, self.distinct))
        return len(shapes) == 1 and WORD_SHAPE not in shapes

    @functools.cached_property
    def integers(self) -> list[int]:
        """The values as integers, or an empty list if the column holds something else."""
        if not self._is_mostly_matching(_INTEGER):
            return []
        return [int(value.removesuffix(".0")) for value in filter(_INTEGER.fullmatch, self.values)]

    @functools.cached_property
    def can_hold_ids(self) -> bool:
        """False for an index, a column named like a measure, dates, arrows such as "->", and an empty column."""
        if self.name is not None and (is_index_name(self.name) or is_measure_name(self.name)):
            return False
        if not self.values:
            return True
        return not self._is_mostly_matching(_DATE) and not all(map(_SYMBOLS.fullmatch, self.distinct))

    @functools.cached_property
    def is_measure(self) -> bool:
        """Whether the values are fractions or Unix times."""
        return self._is_mostly_matching(_UNIX_TIME if self.integers else _FRACTION)

    @property
    def is_category(self) -> bool:
        """Whether a few values repeat throughout, as those of a relation or a rating do."""
        max_count = MAX_CATEGORY_COUNT if len(self.values) >= MIN_LONG_ROW_COUNT else 1
        return 0 < len(self.distinct) <= max_count < len(self.values)

    @property
    def is_sorted_key(self) -> bool:
        """Whether a long column is strictly increasing, as the key of a transaction is."""
        is_unique = len(self.distinct) == len(self.values) >= MIN_LONG_ROW_COUNT
        return is_unique and self.values == sorted(self.values, key=lambda value: (len(value), value))

    @functools.cached_property
    def is_row_number(self) -> bool:
        """Whether the values start at 0 or 1 and increase, at first mostly by 1."""
        steps = [after - before for before, after in itertools.pairwise(self.integers)]
        if not steps or self.integers[0] not in (0, 1) or min(steps) <= 0:
            return False
        first_steps = steps[:_CHECKED_STEP_COUNT]
        return 2 * first_steps.count(1) > len(first_steps)


@dataclasses.dataclass
class TableEvidence:
    """The header of a table and a sample of its rows. Each column's evidence is built once, at first use.

    Attributes:
        names: the column names, or `None` if there is no header.
        column_count: the number of columns.
        stored_column_count: the columns from this position on come from the names of Hive partition directories.
        index_position: the column of a data frame's index, if there is one.
        read_sample: returns the sampled rows. It is not called if the names decide.
    """

    names: Sequence[str] | None
    column_count: int
    stored_column_count: int
    index_position: int | None
    read_sample: Callable[[], Sequence[Row]]
    _columns: dict[int, ColumnEvidence] = dataclasses.field(default_factory=dict, init=False)

    @functools.cached_property
    def rows(self) -> Sequence[Row]:
        return self.read_sample()

    def get_column(self, position: int) -> ColumnEvidence:
        if position not in self._columns:
            name = self.names[position] if self.names else None
            self._columns[position] = ColumnEvidence(self.rows, position, name)
        return self._columns[position]


def measure_overlap(first: ColumnEvidence, second: ColumnEvidence) -> float:
    """Return the intersection over the union: of the ranges of two integer columns, or else of the distinct values."""
    if first.integers and second.integers and min(len(first.distinct), len(second.distinct)) > MAX_CATEGORY_COUNT:
        lowest, inner_low = sorted([min(first.integers), min(second.integers)])
        inner_high, highest = sorted([max(first.integers), max(second.integers)])
        return max(inner_high - inner_low + 1, 0) / (highest - lowest + 1)
    return len(first.distinct & second.distinct) / max(len(first.distinct | second.distinct), 1)


def is_one_to_one(first: ColumnEvidence, second: ColumnEvidence) -> bool:
    """Return whether each column determines the other although values repeat, as an id and its name do."""
    pair_count = len(set(zip(first.values, second.values, strict=False)))
    row_count = len(first.values)
    has_repeats = row_count >= MIN_LONG_ROW_COUNT and pair_count < _MAX_DISTINCT_PAIR_FRACTION * row_count
    return has_repeats and pair_count == len(first.distinct) == len(second.distinct)


def find_numeric_columns(rows: Sequence[Row], column_count: int) -> list[int]:
    """Return the positions of the numeric columns among the first `column_count`."""
    return [position for position in range(column_count) if ColumnEvidence(rows, position).is_numeric]
