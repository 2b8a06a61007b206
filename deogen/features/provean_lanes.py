"""Sixteen int32 side by side, for numba kernels. LLVM maps them to whatever SIMD the CPU has.

numba vectorises plain loops, but not the running maximum that a row of an alignment needs.
Its cache does not watch this file: after a change, delete `__pycache__`.
"""

# mypy: allow-untyped-defs
import operator
from collections.abc import Callable, Iterable

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.IntType(32), LANES)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager, numba_type):
        super().__init__(manager, numba_type, _VECTOR)


_lanes = _Lanes()


def _address(context, builder, signature, arguments):
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = [
        context.cast(builder, value, value_type, types.intp)
        for value, value_type in zip(
            cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True
        )
    ]
    first = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(
        first, ir.VectorType(ir.IntType(array_type.dtype.bitwidth), LANES).as_pointer()
    )


@intrinsic
def load(_typing, array, index):
    """The lanes that start at an index tuple of an int8 or int32 array. Bounds are not checked."""

    def emit(context, builder, signature, arguments):
        values = builder.load(_address(context, builder, signature, arguments), align=1)
        return builder.sext(values, _VECTOR)

    return _lanes(array, index), emit


@intrinsic
def store(_typing, array, index, _values):
    def emit(context, builder, signature, arguments):
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, index, _lanes), emit


def _shuffle(builder, first, second, order: Iterable[int]):
    return builder.shuffle_vector(first, second, ir.Constant(_VECTOR, list(order)))


@intrinsic
def repeated(_typing, _number):
    def emit(_context, builder, _signature, arguments):
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return _shuffle(builder, first, first, [0] * LANES)

    return _lanes(types.int32), emit


def _unary(emit: Callable) -> Callable:
    @intrinsic
    def apply(_typing, _values):
        return _lanes(_lanes), lambda _context, builder, _signature, values: emit(builder, *values)

    return apply


def _binary(emit: Callable) -> Callable:
    @intrinsic
    def apply(_typing, _first, _second):
        signature = _lanes(_lanes, _lanes)
        return signature, lambda _context, builder, _signature, values: emit(builder, *values)

    return apply


def _maximum(builder, first, second):
    return builder.select(builder.icmp_signed(">", first, second), first, second)


def _running_maximum(builder, values):
    for step in (1, 2, 4, 8):
        ends_of_left_halves = [
            lane // step * step - 1 if lane & step else lane for lane in range(LANES)
        ]
        values = _maximum(builder, values, _shuffle(builder, values, values, ends_of_left_halves))
    return values


def _overload_operator(symbol: Callable, emit: Callable) -> None:
    apply = _binary(emit)

    @overload(symbol)
    def _(first, second):
        return (lambda first, second: apply(first, second)) if first == second == _lanes else None


maximum = _binary(_maximum)
running_maximum = _unary(_running_maximum)
last_repeated = _unary(lambda builder, x: _shuffle(builder, x, x, [LANES - 1] * LANES))
mirrored = _unary(lambda builder, x: _shuffle(builder, x, x, reversed(range(LANES))))
# The last lane of the first argument, then all but the last of the second.
shifted = _binary(lambda builder, x, y: _shuffle(builder, x, y, range(LANES - 1, 2 * LANES - 1)))
_overload_operator(operator.add, ir.IRBuilder.add)
_overload_operator(operator.sub, ir.IRBuilder.sub)
_overload_operator(operator.mul, ir.IRBuilder.mul)
