"""FASTA files, plain or compressed."""

from collections.abc import Iterator
from pathlib import Path

from deogen.errors import UnusableFileError
from deogen.io.files import READ_ERRORS, open_text


def read_fasta(path: Path) -> Iterator[tuple[str, str]]:
    """Yield each record's header and its letters as written, less white space."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    empty = True
    try:
        with open_text(path) as text:
            for header, letters in SimpleFastaParser(text):
                empty = False
                yield header, "".join(letters.split())
    except (*READ_ERRORS, ValueError) as error:
        raise UnusableFileError(path, f"cannot be read as FASTA ({error}).") from error
    if empty:
        raise UnusableFileError(path, "holds no FASTA record; each starts with a '>' line.")
