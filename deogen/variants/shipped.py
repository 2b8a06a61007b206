"""The shipped tables of names, which `identifier_tables` writes and describes."""

from functools import cache

from deogen.errors import UnusableFileError
from deogen.io.files import open_text, shipped
from deogen.variants.proteome import Protein, human_proteome

FORMAT_LINE = "#deogen identifiers 1"
AMBIGUOUS = "?"


def shipped_lines(name: str) -> list[str]:
    """The rows of one table, below its header."""
    path = shipped("features") / "identifiers" / name
    with open_text(path) as text:
        version, _header, *lines = text.read().splitlines()
    if version != FORMAT_LINE:
        raise UnusableFileError(path, "is from another version of deogen; install deogen again.")
    return lines


@cache
def protein_at(accession: str) -> Protein:
    return human_proteome()[accession]
