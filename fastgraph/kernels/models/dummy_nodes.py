"""Add a dummy node for each edge, adjacent to both of its endpoints, without sorting.

The dummy nodes are numbered after the original nodes, in the order of the edges, so appending them to a row keeps
the row sorted.
"""

from fastgraph.kernels.csr.arrays import Csr, as_unsigned, get_row_bounds
from fastgraph.kernels.jit import Array, Out, kernel


@kernel
def fill_rows_with_dummies(csr: Csr, source: Array, target: Array, cursors: Out, indices: Out) -> None:
    """Write the CSR `indices` of the graph that has the edges of `csr` and a dummy node for each of them.

    `source` and `target` must list each edge of `csr` once. `cursors` holds the offset of each output row, and is
    overwritten. The cost is O(nodes + edges).
    """
    node_count = len(csr.indptr) - 1 - csr.incoming
    incoming = node_count + len(source) if csr.incoming else 0
    for row in range(len(csr.indptr) - 1):
        output_row = row if row < node_count else row + len(source)
        row_start, row_stop = get_row_bounds(csr, row)
        entry_shift = cursors[output_row] - row_start
        for entry in range(row_start, row_stop):
            indices[as_unsigned(entry + entry_shift)] = csr.indices[as_unsigned(entry)]
        cursors[output_row] = row_stop + entry_shift
    for edge in range(len(source)):
        # Adding 0 widens to int64. Numba iterates only over a tuple whose items have one type.
        tail = source[edge] + 0
        head = target[edge] + 0
        dummy = node_count + edge
        if not incoming:
            # Both endpoints go into one row of the dummy node, `head` first, so `head` must be the smaller.
            tail, head = max(tail, head), min(tail, head)
        for row, column in ((tail, dummy), (head + incoming, dummy), (dummy, head), (dummy + incoming, tail)):
            cursor = cursors[as_unsigned(row)]
            cursors[as_unsigned(row)] = cursor + 1
            indices[as_unsigned(cursor)] = column
