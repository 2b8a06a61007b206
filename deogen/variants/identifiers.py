"""From an accession, entry name, gene symbol, gene id or sequence to a protein."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice, takewhile
from pathlib import Path
from string import ascii_uppercase, digits

import numpy as np

from deogen.errors import UnusableFileError, UsageError
from deogen.io.files import open_text, shipped
from deogen.variants.errors import (
    AmbiguousProteinError,
    UnknownProteinError,
    UnsupportedError,
    quoted,
    titled,
)
from deogen.variants.fasta import read_fasta
from deogen.variants.notation import split_names
from deogen.variants.proteome import Protein, human_proteome, protein_at
from deogen.variants.transcripts import editions, protein_encoded_by

LONGEST_SEQUENCE = 40_000
FORMAT_LINE = "#deogen identifiers 1"
AMBIGUOUS = "?"  # in the table of genes, before proteins of which none is the main product

_SEQUENCE = re.compile(r"[A-Z]{25,}\*?")
_DECORATED = re.compile(r"(?:SP\||UNIPROT(?:KB)?:)?([A-Z\d]{6,15})(?:\|\w+|\.\d+)?")
_MONTH = r"(?:JAN|FEB|M[AÄ]R|MRZ|APR|MA[IY]|JUN|JUL|AUG|SEP|O[CK]T|NOV|DE[CZ])[A-Z]{0,6}\.?"
_DATE = re.compile(
    rf"\d\d?[-/. ]+{_MONTH}(?:[-/. ]\d{{2,4}})?|{_MONTH}[-/. ]\d{{1,4}}|[34]\d{{4}}(?:\.0)?"
    r"|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[ T][\d:]+)?"
)


@cache
def _gene_lines() -> list[str]:
    path = shipped("features") / "identifiers" / "genes.tsv.xz"
    with open_text(path) as text:
        version, _header, *lines = text.read().splitlines()
    if version != FORMAT_LINE:
        raise UnusableFileError(path, "is from another version of deogen; install deogen again.")
    return lines


def _starting_with(prefix: str, lines: list[str]) -> Iterator[list[str]]:
    following = (lines[row] for row in range(bisect_left(lines, prefix), len(lines)))
    return (line.split("\t") for line in takewhile(lambda x: x.startswith(prefix), following))


@cache
def _entry_names() -> dict[str, int]:
    return {name: index for index, name in enumerate(human_proteome().entry_names)}


@lru_cache(maxsize=1 << 16)
def products(name: str) -> tuple[tuple[Protein, ...], bool]:
    """The proteins that a name can mean, and whether the first is the one that it does mean."""
    proteome, name = human_proteome(), name.strip().upper()
    if name not in proteome.index_of and (decorated := _DECORATED.fullmatch(name)):
        name = decorated[1] if decorated[1] in proteome.index_of or "ENSG" in name else name
    if name in proteome.index_of:
        return (protein_at(name),), True
    if name.endswith("_HUMAN") and name in _entry_names():
        return (protein_at(proteome.accessions[_entry_names()[name]]),), True
    for _, accessions in _starting_with(f"{name}\t", _gene_lines()):
        return tuple(map(protein_at, accessions.lstrip(AMBIGUOUS).split())), (
            not accessions.startswith(AMBIGUOUS)
        )
    same = _with_sequence(name.rstrip("*")) if is_sequence(name) else ()
    return same, len(same) == 1


@lru_cache(maxsize=1 << 16)
def naming_note(name: str) -> str:
    candidates, certain = products(name)
    if not certain:
        return ""
    protein, *others = candidates
    if others:
        return (
            f"{name} is read as {protein.accession}, by MANE Select; the gene has another product: "
            f"{', '.join(other.accession for other in others)}."
        )
    upper = name.upper()
    known = (protein.gene.upper(), protein.accession, protein.entry_name, protein.sequence)
    if upper.startswith(("ENSG", "HGNC:")) or any(word and word in upper for word in known):
        return ""
    return f"{name} is read as {titled(protein)}."


def is_sequence(text: str) -> bool:
    return bool(_SEQUENCE.fullmatch(text.strip().upper()))


def _with_sequence(sequence: str) -> tuple[Protein, ...]:
    proteome = human_proteome()
    candidates = (proteome[index] for index in np.flatnonzero(proteome.lengths == len(sequence)))
    return tuple(protein for protein in candidates if protein.sequence == sequence)


def find_protein(text: str) -> Protein:
    """The protein with this name or sequence. A transcript must encode the canonical sequence.

    >>> find_protein("tgfbr1").accession
    'P36897'
    """
    name, transcript = split_names(text)
    return protein_encoded_by(transcript) if transcript else protein_named(name)


def names_protein(text: str) -> bool:
    name, transcript = split_names(text)
    return bool(transcript or products(name)[0])


def protein_named(name: str) -> Protein:
    if len(name) > LONGEST_SEQUENCE:
        raise UnsupportedError(_too_long(len(name)))
    candidates, certain = products(name)
    if certain:
        return candidates[0]
    if candidates:
        raise AmbiguousProteinError(name, candidates)
    raise UnknownProteinError(name, _why_unknown(name))


@lru_cache(maxsize=4096)
def _why_unknown(name: str) -> str:
    upper = name.upper()
    if not name:
        return "No protein is named; put one before the change, or give it with --protein."
    if _DATE.fullmatch(upper):
        return (
            f"{quoted(name)} looks like a gene symbol that a spreadsheet turned into a date (as "
            "SEPT2 becomes 2-Sep); write the current symbol, such as SEPTIN2 or MARCHF1, as text."
        )
    if is_sequence(name):
        return (
            "This sequence is not a canonical human protein; to score it, give it with --sequence "
            "and its homologs with --alignment or --homologs."
        )
    close = _close_symbols(upper)
    advice = "give a UniProt accession or a gene symbol"
    return f"{quoted(name)} names no reviewed human protein; " + (
        f"check whether you mean {' or '.join(close)}." if close else f"{advice}."
    )


@cache
def _symbols() -> frozenset[str]:
    return frozenset(human_proteome().genes)


def _close_symbols(name: str) -> list[str]:
    """Up to three gene symbols that are one slip of the finger away."""
    if not 3 <= len(name) <= 12:
        return []
    slips = set()
    for cut in range(len(name) + 1):
        head, tail = name[:cut], name[cut:]
        slips.update([head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]])
        for letter in ascii_uppercase + digits:
            slips.update([head + letter + tail, head + letter + tail[1:]])
    return sorted(slips & _symbols())[:3]


def _too_long(length: int) -> str:
    return f"The sequence has {length:,} residues, and the limit is {LONGEST_SEQUENCE:,}."


def own_protein(sequence: str | Path) -> Protein:
    """A user's sequence, as letters or a FASTA file; the canonical entry if it equals one."""
    name, letters = "sequence", "".join(str(sequence).split())
    if isinstance(sequence, Path) or not letters.rstrip("*").isalpha():
        (header, letters), *others = islice(read_fasta(Path(sequence)), 2)
        if others:
            raise UnusableFileError(sequence, "holds several sequences; give one.")
        name = (header.split() or [name])[0]
    letters = letters.upper().removesuffix("*")
    if len(letters) > LONGEST_SEQUENCE:
        raise UsageError(_too_long(len(letters)))
    if not re.fullmatch(r"[A-Z]+", letters) or (
        len(letters) > 30 and set(letters) <= set("ACGTUN")
    ):
        raise UsageError("The sequence must be a protein, in one-letter codes and without gaps.")
    same = _with_sequence(letters)
    return same[0] if same else Protein(name, letters)


def search_proteins(text: str, limit: int = 10) -> list[Protein]:
    """Completions: exact names, then starts of names, descriptions and pieces of sequence."""
    start = text.strip().upper()
    if not 0 < len(start) <= LONGEST_SEQUENCE:
        return []
    found: dict[str, None] = {}
    for accession in _completions(start):
        found[accession] = None
        if len(found) >= limit:
            break
    return [protein_at(accession) for accession in found]


@cache
def _searchable() -> list[list[str]]:
    """Symbols, accessions and entry names, each sorted and followed by a tab and the accession."""
    proteome = human_proteome()
    return [
        sorted(f"{name.upper()}\t{a}" for name, a in zip(names, proteome.accessions, strict=True))
        for names in (proteome.genes, proteome.accessions, proteome.entry_names)
    ]


@cache
def _descriptions() -> list[str]:
    return [name.upper() for name in human_proteome().names]


def _completions(start: str) -> Iterator[str]:
    proteome = human_proteome()
    yield from (protein.accession for protein in products(start)[0])
    if transcript := split_names(start)[1]:
        yield from (edition.protein.accession for edition in editions(transcript))
    for lines in (*_searchable(), _gene_lines()):
        for _, accessions in _starting_with(start, lines):
            yield from accessions.lstrip(AMBIGUOUS).split()
    for accession, description in zip(proteome.accessions, _descriptions(), strict=True):
        if start in description:
            yield accession
    if re.fullmatch("[A-Z]{10,}", piece := "".join(start.split())):
        for found in re.finditer(piece.encode(), proteome.residues.data):
            index = int(np.searchsorted(proteome.offsets, found.start(), "right")) - 1
            if found.end() <= proteome.offsets[index + 1]:
                yield proteome.accessions[index]
