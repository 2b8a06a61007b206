"""The genetic code, and what is known of a codon's bases. No codon is ever guessed."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.errors import DeogenError, UnusableFileError
from deogen.variants.genome import POSITION_BITS, chromosome_number, shipped_arrays
from deogen.variants.hgvs import reverse_complement
from deogen.variants.pairwise import carry_over, reverse
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.transcripts import mane_transcripts

STOP = "*"
BASES = "ACGT"
CODONS = ["".join(codon) for codon in product(BASES, repeat=3)]
_RESIDUES = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
_NUCLEAR = dict(zip(CODONS, _RESIDUES, strict=True))
_MITOCHONDRIAL = _NUCLEAR | {"AGA": STOP, "AGG": STOP, "ATA": "M", "TGA": "W"}
_HG19_MITOCHONDRION = ("chrM", 16571)  # another sequence than the one that is mapped
_AMBIGUOUS = str.maketrans(dict.fromkeys("RYKMSWBDHV", "N"))


def genetic_code(mitochondrial: bool) -> Mapping[str, str]:
    return _MITOCHONDRIAL if mitochondrial else _NUCLEAR


def is_mitochondrial(protein: Protein) -> bool:
    return protein.gene.startswith("MT-")


def agree(one: str, other: str) -> bool:
    """Whether two runs of bases can be the same; N is any base."""
    return one == other or all(a == b or "N" in (a, b) for a, b in zip(one, other, strict=True))


@cache
def codons_for(residue: str, known: str = "NNN", mitochondrial: bool = False) -> tuple[str, ...]:
    """The residue's codons that have the known bases."""
    own = [codon for codon, coded in genetic_code(mitochondrial).items() if coded == residue]
    return _having(tuple(own or ["TGA"] * (residue == "U")), known)


def overlaid(bases: str, new: str) -> str:
    return "".join(old if base == "N" else base for old, base in zip(bases, new, strict=True))


@cache
def _having(codons: tuple[str, ...], bases: str) -> tuple[str, ...]:
    return tuple(codon for codon in codons if agree(codon, bases))


@cache
def _becomes(codons: tuple[str, ...], new: str, mitochondrial: bool) -> str:
    code = genetic_code(mitochondrial)
    return "".join(sorted({code[overlaid(codon, new)] for codon in codons}))


class CodonChange(NamedTuple):
    """New bases in one codon of a canonical protein."""

    protein: Protein
    position: int
    codons: tuple[str, ...]  # all that the reference codon can be
    new: str  # three letters, with N where the base stays

    @property
    def wild_type(self) -> str:
        return self.protein.sequence[self.position - 1 : self.position] or STOP

    @property
    def mutants(self) -> str:
        """Every residue that the codon can become."""
        return _becomes(self.codons, self.new, is_mitochondrial(self.protein))

    def having(self, bases: str) -> "CodonChange":
        return CodonChange(self.protein, self.position, _having(self.codons, bases), self.new)

    def giving(self, mutant: str) -> "CodonChange":
        code = genetic_code(is_mitochondrial(self.protein))
        fitting = (codon for codon in self.codons if code[overlaid(codon, self.new)] == mutant)
        return self._replace(codons=tuple(fitting))


@cache
def other_alleles() -> Mapping[int, list[int]]:
    """By protein, the positions where the genome is known to encode another residue."""
    residues, offsets = shipped_arrays("residues", "differing")[0], human_proteome().offsets
    proteins = offsets.searchsorted(residues, "right") - 1
    positions = defaultdict(list)
    for protein, position in zip(proteins, residues - offsets[proteins] + 1, strict=True):
        positions[int(protein)].append(int(position))
    return positions


@cache
def older_alleles() -> Mapping[int, Mapping[int, str]]:
    """By protein and position, the other residues that GRCh37 may encode."""
    proteins, positions, residues = shipped_arrays(
        "older_alleles", "proteins", "positions", "residues"
    )
    found: dict[int, dict[int, str]] = defaultdict(lambda: defaultdict(str))
    letters = residues.tobytes().decode()
    for protein, position, letter in zip(
        proteins.tolist(), positions.tolist(), letters, strict=True
    ):
        found[protein][position] += letter
    return found


def older_residues(protein: Protein, position: int, known: str) -> list[str]:
    """Those that GRCh37 may have instead of UniProt's, in a codon with the known bases."""
    residues = older_alleles().get(protein.index, {}).get(position, "")
    return [r for r in residues if codons_for(r, known)] if not is_mitochondrial(protein) else []


class Bases:
    """Where the bases of a codon are read: the user's genome, or else MANE's transcripts.

    `fetch_mane` gives their coding sequences by id. It is called once, on first need.
    """

    def __init__(
        self,
        reference: Path | None = None,
        fetch_mane: Callable[[], Mapping[str, str]] | None = None,
    ) -> None:
        self.reference, self._fetch_mane, self._lock = reference, fetch_mane, Lock()
        self.contigs: dict[int, str] = {}  # the reference's name for each chromosome
        if reference:
            import pysam

            try:
                self._fasta = pysam.FastaFile(str(reference))
            except (OSError, ValueError) as error:
                raise UnusableFileError(
                    reference,
                    "cannot be opened as a genome; give a FASTA file, plain or from bgzip, with "
                    "the index that `samtools faidx` makes.",
                ) from error
            self.contigs = {
                chromosome_number(name): name
                for name, length in zip(self._fasta.references, self._fasta.lengths, strict=True)
                if (name, length) != _HG19_MITOCHONDRION
            }
            self.contigs.pop(0, None)
            if not self.contigs:
                raise UnusableFileError(reference, "has no human chromosome, such as chr1 or 1.")

    def in_genome(self, site: int, count: int = 1) -> str:
        """Bases from a site on, which is negative on the reverse strand; N where there is none."""
        if site < 0:
            return reverse_complement(self.in_genome(-site - count + 1, count))
        chromosome, position = divmod(site, 1 << POSITION_BITS)
        if not (self.reference and position and chromosome in self.contigs):
            return "N" * count
        try:
            with self._lock:
                bases = self._fasta.fetch(
                    self.contigs[chromosome], position - 1, position - 1 + count
                )
        except (OSError, ValueError) as error:
            raise UnusableFileError(
                self.reference, "is cut short, or its index is stale."
            ) from error
        return bases.upper().translate(_AMBIGUOUS).ljust(count, "N")

    def at_sites(self, sites: NDArray[np.int64]) -> str:
        """One read for each run of consecutive sites."""
        listed = sites.tolist()
        starts = [i for i, site in enumerate(listed) if not i or site != listed[i - 1] + 1]
        ends = [*starts[1:], len(listed)]
        return "".join(self.in_genome(listed[a], b - a) for a, b in zip(starts, ends, strict=False))

    @cached_property
    def _mane(self) -> Mapping[str, str]:
        try:
            return self._fetch_mane() if self._fetch_mane else {}
        except DeogenError:
            return {}  # The rows that needed it say how to get it.

    def in_mane(self, protein: Protein, transcript: str, first: int, last: int) -> str:
        """The codons of these residues. Of several genes for a protein, the transcript's counts."""
        manes = mane_transcripts(protein) if not is_mitochondrial(protein) and self._mane else ()
        genes = {m.gene for m in manes if m.name == transcript} or {m.gene for m in manes}
        codons = ["NNN"] * (last - first + 1)
        for mane in manes[::-1] if len(genes) == 1 else ():
            cds = self._mane.get(mane.name, "") if mane.gene in genes else ""
            if len(cds) == 3 * mane.edition.length + 3:
                stretches = reverse(mane.edition.stretches)
                for position in range(first, last + 1):
                    if there := carry_over(position, stretches):
                        codons[position - first] = cds[3 * there - 3 : 3 * there]
        return "".join(codons)
