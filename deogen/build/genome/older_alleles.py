"""Where GRCh37 may encode another residue than UniProt has.

    python -m deogen.build.genome.older_alleles swissprot2014.fasta features/genome

Where GRCh38 took another allele, UniProt has mostly followed, so Swiss-Prot of January 2014 shows
that of GRCh37. For residues that it lacks, any of Humsavar's benign alleles may be GRCh37's.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import typer

from deogen.io.archives import save_archive
from deogen.variants.fasta import read_fasta
from deogen.variants.genome import FORMAT_VERSION
from deogen.variants.humsavar import BENIGN, humsavar
from deogen.variants.pairwise import map_positions
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.residues import AMINO_ACIDS


def older_alleles(
    proteins: Iterable[Protein], older: Mapping[str, str]
) -> Iterator[tuple[int, int, str]]:
    """The protein, position and residue of each. `older` has the sequences by accession."""
    # Of identical sequences only one is kept, which may be that of another species.
    unchanged = set(older.values())
    for protein in proteins:
        then = older.get(protein.accession, "")
        if len(then) == len(protein):
            for position, (old, new) in enumerate(zip(then, protein.sequence, strict=True), 1):
                if old != new and old in AMINO_ACIDS:
                    yield protein.index, position, old
        elif then or protein.sequence not in unchanged:
            same = set((map_positions(then, protein.sequence) + 1).tolist())
            for (_, position, mutant), category, *_ in humsavar().of_protein(protein):
                if category == BENIGN and position not in same:
                    yield protein.index, position, mutant


def write_older_alleles(swissprot: Path, folder: Path) -> None:
    found = older_alleles(human_proteome(), dict(read_fasta(swissprot)))
    proteins, positions, residues = zip(*found, strict=True)
    arrays = {
        "proteins": np.array(proteins, np.uint16),
        "positions": np.array(positions, np.uint16),
        "residues": np.array(residues, "S1"),
    }
    save_archive(folder / "older_alleles.npz", FORMAT_VERSION, arrays)


if __name__ == "__main__":
    typer.run(write_older_alleles)
