"""One substitution, and many checked ones as arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.residues import AMINO_ACIDS, CODE_OF_BYTE, UNKNOWN, decode, encode


class Substitution(NamedTuple):
    """A missense change in one-letter codes; positions count from 1."""

    wild_type: str
    position: int
    mutant: str

    def __str__(self) -> str:
        return f"{self.wild_type}{self.position}{self.mutant}"


@dataclass(frozen=True)
class Variants:
    """Missense changes already checked against their proteins, as equally long arrays."""

    protein: NDArray[np.int32]  # index into the proteome
    position: NDArray[np.int32]  # from 1
    mutant: NDArray[np.uint8]  # index into AMINO_ACIDS

    @classmethod
    def of(cls, pairs: Iterable[tuple[int, Substitution]]) -> Self:
        """From (protein index, substitution) pairs."""
        cells = (x for i, (_, at, new) in pairs for x in (i, at, AMINO_ACIDS.index(new)))
        protein, position, mutant = np.fromiter(cells, np.int32).reshape(-1, 3).T.copy()
        return cls(protein, position, mutant.astype(np.uint8))

    @classmethod
    def all_of(cls, protein: Protein) -> Self:
        """The 19 changes of every standard residue, by position and then mutant."""
        wild_type = encode(protein.sequence)[:, None]
        offset, mutant = np.nonzero((wild_type != np.arange(UNKNOWN)) & (wild_type < UNKNOWN))
        return cls(
            np.full(len(offset), protein.index, np.int32),
            (offset + 1).astype(np.int32),
            mutant.astype(np.uint8),
        )

    @classmethod
    def of_keys(cls, keys: NDArray[np.int64]) -> Self:
        """The inverse of `key`."""
        residue, mutant = np.divmod(keys, len(AMINO_ACIDS))
        offsets = human_proteome().offsets
        protein = offsets.searchsorted(residue, "right") - 1
        position = residue - offsets[protein] + 1
        return cls(protein.astype(np.int32), position.astype(np.int32), mutant.astype(np.uint8))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        columns = zip(*((part.protein, part.position, part.mutant) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(self.protein[rows], self.position[rows], self.mutant[rows])

    @cached_property
    def residue(self) -> NDArray[np.int64]:
        """Each variant's place in the proteome's array of residues."""
        return human_proteome().offsets[self.protein] + self.position - 1

    @property
    def wild_type(self) -> NDArray[np.uint8]:
        return CODE_OF_BYTE[human_proteome().residues[self.residue]]

    @property
    def key(self) -> NDArray[np.int64]:
        """One number per distinct variant, for joins and repeats."""
        return self.residue * len(AMINO_ACIDS) + self.mutant

    def names(self) -> dict[str, list[str]]:
        """The columns `accession`, `gene` and `variant`, as results have them."""
        proteome, proteins = human_proteome(), self.protein.tolist()
        return {
            "accession": [proteome.accessions[index] for index in proteins],
            "gene": [proteome.genes[index] for index in proteins],
            "variant": change_texts(self.wild_type, self.position, self.mutant),
        }


def change_texts(
    wild_type: NDArray[np.uint8], position: NDArray[np.int32], mutant: NDArray[np.uint8]
) -> list[str]:
    """Each change as in `N45S`."""
    rows = zip(decode(wild_type), position.tolist(), decode(mutant), strict=True)
    return [str(Substitution(*row)) for row in rows]
