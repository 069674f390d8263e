import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fastgraph.kernels.parsing.integers import parse_integer_rows

VALID_FIELDS = st.integers(0, 8).flatmap(lambda digits: st.integers(0, 10**digits - 1)).map(str)
INVALID_FIELDS = st.sampled_from(
    ["", "00", "07", "-1", "+1", "1.0", "1e3", "x", "1:", "/", "123456789", '"1,2"', "1,2", "é"]
)


@settings(max_examples=300)
@given(st.data(), st.integers(1, 4), st.integers(1, 30), st.sampled_from(["\n", "\r\n"]))
def test_parse_integer_rows_parses_exactly_or_returns_false(data, column_count, row_count, line_end):
    any_row = st.lists(VALID_FIELDS, min_size=column_count, max_size=column_count)
    any_position = st.integers(0, column_count - 1)
    rows = data.draw(st.lists(any_row, min_size=row_count, max_size=row_count))
    if data.draw(st.booleans()):
        modified_row = data.draw(st.sampled_from(rows))
        modified_row[data.draw(any_position)] = data.draw(INVALID_FIELDS)
    positions = data.draw(st.lists(any_position, min_size=1, max_size=2, unique=True))
    output_rows = np.full(column_count, -1)
    output_rows[positions] = range(len(positions))
    values = np.empty((len(positions), row_count), np.int32)
    text = "".join(",".join(row) + line_end for row in rows)

    is_parsed = parse_integer_rows(np.frombuffer(text.encode(), np.uint8), ord(","), output_rows, values)

    is_well_formed = all(field and "," not in field for row in rows for field in row)
    has_integers = all(re.fullmatch(r"0|[1-9]\d{0,7}", row[position]) for row in rows for position in positions)
    assert is_parsed == (is_well_formed and has_integers)
    if is_parsed:
        assert values.tolist() == [[int(row[position]) for row in rows] for position in positions]
