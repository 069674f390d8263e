"""Count the lines in a block of delimited text, and normalize them for the CSV parser."""

from fastgraph.kernels.csr.arrays import as_unsigned
from fastgraph.kernels.jit import Array, Out, inline_kernel, kernel
from fastgraph.kernels.simd import BYTE_LANES, count_bits, load_until

_TAB, _LF, _CR, _SPACE, _QUOTE, _PERCENT, _BRACE = b'\t\n\r "%{'
_DICT_SECOND_BYTES = tuple(b"'}")
_FILLER = ord("a")
"""An ordinary byte, which fills a vector past the end of the data."""

# The indices in the `report` of `normalize_records`.
BLANK_LINE_COUNT = 0
COMMENT_LINE_COUNT = 1
ERROR_CODE = 2
STOP_LINE = 3
"""The line of the record that has an error, or else the line count."""
FIELD_COUNT = 4
"""The field count of the record that has an error."""
STOP_OFFSET = 5
"""The offset of `STOP_LINE` in the data."""
REPORT_SIZE = 6

# The values of `report[ERROR_CODE]`, which stays 0 without an error.
FIELD_COUNT_MISMATCH = 1
UNCLOSED_QUOTE = 2
AMBIGUOUS_COMMENT = 3


@kernel
def count_lines(data: Array, separator: int) -> tuple[int, int]:
    """Return the line count of int8 `data`, and the count of bytes that may need `normalize_records`, in O(bytes).

    Those are the ASCII bytes up to "%" other than line ends and `separator`: padding, quotes and comment markers.
    """
    line_count = 0
    special_count = 0
    for start in range(0, len(data), len(BYTE_LANES)):
        block = load_until(data, start, len(data), _FILLER, BYTE_LANES)
        is_line_feed = block == _LF
        is_carriage_return = block == _CR
        precedes_line_feed = load_until(data, start + 1, len(data), _FILLER, BYTE_LANES) == _LF
        line_count += count_bits(is_line_feed | (is_carriage_return & ~precedes_line_feed))
        is_delimiter = is_line_feed | is_carriage_return | (block == separator)
        special_count += count_bits((block < _PERCENT + 1) & (block >= 0) & ~is_delimiter)
    return line_count, special_count


@inline_kernel
def _is_padding(byte: int, separator: int) -> bool:
    return (byte == _SPACE or byte == _TAB) and (byte != separator or separator == _SPACE)


@inline_kernel
def _is_line_end(byte: int) -> bool:
    return byte == _LF or byte == _CR


@inline_kernel
def _skip_padding(data: Array, offset: int, separator: int) -> int:
    while _is_padding(data[as_unsigned(offset)], separator):
        offset += 1
    return offset


@inline_kernel
def _copy_field(
    data: Array, offset: int, separator: int, use_quotes: bool, output: Out, output_size: int
) -> tuple[int, int, int]:
    """Append the field at `offset` to `output`, without its trailing padding.

    Return the offset after the field (-1 if a quote is not closed), the new `output_size`, and the number of line
    feeds inside quotes.
    """
    quoted_line_count = 0
    if use_quotes and data[as_unsigned(offset)] == _QUOTE:
        is_inside_quotes = False
        field_start = offset
        while is_inside_quotes or data[as_unsigned(offset)] == _QUOTE:
            is_inside_quotes ^= data[as_unsigned(offset)] == _QUOTE
            output[as_unsigned(output_size)] = data[as_unsigned(offset)]
            offset += 1
            output_size += 1
            if offset == len(data):
                return -1, output_size, 0
            quoted_line_count += is_inside_quotes and data[as_unsigned(offset)] == _LF
        is_empty = offset - field_start == 2
        output_size -= 2 * is_empty  # Remove its two quotes.

    # NetworkX ends a line with a dict of attributes, which is one field even if it contains spaces.
    is_dict = (
        separator == _SPACE
        and data[as_unsigned(offset)] == _BRACE
        and data[as_unsigned(offset + 1)] in _DICT_SECOND_BYTES
    )
    trimmed_size = output_size
    while not _is_line_end(data[as_unsigned(offset)]):
        byte = data[as_unsigned(offset)]
        is_padding = _is_padding(byte, separator)
        if (byte == separator or (is_padding and separator == _SPACE)) and not is_dict:
            break
        output[as_unsigned(output_size)] = ord("_") if is_padding and is_dict else byte
        offset += 1
        output_size += 1
        trimmed_size = trimmed_size if is_padding else output_size
    return offset, trimmed_size, quoted_line_count


@kernel
def normalize_records(
    data: Array,
    separator: int,
    min_field_count: int,
    column_count: int,
    comment_markers: Array,
    are_markers_explicit: bool,
    use_quotes: bool,
    output: Out,
    record_lines: Out,
    report: Out,
) -> tuple[int, int]:
    """Write the lines of `data` to `output` as records of exactly `column_count` trimmed fields, in O(bytes).

    `data` must end with a line end, and `report` must be zeroed. A space as `separator` means any run of spaces and
    tabs. A record needs `min_field_count` fields, and any past `column_count` must be empty. Blank lines are skipped,
    and so are lines that start with one of `comment_markers`. Unless `are_markers_explicit`, a comment that is also a
    valid record is an error.

    Stop at the first error, and return the number of bytes and of records written. `record_lines` receives the line
    on which each record starts.
    """
    offset = 0
    output_size = 0
    record_count = 0
    line = 0
    while offset < len(data):
        report[STOP_OFFSET] = offset
        report[STOP_LINE] = line
        offset = _skip_padding(data, offset, separator)
        record_start = output_size

        has_marker = False
        is_certain_comment = False
        for marker in comment_markers:
            if data[as_unsigned(offset)] == marker:
                has_marker = True
                next_byte = data[as_unsigned(offset + 1)]
                is_certain_comment = are_markers_explicit or next_byte <= _SPACE or next_byte == marker

        field_count = 0
        used_field_count = 0  # Up to the last field that is not empty.
        while True:
            needs_separator = 0 < field_count < column_count
            output_size += needs_separator
            if needs_separator:
                output[as_unsigned(output_size - 1)] = separator
            field_start = output_size
            offset, output_size, quoted_line_count = _copy_field(
                data, offset, separator, use_quotes and not has_marker, output, output_size
            )
            if offset < 0:
                report[ERROR_CODE] = UNCLOSED_QUOTE
                return record_start, record_count
            field_count += 1
            line += quoted_line_count
            used_field_count = field_count if output_size > field_start else used_field_count
            if separator == _SPACE:
                offset = _skip_padding(data, offset, separator)
            if _is_line_end(data[as_unsigned(offset)]):
                break
            offset = _skip_padding(data, offset + (separator != _SPACE), separator)

        is_valid = field_count >= min_field_count and used_field_count <= column_count
        if not used_field_count or (has_marker and (is_certain_comment or not is_valid)):
            report[COMMENT_LINE_COUNT if used_field_count else BLANK_LINE_COUNT] += 1
            output_size = record_start
        elif has_marker or not is_valid:
            report[ERROR_CODE] = AMBIGUOUS_COMMENT if has_marker else FIELD_COUNT_MISMATCH
            report[FIELD_COUNT] = field_count
            return record_start, record_count
        else:
            for _ in range(field_count, column_count):
                output[as_unsigned(output_size)] = separator
                output_size += 1
            output[as_unsigned(output_size)] = _LF
            output_size += 1
            record_lines[as_unsigned(record_count)] = report[STOP_LINE]
            record_count += 1

        is_crlf = data[as_unsigned(offset)] == _CR and offset + 1 < len(data) and data[as_unsigned(offset + 1)] == _LF
        offset += 1 + is_crlf
        line += 1
    report[STOP_OFFSET] = offset
    report[STOP_LINE] = line
    return output_size, record_count
