"""The lines of a user's file or pipe, whatever its compression, and an account of each line."""

import bz2
import io
import lzma
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from itertools import chain, count
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from deogen.errors import UnusableFileError
from deogen.io.files import BGZF_END, READ_ERRORS

Item = TypeVar("Item")

STDIN = Path("-")
LONGEST_LINE = 16 << 20
BLOCK_BYTES = 4 << 20
_BOM = b"\xef\xbb\xbf"
_NOT_TEXT = "is not UTF-8 text; save it as UTF-8 (in Excel, 'CSV UTF-8') or as .xlsx."
_OTHER_FORMATS = {
    b"%PDF-": "a PDF; copy its table into a spreadsheet, or ask for the file behind it",
    b"\xd0\xcf\x11\xe0": "an old Excel (.xls) or a password-protected file; save it as plain .xlsx",
    b"PK\3\4": "a ZIP archive; unpack it or, if it is a spreadsheet, save it as .xlsx",
    b"PAR1": "Parquet; let its name end in .parquet",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard; pipe it through `zstd -dc`",
    b"BAM\1": "a BAM file of reads; call their variants first",
    b"CRAM\3": "a CRAM file of reads; call their variants first",
    b"TBI\1": "an index; give the file that it belongs to",
    b"CSI\1": "an index; give the file that it belongs to",
    b"{\\rtf": "rich text; save it as plain text",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}


class FileTooLargeError(UnusableFileError):
    def __init__(self, path: Path, most_bytes: int) -> None:
        super().__init__(path, f"unpacks to over {most_bytes / 1e6:,.0f} MB, which is the limit.")


class Fate(IntEnum):
    SKIPPED = 0
    BLANK = 1
    HEADER = 2
    ROW = 3
    CONTINUED = 4
    MERGED = 5


_REPORTED = {
    Fate.SKIPPED: "skipped as a title, comment or repeated header",
    Fate.CONTINUED: "read as part of a quoted cell above",
    Fate.MERGED: "merged into the row of the same allele and gene",
}


class Account:
    """What became of each line. One that no reader marks is skipped, and reported as such."""

    def __init__(self, unit: str = "line") -> None:
        self.unit = unit
        self.fates = bytearray(1)  # by line number, from 1
        self.other_sheets: list[str] = []

    @property
    def total(self) -> int:
        return len(self.fates) - 1

    def add(self, lines: int) -> None:
        self.fates += bytes(lines)

    def count(self, fate: Fate) -> int:
        return self.fates.count(fate, 1)

    def lines(self, fate: Fate) -> Iterator[int]:
        line = 0
        while (line := self.fates.find(fate, line + 1)) > 0:
            yield line

    def remarks(self) -> list[str]:
        """A sentence on each kind of line that is neither a row, the header nor blank."""
        remarks = []
        for fate, words in _REPORTED.items():
            if total := self.count(fate):
                first = ", ".join(str(n) for n, _ in zip(self.lines(fate), range(5), strict=False))
                unit = self.unit + "s" * (total > 1)
                remarks.append(f"{total:,} {unit} {words}: {unit} {first}{', ...' * (total > 5)}.")
        if self.other_sheets:
            remarks.append(f"These sheets were not read: {self.other_sheets}.")
        return remarks


class TextFile:
    """Text that is read once, in blocks of whole lines, but can be looked into beforehand.

    Gzip, bgzip, xz and bzip2 are recognised by their content, and a BCF becomes a VCF.
    """

    def __init__(self, path: Path, most_bytes: int | None = None) -> None:
        self.path, self.account = path, Account()
        self.unended_line = 0  # the last line's number, if it has no line ending
        self._unread = self._blocks(read_pieces(path, most_bytes))
        self._held: list[tuple[int, bytes]] = []

    def blocks(self, *, ahead: bool = False) -> Iterator[tuple[int, bytes]]:
        """Each block after the number of its first line. Those read `ahead` will come again."""
        if ahead:
            yield from self._held[:]
        while self._held and not ahead:
            yield self._held.pop(0)
        # Not `yield from`, which would close the file when a look ahead ends.
        while block := next(self._unread, None):
            self._held += [block] * ahead
            yield block

    def lines(self, *, ahead: bool = False) -> Iterator[tuple[int, str]]:
        """Each line, after its number."""
        fates = self.account.fates
        for first, block in self.blocks(ahead=ahead):
            for number, line in zip(count(first), block[:-1].decode().split("\n")):
                if not line or line.isspace():
                    fates[number] = Fate.BLANK
                yield number, line

    def _blocks(self, pieces: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
        rest = b""
        for piece in pieces:
            # A last CR may be half of a CRLF.
            end = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
            if end:
                yield self._checked(b"".join([rest, memoryview(piece)[:end]]))
            rest = piece[end:] if end else rest + piece
            if len(rest) > LONGEST_LINE + 1:
                raise self._too_long()
        if rest:
            self.unended_line = 0 if rest.endswith(b"\r") else self.account.total + 1
            yield self._checked(rest + b"\n")

    def _checked(self, block: bytes) -> tuple[int, bytes]:
        first = self.account.total + 1
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if block.find(b"\n") > LONGEST_LINE:
            raise self._too_long()
        fault = block.find(b"\0")
        if not block.isascii():
            block = block.removeprefix(_BOM).replace(b"\n" + _BOM, b"\n")
            try:
                block.decode()
            except UnicodeDecodeError as error:
                fault = error.start
        if fault >= 0:
            line = first + block.count(b"\n", 0, fault)
            raise UnusableFileError(self.path, f"line {line} {_NOT_TEXT}")
        self.account.add(int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))))
        return first, block

    def _too_long(self) -> UnusableFileError:
        problem = f"line {self.account.total + 1} is longer than the 16 MB limit."
        return UnusableFileError(self.path, problem)


def read_lines(path: Path) -> Iterator[str]:
    """Each line without its ending, which may be LF, CRLF or CR."""
    return (line for _, line in TextFile(path).lines())


def at_most(items: Iterable[Item], most: int, weight: Callable[[Item], int]) -> list[Item]:
    """The next few items, up to the one with which their weight reaches `most`."""
    taken = []
    for item in items:
        taken.append(item)
        if (most := most - weight(item)) <= 0:
            break
    return taken


def read_pieces(path: Path, most_bytes: int | None = None) -> Iterator[bytes]:
    """The file's bytes, unpacked."""
    try:
        with _unpacked(path) as file:
            pieces: Iterator[bytes] = iter(lambda: file.read(BLOCK_BYTES), b"")
            first, size = next(pieces, b""), 0
            for start, kind in _OTHER_FORMATS.items():
                if first.startswith(start):
                    raise UnusableFileError(path, f"is {kind}.")
            pieces = chain([first], pieces)
            for piece in _bcf_as_text(pieces) if first.startswith(b"BCF\2") else pieces:
                size += len(piece)
                if most_bytes and size > most_bytes:
                    raise FileTooLargeError(path, most_bytes)
                yield piece
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or error
        raise UnusableFileError(path, f"cannot be read ({cause}).") from error


class _Stream(io.RawIOBase):
    """A file or pipe whose first bytes are known, and which sees a bgzipped file end early."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file, self._last = file, b""
        self.start = self._unread = file.read(len(BGZF_END))
        self._is_bgzf = self.start[:4] + self.start[12:14] == BGZF_END[:4] + b"BC"
        if self._is_bgzf and file.seekable():  # so as to refuse it before any work
            place = file.tell()
            file.seek(-len(self.start), os.SEEK_END)
            self._check_end(file.read())
            file.seek(place)

    def _check_end(self, last: bytes) -> None:
        if self._is_bgzf and last != BGZF_END:
            raise EOFError("it is cut short: bgzip's end-of-file block is missing")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self._unread = self._unread[: len(buffer)], self._unread[len(buffer) :]
        buffer[: len(data)] = data
        # One read at a time, or a signal that comes between two would wait for more input.
        size = len(data) or self._file.readinto1(buffer)
        self._last = (self._last + bytes(buffer[:size][-len(BGZF_END) :]))[-len(BGZF_END) :]
        if not size:
            self._check_end(self._last)
        return size


@contextmanager
def _unpacked(path: Path) -> Iterator[io.BufferedIOBase]:
    with open(sys.stdin.fileno(), "rb", closefd=False) if path == STDIN else path.open("rb") as raw:
        stream = _Stream(raw)
        file = io.BufferedReader(stream)
        if stream.start.startswith(b"\x1f\x8b"):
            from isal import igzip, isal_zlib  # three times as fast as zlib

            try:
                yield igzip.open(file)
            except isal_zlib.error as error:  # type: ignore[misc]
                raise OSError(f"its compression is damaged: {error}") from error
        elif stream.start.startswith(b"\xfd7zXZ"):
            with lzma.open(file) as unpacked:
                yield unpacked
        elif stream.start[:3] + stream.start[4:7] == b"BZh1AY":
            with bz2.open(file) as unpacked:
                yield unpacked
        else:
            yield file


def _bcf_as_text(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """htslib reads only from a file descriptor, so a thread feeds it through a pipe."""
    from concurrent.futures import ThreadPoolExecutor

    import pysam

    def feed(descriptor: int) -> None:
        with suppress(BrokenPipeError), os.fdopen(descriptor, "wb") as pipe:
            pipe.writelines(pieces)

    reading, writing = os.pipe()
    with ThreadPoolExecutor(1) as thread, os.fdopen(reading, "rb") as pipe:
        feeding = thread.submit(feed, writing)
        try:
            with pysam.VariantFile(pipe, "r") as bcf:
                yield str(bcf.header).encode()
                while lines := at_most(map(str, bcf), BLOCK_BYTES, len):
                    yield "".join(lines).encode()
        except (ValueError, OSError) as error:
            raise OSError(f"it is a damaged BCF: {error}") from error
        feeding.result()
