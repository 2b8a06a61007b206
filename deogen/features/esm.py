"""The ESM-2 protein language model (Lin et al. 2023): its weights and its forward pass.

Needs the `esm` extra.
"""

import json
import math
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from deogen.errors import UnusableFileError
from deogen.features.esm_kernels import Arithmetic, Exact, fastest_arithmetic
from deogen.sources.download import weights_folder
from deogen.variants.residues import AMINO_ACIDS

WINDOW = 1022
OVERLAP = 192
# ESM-2 was trained with 15% x 80% of its embeddings zeroed, and is rescaled to match.
TOKEN_DROPOUT_SCALE = 0.88


def windows(length: int) -> list[tuple[int, int]]:
    """The fewest equal, overlapping stretches that the network can read."""
    count = max(1, math.ceil((length - OVERLAP) / (WINDOW - OVERLAP)))
    size = math.ceil((length + (count - 1) * OVERLAP) / count)
    return [(start, start + size) for start in np.linspace(0, length - size, count).astype(int)]


class Network:
    """ESM-2, with its residual stream centred and rotated.

    The rotation changes no result. It spreads a few very loud channels over all the others, which
    is what lets 8-bit products stay accurate (Ashkboos et al. 2024).
    """

    def __init__(self, folder: Path, arithmetic: Arithmetic) -> None:
        config = json.loads((folder / "config.json").read_text())
        self._weights = load_file(folder / "model.safetensors")
        self._arithmetic = arithmetic
        self._heads, self.width = config["num_attention_heads"], config["hidden_size"]
        self._tokens = {t: i for i, t in enumerate((folder / "vocab.txt").read_text().split())}
        noise = np.random.default_rng(0).normal(size=(self.width, self.width))
        self._rotation = torch.from_numpy(np.linalg.qr(noise)[0]).float()
        self._into_stream = self._rotation - self._rotation.mean(0)
        self._layers = [self._layer(index) for index in range(config["num_hidden_layers"])]
        self._weights = {k: v for k, v in self._weights.items() if ".layer." not in k}

    def _affine(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _layer(self, index: int) -> tuple:
        prefix = f"esm.encoder.layer.{index}"

        def reading(weight: Tensor, bias: Tensor, norm: str) -> tuple[Tensor, Tensor]:
            gain, shift = self._affine(f"{prefix}.{norm}")
            return (weight * gain) @ self._rotation, bias + weight @ shift

        def writing(name: str) -> tuple[Tensor, Tensor]:
            weight, bias = self._affine(f"{prefix}.{name}")
            return self._into_stream.T @ weight, bias @ self._into_stream

        query, key, value = (
            self._affine(f"{prefix}.attention.self.{name}") for name in ("query", "key", "value")
        )
        scale = math.log2(math.e) / math.sqrt(self.width // self._heads)
        weight, bias = (
            torch.cat([q * scale, k, v]) for q, k, v in zip(query, key, value, strict=True)
        )
        steps = (
            reading(weight, bias, "attention.LayerNorm"),
            writing("attention.output.dense"),
            reading(*self._affine(f"{prefix}.intermediate.dense"), "LayerNorm"),
            writing("output.dense"),
        )
        return tuple(self._arithmetic.linear(*step) for step in steps)

    def _normalised(self, stream: Tensor) -> Tensor:
        power = torch.linalg.vector_norm(stream, dim=1, keepdim=True).square() / self.width
        return stream * (power + 1e-5).rsqrt()

    def _embed_window(self, sequence: str) -> Tensor:
        dtype, device = self._arithmetic.dtype, self._arithmetic.device
        tokens = [self._tokens.get(t, self._tokens["X"]) for t in ("<cls>", *sequence, "<eos>")]
        count, heads, head_width = len(tokens), self._heads, self.width // self._heads
        words = self._weights["esm.embeddings.word_embeddings.weight"]
        stream = (words @ self._into_stream * TOKEN_DROPOUT_SCALE)[tokens].to(device)

        frequencies = 10_000.0 ** -(torch.arange(0, head_width, 2) / head_width)
        angles = torch.outer(torch.arange(count), frequencies)
        cosine = torch.cat([angles.cos(), angles.cos()], 1).to(device, dtype)
        sine = torch.cat([-angles.sin(), angles.sin()], 1).to(device, dtype)
        swap_halves = torch.eye(head_width).roll(head_width // 2, 0).to(device, dtype)

        for project, merge, expand, contract in self._layers:
            projected = project(self._normalised(stream).to(dtype))
            projected = projected.view(count, 3 * heads, head_width).transpose(0, 1).contiguous()
            turning, value = projected[: 2 * heads], projected[2 * heads :]
            turned = (turning @ swap_halves).mul_(sine).addcmul_(turning, cosine)
            mixed = self._arithmetic.attend(turned[:heads], turned[heads:], value)
            stream += merge(mixed.transpose(0, 1).reshape(count, self.width))
            stream += contract(functional.gelu(expand(self._normalised(stream).to(dtype))))
        gain, shift = self._affine("esm.encoder.emb_layer_norm_after")
        return self._normalised(stream[1:-1]).cpu() @ self._rotation.T * gain + shift

    @torch.inference_mode()
    def embed(self, sequence: str) -> NDArray[np.float32]:
        """The last layer's (length, width) embeddings; windows fade into each other."""
        total, weight = torch.zeros(len(sequence), self.width), torch.zeros(len(sequence), 1)
        for start, end in windows(len(sequence)):
            offsets = torch.arange(end - start)
            fade = (1 + torch.minimum(offsets, offsets.flip(0))[:, None]).square()
            total[start:end] += fade * self._embed_window(sequence[start:end])
            weight[start:end] += fade
        return (total / weight).numpy()

    @torch.inference_mode()
    def log_probabilities(self, embeddings: NDArray[np.floating]) -> NDArray[np.float32]:
        """The network's own (length, 20) prediction from its embeddings."""
        operands = (torch.tensor(embeddings), *self._affine("lm_head.dense"))
        hidden = functional.linear(*(one.to(self._arithmetic.dtype) for one in operands)).float()
        hidden = functional.layer_norm(
            functional.gelu(hidden), (self.width,), *self._affine("lm_head.layer_norm")
        )
        words = self._weights["esm.embeddings.word_embeddings.weight"]
        logits = functional.linear(hidden, words, self._weights["lm_head.bias"])
        return logits[:, [self._tokens[a] for a in AMINO_ACIDS]].log_softmax(1).numpy()


def has_gpu() -> bool:
    return torch.cuda.is_available()


@cache
def load_network(name: str, *, exact: bool = True) -> Network:
    """Exact arithmetic gives one answer on any machine. A whole proteome needs the fastest."""
    try:
        return Network(weights_folder(name), Exact() if exact else fastest_arithmetic())
    except (OSError, KeyError, ValueError, SafetensorError) as error:
        raise UnusableFileError(name, f"does not hold ESM-2 in safetensors ({error}).") from error
