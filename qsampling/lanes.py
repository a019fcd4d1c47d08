"""Vectors of 32 numbers for numba kernels.

numba vectorises loops, but it cannot keep a running sum of table rows in registers or pack comparisons into bits.
These types are plain LLVM vectors, which LLVM maps onto whatever the processor has (SSE, AVX2, AVX-512, NEON).
Nothing here checks bounds: arrays are contiguous, and callers keep within them.
"""

# The functions below run inside numba's compiler, whose objects have no useful static types.
# ruff: noqa: ANN001, ANN201, ANN202
# pyright: reportArgumentType=false, reportCallIssue=false, reportOptionalMemberAccess=false

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, overload, register_model

LANES = 32
_INT = ir.IntType(32)
intrinsic: Any = _intrinsic  # numba's own annotation keeps the first parameter, which callers do not pass


class Lanes(types.Type):
    """The numba type of `LANES` float32 or uint32 values."""

    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager, lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _address(context, builder, signature, arguments):
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(
        builder.gep(array.data, [index]), context.get_value_type(Lanes(array_type.dtype)).as_pointer()
    )


def _spread(context, builder, value, value_type, lanes):
    """`value` as a vector: itself if it is one, or else a copy of it in every lane."""
    if isinstance(value_type, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(lanes), None)
    first = builder.insert_element(empty, context.cast(builder, value, value_type, lanes.dtype), _INT(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT, LANES), None))


def _mask(context, builder, count):
    counts = _spread(context, builder, count, types.uint32, Lanes(types.uint32))
    return builder.icmp_signed("<", ir.Constant(counts.type, list(range(LANES))), counts)


def _call(builder, name, result_type, operands):
    function_type = ir.FunctionType(result_type, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), operands)


@intrinsic
def load(_, array, index):
    """The vector at a flat index."""
    return Lanes(array.dtype)(array, index), lambda *call: call[1].load(_address(*call), align=4)


@intrinsic
def store(_, array, index, vector):
    """Writes a vector at a flat index."""

    def generate(context, builder, signature, arguments):
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, index, vector), generate


@intrinsic
def load_first(_, array, index, count):
    """Up to `count` floats at a flat index, followed by zeros. Nothing past them is touched."""

    def generate(context, builder, signature, arguments):
        zeros = ir.Constant(context.get_value_type(signature.return_type), None)
        operands = [
            _address(context, builder, signature, arguments),
            _INT(4),
            _mask(context, builder, arguments[2]),
            zeros,
        ]
        return _call(builder, f"llvm.masked.load.v{LANES}f32.p0", zeros.type, operands)

    return Lanes(types.float32)(array, index, types.uint32), generate


@intrinsic
def store_first(_, array, index, count, vector):
    """Writes up to `count` floats at a flat index."""

    def generate(context, builder, signature, arguments):
        address = _address(context, builder, signature, arguments)
        with builder.if_else(builder.icmp_signed(">=", arguments[2], _INT(LANES))) as (whole, part):
            with whole:  # some processors are slow at masked stores
                builder.store(arguments[3], address, align=4)
            with part:
                operands = [arguments[3], address, _INT(4), _mask(context, builder, arguments[2])]
                _call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), operands)

    return types.void(array, index, types.uint32, vector), generate


@intrinsic
def prefetch(_, array, index):
    """Asks for a cache line that will be read soon. Any index is safe."""

    def generate(context, builder, signature, arguments):
        address = builder.bitcast(_address(context, builder, signature, arguments), ir.IntType(8).as_pointer())
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, _INT(0), _INT(2), _INT(1)])  # read, level 2, data

    return types.void(array, index), generate


@intrinsic
def signed_floats(_, vector):
    """Words read as signed integers, and converted to floats."""

    def generate(context, builder, signature, arguments):
        return builder.sitofp(arguments[0], context.get_value_type(signature.return_type))

    return Lanes(types.float32)(vector), generate


@intrinsic
def at_most(_, vector, limit):
    """Floats, each capped at a number."""

    def generate(context, builder, signature, arguments):
        cap = _spread(context, builder, arguments[1], limit, vector)
        return builder.select(builder.fcmp_ordered("<", arguments[0], cap), arguments[0], cap)

    return vector(vector, limit), generate


@intrinsic
def bits_below(_, first, second):
    """A word whose bit i says whether `first[i] < second[i]`."""

    def generate(context, builder, signature, arguments):
        return builder.bitcast(builder.fcmp_ordered("<", *arguments), ir.IntType(LANES))

    return types.uint32(first, second), generate


@intrinsic
def unpack_bits(_, word):
    """The bits of a uint32 as floats of 0 and 1."""

    def generate(context, builder, signature, arguments):
        bits = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), LANES))
        return builder.uitofp(bits, context.get_value_type(signature.return_type))

    return Lanes(types.float32)(types.uint32), generate


def _define(operation, on_words: str, on_floats: str | None = None) -> None:
    """Makes `operation` work between a vector and, on its right, a vector or a number."""

    @intrinsic
    def apply(_, first, second):
        def generate(context, builder, signature, arguments):
            operands = arguments[0], _spread(context, builder, arguments[1], second, first)
            if first.dtype == types.float32:
                return getattr(builder, on_floats)(*operands, flags=["contract"])  # allows fused multiply-add
            return getattr(builder, on_words)(*operands)

        return first(first, second), generate

    @overload(operation)
    def _(first, second):
        return (lambda first, second: apply(first, second)) if isinstance(first, Lanes) else None


_define(operator.add, "add", "fadd")
_define(operator.mul, "mul", "fmul")
_define(operator.xor, "xor")
_define(operator.rshift, "lshr")
