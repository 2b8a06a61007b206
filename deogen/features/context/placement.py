"""Placing Pfam regions that are numbered on transcripts onto canonical UniProt sequences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from os.path import commonprefix
from pathlib import Path

import pandas as pd
from Bio.Align import PairwiseAligner

from deogen.features.context.domains import Domain
from deogen.features.context.hgnc import Hgnc
from deogen.features.context.symbols import join_symbols
from deogen.variants.fasta import read_fasta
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
    families = pd.read_csv(data / "homologs/mammals_uniprot.tsv", sep="\t").dropna(subset="uniprot")
    families = families.assign(protein=families.uniprot.map(proteome.index_of))

    placed: dict[int, tuple[str, list[Domain]]] = {}

    def offer(evidence: str, protein: int, found: list[Domain]) -> None:
        if found and max(domain.end for domain in found) <= proteome.lengths[protein]:
            placed.setdefault(protein, (evidence, found))

    for transcript, protein in families.loc[families.exact == 1, ["family", "protein"]].values:
        offer("same sequence", protein, on_transcript[transcript])
    for transcript, protein in _mane_of_equal_length(data, mane, hgnc):
        offer("MANE of equal length", protein, on_transcript[transcript])
    sequences = _human_rows(sorted(data.glob("homologs/mammals.*.afa.xz")))
    inexact = families[families.exact == 0].sort_values("coverage_uniprot", ascending=False)
    for transcript, protein in inexact[["family", "protein"]].values:
        if protein not in placed and on_transcript[transcript]:
            positions = identical_positions(sequences[transcript], proteome[protein].sequence)
            offer("aligned", protein, carry_domains(on_transcript[transcript], positions))
    joined = join_symbols(cdd.HGNC, hgnc.genes)
    for symbol, refseq, length in cdd[["HGNC", "protein.ID", "aa.length"]].drop_duplicates().values:
        for protein in joined.get(symbol, ()):
            if proteome.lengths[protein] == int(length):
                offer("CDD of equal length", protein, without_rivals(on_refseq[refseq]))
    return placed


def identical_positions(isoform: str, canonical: str) -> dict[int, int]:
    """Where each residue of an isoform is in the canonical sequence, if it is there unchanged."""
    # Isoforms mostly differ in one stretch, and only that needs aligning.
    head = len(commonprefix([isoform, canonical]))
    tail = len(commonprefix([isoform[head:][::-1], canonical[head:][::-1]]))
    blocks = [(0, 0, head), (len(isoform) - tail, len(canonical) - tail, tail)]
    middles = isoform[head : len(isoform) - tail], canonical[head : len(canonical) - tail]
    if all(middles):
        aligner = PairwiseAligner(
            match_score=2, mismatch_score=-2, open_gap_score=-8, extend_gap_score=-0.1
        )
        for (start, end), (target, _) in zip(*aligner.align(*middles)[0].aligned, strict=True):
            blocks.append((head + int(start), head + int(target), int(end - start)))
    return {
        start + step + 1: target + step + 1
        for start, target, length in blocks
        for step in range(length)
        if isoform[start + step] == canonical[target + step]
    }


def carry_domains(domains: list[Domain], positions: Mapping[int, int]) -> list[Domain]:
    """The domains that the canonical sequence has too, renumbered on it."""
    carried = []
    for domain in domains:
        found = [positions[p] for p in range(domain.start, domain.end + 1) if p in positions]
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


def _human_rows(alignments: list[Path]) -> dict[str, str]:
    return {
        header.removesuffix("|hg38"): sequence
        for path in alignments
        for header, sequence in read_fasta(path)
        if header.endswith("|hg38")
    }
