"""Read length-prefixed binary records: an 8-byte item count, followed by that many items of equal size."""

from fastgraph.kernels.csr.arrays import as_unsigned
from fastgraph.kernels.jit import Array, Out, kernel

PREFIX_BYTES = 8


@kernel
def read_record_lengths(data: Array, offset: int, item_size: int, is_big_endian: bool, lengths: Out) -> int:
    """Fill `lengths` with the item counts of the records at `offset` in uint8 `data`, in O(records).

    Return the offset after the last record, or -1 if a record extends past the end of `data`.
    """
    for record in range(len(lengths)):
        if len(data) - offset < PREFIX_BYTES:
            return -1
        length = 0
        for index in range(PREFIX_BYTES):
            byte_index = index if is_big_endian else PREFIX_BYTES - 1 - index
            length = length << 8 | data[offset + byte_index]
        offset += PREFIX_BYTES
        if length < 0 or length > (len(data) - offset) // item_size:
            return -1
        lengths[record] = length
        offset += length * item_size
    return offset


@kernel
def copy_record_items(data: Array, offset: int, item_size: int, lengths: Array, items: Out) -> None:
    """Concatenate the records' bytes without their prefixes, in O(bytes). `lengths` is from `read_record_lengths`."""
    output_size = 0
    for length in lengths:
        record_size = length * item_size
        offset += PREFIX_BYTES
        for index in range(record_size):
            items[as_unsigned(output_size + index)] = data[as_unsigned(offset + index)]
        offset += record_size
        output_size += record_size
