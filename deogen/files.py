"""Reading files, plain or compressed, and writing them whole."""

import gzip
import hashlib
import io
import lzma
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

# What reading raises if a file is absent, cut short or damaged.
READ_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error)
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bgz": gzip.open, ".xz": lzma.open}


def open_bytes(path: Path) -> BinaryIO:
    """Open a file for reading, decompressing it as its suffix says."""
    return _OPENERS.get(path.suffix.lower(), open)(path, "rb")


def open_text(path: Path) -> TextIO:
    return io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig")


def checksum(path: Path, opener: Callable = open) -> str:
    with opener(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` only on success."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
