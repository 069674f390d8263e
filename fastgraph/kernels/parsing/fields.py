"""Split blocks of plain delimited text into Arrow string columns. The text has no quotes, padding or comments."""

from fastgraph.kernels.csr.arrays import as_unsigned
from fastgraph.kernels.ids.strings import load_first_word
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel
from fastgraph.kernels.parsing.integers import WORD_BYTES, parse_digits
from fastgraph.kernels.simd import BYTE_LANES, find_lowest_bit, load_until, load_vector, load_word, store_vector

_LF, _CR = b"\n\r"
_COPY_LANES = (0,) * 32
TEXT_PADDING = len(_COPY_LANES)
"""`copy_fields` may write this many bytes past the end of its text."""


@kernel
def locate_fields(data: Array, separator: int, field_ends: Out, column_sizes: Out) -> bool:
    """Record the offset of the delimiter after each field, row by row, and add up each column's bytes.

    `data` is int8. Return False unless it fills `field_ends` with rows of exactly `len(column_sizes)` fields.
    The cost is O(bytes).
    """
    field_index = 0
    column = 0
    start = 0
    for block_start in range(0, len(data), len(BYTE_LANES)):
        block = load_until(data, block_start, len(data), 0, BYTE_LANES)
        delimiters = (block == _LF) | (block == separator)
        while delimiters:
            end = block_start + find_lowest_bit(delimiters)
            delimiters &= delimiters - 1
            is_last_column = column == len(column_sizes) - 1
            is_line_end = data[as_unsigned(end)] == _LF
            if (is_line_end != is_last_column) | (field_index == len(field_ends)):
                return False
            field_ends[as_unsigned(field_index)] = end
            column_sizes[as_unsigned(column)] += end - start
            field_index += 1
            column = 0 if is_last_column else column + 1
            start = end + 1
    return field_index == len(field_ends) and start == len(data)


@inline_kernel
def _get_field_bounds(data: Array, field_ends: Array, field_index: int) -> tuple[int, int]:
    """Return the start and end of a field, without a final carriage return."""
    start = field_ends[as_unsigned(field_index - 1)] + 1 if field_index else 0
    end = field_ends[as_unsigned(field_index)] + 0  # Adding 0 widens int32 to int64.
    has_carriage_return = end > start and data[as_unsigned(end - 1)] == _CR
    return start, end - has_carriage_return


@kernel
def parse_integer_fields(data: Array, field_ends: Array, column: int, column_count: int, values: Out) -> bool:
    """Parse the fields of `column` in uint8 `data`, in O(rows). `field_ends` is from `locate_fields`.

    Return False unless each is a canonical integer of up to 8 digits.
    """
    for row in range(len(values)):
        start, end = _get_field_bounds(data, field_ends, row * column_count + column)
        size = end - start
        word = load_word(data, start) if start + WORD_BYTES <= len(data) else load_first_word(data, start, end)
        value, invalid_bits = parse_digits(word, size)
        values[as_unsigned(row)] = value
        has_leading_zero = (data[as_unsigned(start)] == ord("0")) & (size > 1)
        if (invalid_bits != 0) | (size < 1) | (size > WORD_BYTES) | has_leading_zero:
            return False
    return True


@kernel
def copy_fields(data: Array, field_ends: Array, column: int, column_count: int, offsets: Out, text: Out) -> bool:
    """Copy the fields of `column` into the Arrow buffers `offsets` and `text`, in O(bytes of the column).

    `field_ends` is from `locate_fields`, and `text` has `TEXT_PADDING` spare bytes. Return False at an empty field.
    """
    size = 0
    offsets[0] = 0
    for row in range(len(offsets) - 1):
        start, end = _get_field_bounds(data, field_ends, row * column_count + column)
        if end == start:
            return False
        if end - start <= len(_COPY_LANES) and start + len(_COPY_LANES) <= len(data):
            store_vector(text, size, load_vector(data, start, _COPY_LANES))
        else:
            for offset in range(start, end, len(_COPY_LANES)):
                store_vector(text, size + offset - start, load_until(data, offset, len(data), 0, _COPY_LANES))
        size += end - start
        offsets[as_unsigned(row + 1)] = size
    return True
