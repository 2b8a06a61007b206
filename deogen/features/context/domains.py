"""The Pfam domains of the proteome, from a table."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.features.context.store import (
    Arrays,
    downloaded_arrays,
    pack_texts,
    shipped_arrays,
    unpack_texts,
)
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

if TYPE_CHECKING:
    import pandas as pd


class Domain(NamedTuple):
    """A region of one Pfam family; positions count from 1 and include both ends."""

    family: str
    name: str
    start: int
    end: int


class Domains:
    """The regions of every human protein, in the order of the proteome's residues."""

    def __init__(self, arrays: Arrays) -> None:
        self.families, self.names = unpack_texts(arrays["families"]), unpack_texts(arrays["names"])
        # Region 0 is a stand-in that holds every residue and has no family.
        self._family = np.concatenate([[-1], arrays["family"]], dtype=np.int32)
        self._first = np.concatenate([[-1], arrays["step"].cumsum()], dtype=np.int64)
        self._last = self._first + np.concatenate([[2**40], arrays["span"]])
        self._enclosing = np.concatenate([[0], arrays["enclosing"]])

    def family_at(self, variants: Variants) -> NDArray[np.int32]:
        """An index into `families`, or -1. Of overlapping regions, the last to start counts."""
        residue = variants.residue
        region = self._first.searchsorted(residue, "right") - 1
        past = np.flatnonzero(self._last[region] < residue)
        while len(past):
            region[past] = self._enclosing[region[past]]
            past = past[self._last[region[past]] < residue[past]]
        return self._family[region]

    def of(self, protein_index: int) -> list[Domain]:
        """One protein's domains, by start."""
        offset, end = human_proteome().offsets[protein_index : protein_index + 2]
        rows = slice(*self._first.searchsorted([offset, end]))
        return [
            Domain(self.families[family], self.names[family], int(first) + 1, int(last) + 1)
            for family, first, last in zip(
                self._family[rows],
                self._first[rows] - offset,
                self._last[rows] - offset,
                strict=True,
            )
        ]


@cache
def domains(source: Literal["ensembl", "pfam"]) -> Domains:
    """Ensembl's Pfam regions, which ship, or Pfam's own, which are downloaded."""
    if source == "ensembl":
        return Domains(shipped_arrays("domains"))
    return Domains(downloaded_arrays("pfam-regions", _by_accession))


def domain_arrays(regions: Iterable[tuple[int, Domain]]) -> Arrays:
    """The stored form of (protein index, domain) pairs."""
    offsets = human_proteome().offsets.tolist()
    rows = sorted(
        {(offsets[protein] + domain.start - 1, domain) for protein, domain in regions},
        key=lambda row: (row[0], -row[1].end, row[1].family),
    )
    names = dict(sorted((domain.family, domain.name) for _, domain in rows))
    number = {family: index for index, family in enumerate(names)}
    first = np.array([residue for residue, _ in rows], np.int64)
    span = np.array([domain.end - domain.start for _, domain in rows], np.int64)
    return {
        "families": pack_texts(list(names)),
        "names": pack_texts(list(names.values())),
        "family": np.array([number[domain.family] for _, domain in rows], np.int16),
        "step": np.diff(first, prepend=0).astype(np.int32),
        "span": span.astype(np.uint16),
        "enclosing": _enclosing((first + span).tolist()),
    }


def _enclosing(lasts: list[int]) -> NDArray[np.int32]:
    """For each region, the nearest earlier one that ends after it, counted from 1; else 0."""
    enclosing = np.zeros(len(lasts), np.int32)
    for row, last in enumerate(lasts):
        outer = row
        while outer and lasts[outer - 1] <= last:
            outer = int(enclosing[outer - 1])
        enclosing[row] = outer
    return enclosing


def _by_accession(table: "pd.DataFrame") -> Arrays:
    proteome = human_proteome()
    table = table.assign(protein=table.accession.map(proteome.index_of)).dropna(subset="protein")
    table = table.astype({"protein": int})
    # A region past the end shows that the sequence has changed, so its others may be shifted.
    changed = table.protein[table.end > proteome.lengths[table.protein]]
    rows = table.loc[~table.protein.isin(changed), ["protein", *Domain._fields]].values.tolist()
    return domain_arrays((protein, Domain(*fields)) for protein, *fields in rows)
