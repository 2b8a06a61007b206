"""Parts of an assay: what one nucleotide change can reach, and what has a confident structure."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from Bio.Data.CodonTable import unambiguous_dna_by_name
from Bio.SeqUtils import seq1
from numpy.typing import NDArray

from deogen.errors import UnusableFileError
from deogen.io.lines import read_lines
from deogen.sources.assay import UNMAPPED, Assay, canonical_positions
from deogen.variants.residues import AMINO_ACIDS

CONFIDENT_PLDDT = 70


def _reachable() -> NDArray[np.bool_]:
    codons = unambiguous_dna_by_name["Standard"].forward_table
    table = np.zeros((len(AMINO_ACIDS),) * 2, bool)
    for (one, first), (other, second) in product(codons.items(), repeat=2):
        if sum(a != b for a, b in zip(one, other, strict=True)) == 1:
            table[AMINO_ACIDS.index(first), AMINO_ACIDS.index(second)] = True
    return table


# From any codon of the wild type, since an assay's files do not say which codon it had.
ONE_NUCLEOTIDE = _reachable()


def find_structure(folder: Path, assay: Assay) -> Path | None:
    """A file named after the assay or its protein, or as the AlphaFold database names it."""
    files = sorted(path for path in folder.iterdir() if path.name.endswith((".pdb", ".pdb.gz")))
    found = (
        path
        for name in assay.names
        for path in files
        if path.name.startswith((f"{name}.pdb", f"AF-{name}-F1-"))
    )
    return next(found, None)


def confidence(path: Path, assay: Assay) -> NDArray[np.float64]:
    """The pLDDT at each row of an assay; NaN where the structure has no such residue."""
    try:
        residues = list(_alpha_carbons(path))
    except ValueError as error:
        raise UnusableFileError(path, "has a damaged ATOM line.") from error
    sequence = "".join(letter for letter, _ in residues)
    positions = canonical_positions(assay.target, sequence) if sequence else None
    if positions is None:
        raise UnusableFileError(path, "is not a structure of the assay's target sequence.")
    plddt = np.array([value for _, value in residues])
    if not 1 < plddt.max() <= 100:
        raise UnusableFileError(path, "does not hold a pLDDT from 0 to 100 as its B-factor.")
    return np.where(positions == UNMAPPED, np.nan, plddt[positions - 1])[assay.position - 1]


def _alpha_carbons(path: Path) -> Iterator[tuple[str, float]]:
    for line in read_lines(path):
        if line.startswith("EXPDTA") and "THEORETICAL" not in line:
            raise UnusableFileError(path, "is an experimental structure, which has no pLDDT.")
        if line.startswith(("TER", "ENDMDL")):
            return
        if line.startswith("ATOM") and line[12:16] == " CA ":
            yield seq1(line[17:20]), float(line[60:66])
