"""Arrow arrays made from buffers.

`pyarrow.array` and `pyarrow.scalar` import pandas, which makes a small job take 0.9 s, not 0.7 s.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def _bits(flags: NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def text_array(texts: Sequence[str]) -> pa.Array:
    """The empty string becomes null."""
    whole = "".join(texts)
    data = whole.encode(errors="replace")
    parts = texts if len(data) == len(whole) else [t.encode(errors="replace") for t in texts]
    lengths = np.fromiter(map(len, parts), np.int32, len(texts))
    offsets = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    buffers = [_bits(lengths > 0), pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


@lru_cache(maxsize=1024)
def text_scalar(text: str) -> pa.Scalar:
    """Unlike in `text_array`, the empty string stays one."""
    offsets = np.array([0, len(text.encode())], np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text.encode())]
    return pa.Array.from_buffers(pa.string(), 1, buffers)[0]


def number_array(values: np.ndarray, present: NDArray[np.bool_] | None = None) -> pa.Array:
    """With `present`, the values are those of its true rows. NaN becomes null."""
    valid = ~np.isnan(values) if values.dtype.kind == "f" else np.ones(len(values), bool)
    if present is not None and len(values) < len(present):
        spread, known = np.zeros(len(present), values.dtype), np.zeros(len(present), bool)
        spread[present], known[present] = values, valid
        values, valid = spread, known
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [_bits(valid), data]
    )


def words_array(
    words: Sequence[str], codes: np.ndarray, present: NDArray[np.bool_] | None = None
) -> pa.Array:
    """`words[code]` for each code."""
    return text_array(words).take(number_array(codes, present))


def repeated(text: str, count: int) -> pa.Array:
    return pa.repeat(text_array([text])[0], count)
