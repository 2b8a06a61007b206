"""Where results go, and in which format."""

import gzip
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import IO, Any

from deogen.errors import UnusableFileError, UsageError
from deogen.io.files import written_whole

Destination = Path | str | IO[bytes] | None  # None is standard output


class Format(StrEnum):
    TEXT = "text"
    TSV = "tsv"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"
    XLSX = "xlsx"
    VCF = "vcf"


_COMPRESSED = (".gz", ".bgz")
# What a reader would expect under these names, deogen never writes.
FOREIGN_SUFFIXES = frozenset(
    "xlsm xls ods docx pdf png svg jpg jpeg bcf npz npy xz zip bz2".split()  # noqa: SIM905
)


def suffix_of(output: Path | None) -> str:
    """Without the dot, and under any compression."""
    name = output.name.lower().removesuffix(".gz").removesuffix(".bgz") if output else ""
    return Path(name).suffix[1:]


def format_for(output: Path | None, asked: Format | None, usual: Format) -> Format:
    """The format that was asked for, or else the one that the file's name shows."""
    if (suffix := suffix_of(output)) in {*FOREIGN_SUFFIXES, "html"}:
        raise UsageError(
            f"deogen does not write .{suffix}; use .tsv, .csv, .xlsx, .json, .parquet or .vcf."
        )
    chosen = asked or next((known for known in Format if known == suffix), usual)
    if suffix == Format.XLSX != chosen:
        raise UsageError(f"Excel would not open {chosen} named .xlsx; leave out --format.")
    if chosen in (Format.PARQUET, Format.XLSX) and output is None and sys.stdout.isatty():
        raise UsageError(f"This format is not for the terminal; give -o FILE.{chosen}.")
    return chosen


@contextmanager
def opened(destination: Destination, *, indexable: bool = False) -> Iterator[IO[bytes]]:
    """A file appears only when it is whole; a pipe, a device or a descriptor is written through.

    A name that ends in .gz is compressed, in blocks (BGZF) if `indexable`.
    """
    if isinstance(destination, str):
        destination = Path(destination)
    sys.stdout.flush()
    if not isinstance(destination, Path):
        yield destination or sys.stdout.buffer
        return
    with ExitStack() as stack:
        file = stack.enter_context(_opened_path(destination))
        if is_compressed(destination):
            file = stack.enter_context(_compressed(file, indexable))
        yield file


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSED


def is_stream(path: Path) -> bool:
    """Whether writing there goes through, rather than making a file of that name."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """`written_whole` for a name that the user gave, which may be a link."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise UnusableFileError(path, "cannot be written, since its folder does not exist.")
    with written_whole(target) as scratch:
        yield scratch


@contextmanager
def _opened_path(path: Path) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        if (descriptor := _descriptor(path)) is not None:
            # Opened again by name, a log behind /dev/stdout would lose what it holds.
            yield stack.enter_context(os.fdopen(descriptor, "wb", closefd=False))
        else:
            place = path if is_stream(path) else stack.enter_context(replacing(path))
            yield stack.enter_context(place.open("wb"))


def _descriptor(path: Path) -> int | None:
    """The open file that a path stands for: /dev/fd/3, or any name of standard output or error."""
    if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
        return int(path.name)
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def _compressed(file: IO[bytes], indexable: bool) -> Iterator[IO[bytes]]:
    writer: Any
    if indexable:
        from Bio.bgzf import BgzfWriter

        writer = BgzfWriter(fileobj=file)
        yield writer
        writer.close()  # Only on success: its last block says that nothing is missing.
    else:
        with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as writer:
            yield writer
