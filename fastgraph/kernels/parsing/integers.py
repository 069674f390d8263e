"""Parse integer ids from text, eight digits at a time.

Only the canonical form is accepted, so that an id is written back unchanged: "007", "+7", "-0" and "7.0" are rejected.
"""

import numpy as np

from fastgraph.kernels.csr.arrays import as_unsigned
from fastgraph.kernels.ids.strings import load_first_word
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel
from fastgraph.kernels.simd import BYTE_LANES, find_lowest_bit, load_until, load_word

WORD_BYTES = 8
_MAX_INT64_DIGITS = 19
_LF, _CR, _QUOTE = b'\n\r"'
_ASCII_ZEROS = np.uint64(0x3030303030303030)
_SIXES = np.uint64(0x0606060606060606)
_HIGH_NIBBLES = np.uint64(0xF0F0F0F0F0F0F0F0)
_EVEN_BYTES = np.uint64(0x00FF00FF00FF00FF)
_EVEN_BYTE_PAIRS = np.uint64(0x0000FFFF0000FFFF)


@inline_kernel
def parse_digits(word: np.uint64, size: int) -> tuple[np.uint64, np.uint64]:
    """Return the decimal value of the first `size` bytes of `word`, and bits that are set if one is not a digit.

    `size` is 1 to 8. The cost is three multiplications, without a branch.
    """
    digits = (word ^ _ASCII_ZEROS) << np.uint64((64 - 8 * size) & 63)
    # A byte above 9 has a high nibble, at the latest after 6 is added.
    invalid_bits = (digits | (digits + _SIXES)) & _HIGH_NIBBLES
    # Each multiplication joins adjacent groups of digits.
    two_digit_groups = (digits * np.uint64(10 << 8 | 1) >> np.uint64(8)) & _EVEN_BYTES
    four_digit_groups = (two_digit_groups * np.uint64(100 << 16 | 1) >> np.uint64(16)) & _EVEN_BYTE_PAIRS
    value = four_digit_groups * np.uint64(10000 << 32 | 1) >> np.uint64(32)
    return value, invalid_bits


@kernel
def parse_integers(offsets: Array, data: Array, values: Out) -> bool:
    """Parse the Arrow strings in `offsets` and uint8 `data` into `values`, in O(bytes).

    Return False unless each is a canonical integer that fits the type of `values`.
    """
    for row in range(len(values)):
        start = offsets[row] + 0  # Adding 0 widens int32 to int64.
        stop = offsets[row + 1] + 0

        # The common case: a positive integer within one word.
        if (as_unsigned(stop - start - 1) < WORD_BYTES) & (start + WORD_BYTES <= len(data)):
            value, invalid_bits = parse_digits(load_word(data, start), stop - start)
            if (invalid_bits == 0) & (data[as_unsigned(start)] != ord("0")):
                values[row] = value
                continue

        is_negative = start < stop and data[as_unsigned(start)] == ord("-")
        start += is_negative
        if not 0 < stop - start <= _MAX_INT64_DIGITS:
            return False
        if data[as_unsigned(start)] == ord("0") and (is_negative or stop - start > 1):
            return False
        value = np.uint64(0)
        group_size = (stop - start - 1) % WORD_BYTES + 1  # Only the first group may be short.
        while start < stop:
            group_value, invalid_bits = parse_digits(load_first_word(data, start, stop), group_size)
            if invalid_bits:
                return False
            value = value * np.uint64(10**WORD_BYTES) + group_value
            start += group_size
            group_size = WORD_BYTES
        overflow_bits = value >> np.uint64(8 * values.itemsize - 1)
        if overflow_bits:
            return False
        values[row] = -np.int64(value) if is_negative else np.int64(value)
    return True


@kernel
def parse_integer_rows(data: Array, separator: int, output_rows: Array, values: Out) -> bool:
    """Parse lines without padding directly into integers, as most large edge lists allow, in one pass over `data`.

    Field `f` of line `i` goes to `values[output_rows[f], i]`, and is skipped if `output_rows[f]` is negative. Return
    False unless the lines fill `values`, each has every field, none has a quote, and each selected field is a
    canonical integer of up to 8 digits.
    """
    line = 0
    field = 0
    start = 0
    for block_start in range(0, len(data), len(BYTE_LANES)):
        block = load_until(data, block_start, len(data), 0, BYTE_LANES)
        delimiters = (block == _LF) | (block == separator)
        if block == _QUOTE:
            return False
        while delimiters:
            stop = block_start + find_lowest_bit(delimiters)
            delimiters &= delimiters - 1
            is_last_field = field == len(output_rows) - 1
            has_carriage_return = data[as_unsigned(max(stop - 1, 0))] == _CR
            size = stop - start - has_carriage_return
            is_line_end = data[as_unsigned(stop)] == _LF
            is_invalid = (size < 1) | (is_line_end != is_last_field) | (line == values.shape[1])
            output_row = output_rows[as_unsigned(field)]
            if output_row >= 0 and not is_invalid:
                word = load_word(data, start) if start + WORD_BYTES <= len(data) else load_first_word(data, start, stop)
                value, invalid_bits = parse_digits(word, size)
                values[as_unsigned(output_row), as_unsigned(line)] = value
                has_leading_zero = (data[as_unsigned(start)] == ord("0")) & (size > 1)
                is_invalid = (invalid_bits != 0) | (size > WORD_BYTES) | has_leading_zero
            if is_invalid:
                return False
            line += is_last_field
            field = 0 if is_last_field else field + 1
            start = stop + 1
    return line == values.shape[1] and start == len(data)
