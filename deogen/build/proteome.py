"""Makes the shipped proteome: `python -m deogen.build.proteome FASTA FOLDER`."""

import re
from pathlib import Path

import numpy as np
import typer

from deogen.variants.fasta import read_fasta

_UNIPROT_HEADER = re.compile(r"\w+\|(\S+)\|(\S+) (.*?) OS=.*?(?: GN=(\S+).*)?")


def write_proteome(uniprot_fasta: Path, folder: Path) -> None:
    """Store a FASTA file with UniProt's own headers in the layout that `Proteome` reads."""
    lines, sequences = ["accession\tentry_name\tgene\tname\tlength\n"], []
    for header, sequence in read_fasta(uniprot_fasta):
        match = _UNIPROT_HEADER.fullmatch(header)
        assert match, header
        accession, entry_name, name, gene = match.groups("")
        lines.append(f"{accession}\t{entry_name}\t{gene}\t{name}\t{len(sequence)}\n")
        sequences.append(sequence)
    (folder / "proteins.tsv").write_text("".join(lines), "utf-8")
    np.save(folder / "residues.npy", np.frombuffer("".join(sequences).encode(), np.uint8))


if __name__ == "__main__":
    typer.run(write_proteome)
