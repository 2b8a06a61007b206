"""UniProt's own classes of variants (Humsavar). They are shown, and are never a model's input."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.io.archives import open_archive
from deogen.io.files import shipped
from deogen.variants.proteome import NOT_IN_PROTEOME, Protein, human_proteome
from deogen.variants.residues import AMINO_ACIDS
from deogen.variants.substitution import Substitution, Variants

FORMAT_VERSION = 1
CATEGORIES = PATHOGENIC, BENIGN, UNCERTAIN = "LP/P", "LB/B", "US"
UNKNOWN_VARIANT = -1
# Humsavar lists hundreds of haemoglobin variants, unstable ones too, as harmless for want of a
# disease entry. ClinVar calls half of those that it classifies pathogenic; elsewhere it is 1%.
_HAEMOGLOBINS = ("P69905", "P68871", "P02042", "P69891", "P69892")


class KnownVariant(NamedTuple):
    substitution: Substitution
    category: str  # one of `CATEGORIES`
    diseases: list[str]  # as in "Li-Fraumeni syndrome [MIM:151623]"
    rs_number: int  # 0 if it has none


class Humsavar:
    """One row for each variant, in the order of `Variants.key`."""

    def __init__(self) -> None:
        self.path = shipped("features") / "humsavar" / "humsavar.npz"
        with open_archive(self.path, FORMAT_VERSION, "install deogen again") as arrays:
            self._keys = arrays["key_steps"].cumsum(dtype=np.int64)
            self.category: NDArray[np.uint8] = arrays["category"]  # an index into `CATEGORIES`
            self.rs_number: NDArray[np.uint32] = arrays["rs_number"]
            self._disease_list = arrays["disease_list"]
            self._disease_lists = arrays["disease_lists"].tobytes().decode().split("\n")

    @cached_property
    def variants(self) -> Variants:
        return Variants.of_keys(self._keys)

    def rows_of(self, variants: Variants) -> NDArray[np.intp]:
        """Each variant's row, or `UNKNOWN_VARIANT`."""
        keys = variants.key
        rows = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        found = (self._keys[rows] == keys) & (variants.protein != NOT_IN_PROTEOME)
        return np.where(found, rows, UNKNOWN_VARIANT)

    def is_classed(self, rows: NDArray[np.intp], category: str) -> NDArray[np.bool_]:
        return (rows != UNKNOWN_VARIANT) & (self.category[rows] == CATEGORIES.index(category))

    def described(self, rows: NDArray[np.intp]) -> list[str]:
        """As in "LP/P: Li-Fraumeni syndrome [MIM:151623]"; empty for an unknown variant."""
        return [
            ": ".join(filter(None, [CATEGORIES[self.category[row]], self._diseases(row)]))
            if row != UNKNOWN_VARIANT
            else ""
            for row in rows.tolist()
        ]

    def of_protein(self, protein: Protein) -> list[KnownVariant]:
        """By position."""
        rows = np.flatnonzero(self.variants.protein == protein.index).tolist()
        return [
            KnownVariant(
                Substitution(protein.sequence[position - 1], position, AMINO_ACIDS[mutant]),
                CATEGORIES[self.category[row]],
                list(filter(None, self._diseases(row).split("; "))),
                int(self.rs_number[row]),
            )
            for row, position, mutant in zip(
                rows, self.variants.position[rows].tolist(), self.variants.mutant[rows], strict=True
            )
        ]

    def _diseases(self, row: int) -> str:
        return self._disease_lists[self._disease_list[row]]


def on_haemoglobin(variants: Variants) -> NDArray[np.bool_]:
    indexes = [human_proteome().index_of[accession] for accession in _HAEMOGLOBINS]
    return np.isin(variants.protein, indexes)


@cache
def humsavar() -> Humsavar:
    return Humsavar()
