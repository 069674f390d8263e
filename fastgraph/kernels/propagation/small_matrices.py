"""Products of the vectors of `kernels/simd.py` with a square, C-contiguous matrix of the same width."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from fastgraph.kernels.simd import call_llvm, get_type_suffix, shuffle_lanes


def _get_row_pointers(context: Any, builder: ir.IRBuilder, array_type: Any, array: Any, vector: Any) -> list[Any]:
    """Return a pointer to each row of `array`, typed as a pointer to `vector`."""
    data = context.make_array(array_type)(context, builder, array).data
    first_row = builder.bitcast(data, vector.type.as_pointer())
    return [builder.gep(first_row, [ir.IntType(64)(row)]) for row in range(vector.type.count)]


def _emit_multiply_add(builder: ir.IRBuilder, total: Any, row: Any, factors: Any, lane: int) -> Any:
    """Emit `total + row * factors[lane]`."""
    factor = shuffle_lanes(builder, factors, [lane] * row.type.count)
    return call_llvm(builder, f"llvm.fmuladd.{get_type_suffix(row.type)}", row.type, row, factor, total)


@intrinsic
def multiply_vector_matrix(typing_context: Any, vector: Any, matrix: Any) -> Any:
    """Return `vector @ matrix`. Both must have the same dtype."""

    def emit_code(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        factors, array = arguments
        totals = [factors.type(None)] * 2  # Two accumulators halve the length of the dependency chain.
        for lane, row_pointer in enumerate(_get_row_pointers(context, builder, matrix, array, factors)):
            row = builder.load(row_pointer, align=1)
            totals[lane % 2] = _emit_multiply_add(builder, totals[lane % 2], row, factors, lane)
        return builder.fadd(*totals)

    return vector(vector, matrix), emit_code


@intrinsic
def add_outer_product(typing_context: Any, matrix: Any, left: Any, right: Any) -> Any:
    """Compute `matrix += outer(left, right)`. All three must have the same dtype."""

    def emit_code(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        array, left_vector, right_vector = arguments
        for lane, row_pointer in enumerate(_get_row_pointers(context, builder, matrix, array, left_vector)):
            row = builder.load(row_pointer, align=1)
            builder.store(_emit_multiply_add(builder, row, right_vector, left_vector, lane), row_pointer, align=1)

    return types.void(matrix, left, right), emit_code
