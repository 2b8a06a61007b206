"""Placing Pfam regions that are numbered on transcripts onto canonical UniProt sequences."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from deogen.features.context.domains import Domain
from deogen.features.context.hgnc import Hgnc
from deogen.features.context.symbols import join_symbols
from deogen.sources.mammals import TABLE, read_families
from deogen.variants.pairing import map_positions
from deogen.variants.proteome import human_proteome

_LEAST_IDENTICAL = 0.7  # of a region's residues, for it to be carried through an alignment


def place_domains(
    data: Path, regions: pd.DataFrame, mane: pd.DataFrame, hgnc: Hgnc
) -> dict[int, tuple[str, list[Domain]]]:
    """Each protein's domains from the surest evidence that gives any, with that evidence's name."""
    proteome = human_proteome()
    cdd = pd.read_csv(data / "packaged/cdd_protein_domains.csv.gz", keep_default_na=False)
    cdd = cdd[cdd.pfam.str.fullmatch(r"pfam\d{5}")]
    cdd = cdd.assign(family="PF" + cdd.pfam.str.removeprefix("pfam"))
    labels = cdd.groupby("family").Label.agg(lambda labels: labels.mode()[0]).to_dict()

    def grouped(table: pd.DataFrame) -> dict[str, list[Domain]]:
        found = defaultdict(list)
        for key, family, start, end in table.values:
            found[key].append(Domain(family, labels.get(family, family), int(start), int(end)))
        return found

    on_transcript = grouped(regions[["ensembl_transcript", "pfam", "start", "end"]])
    on_refseq = grouped(cdd[["protein.ID", "family", "Start", "End"]])
    families = pd.read_csv(data / "homologs" / TABLE, sep="\t").dropna(subset="uniprot")
    families = families.assign(protein=families.uniprot.map(proteome.index_of))

    placed: dict[int, tuple[str, list[Domain]]] = {}

    def offer(evidence: str, protein: int, found: list[Domain]) -> None:
        if found and max(domain.end for domain in found) <= proteome.lengths[protein]:
            placed.setdefault(protein, (evidence, found))

    for transcript, protein in families.loc[families.exact == 1, ["family", "protein"]].values:
        offer("same sequence", protein, on_transcript[transcript])
    for transcript, protein in _mane_of_equal_length(data, mane, hgnc):
        offer("MANE of equal length", protein, on_transcript[transcript])
    sequences = {family: rows[0] for family, rows in read_families(data / "homologs")}
    inexact = families[families.exact == 0].sort_values("coverage_uniprot", ascending=False)
    for transcript, protein in inexact[["family", "protein"]].values:
        if protein not in placed and on_transcript[transcript]:
            isoform, canonical = sequences[transcript], proteome[protein].sequence
            offer("aligned", protein, carry_domains(on_transcript[transcript], isoform, canonical))
    joined = join_symbols(cdd.HGNC, hgnc.genes)
    for symbol, refseq, length in cdd[["HGNC", "protein.ID", "aa.length"]].drop_duplicates().values:
        for protein in joined.get(symbol, ()):
            if proteome.lengths[protein] == int(length):
                offer("CDD of equal length", protein, without_rivals(on_refseq[refseq]))
    return placed


def carry_domains(domains: list[Domain], isoform: str, canonical: str) -> list[Domain]:
    """The domains of an isoform that the canonical sequence has too, renumbered on it."""
    indexes, carried = map_positions(isoform, canonical), []
    for domain in domains:
        region = indexes[domain.start - 1 : domain.end]
        found = (region[region >= 0] + 1).tolist()
        if len(found) >= _LEAST_IDENTICAL * (domain.end - domain.start + 1):
            carried.append(domain._replace(start=found[0], end=found[-1]))
    return carried


def without_rivals(domains: list[Domain]) -> list[Domain]:
    """CDD lists every family that matches a stretch: keep the shortest, the most specific."""
    kept: list[Domain] = []
    for domain in sorted(set(domains), key=lambda domain: (domain.end - domain.start, domain)):
        if all(
            min(domain.end, other.end) - max(domain.start, other.start)
            < (other.end - other.start) / 2
            for other in kept
        ):
            kept.append(domain)
    return kept


def _mane_of_equal_length(data: Path, mane: pd.DataFrame, hgnc: Hgnc) -> Iterator[tuple[str, int]]:
    exons = pd.read_csv(data / "genome/cds_exons.GRCh38.tsv.gz", sep="\t")
    rows = mane.merge(exons, left_on="Ensembl_nuc", right_on="ensembl")
    rows = rows.sort_values("MANE_status", ascending=False, kind="stable")  # Select first
    for transcript, gene, cds_length in rows[["transcript", "HGNC_ID", "cds_length"]].values:
        for protein in hgnc.proteins_of.get(gene, ()):
            if human_proteome().lengths[protein] == cds_length // 3 - 1:
                yield transcript, protein
