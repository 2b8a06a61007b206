"""Isoforms: which residue of the canonical protein a transcript's position is, if any."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UnusableFileError
from deogen.variants.errors import OtherIsoformError, UnknownProteinError, titled
from deogen.variants.fasta import read_fasta
from deogen.variants.genome import GRCH37, GRCH38, shipped_arrays
from deogen.variants.pairwise import Stretch, Stretches, carry_over
from deogen.variants.proteome import Protein, human_proteome, protein_at

_FIRST_AFTER_GRCH37 = "ENST00000610281"  # Ensembl gives out its ids in order


class Scope(IntEnum):
    """Which uses of an id an edition describes: one id can encode other proteins over the years."""

    MANE = 0
    GRCH38 = 1  # Ensembl of 2016 to 2018, and RefSeq of 2019 on either assembly
    GRCH37 = 2  # Ensembl's last release on it
    OLDER = 3  # a stated version of RefSeq that is not MANE's
    LATER = 4  # a numbering that the id has had since; it can veto a position, not give one
    UNSETTLED = 5  # RefSeq of 2019, with a start codon that may have been moved since


class Edition(NamedTuple):
    """One protein that a transcript has encoded. Without stretches, its sequence is unknown."""

    protein: Protein
    stretches: Stretches
    length: int
    scope: Scope = Scope.MANE
    version: int = 0

    @property
    def only_vetoes(self) -> bool:
        return self.scope is Scope.LATER

    @property
    def is_canonical(self) -> bool:
        return self.length == len(self.protein) and self.stretches == ((1, 1, self.length),)


class Mane(NamedTuple):
    """A MANE transcript: Select, or Plus Clinical."""

    name: str
    gene: str
    is_select: bool
    edition: Edition


@cache
def _table(*keys: str) -> list[np.ndarray]:
    return shipped_arrays("transcripts", *keys)


@cache
def _products() -> list[np.ndarray]:
    proteins, lengths, counts, stretches = _table("proteins", "lengths", "counts", "stretches")
    return [proteins, lengths, np.append(0, counts.cumsum(dtype=np.int64)), stretches]


def _edition(product: int, scope: int = Scope.MANE, version: int = 0) -> Edition:
    proteins, lengths, bounds, stretches = _products()
    own = stretches[bounds[product] : bounds[product + 1]].tolist()
    protein = protein_at(human_proteome().accessions[proteins[product]])
    length = int(lengths[product])
    return Edition(protein, tuple(map(Stretch._make, own)), length, Scope(scope), int(version))


def _known_editions(stem: str) -> list[Edition]:
    ids, products, scopes, versions = _table("ids", "products", "scopes", "versions")
    if not stem.isascii() or len(stem) > ids.itemsize:
        return []
    key = np.array(stem, ids.dtype)
    rows = range(ids.searchsorted(key), ids.searchsorted(key, "right"))
    return [_edition(products[row], scopes[row], versions[row]) for row in rows]


@lru_cache(maxsize=1 << 17)
def editions(transcript: str, assembly: str = "", length: int = 0) -> tuple[Edition, ...]:
    """What the transcript may encode, given its version, the assembly and the stated length."""
    stem, _, version = transcript.partition(".")
    if version and not version.isdecimal():  # such as a cell that lists several transcripts
        return ()
    known = _known_editions(stem)
    exact = [e for e in known if e.version and str(e.version) == version]
    old = [e for e in known if e.scope is Scope.GRCH37]
    new = [e for e in known if e not in old and (version or e.scope is not Scope.OLDER)]
    if version == "1":  # never revised
        new = [e for e in new if not e.only_vetoes]
    elif stem.startswith("N") and not any(e.scope is Scope.MANE for e in known):
        new = [Edition(e.protein, (), 0, Scope.UNSETTLED) if _is_unsettled(e) else e for e in new]
    if exact:
        possible = exact
    elif assembly == GRCH37 and stem.startswith("ENST") and stem < _FIRST_AFTER_GRCH37:
        possible = old or _unknown(new)
    elif assembly == GRCH37:
        possible = old or new
    elif assembly == GRCH38:
        possible = new or _unknown(old)
    else:
        possible = new if version and new else new + old
    if length:
        # Some annotators count the stop codon.
        fitting = ([e for e in exact or known if e.length == n] for n in (length, length - 1))
        possible = next(filter(None, fitting), _unknown(possible))
    return tuple(possible)


def _is_unsettled(edition: Edition) -> bool:
    """Whether it begins with residues that neither the canonical protein nor MANE begins with.

    RefSeq keeps moving such starts, and each move renumbers the whole protein. A start at an
    inner methionine is seldom moved, unless the gene has no MANE transcript yet.
    """
    if edition.only_vetoes or not edition.stretches:
        return False
    start, canonical_start, _ = edition.stretches[0]
    manes = [mane.edition.stretches for mane in mane_transcripts(edition.protein)]
    if any(mane and mane[0][:2] == (start, canonical_start) for mane in manes):
        return False
    return start > 1 or (canonical_start > 1 and not manes)


def _unknown(editions: list[Edition]) -> list[Edition]:
    return [edition._replace(stretches=()) for edition in editions]


@cache
def _mane_table() -> list[np.ndarray]:
    *columns, products = _table("mane_names", "mane_genes", "mane_select", "mane_products")
    return [*columns, products, _products()[0][products].astype(np.int64)]


@lru_cache(maxsize=1 << 15)
def mane_transcripts(protein: Protein) -> tuple[Mane, ...]:
    """Those that encode the protein or an isoform of it: Select first, of its own gene first."""
    names, genes, select, products, proteins = _mane_table()
    rows = range(*proteins.searchsorted([protein.index, protein.index + 1]))
    found = (
        Mane(names[row].decode(), genes[row].decode(), bool(select[row]), _edition(products[row]))
        for row in rows
    )
    return tuple(sorted(found, key=lambda m: (not m.is_select, m.gene != protein.gene.upper())))


@cache
def numbered_like_mane() -> NDArray[np.bool_]:
    """By protein: whether a MANE Select transcript has its length, and shifts no residue."""
    _, _, select, products, proteins = _mane_table()
    _, lengths, bounds, stretches = _products()
    shifted = np.append(0, np.cumsum(stretches[:, 0] != stretches[:, 1]))
    first, end = bounds[products], bounds[products + 1]
    alike = (end > first) & (shifted[end] == shifted[first])
    alike &= lengths[products] == human_proteome().lengths[proteins]
    return np.bincount(proteins, alike & select.astype(bool), len(human_proteome())) > 0


def is_canonical(possible: tuple[Edition, ...]) -> bool:
    real = [edition for edition in possible if not edition.only_vetoes]
    return bool(real) and all(edition.is_canonical for edition in real)


def place(
    name: str,
    position: int,
    transcript: str,
    possible: tuple[Edition, ...],
    fits: Callable[[str], bool],
) -> tuple[Protein, int]:
    """The canonical protein and position of a transcript's residue.

    An edition is not the one that the input used if its residue there fails the test `fits`.
    """
    if all(edition.is_canonical for edition in possible):
        return possible[0].protein, position
    places = {e: carry_over(position, e.stretches) for e in possible}
    fitting = {e: at for e, at in places.items() if at is None or fits(e.protein.sequence[at - 1])}
    answers = {(e.protein, at) for e, at in (fitting or places).items()}
    protein, found = answers.pop()
    if found and not answers and any(not e.only_vetoes for e in fitting or places):
        return protein, found
    if any(e.scope is Scope.UNSETTLED for e in possible):
        problem = f"a minor isoform of {titled(protein)} whose start RefSeq may have moved"
    elif len({e.stretches for e in possible}) > 1:
        problem = f"whose releases number {titled(protein)} differently, and this one is unknown"
    elif possible[0].stretches:
        problem = f"in a part where that isoform differs from the canonical {titled(protein)}"
    else:
        problem = f"which is not known to encode the canonical sequence of {titled(protein)}"
    raise other_isoform(name, transcript, problem)


def other_isoform(change: str, transcript: str, problem: str) -> OtherIsoformError:
    return OtherIsoformError(
        transcript,
        f"{change} is numbered on {transcript}, {problem}; give the genomic coordinate, "
        "the canonical UniProt position, or the transcript's protein with --transcripts FASTA.",
    )


def unknown_transcript(transcript: str) -> UnknownProteinError:
    if isoform := re.fullmatch(r"(\w+)-\d+", transcript):
        return UnknownProteinError(
            transcript,
            f"{transcript} is an isoform, and deogen holds canonical sequences alone; give "
            f"{isoform[1]} to use the canonical numbering.",
        )
    return UnknownProteinError(
        transcript,
        f"{transcript} is not a known transcript of a reviewed human protein; give a UniProt "
        "accession, a gene symbol or a MANE transcript.",
    )


def protein_encoded_by(transcript: str) -> Protein:
    """The protein of a transcript that is known to encode exactly the canonical sequence."""
    possible = editions(transcript)
    if not possible:
        raise unknown_transcript(transcript)
    protein = possible[0].protein
    if not is_canonical(possible):
        raise OtherIsoformError(
            transcript,
            f"{transcript} is not known to encode the canonical sequence of {titled(protein)}; "
            f"give {protein.accession} to use the canonical numbering.",
        )
    return protein


def read_transcript_proteins(path: Path) -> dict[str, str]:
    """Protein sequences by each transcript, protein or isoform id in their FASTA headers."""
    sequences = {}
    for header, letters in read_fasta(path):
        sequence = letters.upper().removesuffix("*")
        for name in re.findall(r"(?:ENS[TP]|[NX][MP]_)\d+(?:\.\d+)?|(?<=\|)\w+-\d+(?=\|)", header):
            sequences[name] = sequence
            # Without its version, an id serves only if the file holds one sequence for it.
            stem = name.partition(".")[0]
            sequences[stem] = sequence if sequences.get(stem, sequence) == sequence else ""
    if not sequences:
        raise UnusableFileError(path, "has no Ensembl, RefSeq or isoform id in any FASTA header.")
    if all(set(sequence) <= set("ACGTUN") for sequence in sequences.values()):
        raise UnusableFileError(path, "holds nucleotides; give the transcripts' proteins.")
    return sequences
