"""The reviewed human proteins, as one array of residues with an index."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from deogen.io.files import shipped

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

    @property
    def short_name(self) -> str:
        return self.gene or self.accession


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


@cache
def protein_at(accession: str) -> Protein:
    return human_proteome()[accession]
