"""The lines of a user's text file, or of standard input."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from deogen.errors import UnusableFileError
from deogen.io.files import READ_ERRORS, open_text

STDIN = Path("-")
LONGEST_LINE = 16 << 20
_NOT_TEXT = (
    "is not UTF-8 text; save it as UTF-8 (in Excel, 'CSV UTF-8') or as .xlsx, turn a BCF into a "
    "VCF, and let the name of a gzipped file end in .gz."
)


def _open(path: Path) -> TextIO:
    if path == STDIN:
        return open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False)
    return open_text(path)


def read_lines(path: Path) -> Iterator[str]:
    """Yield each line without its ending, which may be LF, CRLF or CR."""
    try:
        with _open(path) as text:
            for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE + 2), ""), 1):
                line = line.removesuffix("\n")
                if len(line) > LONGEST_LINE:
                    raise UnusableFileError(path, f"line {number} is longer than the 16 MB limit.")
                if number == 1 and "\0" in line:
                    raise UnusableFileError(path, _NOT_TEXT)
                yield line
    except UnicodeDecodeError as error:
        raise UnusableFileError(path, _NOT_TEXT) from error
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or error
        raise UnusableFileError(path, f"cannot be read ({cause}).") from error
