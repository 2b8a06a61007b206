"""Where deogen's files are, reading them plain or compressed, and writing them whole."""

import gzip
import hashlib
import io
import lzma
import os
import shutil
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Literal, TextIO

from deogen.errors import UnusableFileError

# What reading raises if a file is absent, cut short or damaged.
READ_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error)
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bgz": gzip.open, ".xz": lzma.open}
_PACKAGE = Path(__file__).parents[1]


def shipped(folder: Literal["features", "models"]) -> Path:
    """A data folder: inside the package when installed, beside it in a checkout."""
    installed = _PACKAGE / "data"
    return (installed if installed.is_dir() else _PACKAGE.parent) / folder


def cache_folder() -> Path:
    """Downloads and tables parsed from them: `DEOGEN_CACHE`, or the platform's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("DEOGEN_CACHE") or user_cache_path("deogen"))


def open_bytes(path: Path) -> BinaryIO:
    """Open a file for reading, decompressing it as its suffix says."""
    return _OPENERS.get(path.suffix.lower(), open)(path, "rb")


def open_text(path: Path) -> TextIO:
    return io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig")


def checksum(path: Path, opener: Callable = open) -> str:
    with opener(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def refuse_to_overwrite(output: Path | None, inputs: Iterable[Path | str | None]) -> None:
    """Stop if the output is one of the inputs, under any name; `-` is standard input."""
    if output is None or not output.is_file():
        return
    for name in map(str, filter(None, inputs)):
        with suppress(OSError):  # a sequence, or a file whose absence is reported later
            if output.samefile("/dev/stdin" if name == "-" else name):
                raise UnusableFileError(output, "is also an input; give -o another name.")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` only on success."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        with suppress(FileNotFoundError):  # A file that was private stays so.
            shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def folder_written_whole(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, which becomes `folder` on success, unless another process did so."""
    with TemporaryDirectory(dir=folder.parent, prefix=".") as name:
        scratch = Path(name, folder.name)
        scratch.mkdir()
        yield scratch
        try:
            scratch.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise
