"""The costly steps of ESM-2: exactly on any device, or in 8 and 16 bits on CPUs with bfloat16."""

import math
from collections.abc import Callable
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from deogen.features.esm.kernels import INT8_LIMIT, ZERO_POINT, exponentiate_rows, quantise_rows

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
        return functional.scaled_dot_product_attention(query, key, value, scale=math.log(2))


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
    return Quantised() if torch.cpu._is_avx512_bf16_supported() else Exact()
