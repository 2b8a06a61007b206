"""Where results go, and in which format."""

import gzip
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import StrEnum
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, cast

from deogen.errors import UnusableFileError, UsageError
from deogen.io.files import BGZF_END, written_whole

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
_LEVEL = 3
_BGZF_BLOCK = 0xFF00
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


def _is_stream(path: Path) -> bool:
    """Whether writing there goes through, rather than making a file of that name."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file())


def _target(path: Path) -> Path:
    """The file behind a name that the user gave, which may be a link."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise UnusableFileError(path, "cannot be written, since its folder does not exist.")
    return target


@contextmanager
def _opened_path(path: Path) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        if (descriptor := _descriptor(path)) is not None:
            # Opened again by name, a log behind /dev/stdout would lose what it holds.
            yield stack.enter_context(os.fdopen(descriptor, "wb", closefd=False))
        else:
            place = path if _is_stream(path) else stack.enter_context(written_whole(_target(path)))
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
    if indexable:
        yield cast("IO[bytes]", SimpleNamespace(write=lambda data: file.write(bgzf_blocks(data))))
        file.write(BGZF_END)  # only on success, since it says that nothing is missing
    else:
        with gzip.GzipFile("", "wb", _LEVEL, file, mtime=0) as compressed:
            yield cast("IO[bytes]", compressed)


def bgzf_blocks(data: bytes) -> bytes:
    """Compressed as by bgzip. Pieces that were compressed apart can be joined."""
    from Bio.bgzf import BgzfWriter

    blocks = io.BytesIO()
    writer = BgzfWriter(fileobj=blocks, compresslevel=_LEVEL)
    # Given all at once, the writer takes quadratic time.
    for start in range(0, len(data), _BGZF_BLOCK):
        writer.write(data[start : start + _BGZF_BLOCK])
        writer.flush()
    return blocks.getvalue()


def write_indexed(path: Path, blocks: Iterable[bytes], *, vcf: bool) -> None:
    """Write `bgzf_blocks` of lines sorted by their first two columns, and a tabix index."""
    import pysam

    def write_to(file: IO[bytes]) -> None:
        file.writelines(chain(blocks, [BGZF_END]))

    if _is_stream(path):
        with _opened_path(path) as stream:
            write_to(stream)
        return
    target, index = _target(path), path.with_name(f"{path.name}.tbi")
    with written_whole(index) as new_index, written_whole(target) as scratch:
        with scratch.open("wb") as file:
            write_to(file)
        layout: dict[str, Any] = {"seq_col": 0, "start_col": 1, "end_col": 1}
        layout = {"preset": "vcf"} if vcf else layout
        pysam.tabix_index(str(scratch), index=str(new_index), force=True, **layout)
        # Either would point into the old file, and htslib prefers a .csi.
        for stale in (index, index.with_suffix(".csi")):
            stale.unlink(missing_ok=True)
