"""Numba kernels, cached on disk where that is possible, and arrays for their vector loads."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

_CACHE_LINE = 64


def kernel(signature: str | None = None, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, releasing the interpreter's lock so that threads can share the work."""

    def compile_it(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(signature, nogil=True, cache=True, **options)(function)
        except (RuntimeError, OSError):  # No folder for the cache is writable, or the disk is full.
            return numba.njit(signature, nogil=True, **options)(function)

    return compile_it


def aligned_zeros(dtype: type[np.generic], *shape: int) -> np.ndarray:
    """An array that starts on a cache line, so that no load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    spare = np.zeros(size + _CACHE_LINE, np.uint8)
    return spare[-spare.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)
