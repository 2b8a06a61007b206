"""Messages as a page says them: the library's advice names options that a page does not have."""

import re

from deogen.errors import DeogenError
from deogen.sources.download import DownloadError
from deogen.variants.errors import HOW_TO_GET_SEQUENCE

# The upload form's fields, by the name of the option that each stands for.
FIELDS = {
    "protein": "Protein",
    "offset": "Offset",
    "sheet": "Excel sheet",
    "assembly": "Assembly",
    "info": "INFO fields",
    "protein_column": "Protein column",
    "change_column": "Change column",
    "transcript_column": "Transcript column",
    "position_column": "Position column",
    "ref_column": "Reference column",
    "alt_column": "New residue column",
}

_WITHOUT_SEQUENCE = "give the protein change, since MANE's transcripts could not be downloaded"
_OPTION = re.compile(r"(?<![\w'-])--([a-z][a-z-]*)(?: (-?\d+|GRCh3[78]))?")
_FOR_A_SHELL = re.compile(rf"`|\bDEOGEN_[A-Z]|{_OPTION.pattern}")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z'])")


def in_upload(message: str) -> str:
    """With the form's fields in place of options, and no advice that needs a shell."""
    return _without_shell(_OPTION.sub(_as_field, message))


def on_page(error: DeogenError, *, upload: bool) -> str:
    if isinstance(error, DownloadError):
        return (
            f"{error.source.title} could not be downloaded. Try again later. If this machine has "
            "no network, the manual's page on data says how to provide it."
        )
    if upload:
        return in_upload(str(error))
    return _without_shell(str(error).replace("--assembly ", ""))  # The search box reads its name.


def _as_field(option: re.Match[str]) -> str:
    label = FIELDS.get(option[1].replace("-", "_"))
    if label is None:
        return option[0]
    return f"the field “{label}”" + (f" set to {option[2]}" if option[2] else "")


def _without_shell(message: str) -> str:
    message = message.replace(HOW_TO_GET_SEQUENCE, _WITHOUT_SEQUENCE)
    if not _FOR_A_SHELL.search(message):
        return message
    return " ".join(filter(None, map(_kept, _SENTENCE_END.split(message))))


def _kept(sentence: str) -> str:
    """A sentence is a cause, then advice after "; ", with alternatives after ", or "."""
    clauses = []
    for clause in sentence.removesuffix(".").split("; "):
        ways = re.split(r", (?:or|as in) ", clause)
        kept = [way for way in ways if not _FOR_A_SHELL.search(way)]
        clauses.append(clause if kept == ways else ", or ".join(kept))
    kept_text = "; ".join(filter(None, clauses))
    return kept_text and f"{kept_text}."
