"""Where results go, and in which format."""

import gzip
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import IO, cast

from deogen.errors import UnusableFileError, UsageError
from deogen.io.files import written_whole

Destination = Path | str | IO[bytes] | None  # None is standard output


class Format(StrEnum):
    TEXT = "text"
    TSV = "tsv"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"
    VCF = "vcf"


_COMPRESSED = (".gz", ".bgz")
# What a reader would expect under these names, deogen never writes.
FOREIGN_SUFFIXES = frozenset(
    "xlsx xlsm xls ods docx pdf png svg jpg jpeg bcf npz npy xz zip bz2".split()  # noqa: SIM905
)


def suffix_of(output: Path | None) -> str:
    """Without the dot, and under any compression."""
    name = output.name.lower().removesuffix(".gz").removesuffix(".bgz") if output else ""
    return Path(name).suffix[1:]


def format_for(output: Path | None, asked: Format | None, usual: Format) -> Format:
    """The format that was asked for, or else the one that the file's name shows."""
    if (suffix := suffix_of(output)) in {*FOREIGN_SUFFIXES, "html"}:
        raise UsageError(
            f"deogen does not write .{suffix}; use .tsv, .csv, .json, .parquet or .vcf."
        )
    chosen = asked or next((known for known in Format if known == suffix), usual)
    if chosen is Format.PARQUET and output is None and sys.stdout.isatty():
        raise UsageError("Parquet is not for the terminal; give -o FILE.parquet.")
    return chosen


@contextmanager
def opened(destination: Destination, *, indexable: bool = False) -> Iterator[IO[bytes]]:
    """A file appears only when it is whole. If `indexable`, it is compressed in blocks (BGZF)."""
    if isinstance(destination, str):
        destination = Path(destination)
    if not isinstance(destination, Path):
        sys.stdout.flush()
        yield destination or sys.stdout.buffer
    elif destination.exists() and not destination.is_file():
        with destination.open("wb") as device:
            yield device
    elif not destination.resolve().parent.is_dir():
        raise UnusableFileError(destination, "cannot be written, since its folder does not exist.")
    else:
        with written_whole(destination.resolve()) as scratch, scratch.open("wb") as file:
            if destination.suffix.lower() not in _COMPRESSED:
                yield file
                return
            with _compressed(file, indexable) as compressed:
                yield compressed


def _compressed(file: IO[bytes], indexable: bool) -> IO[bytes]:
    if indexable:
        from Bio.bgzf import BgzfWriter

        return cast("IO[bytes]", BgzfWriter(fileobj=file))
    return cast("IO[bytes]", gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0))
