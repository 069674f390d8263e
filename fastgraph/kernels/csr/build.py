"""Convert edges to CSR arrays with one radix pass.

Entries are scattered into buckets of `2**row_bits` consecutive rows, as keys that pack the low bits of the row above
the column. A bucket fits in the CPU cache, where NumPy's vectorized sort orders it. `graph.structure.build_csr` runs
these kernels in the order in which they are defined. Each is linear in its input.

In these kernels, `value + 0` widens an int32 or uint32 to int64.
"""

from fastgraph.kernels.csr.arrays import as_unsigned
from fastgraph.kernels.jit import Array, Out, kernel


@kernel
def count_buckets(source: Array, target: Array, incoming: int, row_bits: int, counts: Out) -> int:
    """Add the two entries of each edge to their buckets' `counts`. Return the number of self-loops, which have none."""
    loop_count = 0
    for edge in range(len(source)):
        if source[edge] == target[edge]:
            loop_count += 1
        else:
            counts[as_unsigned(source[edge] >> row_bits)] += 1
            counts[as_unsigned((target[edge] + incoming) >> row_bits)] += 1
    return loop_count


@kernel
def scatter_keys(
    source: Array, target: Array, incoming: int, row_bits: int, column_bits: int, cursors: Out, keys: Out
) -> None:
    """Write the two keys of each edge. `cursors[bucket]` is the bucket's next free index in `keys`, and is advanced."""
    row_mask = (1 << row_bits) - 1
    for edge in range(len(source)):
        source_node = source[edge] + 0
        target_node = target[edge] + 0
        if source_node != target_node:
            for row, column in ((source_node, target_node), (target_node + incoming, source_node)):
                bucket = as_unsigned(row >> row_bits)
                cursor = cursors[bucket]
                cursors[bucket] = cursor + 1
                keys[as_unsigned(cursor)] = (row & row_mask) << column_bits | column


@kernel
def unpack_bucket(keys: Out, column_bits: int, row_stops: Out) -> int:
    """Replace one bucket's sorted `keys`, in place, by the columns of the distinct keys, and return their count.

    For each non-empty row, `row_stops` receives the index after its last column, relative to the bucket.
    """
    distinct_count = 0
    previous_key = -1
    for index in range(len(keys)):
        key = keys[index] + 0
        keys[as_unsigned(distinct_count)] = key & ((1 << column_bits) - 1)
        distinct_count += key != previous_key
        row_stops[as_unsigned(key >> column_bits)] = distinct_count
        previous_key = key
    return distinct_count


@kernel
def finalize_offsets(row_stops: Out, first_entry: int) -> None:
    """Make one bucket's `row_stops` absolute by adding `first_entry`. An empty row, marked by 0, stops at its start."""
    stop = 0
    for row in range(len(row_stops)):
        stop = max(stop, row_stops[row])
        row_stops[row] = first_entry + stop
