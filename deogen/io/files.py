"""Where deogen's files are, reading them plain or compressed, and writing them whole."""

import fcntl
import gzip
import hashlib
import io
import lzma
import os
import stat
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
# The empty block with which bgzip ends a file; every block starts as it does.
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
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
    """Yield a scratch path with the same suffix, which replaces `path` only on success.

    Nobody can read either who could not read the file that is replaced.
    """
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name[-60:]}")
    earlier = path.stat() if path.exists() else None
    try:
        try:
            scratch.touch(0o600 if earlier else 0o666)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        wanted = earlier or scratch.stat()
        yield scratch
        _give_permissions(scratch, wanted)
        scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


def _give_permissions(path: Path, wanted: os.stat_result) -> None:
    mode = stat.S_IMODE(wanted.st_mode)
    try:
        os.chown(path, -1, wanted.st_gid)
    except OSError:
        if path.stat().st_gid != wanted.st_gid:
            mode &= ~stat.S_IRWXG  # They were meant for another group.
    with suppress(PermissionError):  # Some network drives have no modes.
        path.chmod(mode)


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


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder, and refuse it to other commands meanwhile. A killed one leaves it free."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / ".deogen.lock"
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have removed the file since it was opened here.
            ours = os.path.samestat(os.fstat(file.fileno()), path.stat())
        except (BlockingIOError, FileNotFoundError):
            ours = False
        except OSError:  # Some clusters' file systems have no locks.
            ours = True
        if not ours:
            raise UnusableFileError(
                folder, "is being written by another deogen command; wait, or give -o another name."
            )
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
