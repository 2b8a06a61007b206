"""Isoform safety: which residue of the canonical protein a transcript's position is, if any."""

import re
from collections import defaultdict
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from deogen.errors import UnusableFileError
from deogen.io.files import open_text, shipped
from deogen.variants.errors import OtherIsoformError, UnknownProteinError, titled
from deogen.variants.fasta import read_fasta
from deogen.variants.pairwise import Stretch, Stretches, carry_over, parse_stretches
from deogen.variants.proteome import Protein, protein_at
from deogen.variants.substitution import Substitution

GRCH37, GRCH38 = "GRCh37", "GRCh38"
CANONICAL = "="
FORMAT_LINE = "#deogen identifiers 1"


class Scope(StrEnum):
    """Which uses of an id an edition describes: one id can encode other proteins over the years."""

    CURRENT = "current"  # MANE's version, or one that is not stated
    EARLIER = "earlier"  # any version but MANE's, or one that is not stated
    SUPERSEDED = "superseded"  # a stated version that is not MANE's
    GRCH37 = "GRCh37"
    RIVAL = "rival"  # a numbering that GRCh37 may have had; it can veto a position, not give one
    LATER = "later"  # the same, for a numbering that the id has had since its known edition
    GENE = "gene"  # nothing is known but the gene


class Edition(NamedTuple):
    """One protein that a transcript has encoded. Without stretches, its sequence is unknown."""

    protein: Protein
    stretches: Stretches
    length: int
    scope: Scope = Scope.CURRENT
    version: str = ""

    @property
    def only_vetoes(self) -> bool:
        return self.scope in (Scope.RIVAL, Scope.LATER)

    @property
    def is_canonical(self) -> bool:
        return self.stretches == (Stretch(1, 1, len(self.protein)),) and (
            self.length == len(self.protein)
        )


def shipped_lines(name: str) -> list[str]:
    """The rows of one table, below its header."""
    path = shipped("features") / "identifiers" / name
    with open_text(path) as text:
        version, _header, *lines = text.read().splitlines()
    if version != FORMAT_LINE:
        raise UnusableFileError(path, "is from another version of deogen; install deogen again.")
    return lines


@cache
def _lines_of_id() -> dict[str, list[str]]:
    lines = defaultdict(list)
    for line in shipped_lines("transcripts.tsv.xz"):
        for name in line[: line.index("\t")].split():
            lines[name.partition(".")[0]].append(line)
    return lines


def _edition(line: str, stem: str) -> Edition:
    names, accession, scope, length, stretches = line.split("\t")
    version = dict(name.partition(".")[::2] for name in names.split())[stem]
    protein = protein_at(accession)
    if stretches == CANONICAL:
        length, stretches = str(len(protein)), f"1:1:{len(protein)}"
    return Edition(protein, parse_stretches(stretches), int(length or 0), Scope(scope), version)


@lru_cache(maxsize=1 << 15)
def editions(transcript: str, assembly: str = "", length: int = 0) -> tuple[Edition, ...]:
    """What the transcript may encode, given its version, the assembly and the stated length."""
    stem, _, version = transcript.partition(".")
    if version and not version.isdecimal():  # such as a cell that lists several transcripts
        return ()
    known = [_edition(line, stem) for line in _lines_of_id().get(stem, ())]
    exact = [e for e in known if version and e.version == version and e.scope is Scope.CURRENT]
    lifted = [e for e in known if e.scope in (Scope.GRCH37, Scope.RIVAL)]
    later = [e for e in known if e.scope is Scope.LATER]
    usual = [
        e for e in known if e not in lifted + later and (version or e.scope != Scope.SUPERSEDED)
    ]
    if assembly == GRCH37:
        possible = exact or lifted or usual
    else:
        # Over a third of the ids that are known only from GRCh37 have changed since.
        since = [e._replace(stretches=()) for e in lifted] if assembly == GRCH38 else lifted
        possible = exact or (usual or since) + later
    if length:
        fitting = [e for e in (exact or known) if e.length == length]
        possible = fitting or [e._replace(stretches=()) for e in possible]
    return tuple(possible)


def is_canonical(possible: tuple[Edition, ...]) -> bool:
    real = [edition for edition in possible if not edition.only_vetoes]
    return bool(real) and all(edition.is_canonical for edition in real)


def place(
    change: Substitution, transcript: str, possible: tuple[Edition, ...]
) -> tuple[Protein, int]:
    """The canonical protein and position of a change that is numbered on a transcript."""
    if all(edition.is_canonical for edition in possible):
        return possible[0].protein, change.position
    places = {e: carry_over(change.position, e.stretches) for e in possible}
    # An edition that has another residue there is not the one that the input used.
    fitting = {
        edition: position
        for edition, position in places.items()
        if position is None or edition.protein.sequence[position - 1] == change.wild_type
    }
    answers = {(e.protein, position) for e, position in (fitting or places).items()}
    protein, position = answers.pop()
    if position and not answers and any(not e.only_vetoes for e in fitting or places):
        return protein, position
    if len({e.stretches for e in possible}) > 1:
        problem = f"whose releases number {titled(protein)} differently, and this one is unknown"
    elif possible[0].stretches:
        problem = f"in a part where that isoform differs from the canonical {titled(protein)}"
    else:
        problem = f"which is not known to encode the canonical sequence of {titled(protein)}"
    raise other_isoform(str(change), transcript, problem)


def other_isoform(change: str, transcript: str, problem: str) -> OtherIsoformError:
    return OtherIsoformError(
        transcript,
        f"{change} is numbered on {transcript}, {problem}; give the canonical UniProt position, "
        "or the transcript's protein with --transcripts FASTA.",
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


@cache
def differing_mane() -> dict[str, tuple[str, Stretches]]:
    """For each protein whose MANE Select transcript is another isoform: its id, and the map."""
    rows = (line.split("\t") for line in shipped_lines("mane.tsv"))
    return {accession: (name, parse_stretches(stretches)) for accession, name, stretches in rows}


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
