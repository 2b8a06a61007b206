"""Pfam domains: of the proteome from a table, and of a new sequence by searching HMMs."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UnusableFileError
from deogen.features.feature import YES_OR_NO, Feature, Finding
from deogen.features.layers import (
    Arrays,
    downloaded_arrays,
    pack_texts,
    shipped_arrays,
    shipped_tables,
    unpack_texts,
)
from deogen.features.sites import Domain, DomainTable, Sites
from deogen.io.files import READ_ERRORS, open_bytes
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

if TYPE_CHECKING:
    import pandas as pd

DOMAINS = shipped_tables("domains", "domains")
OUTSIDE_DOMAINS = -1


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
def domains(source: DomainTable) -> Domains:
    """Ensembl's Pfam regions, which ship, or Pfam's own, which are downloaded."""
    if source == "ensembl":
        return Domains(shipped_arrays("domains"))
    return Domains(downloaded_arrays("pfam-regions", _by_accession))


def describe_domain(protein_index: int, domain: Domain) -> str:
    """Its name in words where NCBI's CDD has one, else Pfam's short name; empty if neither."""
    named = _descriptions()
    found = named.get(domain.family) or named.get(f"{domain.family} {protein_index}")
    return (found or domain.name * (domain.name != domain.family)).replace("_", " ")


@cache
def _descriptions() -> dict[str, str]:
    """By family, or by family and protein. No model reads them, so they are no layer."""
    lines = unpack_texts(shipped_arrays("domain_names")["names"])
    return dict(line.split("\t") for line in lines)


def family_at(sites: Sites) -> NDArray[np.int32]:
    """The number in the accession of the Pfam family at each position."""
    if sites.own_domains is None:
        table = domains(sites.domain_table)
        return _family_numbers(sites.domain_table)[table.family_at(sites.variants)]
    numbers = np.full(len(sites.source.residues), OUTSIDE_DOMAINS, np.int32)
    for domain in sites.own_domains:
        numbers[domain.start - 1 : domain.end] = _family_number(domain.family)
    return numbers[sites.index]


def _family_number(family: str) -> int:
    number = family.removeprefix("PF")
    return int(number) if number.isdecimal() else 0


@cache
def _family_numbers(table: DomainTable) -> NDArray[np.int32]:
    return np.array([*map(_family_number, domains(table).families), OUTSIDE_DOMAINS], np.int32)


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


def search_domains(sequence: str, hmms: Path | None = None) -> list[Domain]:
    """The domains that pass Pfam's gathering thresholds, by start. `hmms` defaults to Pfam-A.

    Families of one clan match the same stretch, so of two hits that overlap the better stays,
    unless one is nested in an insertion of the other.
    """
    from deogen.sources.download import fetch

    kept: list[tuple[Domain, set[int]]] = []
    hits = _hits(sequence, hmms or fetch("pfam-hmms"))
    for _, domain, matched in sorted(hits, key=lambda hit: (-hit[0], hit[1])):
        # Neighbouring domains often share a few residues at their ends.
        if all(len(matched & other) <= 0.2 * min(len(matched), len(other)) for _, other in kept):
            kept.append((domain, matched))
    return sorted((domain for domain, _ in kept), key=lambda domain: (domain.start, -domain.end))


def _hits(sequence: str, hmms: Path) -> list[tuple[float, Domain, set[int]]]:
    """Each hit's score, region and the positions that lie in match states."""
    from pyhmmer import easel, errors, plan7

    alphabet = easel.Alphabet.amino()
    query = easel.TextSequence(name="query", sequence=sequence).digitize(alphabet)
    queries, hits = easel.DigitalSequenceBlock(alphabet, [query]), []
    pipeline: plan7.Pipeline = plan7.Pipeline(alphabet, bit_cutoffs="gathering")
    try:
        # HMMER's own unpacking takes a file that was cut short for a whole one.
        with open_bytes(hmms) as file, plan7.HMMFile(file) as models:
            for model in models:
                family = (model.accession or model.name).split(".")[0]
                for hit in pipeline.search_hmm(model, queries).included:
                    for match in hit.domains.included:
                        found = match.alignment
                        letters = found.target_sequence.replace("-", "")
                        matched = {
                            position
                            for position, letter in enumerate(letters, found.target_from)
                            if letter.isupper()
                        }
                        domain = Domain(family, model.name, found.target_from, found.target_to)
                        hits.append((match.score, domain, matched))
                pipeline.clear()
    except errors.MissingCutoffs as error:
        raise UnusableFileError(
            hmms, "has a model without gathering thresholds (a GA line); use Pfam's HMMs."
        ) from error
    except (*READ_ERRORS, ValueError, errors.UnexpectedError) as error:
        raise UnusableFileError(hmms, f"cannot be read as protein HMMs ({error}).") from error
    return hits


FEATURES = (
    Feature(
        "PF",
        "Domain sensitivity",
        "log-odds",
        "How often training variants in this Pfam family are harmful; 0 if there are none to "
        "count (the default model leaves out those of this protein and its homologs).",
        None,
        direction=1,
        scope="position",
        layers=(DOMAINS,),
        findings=(
            Finding(
                "Training variants in this family of domains tend to be harmful.", 1, above=0.4
            ),
            Finding(
                "Training variants in this family of domains tend to be harmless.", -1, below=-0.7
            ),
        ),
    ),
    Feature(
        "in_domain",
        "Inside a domain",
        YES_OR_NO,
        "Whether the position lies in a Pfam domain.",
        lambda sites: sites.once(family_at) != OUTSIDE_DOMAINS,
        direction=1,
        under="PF",
        scope="position",
        layers=(DOMAINS,),
        findings=(
            Finding("The residue lies in a domain: {domain}.", 1, above=0.5),
            Finding("No domain is annotated at this residue.", -1, below=0.5),
        ),
    ),
)
