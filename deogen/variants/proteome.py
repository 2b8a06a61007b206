"""The reviewed human proteins, as one array of residues with an index."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from deogen.locations import shipped
from deogen.variants.fasta import read_fasta

_UNIPROT_HEADER = re.compile(r"\w+\|(\S+)\|(\S+) (.*?) OS=.*?(?: GN=(\S+).*)?")
NOT_IN_PROTEOME = -1


@dataclass(frozen=True)
class Protein:
    """A canonical UniProt entry or, with no index, a user's own sequence."""

    accession: str
    sequence: str
    gene: str = ""
    entry_name: str = ""
    name: str = ""
    index: int = NOT_IN_PROTEOME

    def __len__(self) -> int:
        return len(self.sequence)


class Proteome:
    """Proteins in a fixed order. Protein `i` is `residues[offsets[i]:offsets[i + 1]]`, in ASCII."""

    def __init__(self, folder: Path) -> None:
        cells = (folder / "proteins.tsv").read_text("utf-8").replace("\n", "\t").split("\t")[5:-1]
        self.accessions, self.entry_names, self.genes, self.names, lengths = (
            cells[column::5] for column in range(5)
        )
        self.lengths = np.array(lengths, np.int64)
        self.offsets = np.concatenate([[0], self.lengths.cumsum()])
        self.residues = np.asarray(np.load(folder / "residues.npy", mmap_mode="r"))

    @cached_property
    def index_of(self) -> dict[str, int]:
        return {accession: index for index, accession in enumerate(self.accessions)}

    def __len__(self) -> int:
        return len(self.accessions)

    def __getitem__(self, key: int | np.integer | str) -> Protein:
        index = self.index_of[key] if isinstance(key, str) else int(key)
        return Protein(
            self.accessions[index],
            self.residues[self.offsets[index] : self.offsets[index + 1]].tobytes().decode(),
            self.genes[index],
            self.entry_names[index],
            self.names[index],
            index,
        )

    def __iter__(self) -> Iterator[Protein]:
        return (self[index] for index in range(len(self)))


@cache
def human_proteome() -> Proteome:
    return Proteome(shipped("features") / "proteome")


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
