"""Comparing and adding a bundle's rows at once, in numba kernels. LLVM picks the CPU's SIMD.

numba's cache does not watch this file: after a change, delete `__pycache__`.
"""
# mypy: allow-untyped-defs

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

LANES = 24  # the 19 changes of a position, rounded up to whole vectors

_FLOATS, _DOUBLES = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.DoubleType(), LANES)
_MASK = ir.IntType(LANES)


def _address(context, builder, signature, arguments, vector):
    """Of bundle `arguments[1]` in a C-contiguous array whose last axis is the lanes."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    first = builder.gep(data, [builder.mul(arguments[1], arguments[1].type(LANES))])
    return builder.bitcast(first, vector.as_pointer())


def _repeated(builder, value, vector):
    first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic
def lanes_above(_typing, array, _bundle, _threshold):
    """One bit for each lane of a float32 bundle: whether it exceeds the threshold."""

    def emit(context, builder, signature, arguments):
        values = builder.load(_address(context, builder, signature, arguments, _FLOATS), align=4)
        above = builder.fcmp_ordered(">", values, _repeated(builder, arguments[2], _FLOATS))
        return builder.zext(builder.bitcast(above, _MASK), ir.IntType(64))

    return types.uint64(array, types.uint64, types.float32), emit


@intrinsic
def add_to_lanes(_typing, array, _bundle, _bits, _amount):
    """Add to those lanes of a float64 bundle whose bit is set."""

    def emit(context, builder, signature, arguments):
        address = _address(context, builder, signature, arguments, _DOUBLES)
        before = builder.load(address, align=8)
        after = builder.fadd(before, _repeated(builder, arguments[3], _DOUBLES))
        bits = builder.trunc(arguments[2], _MASK)
        chosen = builder.bitcast(bits, ir.VectorType(ir.IntType(1), LANES))
        builder.store(builder.select(chosen, after, before), address, align=8)

    return types.void(array, types.uint64, types.uint64, types.float64), emit
