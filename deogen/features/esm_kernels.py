"""The costly steps of ESM-2: exactly on any device, or in 8 bits on CPUs with bfloat16 or AVX2.

The compiled kernels do the two steps where PyTorch spends longer than on the products.
"""

import math
from collections.abc import Callable
from typing import Protocol

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from deogen.compiled import kernel
from deogen.features.esm_avx2 import Product

INT8_LIMIT = 127
ZERO_POINT = 128


def _bit_cast(source: numba.types.Type, target: numba.types.Type, llvm_type: ir.Type):  # type: ignore[no-untyped-def]
    @intrinsic
    def cast(_context, _value):  # type: ignore[no-untyped-def]
        return target(source), lambda _c, builder, _s, args: builder.bitcast(args[0], llvm_type)

    return cast


_float_from_bits = _bit_cast(numba.int32, numba.float32, ir.FloatType())
_bits_from_float = _bit_cast(numba.float32, numba.int32, ir.IntType(32))


@numba.njit(inline="always")
def _widen(bfloat: np.int16) -> np.float32:
    return _float_from_bits(np.int32(np.int32(bfloat) << 16))


@kernel(fastmath=True, error_model="numpy")
def quantise_rows(
    bfloats: NDArray[np.int16], codes: NDArray[np.uint8], steps: NDArray[np.float32]
) -> None:
    """Round each row to bytes with a step of its own, so that a loud token spoils no other."""
    for row in range(bfloats.shape[0]):
        values, out = bfloats[row], codes[row]
        peak = np.int16(128)
        for column in range(len(values)):
            peak = max(peak, np.int16(values[column] & 0x7FFF))
        steps[row] = _widen(peak) / np.float32(INT8_LIMIT)
        inverse = np.float32(1) / steps[row]
        for column in range(len(values)):
            out[column] = np.int32(_widen(values[column]) * inverse + np.float32(ZERO_POINT + 0.5))


@kernel(fastmath=True, error_model="numpy")
def exponentiate_rows(bfloats: NDArray[np.int16], totals: NDArray[np.float32]) -> None:
    """Replace each row of base-2 logits by its softmax weights, and store their sum.

    A quadratic for the fraction of the exponent is as exact as bfloat16 can hold.
    """
    for row in range(bfloats.shape[0]):
        values = bfloats[row]
        # Flipping the magnitude of negative floats makes their bits sort as integers.
        top = np.int16(-32768)
        for column in range(len(values)):
            top = max(top, np.int16(values[column] ^ ((values[column] >> 15) & 0x7FFF)))
        peak = _widen(np.int16(top ^ ((top >> 15) & 0x7FFF)))
        total = np.float32(0)
        for column in range(len(values)):
            exponent = max(_widen(values[column]) - peak, np.float32(-60))
            whole = np.floor(exponent)
            part = exponent - whole
            power = np.float32(1.0017) + part * (np.float32(0.6576) + part * np.float32(0.3372))
            bits = np.int32(_bits_from_float(power) + np.int32(np.int32(whole) << 23))
            total += _float_from_bits(bits)
            values[column] = np.int32(bits + 0x8000) >> 16
        totals[row] = total


Linear = Callable[[Tensor], Tensor]


class Arithmetic(Protocol):
    dtype: torch.dtype
    device: torch.device

    def linear(self, weight: Tensor, bias: Tensor) -> Linear: ...

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Attention over (heads, tokens, width), with query . key already in base-2 logits."""


class Exact:
    dtype = torch.float32

    def __init__(self, device: str = "cpu") -> None:
        self.device = torch.device(device)

    def linear(self, weight: Tensor, bias: Tensor) -> Linear:
        weight, bias = weight.to(self.device), bias.to(self.device)
        return lambda rows: functional.linear(rows, weight, bias)

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        # Only a batch takes PyTorch's fused kernel, which is three times as fast.
        batch = query[None], key[None], value[None]
        return functional.scaled_dot_product_attention(*batch, scale=math.log(2))[0]


class Avx2(Exact):
    def linear(self, weight: Tensor, bias: Tensor) -> Linear:
        product = Product(weight.numpy(), bias.numpy())
        return lambda rows: torch.from_numpy(product(rows.numpy()))


class Quantised:
    dtype = torch.bfloat16
    device = torch.device("cpu")

    def linear(self, weight: Tensor, bias: Tensor) -> Linear:
        weight_steps = weight.abs().amax(1) / INT8_LIMIT
        packed = torch.ops.onednn.qlinear_prepack(
            (weight / weight_steps[:, None]).round().to(torch.int8), None
        )
        no_offsets = torch.zeros(len(weight), dtype=torch.long)
        bias = bias.to(self.dtype)

        def apply(rows: Tensor) -> Tensor:
            codes, steps = torch.empty(rows.shape, dtype=torch.uint8), torch.empty(len(rows))
            quantise_rows(rows.view(torch.int16).numpy(), codes.numpy(), steps.numpy())
            product = torch.ops.onednn.qlinear_pointwise(
                *(codes, 1.0, ZERO_POINT, packed, weight_steps, no_offsets),
                *(None, 1.0, 0, self.dtype, "none", [], ""),
            )
            return torch.addcmul(bias, product, steps[:, None].to(self.dtype), out=product)

        return apply

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        # One head at a time, so that its weights stay in the processor's cache.
        heads, tokens, _ = query.shape
        weights = torch.empty(tokens, tokens, dtype=self.dtype)
        totals, mixed = torch.empty(heads, tokens), torch.empty_like(value)
        weight_bits, head_totals = weights.view(torch.int16).numpy(), totals.numpy()
        for head in range(heads):
            torch.mm(query[head], key[head].T, out=weights)
            exponentiate_rows(weight_bits, head_totals[head])
            torch.mm(weights, value[head], out=mixed[head])
        return mixed * totals.reciprocal()[..., None].to(self.dtype)


def fastest_arithmetic() -> Arithmetic:
    if torch.cuda.is_available():
        return Exact("cuda")
    if torch.cpu._is_avx512_bf16_supported():
        return Quantised()
    return Avx2() if torch.cpu._is_avx2_supported() else Exact()
