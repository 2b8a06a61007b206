"""Numba kernels, cached on disk where that is possible."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(signature: str | None = None, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, releasing the interpreter's lock so that threads can share the work."""

    def compile_it(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(signature, nogil=True, cache=True, **options)(function)
        except (RuntimeError, OSError):  # No folder for the cache is writable, or the disk is full.
            return numba.njit(signature, nogil=True, **options)(function)

    return compile_it
