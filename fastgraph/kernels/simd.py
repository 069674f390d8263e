"""SIMD vectors, prefetching and bit operations for kernels.

These intrinsics emit portable LLVM IR, which compiles to AVX-512, AVX2 or NEON, depending on the processor. A vector
has `len(lanes)` elements and supports `+`, `-`, `*` and `/`. A comparison returns a mask: an integer with a bit for
each lane. An `offset` counts elements of the flattened array.

The body of an `@intrinsic` receives Numba types, and kernels call it without the first parameter. It returns the
signature and an `emit_ir` function, which receives the LLVM values of the arguments.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

VECTOR_WIDTH = 16
"""The number of lanes in a block of node indices or scores."""
BLOCK_LANES = (0,) * VECTOR_WIDTH
"""The `lanes` argument for a vector of `VECTOR_WIDTH` elements."""
BYTE_LANES = (0,) * 64
"""The `lanes` argument for a vector of 64 bytes."""

_CACHE_LINE_BYTES = 64
_INT1 = ir.IntType(1)
_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)
_AVX2_WORD_COUNT = 8
"""The number of 32-bit words in a 256-bit register."""
_SHUFFLE_GROUP_SIZE = 4
"""The number of 32-bit lanes in 128 bits, inside which a shuffle is cheapest."""
_PREFETCH_TO_ALL_LEVELS = 3
_PREFETCH_DATA_CACHE = 1


def allocate_padded_block(row_count: int, column_count: int, dtype: type = np.float64) -> np.ndarray:
    """Return zeros for up to `VECTOR_WIDTH` columns, padded to a power of two and aligned to a cache line."""
    width = max(2, 1 << (column_count - 1).bit_length())
    buffer: np.ndarray = np.zeros(row_count * width + _CACHE_LINE_BYTES, dtype)
    offset = -buffer.ctypes.data % _CACHE_LINE_BYTES // buffer.itemsize
    return buffer[offset : offset + row_count * width].reshape(row_count, width)


class Vector(types.Type):
    """The Numba type of a vector with `count` lanes of `dtype`."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype = dtype
        self.count = count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: Vector) -> None:
        element_type = manager.lookup(vector_type.dtype).get_value_type()
        super().__init__(manager, vector_type, ir.VectorType(element_type, vector_type.count))


def call_llvm(builder: ir.IRBuilder, name: str, return_type: ir.Type, *arguments: ir.Value) -> ir.Value:
    """Emit a call to the LLVM intrinsic `name`."""
    function_type = ir.FunctionType(return_type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), arguments)


def get_type_suffix(llvm_type: ir.VectorType) -> str:
    """Return the suffix, such as "v16i32", that selects the overload of an LLVM intrinsic."""
    return f"v{llvm_type.count}{llvm_type.element.intrinsic_name}"


def shuffle_lanes(builder: ir.IRBuilder, vector: ir.Value, order: list[int]) -> ir.Value:
    """Emit a vector whose lane `i` is lane `order[i]` of `vector`."""
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(order))(order))


def _has_cpu_feature(context: Any, feature: str) -> bool:
    _, _, features = context.codegen().magic_tuple()
    return f"+{feature}" in features.split(",")


def _emit_address(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    """Emit the address of `array[offset]`, for an intrinsic whose first arguments are `array` and `offset`."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    offset = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.gep(data, [offset])


def _broadcast_scalar(builder: ir.IRBuilder, scalar: ir.Value, lane_count: int) -> ir.Value:
    undefined = ir.VectorType(scalar.type, lane_count)(ir.Undefined)
    return shuffle_lanes(builder, builder.insert_element(undefined, scalar, _INT32(0)), [0] * lane_count)


def _pack_mask(builder: ir.IRBuilder, flags: ir.Value) -> ir.Value:
    """Convert a vector of booleans to an int64 mask."""
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), _INT64)


def _unpack_mask(builder: ir.IRBuilder, mask: ir.Value, lane_count: int) -> ir.Value:
    """Convert an int64 mask to a vector of booleans."""
    return builder.bitcast(builder.trunc(mask, ir.IntType(lane_count)), ir.VectorType(_INT1, lane_count))


def _flag_lanes_before(builder: ir.IRBuilder, offset: ir.Value, stop: ir.Value, lane_count: int) -> ir.Value:
    """Emit a vector of booleans that is true where `offset + lane < stop`."""
    remaining_count = builder.trunc(builder.sub(stop, offset), _INT32)
    limits = _broadcast_scalar(builder, remaining_count, lane_count)
    return builder.icmp_signed("<", limits.type(list(range(lane_count))), limits)


def _cast_to_vector(context: Any, builder: ir.IRBuilder, value: ir.Value, from_type: Any, to_type: Vector) -> ir.Value:
    """Broadcast a scalar to every lane, or change the precision of a vector of floats."""
    if not isinstance(from_type, Vector):
        return _broadcast_scalar(builder, context.cast(builder, value, from_type, to_type.dtype), to_type.count)
    if from_type == to_type:
        return value
    convert_precision = builder.fpext if from_type.dtype.bitwidth < to_type.dtype.bitwidth else builder.fptrunc
    return convert_precision(value, context.get_value_type(to_type))


def _define_operator(function: Any, emit_operation: Callable[..., ir.Value], returns_mask: bool = False) -> None:
    """Overload the binary operator `function` for a vector on the left and a vector or scalar on the right."""

    @type_callable(function)
    def make_typer(context: Any) -> Any:
        def infer_result_type(left: Any, right: Any) -> Any:
            if isinstance(left, Vector):
                return types.int64 if returns_mask else left
            return None

        return infer_result_type

    @lower_builtin(function, Vector, types.Any)
    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        right = _cast_to_vector(context, builder, arguments[1], signature.args[1], signature.args[0])
        return emit_operation(builder, arguments[0], right)


def _define_comparison(function: Any, symbol: str) -> None:
    def emit_comparison(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
        compare = builder.icmp_signed if isinstance(left.type.element, ir.IntType) else builder.fcmp_ordered
        return _pack_mask(builder, compare(symbol, left, right))

    _define_operator(function, emit_comparison, returns_mask=True)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
_define_comparison(operator.lt, "<")
_define_comparison(operator.gt, ">")
_define_comparison(operator.ge, ">=")
_define_comparison(operator.eq, "==")


@intrinsic
def make_zero_vector(typing_context: Any, lanes: Any) -> Any:
    """Return a float64 vector of zeros."""

    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return context.get_value_type(signature.return_type)(None)

    return Vector(types.float64, len(lanes))(lanes), emit_ir


@intrinsic
def as_float64_vector(typing_context: Any, vector: Any) -> Any:
    """Convert a vector of floats to float64."""
    result_type = Vector(types.float64, vector.count)

    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return _cast_to_vector(context, builder, arguments[0], vector, result_type)

    return result_type(vector), emit_ir


@intrinsic
def load_vector(typing_context: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Return the `len(lanes)` elements that start at `offset`."""

    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        pointer_type = context.get_value_type(signature.return_type).as_pointer()
        address = builder.bitcast(_emit_address(context, builder, signature, arguments), pointer_type)
        return builder.load(address, align=1)

    return Vector(array.dtype, len(lanes))(array, offset, lanes), emit_ir


@intrinsic
def load_until(typing_context: Any, array: Any, offset: Any, stop: Any, fill_value: Any, lanes: Any) -> Any:
    """Load like `load_vector`, with `fill_value` in the lanes at or past `stop`. Nothing past the array is read."""
    vector_type = Vector(array.dtype, len(lanes))

    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        llvm_type = context.get_value_type(vector_type)
        address = builder.bitcast(_emit_address(context, builder, signature, arguments), llvm_type.as_pointer())
        fill_vector = _cast_to_vector(context, builder, arguments[3], fill_value, vector_type)

        def emit_masked_load() -> ir.Value:
            is_inside = _flag_lanes_before(builder, arguments[1], arguments[2], vector_type.count)
            name = f"llvm.masked.load.{get_type_suffix(llvm_type)}.p0"
            alignment = _INT32(1)
            return call_llvm(builder, name, llvm_type, address, alignment, is_inside, fill_vector)

        if _has_cpu_feature(context, "avx512bw" if vector_type.dtype.bitwidth < 32 else "avx"):
            return emit_masked_load()
        # On this processor a masked load costs a branch for each lane, so only the array's last block uses one.
        array_size = context.make_array(array)(context, builder, arguments[0]).nitems
        is_full_block = builder.icmp_signed("<=", builder.add(arguments[1], _INT64(vector_type.count)), array_size)
        result_slot = cgutils.alloca_once(builder, llvm_type)
        with builder.if_else(is_full_block, likely=True) as (full_block_branch, last_block_branch):
            with full_block_branch:
                is_inside = _flag_lanes_before(builder, arguments[1], arguments[2], vector_type.count)
                builder.store(builder.select(is_inside, builder.load(address, align=1), fill_vector), result_slot)
            with last_block_branch:
                builder.store(emit_masked_load(), result_slot)
        return builder.load(result_slot)

    return vector_type(array, types.int64, types.int64, fill_value, lanes), emit_ir


@intrinsic
def load_word(typing_context: Any, array: Any, offset: Any) -> Any:
    """Return the eight bytes that start at `offset`, as a little-endian uint64."""

    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        address = _emit_address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _INT64.as_pointer()), align=1)

    return types.uint64(array, offset), emit_ir


@intrinsic
def store_vector(typing_context: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write `vector` starting at `offset`, rounded to the array's dtype."""

    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        value = _cast_to_vector(context, builder, arguments[2], vector, Vector(array.dtype, vector.count))
        address = builder.bitcast(_emit_address(context, builder, signature, arguments), value.type.as_pointer())
        builder.store(value, address, align=1)

    return types.void(array, offset, vector), emit_ir


def _compress_lanes(context: Any, builder: ir.IRBuilder, vector: ir.Value, mask: ir.Value) -> ir.Value:
    """Move the lanes that `mask` selects to the front of one register. The other lanes are undefined."""
    lane_count = vector.type.count
    if _has_cpu_feature(context, "avx512vl"):
        name = f"llvm.experimental.vector.compress.{get_type_suffix(vector.type)}"
        flags = _unpack_mask(builder, mask, lane_count)
        return call_llvm(builder, name, vector.type, vector, flags, vector.type(ir.Undefined))
    # LLVM's own expansion for other processors fails an assertion. Instead, look up the order of the register's
    # 32-bit words in a table that has a row for each mask.
    lane_of_word = np.arange(lane_count).repeat(_AVX2_WORD_COUNT // lane_count)
    is_selected = (np.arange(1 << lane_count)[:, None] >> lane_of_word) & 1
    orders = cgutils.make_bytearray(np.argsort(-is_selected, kind="stable").astype(np.uint8).tobytes())
    table = context.insert_unique_const(builder.module, f"compress_orders_{lane_count}", orders)
    table_rows = builder.bitcast(table, ir.VectorType(ir.IntType(8), _AVX2_WORD_COUNT).as_pointer())
    words = builder.bitcast(vector, ir.VectorType(_INT32, _AVX2_WORD_COUNT))
    order = builder.zext(builder.load(builder.gep(table_rows, [mask]), align=1), words.type)
    if _has_cpu_feature(context, "avx2"):
        return call_llvm(builder, "llvm.x86.avx2.permd", words.type, words, order)
    compressed = words
    for lane in map(_INT32, range(_AVX2_WORD_COUNT)):
        word = builder.extract_element(words, builder.extract_element(order, lane))
        compressed = builder.insert_element(compressed, word, lane)
    return compressed


@intrinsic
def store_masked(typing_context: Any, array: Any, offset: Any, vector: Any, mask: Any) -> Any:
    """Write the lanes that `mask` selects contiguously, starting at `offset`.

    The elements after them, up to the width of `vector`, may be overwritten with arbitrary values.
    """

    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        address = _emit_address(context, builder, signature, arguments)
        register_bits = 512 if _has_cpu_feature(context, "avx512vl") else 256
        register_lane_count = min(register_bits // vector.dtype.bitwidth, vector.count)
        for first_lane in range(0, vector.count, register_lane_count):
            shifted_mask = builder.lshr(arguments[3], _INT64(first_lane))
            register_mask = builder.and_(shifted_mask, _INT64((1 << register_lane_count) - 1))
            register = shuffle_lanes(builder, arguments[2], list(range(first_lane, first_lane + register_lane_count)))
            compressed = _compress_lanes(context, builder, register, register_mask)
            builder.store(compressed, builder.bitcast(address, compressed.type.as_pointer()), align=1)
            address = builder.gep(address, [builder.ctpop(register_mask)])

    return types.void(array, offset, vector, types.int64), emit_ir


@intrinsic
def select_lanes(typing_context: Any, mask: Any, if_set: Any, if_clear: Any) -> Any:
    """Return the lanes of `if_set` where `mask` is set, and those of `if_clear` elsewhere."""

    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return builder.select(_unpack_mask(builder, arguments[0], if_set.count), arguments[1], arguments[2])

    return if_set(types.int64, if_set, if_clear), emit_ir


@intrinsic
def sum_lanes(typing_context: Any, vector: Any) -> Any:
    """Return the sum of the lanes. The two halves are added repeatedly, which fixes the order of the additions."""

    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        partial_sums = arguments[0]
        while half_count := partial_sums.type.count // 2:
            low_half = shuffle_lanes(builder, partial_sums, list(range(half_count)))
            high_half = shuffle_lanes(builder, partial_sums, list(range(half_count, 2 * half_count)))
            partial_sums = builder.fadd(low_half, high_half)
        return builder.extract_element(partial_sums, _INT32(0))

    return vector.dtype(vector), emit_ir


def _emit_minimum(builder: ir.IRBuilder, vectors: list[ir.Value]) -> ir.Value:
    """Emit the lane-wise minimum of `vectors`, as unsigned integers."""
    minimum = vectors[0]
    for vector in vectors[1:]:
        minimum = call_llvm(builder, f"llvm.umin.{get_type_suffix(vector.type)}", vector.type, minimum, vector)
    return minimum


@intrinsic
def match_lanes(typing_context: Any, values: Any, other_values: Any) -> Any:
    """Return the mask of the lanes of the integer vector `values` that equal any lane of `other_values`."""

    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        if values.count == 16 and _has_cpu_feature(context, "avx512vp2intersect"):
            return_type = ir.LiteralStructType([ir.VectorType(_INT1, 16)] * 2)
            flags_of_both = call_llvm(builder, "llvm.x86.avx512.vp2intersect.d.512", return_type, *arguments)
            return _pack_mask(builder, builder.extract_value(flags_of_both, 0))
        # Permuting one operand inside groups of four lanes and the other by whole groups compares every pair of lanes
        # with far fewer shuffles than sixteen rotations. A lane has a match if its minimum XOR is zero.
        lanes = range(values.count)
        permuted_others = [
            shuffle_lanes(builder, arguments[1], [lane ^ lane_offset for lane in lanes])
            for lane_offset in range(_SHUFFLE_GROUP_SIZE)
        ]
        min_xor = None
        for group_offset in range(0, values.count, _SHUFFLE_GROUP_SIZE):
            order = [lane ^ group_offset for lane in lanes]  # This permutation is its own inverse.
            permuted_values = shuffle_lanes(builder, arguments[0], order)
            xors = [builder.xor(permuted_values, other) for other in permuted_others]
            group_min_xor = shuffle_lanes(builder, _emit_minimum(builder, xors), order)
            min_xor = group_min_xor if min_xor is None else _emit_minimum(builder, [min_xor, group_min_xor])
        zeros = arguments[0].type(None)
        return _pack_mask(builder, builder.icmp_signed("==", min_xor, zeros))

    return types.int64(values, other_values), emit_ir


@intrinsic
def check_lane_bits(typing_context: Any, bitset: Any, bit_indices: Any) -> Any:
    """Return the mask of the lanes of `bit_indices` whose bit is set in `bitset`, an array of int32 words."""

    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        data = context.make_array(bitset)(context, builder, arguments[0]).data
        indices = arguments[1]
        lane_count = bit_indices.count
        word_indices = builder.lshr(indices, indices.type([5] * lane_count))  # index // 32
        words = indices.type(ir.Undefined)
        for lane in map(_INT32, range(lane_count)):
            address = builder.gep(data, [builder.zext(builder.extract_element(word_indices, lane), _INT64)])
            words = builder.insert_element(words, builder.load(address), lane)
        shifts = builder.and_(indices, indices.type([31] * lane_count))  # index % 32
        return _pack_mask(builder, builder.trunc(builder.lshr(words, shifts), ir.VectorType(_INT1, lane_count)))

    return types.int64(bitset, bit_indices), emit_ir


def _make_prefetch_intrinsic(for_writing: bool) -> Any:
    @intrinsic
    def prefetch_element(typing_context: Any, array: Any, offset: Any) -> Any:
        def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
            address = builder.bitcast(_emit_address(context, builder, signature, arguments), cgutils.voidptr_t)
            hints = map(_INT32, (int(for_writing), _PREFETCH_TO_ALL_LEVELS, _PREFETCH_DATA_CACHE))
            call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, *hints)

        return types.void(array, offset), emit_ir

    return prefetch_element


prefetch = _make_prefetch_intrinsic(for_writing=False)
"""`prefetch(array, offset)` starts loading an element into the CPU cache. An offset out of bounds is safe."""
prefetch_to_write = _make_prefetch_intrinsic(for_writing=True)
"""Like `prefetch`, for an element that is about to be written."""


@intrinsic
def find_lowest_bit(typing_context: Any, mask: Any) -> Any:
    """Return the index of the lowest set bit. `mask` must not be 0."""

    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), emit_ir


@intrinsic
def count_bits(typing_context: Any, mask: Any) -> Any:
    """Return the number of set bits."""

    def emit_ir(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit_ir
