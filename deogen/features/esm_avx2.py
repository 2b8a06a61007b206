"""8-bit matrix products for processors that have AVX2 but no dot-product instruction.

Libraries widen every pair of products to 32 bits, which halves their rate. Here sums stay in 16
bits for a whole block of inputs. They cannot overflow: both factors are scaled to a length whose
square fits, and no dot product exceeds the product of its vectors' lengths.
"""

# mypy does not know that numba supplies an intrinsic's first argument.
# mypy: allow-untyped-defs, disable-error-code="call-arg"
import math

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from deogen.compiled import aligned_zeros, kernel

BLOCK = 128
# A tile of the product stays in registers. One holds 8 outputs x 2 sums x 2 inputs.
ROWS, VECTORS, OUTPUTS, INPUTS = 4, 2, 8, 4
COLUMNS = VECTORS * OUTPUTS
ZERO_POINT = 128
# Rounding can lengthen the half block that goes into one sum.
LENGTH = math.sqrt(2**15 - 1) - math.sqrt(BLOCK / 2) / 2
# The instruction saturates if two weights times a byte pass 16 bits.
WEIGHT_LIMIT, INPUT_LIMIT = 64, 127

_I32 = ir.IntType(32)
_BYTES, _SHORTS = ir.VectorType(ir.IntType(8), 32), ir.VectorType(ir.IntType(16), 16)
_INTS, _FLOATS = ir.VectorType(_I32, OUTPUTS), ir.VectorType(ir.FloatType(), OUTPUTS)


class Product:
    """`rows @ weight.T + bias`, with an error of about 2% of a typical value."""

    def __init__(self, weight: NDArray[np.float32], bias: NDArray[np.float32]) -> None:
        self._outputs = len(weight)
        codes, steps = _quantised(weight, COLUMNS, WEIGHT_LIMIT)
        panels, blocks = len(codes) // COLUMNS, steps.shape[1]
        signed = (codes.astype(np.int16) - ZERO_POINT).reshape(panels, COLUMNS, blocks, -1, INPUTS)
        signed = signed.transpose(0, 2, 3, 1, 4)
        self._codes = aligned_zeros(np.int8, *signed.shape)
        self._codes[:] = signed
        # Sums start at minus what the inputs' zero point adds, and may wrap around on the way.
        totals = signed.reshape(panels, blocks, -1, 2 * COLUMNS, 2).sum((2, 4))
        self._starts = (-ZERO_POINT * totals).astype(np.int16, order="C")
        self._steps = steps.reshape(panels, COLUMNS, blocks).transpose(0, 2, 1).copy()
        self._bias = np.pad(bias, (0, len(codes) - len(bias)))

    def __call__(self, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        codes, steps = _quantised(rows, ROWS, INPUT_LIMIT)
        product = np.empty((len(codes), len(self._bias)), np.float32)
        _multiply(codes, steps, self._codes, self._starts, self._steps, self._bias, product)
        return product[: len(rows), : self._outputs]


def _quantised(
    values: NDArray[np.float32], tile: int, limit: int
) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """Bytes and a step for each block of each row, padded to whole tiles and blocks."""
    if spare := -values.shape[1] % BLOCK:
        values = np.pad(values, ((0, 0), (0, spare)))
    codes = np.zeros((len(values) + -len(values) % tile, values.shape[1]), np.uint8)
    steps = np.zeros((len(codes), values.shape[1] // BLOCK), np.float32)
    blocks = np.ascontiguousarray(values).reshape(-1, BLOCK)
    _quantise_blocks(blocks, np.float32(limit), codes.reshape(-1, BLOCK), steps.reshape(-1))
    return codes, steps


_FIRST_SUM = np.resize(np.array([1, 1, 0, 0], np.float32), BLOCK)


@kernel(fastmath=True, error_model="numpy")
def _quantise_blocks(blocks, limit, codes, steps):
    for block in range(len(blocks)):
        values, out = blocks[block], codes[block]
        bits = values.view(np.int32)  # Magnitudes sort as their bits do, which is faster.
        first, both, peak = np.float32(0), np.float32(1e-30), np.int32(0)
        for column in range(blocks.shape[1]):
            square = values[column] * values[column]
            first += square * _FIRST_SUM[column]
            both += square
            peak = max(peak, np.int32(bits[column] & 0x7FFFFFFF))
        length = np.sqrt(max(first, both - first))
        steps[block] = max(length / np.float32(LENGTH), np.int32(peak).view(np.float32) / limit)
        inverse = np.float32(1) / steps[block]
        for column in range(blocks.shape[1]):
            out[column] = np.int32(values[column] * inverse + np.float32(ZERO_POINT + 0.5))


@kernel(error_model="numpy")
def _multiply(codes, steps, weights, starts, weight_steps, bias, product):
    tile = np.empty((ROWS, COLUMNS), np.float32)
    for panel in range(len(weights)):
        first = np.uint64(panel * COLUMNS)
        for top in range(0, len(codes), ROWS):
            for row in range(ROWS):
                for column in range(COLUMNS):
                    tile[row, column] = bias[first + np.uint64(column)]
            for block in range(weights.shape[1]):
                _add_block(tile, codes, steps, weights, starts, weight_steps, top, panel, block)
            for row in range(ROWS):
                for column in range(COLUMNS):
                    product[np.uint64(top + row), first + np.uint64(column)] = tile[row, column]


@intrinsic
def _add_block(_typing, tile, codes, steps, weights, starts, weight_steps, top, panel, block):
    def emit(context, builder, signature, arguments):
        tile, codes, steps, weights, starts, weight_steps = range(6)
        top, panel, block = arguments[6:]

        def whole(number):
            return context.get_constant(types.intp, number) if isinstance(number, int) else number

        def address(kind, which, *index):
            array_type = signature.args[which]
            array = context.make_array(array_type)(context, builder, arguments[which])
            item = cgutils.get_item_pointer(
                context, builder, array_type, array, [*map(whole, index)]
            )
            return builder.bitcast(item, kind.as_pointer())

        def load(kind, which, *index):
            return builder.load(address(kind, which, *index), align=1)

        def spread(value, kind):
            single = builder.insert_element(kind(ir.Undefined), value, _I32(0))
            return builder.shuffle_vector(single, single, _INTS([0] * OUTPUTS))

        def pairs(name, kind, left, right):
            function = ir.FunctionType(kind, [left.type, right.type])
            name = f"llvm.x86.avx2.{name}"
            return builder.call(
                cgutils.get_or_insert_function(builder.module, function, name), [left, right]
            )

        columns = range(0, COLUMNS, OUTPUTS)
        rows = [builder.add(top, whole(row)) for row in range(ROWS)]
        begun = [load(_SHORTS, starts, panel, block, 2 * column) for column in columns]
        sums = [[cgutils.alloca_once_value(builder, one) for one in begun] for _ in rows]
        offset = builder.mul(block, whole(BLOCK))
        with cgutils.for_range(builder, whole(BLOCK // INPUTS)) as loop:
            factors = [load(_BYTES, weights, panel, block, loop.index, c, 0) for c in columns]
            place = builder.add(offset, builder.mul(loop.index, whole(INPUTS)))
            for row, row_sums in zip(rows, sums, strict=True):
                inputs = builder.bitcast(spread(load(_I32, codes, row, place), _INTS), _BYTES)
                for factor, total in zip(factors, row_sums, strict=True):
                    products = pairs("pmadd.ub.sw", _SHORTS, inputs, factor)
                    builder.store(builder.add(builder.load(total), products), total)
        for number, (row, row_sums) in enumerate(zip(rows, sums, strict=True)):
            step = spread(load(ir.FloatType(), steps, row, block), _FLOATS)
            for column, total in zip(columns, row_sums, strict=True):
                wide = pairs("pmadd.wd", _INTS, builder.load(total), _SHORTS([1] * 16))
                value = builder.sitofp(wide, _FLOATS)
                for scale in (step, load(_FLOATS, weight_steps, panel, block, column)):
                    value = builder.fmul(value, scale, flags=["contract"])
                value = builder.fadd(load(_FLOATS, tile, number, column), value, flags=["contract"])
                builder.store(value, address(_FLOATS, tile, number, column), align=1)

    return types.void(tile, codes, steps, weights, starts, weight_steps, top, panel, block), emit
