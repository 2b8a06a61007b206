"""The coding exons of every transcript, gathered by gene and place."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deogen.build.identifiers import Genes, Row, read_rows
from deogen.variants.fasta import read_fasta
from deogen.variants.genome import ASSEMBLIES, GRCH38, POSITION_BITS, chromosome_number
from deogen.variants.proteome import protein_at

# Sites are negated on the reverse strand, so that they rise along every transcript. 0 is unknown.
Sites = NDArray[np.int64]

_WIDEST_SPREAD = 5  # times the span that a transcript has on the other assembly

# On the revised Cambridge sequence, NC_012920.1. Some stop codons are completed by the poly(A).
_MITOCHONDRIAL = """
    ND1 361390 + 3307-4262    ND2 361453 + 4470-5511     CO1 361624 + 5904-7445
    CO2 361739 + 7586-8269    ATP8 361851 + 8366-8572    ATP6 361899 + 8527-9207
    CO3 362079 + 9207-9990    ND3 361227 + 10059-10404   ND4L 361335 + 10470-10766
    ND4 361381 + 10760-12137  ND5 361567 + 12337-14148   ND6 361681 - 14149-14673
    CYB 361789 + 14747-15887
"""


def stem(name: str) -> str:
    return name.partition(".")[0]


@dataclass(frozen=True)
class Transcript:
    name: str
    exons: tuple[tuple[int, int], ...]  # the first site and the length; the stop codon is included
    mane: str = ""  # its status there
    complete: bool = True  # otherwise its frame is unsure, and it serves only to lift sites

    @classmethod
    def of(cls, name: str, row: Row, mane: str = "") -> "Transcript":
        base = chromosome_number(row["chrom"]) << POSITION_BITS
        spans = [tuple(map(int, exon.split("-"))) for exon in row["cds_exons"].split(",")]
        forward = row["strand"] == "+"
        exons = ((base + a if forward else -base - b, b - a + 1) for a, b in spans)
        return cls(name, tuple(exons), mane, row.get("complete") != "0")

    @cached_property
    def lengths(self) -> tuple[int, ...]:
        return tuple(length for _, length in self.exons)

    @cached_property
    def residues(self) -> int:
        return (sum(self.lengths) - 1) // 3

    def sites(self) -> Sites:
        lengths = np.array(self.lengths)
        firsts = np.array([first for first, _ in self.exons]) - lengths.cumsum() + lengths
        return np.repeat(firsts, lengths) + np.arange(lengths.sum())


@dataclass
class Locus:
    """The overlapping transcripts of one gene."""

    accessions: tuple[str, ...]
    transcripts: list[Transcript] = field(default_factory=list)


class Annotation:
    """Everything that the sources say of transcripts."""

    def __init__(self, data: Path) -> None:
        genes = Genes(read_rows(data / "packaged/hgnc_entries.tsv.gz"))
        mane = read_rows(data / "packaged/MANE.GRCh38.v1.5.summary.txt.gz")
        self.mane = [row for row in mane if row["RefSeq_prot"]]
        self.replaced = read_rows(data / "genome/MANE.GRCh38.v1.5.changed_select_accessions.txt.gz")
        self.old_refseq = read_rows(data / "packaged/cdd_protein_domains.csv.gz", ",")
        self.old_lengths = {
            row["refseq.ID"]: int(row["aa.length"])
            for row in self.old_refseq
            if row["aa.length"].isdecimal()
        }
        self.pfam = read_rows(data / "packaged/ensembl_pfam_regions.tsv.gz")
        self.older_genes = [  # with their spans on GRCh37
            (genes.of(row["Ensembl gene ID"], row["Gene_symbol"]), row)
            for row in read_rows(data / "packaged/essential_georgi2013.tsv.gz")
        ]
        self.sequences = dict(_ensembl_proteins(data))
        tables = {
            assembly: read_rows(data / f"packaged/isoform_cds_exons.{assembly}.tsv.xz")
            + list(_mitochondrial_rows())
            for assembly in ASSEMBLIES
        }
        mane_exons = read_rows(data / "genome/cds_exons.GRCh38.tsv.gz")

        # Later sources overrule earlier ones, since symbols pass from gene to gene.
        named = [(r[id], r["HGNC"]) for r in self.old_refseq for id in ("refseq.ID", "protein.ID")]
        named += [(r["transcript"], r["symbol"]) for a in ASSEMBLIES[::-1] for r in tables[a]]
        named += [(r["refseq"], r["symbol"]) for r in mane_exons]
        self.symbol_of = {stem(name): symbol for name, symbol in named}
        self.gene_of = {stem(n): found for n, symbol in named if (found := genes.of(symbol))}
        for row in self.pfam:
            if found := genes.of(row["ensembl_gene"], row["gene"]):
                self.gene_of[row["ensembl_transcript"]] = found
        for row in self.mane:
            for name in (stem(row["RefSeq_nuc"]), stem(row["Ensembl_nuc"])):
                self.symbol_of[name] = row["symbol"]
                self.gene_of[name] = genes.of(row["HGNC_ID"], row["symbol"])

        self.transcripts = {
            assembly: [Transcript.of(r["transcript"], r) for r in rows]
            for assembly, rows in tables.items()
        }
        self.transcripts[GRCH38][:0] = list(self._mane_transcripts(mane_exons))

    def _mane_transcripts(self, exon_table: list[Row]) -> Iterator[Transcript]:
        """Their exons are those of the same version, or else of one with the same protein."""
        exons = {row["refseq"]: row for row in exon_table}
        for row in self.replaced:
            if row["Update_Affects_CDS"] == "No" and row["Old_MANE_Select_RefSeq"] in exons:
                same = exons[row["Old_MANE_Select_RefSeq"]]
                exons.setdefault(row["Current_MANE_Select_RefSeq"], same)
        others = defaultdict(list)
        for other in [*(Transcript.of(*pair) for pair in exons.items()), *self.transcripts[GRCH38]]:
            others[stem(other.name)].append(other)
        for row in sorted(self.mane, key=lambda row: row["MANE_status"], reverse=True):
            name, status = row["RefSeq_nuc"], row["MANE_status"]
            if name in exons:
                yield Transcript.of(name, exons[name], status)
                continue
            lengths = [len(protein_at(accession)) for accession in self.gene_of[stem(name)]]
            for other in others[stem(name)] + others[stem(row["Ensembl_nuc"])]:
                # A gap in the assembly can shorten a transcript whose protein was never revised.
                is_intact = self.old_lengths.get(stem(name), other.residues) == other.residues
                is_same = stem(other.name) == stem(name) and row["RefSeq_prot"].endswith(".1")
                if other.complete and (other.residues in lengths or (is_same and is_intact)):
                    yield Transcript(name, other.exons, status)
                    break

    def loci(self, assembly: str) -> list[Locus]:
        by_gene = defaultdict(list)
        for transcript in self.transcripts[assembly]:
            accessions = tuple(self.gene_of.get(stem(transcript.name), ()))
            symbol = "" if accessions else self.symbol_of[stem(transcript.name)]
            by_gene[accessions, symbol].append(transcript)
        return [
            Locus(accessions, sorted(group, key=_precedence))
            for (accessions, _), transcripts in by_gene.items()
            for group in _overlapping(transcripts)
        ]


def _precedence(transcript: Transcript) -> tuple:
    """MANE Select, MANE Plus Clinical, RefSeq from the oldest, then Ensembl."""
    name, status = transcript.name, transcript.mane
    return status != "MANE Select", not status, name.startswith("ENST"), len(name), name


def _overlapping(transcripts: Iterable[Transcript]) -> list[list[Transcript]]:
    groups: list[list[Transcript]] = []
    reach = 0
    for transcript in sorted(transcripts, key=lambda transcript: transcript.exons[0]):
        end = sum(transcript.exons[-1])
        if groups and transcript.exons[0][0] < reach:
            groups[-1].append(transcript)
            reach = max(reach, end)
        else:
            groups.append([transcript])
            reach = end
    return groups


def _mitochondrial_rows() -> Iterator[Row]:
    words = _MITOCHONDRIAL.split()
    for gene, number, strand, span in zip(*[iter(words)] * 4, strict=True):
        name = {"symbol": f"MT-{gene}", "transcript": f"ENST{int(number):011}"}
        yield name | {"chrom": "MT", "strand": strand, "cds_exons": span}


def _ensembl_proteins(data: Path) -> Iterator[tuple[str, str]]:
    """The human rows of the mammal alignments, by transcript."""
    for path in sorted(data.glob("homologs/mammals.*.afa.xz")):
        for header, sequence in read_fasta(path):
            if header.endswith("|hg38"):
                yield header.removesuffix("|hg38"), sequence.replace("*", "U")


class Lift:
    """Carries sites between two assemblies, by the exons of transcripts that both have."""

    def __init__(self, source: Locus, target: Locus) -> None:
        there = {stem(transcript.name): transcript for transcript in target.transcripts}
        pairs = [(t, there[stem(t.name)]) for t in source.transcripts if stem(t.name) in there]
        # RefSeq's id is one sequence on both; Ensembl's is so only if every exon is as long.
        trusted = [(one, other) for one, other in pairs if one.lengths == other.lengths]
        trusted += [p for p in pairs if p[0].name[0] == "N" and p[0].lengths != p[1].lengths]
        trusted = [pair for pair in trusted if not _is_scattered(*pair)]
        spans = dict.fromkeys(span for pair in trusted for span in _shifted_spans(*pair))
        self._spans = list(spans)[::-1]  # the most trusted transcript is applied last

    def __call__(self, sites: Sites) -> Sites:
        lifted = np.zeros_like(sites)
        for first, end, shift in self._spans:
            inside = (sites >= first) & (sites < end)
            lifted[inside] = sites[inside] + shift
        return lifted


def _is_scattered(source: Transcript, target: Transcript) -> bool:
    """Where an assembly lacks a gene, RefSeq's exons get aligned to its paralogues far and wide."""
    here, there = (sum(t.exons[-1]) - t.exons[0][0] for t in (source, target))
    return source.lengths != target.lengths and there > _WIDEST_SPREAD * here


def _shifted_spans(source: Transcript, target: Transcript) -> list[tuple[int, int, int]]:
    """Exons pair up in runs of equal lengths. An intron that kept its length joins two spans."""
    runs = [(0, 0, len(source.exons))]
    if source.lengths != target.lengths:
        matcher = SequenceMatcher(None, source.lengths, target.lengths, autojunk=False)
        runs = [run for run in matcher.get_matching_blocks() if run.size > 1]
    spans: list[tuple[int, int, int]] = []
    for here, there, count in runs:
        for number in range(count):
            first, length = source.exons[here + number]
            shift = target.exons[there + number][0] - first
            start = spans.pop()[0] if number and spans[-1][2] == shift else first
            spans.append((start, first + length, shift))
    return spans


def counterparts(loci: list[Locus], others: list[Locus]) -> list[Locus | None]:
    """For each locus, the same one in the other assembly. RefSeq ids recur in copies of a gene."""
    holders = defaultdict(list)
    for number, other in enumerate(others):
        for transcript in other.transcripts:
            holders[stem(transcript.name)].append(number)
    found = []
    for locus in loci:
        votes: dict[int, float] = defaultdict(float)
        for transcript in locus.transcripts:
            numbers = holders.get(stem(transcript.name), [])
            for number in numbers:
                votes[number] += 1 / len(numbers)
        found.append(others[max(votes, key=votes.__getitem__)] if votes else None)
    return found
